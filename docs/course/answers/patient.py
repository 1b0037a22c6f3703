"""Lesson 5: learn faster that a page lies still."""

import numpy as np

from ccbot_py.policies.schedule import Adaptive


class Patient(Adaptive):
    def interval(self, visits):
        return visits.interval_days * np.where(visits.unchanged, 4, 1)
