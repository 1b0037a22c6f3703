"""When a page that was found alive is fetched again."""

from typing import Protocol

import numpy as np

from ccbot_py.policies.columns import Column, Visits


class Schedule(Protocol):
    def interval(self, visits: Visits) -> Column:
        """The new interval in days. The settings then clamp it."""

    def wait(self, visits: Visits, interval_days: Column) -> Column:
        """Days until the next fetch, given the clamped interval."""


class Fixed:
    """Nutch's default: the interval never changes."""

    def interval(self, visits: Visits) -> Column:
        return visits.interval_days

    def wait(self, visits: Visits, interval_days: Column) -> Column:
        return interval_days


class Adaptive:
    """Nutch's AdaptiveFetchSchedule: come back sooner after a change, later after none."""

    def interval(self, visits: Visits) -> Column:
        factor = np.select([visits.changed, visits.unchanged], [0.8, 1.4], 1.0)
        interval: Column = np.maximum(visits.interval_days * factor, visits.age_days)
        return interval

    def wait(self, visits: Visits, interval_days: Column) -> Column:
        # Counting from part of the way back to the last change keeps visits in step with it.
        wait: Column = interval_days - 0.3 * np.minimum(visits.age_days, interval_days)
        return wait
