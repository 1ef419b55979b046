"""Intervals for costs: a ratio of totals, and a cost divided by a gain that may be zero.

A ratio's standard error is HC3. For a level above 95%, the bootstrap's critical values are
stretched by a ratio of t quantiles with min(df, 1.5 √df) degrees of freedom. For heavy tails, an
end is multiplied by 1 + k s, where k comes from `UNSEEN_TASKS` and s from `_unseen_size`. These
constants were chosen on simulated log-normal and Pareto costs.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from swarmeval.formulas.arrays import NOISE, Floats, floats, ratio
from swarmeval.stats.core.intervals.means import t_critical

_BLOCK = 1 << 19  # Counts kept at a time: few enough to stay in the processor's cache.
_DRAWS_AT_ONCE = 1 << 13  # Small arrays reuse their memory, which is much faster.
_PRODUCT_WIDTH = 64  # A narrow matrix product is slow, so shuffles go side by side up to this.
_POOLS = 10_000  # Past this many columns, random pools of them are resampled.
_RESOLVED = 0.05  # The bootstrap is trusted this far into its tails, and extrapolated beyond.

#: A sample of heavy-tailed costs usually lacks the tasks that cost the most. This gives how many
#: such tasks an interval allows for, by the weight of the tail. It is linear in between.
UNSEEN_TASKS = {0.85: 0.0, 1.15: 4.0}
#: The size of such a task is judged from the tasks of these ranks too, which vary less by luck.
_STEADY_RANKS = (3, 12)


class Estimate(NamedTuple):
    """Values with the two ends of their intervals."""

    value: Floats
    low: Floats
    high: Floats


def resampled_sums(series: Floats, resamples: int, seed: int) -> Floats:
    """Each row's sum in each bootstrap resample of the columns, as (rows, resamples).

    Drawing is the slow part, so one block of counts is drawn and then met with a fresh shuffle
    of the columns until there are enough. Each result is still an exact bootstrap resample.
    """
    rng = np.random.default_rng(seed)
    n = series.shape[-1]
    if n > _POOLS:
        starts = np.arange(_POOLS) * n // _POOLS
        series, n = np.add.reduceat(series.take(rng.permutation(n), -1), starts, axis=-1), _POOLS
    block = min(resamples, max(_BLOCK // n, 100))
    counts = _drawn_counts(rng, block, n)
    by_unit = np.ascontiguousarray(series.T)
    shuffles = np.array([rng.permutation(n) for _ in range(0, resamples, block)])
    sums = []
    step = max(_PRODUCT_WIDTH // len(series), 1)
    for start in range(0, len(shuffles), step):
        shuffled = by_unit.take(shuffles[start : start + step].T, axis=0)
        product = counts @ shuffled.reshape(n, -1)
        sums.extend(np.hsplit(product, shuffled.shape[1]))
    return np.concatenate(sums)[:resamples].T


def _drawn_counts(rng: np.random.Generator, resamples: int, n: int) -> Floats:
    """How often each resample draws each of `n` columns, as (resamples, n)."""
    counts = np.empty((resamples, n))
    step = max(_DRAWS_AT_ONCE // n, 1)
    for start in range(0, resamples, step):
        rows = counts[start : start + step]
        picks = rng.integers(n, size=rows.shape)
        picks += n * np.arange(len(rows))[:, None]
        rows[:] = np.bincount(picks.ravel(), minlength=rows.size).reshape(rows.shape)
    return counts


def ratio_of_totals(
    above: Floats, below: Floats, df: Floats, alpha: float, resamples: int, seed: int
) -> Estimate:
    """Each row's Σabove / Σbelow, with a studentised bootstrap interval on the log scale.

    The columns are the resampled units. Neither end is nearer than Student's t would put it.
    """
    return RatioMargins.of(above, below, df, alpha, resamples, seed).interval(above, below)


@dataclass(frozen=True)
class RatioMargins:
    """How far the interval of each row's ratio of totals reaches, down and up."""

    down: Floats  #: In standard errors of the ratio's logarithm.
    up: Floats
    unseen_below: Floats  #: The share of a side's total that costly, unseen tasks could add.
    unseen_above: Floats

    @classmethod
    def of(
        cls, above: Floats, below: Floats, df: Floats, alpha: Any, resamples: int, seed: int
    ) -> "RatioMargins":
        a, b = _shares(above), _shares(below)
        level = float(np.max(alpha, initial=_RESOLVED))
        tails = _tails(a, b, _standard_error(a, b), level, resamples, seed)
        # Skewed costs have far tails like those of a t distribution with few degrees of freedom.
        few = np.minimum(df, 1.5 * np.sqrt(np.abs(df)))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            stretch = t_critical(few, alpha) / t_critical(few, level)
            down, up = np.maximum(tails, t_critical(df, level)) * stretch
        # A task that is costly for both sides alike does not move the ratio, so take differences.
        excess = np.sort(a - b, axis=-1)
        return cls(
            down=down,
            up=up,
            unseen_below=_unseen_tasks(b) * _unseen_size(-excess[..., ::-1]),
            unseen_above=_unseen_tasks(a) * _unseen_size(excess),
        )

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def interval(self, above: Floats, below: Floats) -> Estimate:
        """The ratio of these totals, with its interval."""
        value = above.sum(axis=-1) / below.sum(axis=-1)
        error = _standard_error(_shares(above), _shares(below))
        error = np.where((value == 0) | np.isinf(value), 0, error)
        low = value * np.exp(-self.down * error) / (1 + self.unseen_below)
        high = value * np.exp(self.up * error) * (1 + self.unseen_above)
        return Estimate(value, low, high)


