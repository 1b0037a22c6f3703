"""Lesson 5: learn faster that a page lies still."""

import numpy as np

from ccbot_py.policies.schedule import Adaptive


class Patient(Adaptive):
    def interval(self, visits):
        factor = np.select([visits.changed, visits.unchanged], [0.5, 3.0], 1.0)
        return visits.interval_days * factor
