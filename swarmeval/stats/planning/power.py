"""One comparison as a pilot study: the chance of a verdict with more tasks or repeats."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from swarmeval.formulas.arrays import NOISE, Floats, floats
from swarmeval.stats.core.intervals.means import (
    Spread,
    effective_count,
)


@dataclass(frozen=True)
class TaskSets:
    """The task sets of a comparison in which each set counts equally."""

    sizes: Floats
    shares: Floats  #: Each set's share of the variance of the gain.

    @classmethod
    def of(cls, sets: Any, weighted_deviations: Floats) -> "TaskSets":
        sizes = np.bincount(sets)
        squares = np.bincount(sets, weighted_deviations**2)[sizes > 0]
        sizes = sizes[sizes > 0]
        shares = floats(squares) + NOISE / sizes  # If nothing varies yet, the sets vary alike.
        return cls(floats(sizes), floats(shares / shares.sum()))

    def grown(self, growth: Any) -> tuple[Floats, Floats]:
        """For a study so many times as large: its precision against now, and its heaviest task.

        New tasks are shared equally among the sets.
        """
        growth = floats(growth)[..., None]
        added = (growth - 1) * self.sizes.mean()
        sizes = np.where(growth > 1, self.sizes + added, self.sizes * growth)
        precision = 1 / (self.shares * self.sizes / sizes).sum(axis=-1)
        return precision, sizes.mean(axis=-1) / sizes.min(axis=-1)


@dataclass(frozen=True)
class Pilot:
    """One comparison as a pilot: what its interval would be with more tasks or repeats."""

    spread: Spread
    gain: float
    step: float  #: The usual size of a difference between the two, where there is one.
    within: Floats  #: Each side's variance between the repeats of a task.
    repeats: Floats  #: Each side's graded repeats, by task.
    alpha: float
    margin: float
    any_verdict: bool  #: Whether any verdict will do, or only the one that `gain` calls for.
    weights: Floats  #: By task. Their mean is 1.
    sets: TaskSets | None  #: None if every task counts equally.

    @property
    def unit_size(self) -> float:
        return float(self.repeats.shape[1] / self.spread.units)

    def repeat_variance(self, more: int) -> float:
        """The part of the gain's variance that comes from repeats, with `more` of each task."""
        by_task = self.weights**2 / (self.repeats + more)
        return float(self.within @ by_task.mean(axis=-1) / self.repeats.shape[1])

    def future(self, units: Any, more_repeats: int = 0) -> Spread:
        now = self.spread
        # A pilot with few differences shows less variance than a mean as large as `gain` needs.
        least = abs(self.gain) * (self.step - abs(self.gain)) / effective_count(self.weights)
        variance = np.maximum(now.variance, least)
        if more_repeats:
            between_tasks = np.maximum(variance - self.repeat_variance(0), 0)
            variance = between_tasks + self.repeat_variance(more_repeats)
        per_unit = variance * now.units + NOISE
        growth, heaviest = units / now.units, now.heaviest
        if self.sets:
            precision, heaviest = self.sets.grown(growth)
            heaviest = np.minimum(heaviest, np.maximum(units / 2, 1))
            per_unit, growth = per_unit * growth / precision, precision
        return replace(
            now,
            mean=floats(self.gain),
            units=floats(units),
            df=(now.df + 1) * growth - 1,
            squares=per_unit * (units - 1),
            informative=now.informative * growth,
            heaviest=heaviest,
        )

    def chances(self, units: Any, more_repeats: int = 0) -> Floats:
        """The chances of the verdicts better, worse and equivalent."""
        future = self.future(units, more_repeats)
        low, high = future.interval(self.alpha)
        error = np.sqrt(future.variance)
        # These are the least and the most that the interval can move and still be within the
        # margin. If it is then clear of 0, the verdict is better or worse.
        least, most = -self.margin - low, self.margin - high
        if self.any_verdict:
            least, most = np.maximum(least, -high), np.minimum(most, -low)
        within = np.maximum(ndtr(most / error) - ndtr(least / error), 0)
        return floats([ndtr(low / error), ndtr(-high / error), within])

    def power(self, units: Any, more_repeats: int = 0) -> Floats:
        """The chance that a study of this size reaches what was planned for."""
        chances = self.chances(units, more_repeats)
        return floats(chances.sum(axis=0) if self.any_verdict else chances.max(axis=0))

    def detectable(self, power: float) -> float:
        """The least true gain that this study would have shown with that power, if any."""
        gain = 0.0
        for _ in range(20):
            future = replace(self, gain=gain).future(self.spread.units)
            low = future.interval(self.alpha)[0]
            step = float(ndtri(power) * np.sqrt(future.variance) - low)
            gain += step
            if gain > 1 or abs(step) < 1e-6:
                break
        return gain if gain <= 1 else np.inf