def _shares(costs: Floats) -> Floats:
    """Each column's share of its row's total. A total of 0 has shares of 0."""
    total = costs.sum(axis=-1, keepdims=True)
    return floats(costs / np.where(total == 0, 1, total))


def _standard_error(a: Floats, b: Floats) -> Floats:
    """That of the log ratio, from the two sides' shares."""
    # A costly task pulls the ratio toward itself, so its deviation is scaled back up (HC3).
    deviations = (a - b) / np.maximum(1 - (a + b) / 2, NOISE)
    return floats(np.sqrt((deviations * deviations).sum(axis=-1)))


def _unseen_tasks(costs: Floats) -> Floats:
    """How many very costly tasks to allow for, in each row.

    The weight of the tail is Hill's estimate on the upper half of the costs: the mean logarithm of
    a cost over the median. Both are counted from the lowest cost, so a fixed charge hides nothing.
    """
    ordered = np.sort(costs, axis=-1)
    last = costs.shape[-1] - 1
    count = (ordered > 0).sum(axis=-1, keepdims=True)
    lowest = np.take_along_axis(ordered, np.minimum(last + 1 - count, last), axis=-1)
    median = np.take_along_axis(ordered, last - count // 2, axis=-1)
    upper = ordered[..., last // 2 :]
    with np.errstate(divide="ignore", invalid="ignore"):
        excess = np.where(upper > median, np.log((upper - lowest) / (median - lowest)), 0)
    weight = excess.sum(axis=-1) / np.maximum(count[..., 0] // 2, 1)
    return floats(np.interp(weight, list(UNSEEN_TASKS), list(UNSEEN_TASKS.values())))


def _unseen_size(excess: Floats) -> Floats:
    """How much one unseen task adds, from each task's excess over the other side, lowest first.

    The samples that mislead are those whose greatest excess is small. So this is at least what the
    greatest would be in a very heavy tail, where the k-th greatest is 1/k of it (Zipf's law).
    """
    greatest = floats(excess.max(axis=-1, initial=0))
    high, low = _STEADY_RANKS
    if excess.shape[-1] < 2 * low:
        return greatest
    extrapolated = (excess[..., -high] - excess[..., -low]) / (1 / high - 1 / low)
    return floats(np.maximum(greatest, extrapolated))


def _tails(a: Floats, b: Floats, error: Floats, alpha: float, resamples: int, seed: int) -> Floats:
    """How many standard errors the bootstrap's log ratio strays up, and down, at this level."""
    tails = np.zeros((2, error.size))
    a, b = (x.reshape(error.size, x.shape[-1]) for x in (a, b))
    floor = error.ravel() / 4  # Or resamples that miss a lone outlier would stray without end.
    varied = np.flatnonzero((floor > 0) & a.any(axis=-1) & b.any(axis=-1))
    step = max(_BLOCK // resamples, 1)
    for rows in (varied[start : start + step] for start in range(0, len(varied), step)):
        x, y = a[rows], b[rows]
        if (x == x[0]).all():  # The candidate's costs, on tasks that every baseline ran.
            x = x[:1]
        series = [x, y, x * x, y * y, x * y]
        sums = resampled_sums(np.concatenate(series), resamples, seed)
        sx, sy, sxx, syy, sxy = np.split(sums, np.cumsum([len(part) for part in series[:-1]]))
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = np.sqrt(np.abs(sxx / sx**2 + syy / sy**2 - 2 * sxy / (sx * sy)))
            t = np.log(sx / sy) / np.maximum(errors, floor[rows, None])
        t[~np.isfinite(t)] = 0
        tails[:, rows] = np.quantile(t, [1 - alpha / 2, alpha / 2], axis=-1) * [[1], [-1]]
    return tails.reshape(2, *error.shape)


def price_interval(cost: Estimate, gain: Estimate, correlation: Any) -> tuple[Floats, Floats]:
    """The interval of cost / gain, from the two intervals (Fieller's, in its MOVER form).

    Below the low end, a unit of gain is shown not to repay the cost; above the high end, it is
    shown to. An end is infinite where no value would do, as when the gain may be zero.
    """

    @np.errstate(over="ignore", invalid="ignore")  # On two or three tasks, an end can be vast.
    def crossing(cost_end: Floats, gain_end: Floats, side: int) -> Floats:
        dc, dg = np.abs(cost_end - cost.value), np.abs(gain_end - gain.value)
        a = gain.value**2 - dg**2
        b = cost.value * gain.value - correlation * dc * dg
        c = cost.value**2 - dc**2
        root = np.sqrt(np.maximum(b * b - a * c, 0))
        # The low root is written as c / (b + root), which holds when `a` is 0 or negative too.
        value = ratio(b + root, a) if side > 0 else ratio(c, b + root)
        value = np.where(np.isnan(value) & (side > 0), np.inf, value)
        value = np.where(cost_end <= 0, 0, np.where(gain_end <= 0, np.inf, value))
        value = np.where(cost_end == np.inf, np.inf, value)
        return np.where(np.isnan(cost_end + gain_end), np.nan, value)

    high = crossing(cost.high, gain.low, +1)
    return crossing(cost.low, gain.high, -1), np.where((gain.low <= 0) & (high == 0), np.inf, high)
