"""An interval for the mean of bounded scores that holds on few tasks and near 0% or 100%.

It is a t interval over tasks, or over groups of tasks. Each end is computed as if one more task
had gone wholly that way, which is what a small study cannot rule out. That extra task fades out
as the study gains tasks that show how its scores vary. See docs/methods.md.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtr, stdtrit

from swarmeval.formulas.arrays import NOISE, Floats, floats, ratio

Codes = NDArray[np.intp]

#: The weight of the extra task, by the number of informative tasks. It is linear in between.
FADE = {0: 1.0, 5: 0.5, 30: 0.0}
#: Small variations do not rule out a rare collapse. No end is nearer than if the scores were all
#: equal and the extra task had this weight.
UNSEEN = 0.5


def unit_sums(values: Any, units: Codes) -> Floats:
    """Sum the last axis within each unit. `units` is sorted, and has one code per task."""
    starts = np.flatnonzero(np.diff(units, prepend=-1))
    values = floats(values)
    return values if len(starts) == len(units) else np.add.reduceat(values, starts, axis=-1)


def known_mean(values: Any, weights: Any = None) -> Floats:
    """The mean along the last axis of the values that are known."""
    known = ~np.isnan(values)
    if weights is None:
        return ratio(np.where(known, values, 0).sum(axis=-1), known.sum(axis=-1))
    weights = np.where(known, weights, 0)
    return ratio(np.nansum(values * weights, axis=-1), weights.sum(axis=-1))


def t_critical(df: Any, alpha: float) -> Floats:
    """Student's two-sided critical value, or unknown with no degrees of freedom."""
    return floats(-stdtrit(np.where(df > NOISE, df, np.nan), alpha / 2))


@dataclass(frozen=True)
class Spread:
    """All that an interval needs to know of a sample. Each field has one value per series."""

    mean: Floats
    units: Floats  #: Tasks, or groups of tasks.
    df: Floats
    squares: Floats  #: The units' sum of squared deviations.
    informative: Floats  #: How many units show how the scores vary.
    reach: Floats | float = 1.0  #: How far toward an extreme a whole group can be expected to go.

    @classmethod
    def of(cls, values: Floats, units: Codes, level: Any = None) -> "Spread":
        """Summarise each row of `values`, in which NaN is a task that does not count.

        For differences, `level` is the mean score of the two systems, from 0 to 1.
        """
        mean = known_mean(values)
        level = mean if level is None else level
        deviations = values - mean[..., None]
        deviations = np.where(np.abs(deviations) >= NOISE, deviations, 0)  # NaN becomes 0 too.
        sizes = unit_sums(~np.isnan(values), units)
        tasks = sizes.sum(axis=-1)
        count = floats((sizes > 0).sum(axis=-1))
        size = ratio(tasks, count)
        totals = unit_sums(deviations, units) ** 2

        # A large group pulls the mean toward itself, so its deviation is scaled back up (CR2).
        others = tasks[..., None] - sizes
        corrected = tasks * np.where(others > 0, totals / np.maximum(others, 1), 0).sum(axis=-1)
        # How many units the variation is spread over: 1 if a single unit causes it all.
        varying = np.nan_to_num(ratio(totals.sum(axis=-1) ** 2, (totals**2).sum(axis=-1)))
        between = (totals / np.maximum(sizes, 1)).sum(axis=-1)
        return cls(
            mean=mean,
            units=count,
            df=ratio(tasks**2, (sizes**2).sum(axis=-1)) - 1,
            squares=ratio(corrected * (count - 1), count * size**2),
            informative=np.minimum(varying, tasks * np.minimum(level, 1 - level)),
            reach=np.sqrt((between + size) / ((deviations**2).sum(axis=-1) + size)),
        )

    @classmethod
    def widest(cls, mean: Floats, tasks: Floats) -> "Spread":
        """The most that scores with this mean can vary: each task either 0 or 1."""
        informative = tasks * np.minimum(mean, 1 - mean)
        return cls(mean, tasks, tasks - 1, tasks * mean * (1 - mean), informative)

    @property
    def variance(self) -> Floats:
        """The plain variance of the mean."""
        return ratio(self.squares, self.units * (self.units - 1))

    def interval(self, alpha: float, least: float = -1.0) -> tuple[Floats, Floats]:
        """The two ends, for values that lie between `least` and 1."""
        critical = t_critical(self.df, alpha)

        def end(extreme: float, side: int) -> Floats:
            """The end toward `extreme`, which is below the mean if `side` is -1."""
            shifts, errors = self._allowances(side * (extreme - self.mean))
            far = (shifts + critical * errors).max(axis=0)
            return np.where(self.units == 1, extreme, np.clip(self.mean + side * far, least, 1))

        return end(least, -1), end(1, +1)

    def p_value(self, null: Floats | float = 0.0) -> Floats:
        """The `alpha` above which the interval of a difference leaves out `null`. Not adjusted."""
        lead = self.mean - null
        shifts, errors = self._allowances(1 + np.sign(lead) * self.mean)
        t = ratio(np.abs(lead) - shifts, errors).min(axis=0)
        p = np.minimum(2 * stdtr(np.where(self.df > NOISE, self.df, np.nan), -t), 1)
        return np.where(self.units == 1, 1.0, p)

    def _allowances(self, room: Floats) -> tuple[Floats, Floats]:
        """How far an extra task, `room` from the mean, shifts it, and the standard error with it.

        The first axis has the two cases, of which the wider counts: see `FADE` and `UNSEEN`.
        """
        gap = room * self.reach
        fading = np.interp(self.informative, list(FADE), list(FADE.values()))
        shifts, errors = [], []
        for extra, own_squares in ((fading, self.squares), (UNSEEN, 0)):
            count = self.units + extra
            squares = own_squares + extra * self.units / count * gap**2
            shifts.append(extra * gap / count)
            errors.append(np.sqrt(ratio(squares, count * (count - 1))))
        return floats(shifts), floats(errors)

    def score_interval(self, alpha: float) -> tuple[Floats, Floats]:
        """The same for scores from 0 to 1, and no wider than if each unit were a pass or a fail.

        That bound is Clopper and Pearson's.
        """
        low, high = self.interval(alpha, least=0)
        passes, fails = (self.df + 1) * self.mean, (self.df + 1) * (1 - self.mean)
        return (
            np.fmax(low, betaincinv(passes, fails + 1, alpha / 2)),
            np.fmin(high, betaincinv(passes + 1, fails, 1 - alpha / 2)),
        )


def paired_spread(ours: Floats, theirs: Floats, units: Codes) -> Spread:
    """The spread of the differences on the tasks where both sides have a score."""
    return Spread.of(ours - theirs, units, level=known_mean(ours + theirs) / 2)


def correlation(left: Floats, right: Floats, units: Codes) -> Floats:
    """The correlation between the errors of two means. It is 0 where either does not vary."""
    a, b = (unit_sums(np.nan_to_num(x - known_mean(x)[..., None]), units) for x in (left, right))
    scale = np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1))
    return np.nan_to_num(ratio((a * b).sum(axis=-1), scale))
