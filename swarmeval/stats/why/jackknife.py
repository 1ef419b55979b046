"""Ratios of totals, with intervals from leaving out one task, or one group of tasks, at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from swarmeval.formulas.arrays import NOISE, Floats, floats, ratio
from swarmeval.stats.core.intervals.means import t_critical

#: On fewer tasks or groups than this, there is no interval.
FEWEST_UNITS = 5


@dataclass(frozen=True)
class Jackknife:
    """Some values, and what each would be without each unit. A unit is a task or a group."""

    value: Floats
    without: Floats  #: The shape of `value`, with one more axis for the units.
    units: int  #: How many units have data.

    @classmethod
    def of(cls, above: Floats, below: Floats) -> "Jackknife":
        """Σabove / Σbelow along the last axis. `below` has no other axis."""
        top, bottom = above.sum(axis=-1, keepdims=True), below.sum()
        without = ratio(np.maximum(top - above, 0), np.maximum(bottom - below, 0))
        return cls(ratio(top[..., 0], bottom), without, int(np.count_nonzero(below)))

    def __getitem__(self, rows: Any) -> "Jackknife":
        return Jackknife(floats(self.value[rows]), self.without[rows], self.units)

    def __sub__(self, other: "Jackknife") -> "Jackknife":
        units = min(self.units, other.units)
        return Jackknife(self.value - other.value, self.without - other.without, units)

    def __truediv__(self, other: "Jackknife") -> "Jackknife":
        units = min(self.units, other.units)
        return Jackknife(ratio(self.value, other.value), ratio(self.without, other.without), units)

    def margin(self, alpha: float) -> Floats:
        """Half the width of Student's interval."""
        if self.units < FEWEST_UNITS:
            return np.full(np.shape(self.value), np.nan)
        deviations = self.without - np.expand_dims(self.value, -1)
        error = np.sqrt((deviations * deviations).sum(axis=-1))
        return floats(t_critical(self.units - 1, alpha) * error)

    def interval(self, alpha: float) -> tuple[Floats, Floats]:
        """For a difference."""
        margin = self.margin(alpha)
        return self.value - margin, self.value + margin

    def ratio_interval(self, alpha: float) -> tuple[Floats, Floats]:
        """For a positive ratio, on the scale of its logarithm."""
        with np.errstate(over="ignore"):
            factor = np.exp(ratio(self.margin(alpha), self.value))
        return self.value / factor, self.value * factor

    def share_interval(self, alpha: float) -> tuple[Floats, Floats]:
        """For a share, on the scale of its log-odds. A share of none or all has no interval."""
        inside = (self.value > NOISE) & (self.value < 1 - NOISE)
        share = np.where(inside, self.value, np.nan)
        reach = self.margin(alpha) / (share * (1 - share))
        return expit(logit(share) - reach), expit(logit(share) + reach)
