"""An interval for the mean of bounded scores that holds on few tasks and near 0% or 100%.

It is a t interval over tasks, or over groups of tasks. Each end is computed as if one more task
had gone wholly that way, which is what a small study cannot rule out. That extra task fades out
as the study gains tasks that show how its scores vary. See docs/methods.md.

For n differences d, an extra task x (-1 or +1) of weight w, and the mean score p of both systems:

    centre = mean + w (x - mean) / (n + w)
    SS'    = SS + w n / (n + w) (x - mean)²,  where SS = Σ(d - mean)²
    end    = centre ± t(n - 1) √(SS' / ((n + w)(n + w - 1)))

`FADE` gives w from the number of informative tasks, min(SS² / Σ(d - mean)⁴, n p, n (1 - p)).

With groups, n counts them, the variance is CR2, and t has (Σ size)² / Σ size² - 1 degrees of
freedom. Where sets count equally, weights take the place of those sizes, and the extra task has the
greatest weight, since a small set is where a surprise would count most.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv, stdtr, stdtrit

from swarmeval.formulas.arrays import NOISE, Codes, Floats, floats, ratio

#: Takes values, the power 2 or 4, and weights or None. See `row_power_sum`.
PowerSum = Callable[[Floats, int, Floats | None], Floats]

#: The weight of the extra task, by the number of informative tasks. It is linear in between.
FADE = {0: 1.0, 5: 0.5, 30: 0.0}
#: Small variations do not rule out a rare collapse. No end is nearer than if the scores were all
#: equal and the extra task had this weight.
UNSEEN = 0.5


def unit_sums(values: Any, units: Codes) -> Floats:
    """Sum the last axis within each unit. `units` is sorted, and has one code per task."""
    values = floats(values)
    is_new = units[1:] != units[:-1]
    if is_new.all():
        return floats(values)
    return np.add.reduceat(values, np.flatnonzero(np.append(True, is_new)), axis=-1)


def task_weights(counted: Any, sets: Codes | None) -> Floats:
    """Weights along the last axis under which each task set counts equally.

    `counted` says which tasks count, or how many tasks each column stands for. The weights have
    the same total. `sets` gives each task's set; with None, each task counts equally.
    """
    counted = floats(counted)
    if sets is None or not counted.size:
        return floats(counted)
    counted, sets = np.broadcast_arrays(counted, sets)
    series = np.arange(counted[..., 0].size).reshape(*counted.shape[:-1], 1)
    cells = series * (sets.max() + 1) + sets
    set_sizes = np.bincount(cells.ravel(), counted.ravel())[cells]
    shares = counted / np.where(set_sizes > 0, set_sizes, 1)
    n_sets = np.maximum(np.round(shares.sum(axis=-1, keepdims=True)), 1)
    return floats(shares * counted.sum(axis=-1, keepdims=True) / n_sets)


def known_mean(values: Any, weights: Any = None, sets: Codes | None = None) -> Floats:
    """The mean along the last axis of the known values. With `sets`, each set counts equally."""
    known = ~np.isnan(values)
    if weights is None and sets is None and known.size and known.all():
        return floats(np.mean(values, axis=-1))
    if sets is not None:
        weights = task_weights(known if weights is None else known * weights, sets)
    if weights is None:
        return ratio(np.where(known, values, 0).sum(axis=-1), known.sum(axis=-1))
    weights = np.where(known, weights, 0)
    return ratio(np.nansum(values * weights, axis=-1), weights.sum(axis=-1))


def effective_count(weights: Floats) -> Floats:
    """How many equal weights would give a mean as steady as these do (Kish's formula)."""
    return ratio(weights.sum(axis=-1) ** 2, (weights**2).sum(axis=-1))


def row_power_sum(values: Floats, power: int, weights: Floats | None) -> Floats:
    """The weighted sum along the last axis of the values to the power 2 or 4."""
    root = values if power == 2 else values * values
    weighted = root if weights is None else root * weights
    return floats(np.einsum("...i,...i", weighted, root))


def t_critical(df: Any, alpha: Any) -> Floats:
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
    heaviest: Floats | float = 1.0  #: The greatest weight of a task, where the mean weight is 1.

    @classmethod
    def of(
        cls, values: Floats, units: Codes, level: Any = None, sets: Codes | None = None
    ) -> "Spread":
        """Summarise each row of `values`, in which NaN is a task that does not count.

        For differences, `level` is the mean score of the two systems, from 0 to 1. With `sets`,
        each task set counts equally.
        """
        known = ~np.isnan(values)
        is_complete = known.size > 0 and known.all() and (sets is None or sets.ndim == 1)
        if is_complete:  # Every row has the same weights, so work them out once.
            weights = task_weights(np.ones(values.shape[-1]), sets)
        else:
            weights, values = task_weights(known, sets), np.where(known, values, 0)
        mean = ratio((values * weights).sum(axis=-1), weights.sum(axis=-1))
        deviations = values - mean[..., None]
        level = mean if level is None else level
        return cls.of_deviations(mean, level, deviations, weights, units, sets is not None)

    @classmethod
    def of_deviations(
        cls,
        mean: Floats,
        level: Floats,
        deviations: Floats,
        weights: Floats,
        units: Codes,
        by_sets: bool,
        power_sum: PowerSum = row_power_sum,
    ) -> "Spread":
        """The second half of `of`, from each task's weight and its deviation from the mean.

        The deviations are read only through `power_sum`. So they may be those of single systems,
        with a `power_sum` that gives the sums for the differences of pairs.
        """
        deviations = np.where(np.abs(deviations) >= NOISE, deviations, 0)  # NaN becomes 0 too.
        ones = np.ones_like(mean)
        tasks = weights.sum(axis=-1)
        sizes = unit_sums(weights, units)
        count = floats(np.count_nonzero(sizes, axis=-1))
        size = ratio(tasks, count)
        totals = unit_sums(deviations * weights, units)

        # A large group pulls the mean toward itself, so its deviation is scaled back up (CR2).
        others = sizes.sum(axis=-1, keepdims=True) - sizes
        corrected = tasks * power_sum(totals, 2, 1 / np.where(others > 0, others, np.inf))
        # How many units the variation is spread over: 1 if a single unit causes it all.
        varying = ratio(power_sum(totals, 2, None) ** 2, power_sum(totals, 4, None))
        varying = np.minimum(np.fmax(varying, 0), count)
        reach = heaviest = ones
        if sizes.shape != weights.shape:
            between = power_sum(totals, 2, 1 / np.where(sizes > 0, sizes, 1))
            reach = np.sqrt((between + size) / (power_sum(deviations, 2, weights) + size))
        if by_sets:
            heaviest = ones * np.clip(weights.max(axis=-1), 1, np.maximum(count / 2, 1))
        return cls(
            mean=mean,
            units=ones * count,
            df=ones * effective_count(sizes) - 1,
            squares=ratio(corrected * (count - 1), count * size**2),
            informative=np.minimum(varying, tasks * np.minimum(level, 1 - level)) / heaviest,
            reach=reach,
            heaviest=heaviest,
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

    def interval(self, alpha: Any, least: float = -1.0) -> tuple[Floats, Floats]:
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
        # The extra task weighs as much as the heaviest: as if there were fewer, equal units.
        units = self.units / self.heaviest
        seen_squares = self.squares * (units - 1) / np.maximum(self.units - 1, 1) / self.heaviest
        shifts, errors = [], []
        for extra, own_squares in ((fading, seen_squares), (UNSEEN, 0)):
            count = units + extra
            squares = own_squares + extra * units / count * gap**2
            shifts.append(extra * gap / count)
            errors.append(np.sqrt(ratio(squares, count * (count - 1))))
        return floats(shifts), floats(errors)

    def score_interval(self, alpha: Any) -> tuple[Floats, Floats]:
        """The same for scores from 0 to 1, and no wider than if each unit were a pass or a fail.

        That bound is Clopper and Pearson's.
        """
        low, high = self.interval(alpha, least=0)
        passes, fails = (self.df + 1) * self.mean, (self.df + 1) * (1 - self.mean)
        return (
            np.fmax(low, betaincinv(passes, fails + 1, alpha / 2)),
            np.fmin(high, betaincinv(passes + 1, fails, 1 - alpha / 2)),
        )


def paired_spread(ours: Floats, theirs: Floats, units: Codes, sets: Codes | None = None) -> Spread:
    """The spread of the differences on the tasks where both sides have a score."""
    return Spread.of(ours - theirs, units, known_mean(ours + theirs, sets=sets) / 2, sets)


def correlation(left: Floats, right: Floats, units: Codes, sets: Codes | None = None) -> Floats:
    """The correlation between the errors of two means. It is 0 where either does not vary."""

    def errors(values: Floats) -> Floats:
        known = ~np.isnan(values)
        deviations = np.where(known, values - known_mean(values, sets=sets)[..., None], 0)
        return unit_sums(deviations * task_weights(known, sets), units)

    a, b = errors(left), errors(right)
    scale = np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1))
    return np.nan_to_num(ratio((a * b).sum(axis=-1), scale))
