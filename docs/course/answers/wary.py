"""Lesson 4: give little to a domain whose PageRank is too good for its harmonic rank."""

import numpy as np

from ccbot_py.policies.scoring import Harmonic


class Wary(Harmonic):
    def weight(self, domains):
        # A narrower gap would catch honest domains too, and cost coverage.
        suspect = domains.harmonic > 2 * domains.pagerank
        return np.where(suspect, 0.02, 1) / np.sqrt(domains.harmonic)
