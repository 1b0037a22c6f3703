"""Lesson 4: give little to a domain whose PageRank is too good for its harmonic rank."""

import numpy as np

from ccbot_py.policies.scoring import Harmonic


class Wary(Harmonic):
    def weight(self, domains):
        # The farm's front has real inlinks, so its two ranks differ by only a place or two.
        suspect = domains.harmonic > 1.25 * domains.pagerank
        return np.where(suspect, 0.02, 1) / np.sqrt(domains.harmonic)
