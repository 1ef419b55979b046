"""Tests of whether a task got more tries because of how its first tries went.

Each test compares the data with a study in which the numbers of tries were fixed beforehand.
In such a study, a task's tries could have come in any order, and any task of a task set could
have been among those that got more tries. See "Reruns" in docs/methods.md.

There are three tests:

- Did the tasks that went on all start among the worst, or the best? This is the exact test.
- Do their later tries score otherwise than their first?
- Do they score otherwise than the rest, alone or relative to the other systems?

Only the first two can show reruns. The third only makes them likely. Each p-value is multiplied by
the number of rounds that were tested.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, ndtr

from swarmeval.formulas.arrays import NOISE, Codes, Floats, Mask, ratio

#: Only the first few rounds of reruns are tested. Later rounds hold little evidence.
MOST_ROUNDS = 4

_CLEAR = 2.5  # Standard errors.


@dataclass(frozen=True)
class Tries:
    """One system's tries at some tasks."""

    task: Codes  #: By graded try: its task, numbered from 0.
    position: Codes  #: By graded try: how many graded tries of its task came before it.
    score: Floats  #: By graded try.
    total: Codes  #: By task: its number of tries, errors included.
    graded: Codes  #: By task: its number of graded tries.
    task_set: Codes  #: By task.
    others: Floats  #: By task: the other systems' mean score. It is NaN if they have none.

    def mean(self, first: int, power: int = 1) -> Floats:
        """By task: the mean score of its `first` graded tries, each raised to a power."""
        early = self.position < first
        sums = np.bincount(self.task[early], self.score[early] ** power, len(self.total))
        return ratio(sums, np.minimum(self.graded, first))


@dataclass(frozen=True)
class Round:
    """The evidence on why some tasks went on after `first` tries, while others stopped.

    The z values are normal scores. Each is positive where it points to reruns of failures, and
    negative where it points to reruns of passes.
    """

    first: int
    #: The chance that the tasks that went on would all have started so badly, or so well.
    p_sorted: float
    z_start: float  #: Did the tasks that went on start worse than those that stopped?
    z_change: float  #: Did they score more on their later tries than on their first?
    z_overall: float  #: Did they score less over all their tries? This needs no order.


def rounds(tries: Tries) -> list[Round]:
    """The evidence at each number of tries after which some tasks stopped and others went on."""
    most = int(tries.graded.max())
    stops = [int(count) for count in np.unique(tries.total) if 0 < count < most]
    overall = tries.mean(most)
    found = []
    for first, last in list(zip(stops, [*stops[1:], most], strict=False))[:MOST_ROUNDS]:
        reached = (tries.total >= first) & (tries.graded > 0)
        went_on = tries.graded > first
        start = tries.mean(first)
        groups = went_on[reached], tries.task_set[reached]
        all_worst = _chance_of_lowest(start[reached], *groups)
        all_best = _chance_of_lowest(-start[reached], *groups)
        found.append(
            Round(
                first=first,
                p_sorted=min(1.0, 2 * all_worst, 2 * all_best),
                z_start=_shortfall(start, tries, went_on, reached),
                z_change=_change(tries, went_on, first, last),
                z_overall=_shortfall(overall, tries, went_on, reached),
            )
        )
    return found


def skew(tries: Tries, task_weights: Floats) -> float:
    """How much too high the weighted sum of the tasks' means is, if tries decided who went on.

    A try weighs 1/n in the mean of a task with n tries. If passes end a task sooner than fails do,
    they weigh more. So this sums the covariance of weight and score, among the first tries of a
    task set, among its second tries, and so on. With a planned number of tries it is about 0.
    """
    fewest = tries.total[tries.total > 0].min()
    weight = (task_weights / np.maximum(tries.graded, fewest))[tries.task]
    alike = tries.task_set[tries.task] * (tries.position.max() + 1) + tries.position
    usual = ratio(np.bincount(alike, tries.score), np.bincount(alike))
    total = float(weight @ (tries.score - usual[alike]))
    return total if abs(total) > 1e-9 else 0.0


def p_value(z: float) -> float:
    """The two-sided p-value of a normal score."""
    return float(2 * ndtr(-abs(z)))


def _chance_of_lowest(scores: Floats, chosen: Mask, task_set: Codes) -> float:
    """The chance that tasks drawn at random would all score no more than the best chosen task.

    From each task set, as many are drawn as were chosen. It is a hypergeometric probability.
    """
    as_low = scores <= scores[chosen].max() + NOISE
    size, low, drawn = (np.bincount(task_set, each) for each in (None, as_low, chosen))
    ways_low = gammaln(low + 1) - gammaln(low - drawn + 1)
    ways_any = gammaln(size + 1) - gammaln(size - drawn + 1)
    return float(np.exp((ways_low - ways_any).sum()))


def _shortfall(scores: Floats, tries: Tries, chosen: Mask, among: Mask) -> float:
    """How far the chosen tasks score below the rest, in standard errors.

    Tasks may be rerun for a low score, or for a score below another system's. The second is
    used only where the first is not clear, and the second is clearer.
    """
    found = []
    for values in (scores, scores - tries.others):
        known = among & ~np.isnan(values)
        if known.any():
            found.append(-_excess(values[known], chosen[known], tries.task_set[known]))
    return found[0] if abs(found[0]) > _CLEAR else max(found, key=abs)


def _excess(scores: Floats, chosen: Mask, task_set: Codes) -> float:
    """How far the chosen tasks' scores lie above those of their task sets, in standard errors."""
    size, drawn = np.bincount(task_set), np.bincount(task_set, chosen)
    deviations = scores - ratio(np.bincount(task_set, scores), size)[task_set]
    squares = np.bincount(task_set, deviations**2)
    variance = np.nansum(squares * ratio(drawn * (size - drawn), size * (size - 1)))
    return _normal_score(deviations[chosen].sum(), variance)


def _change(tries: Tries, chosen: Mask, first: int, last: int) -> float:
    """How far the tries after `first`, up to `last`, raise the chosen tasks' means.

    It is in standard errors, over all the orders in which each task's tries could have come.
    """
    before, after = tries.mean(first)[chosen], tries.mean(last)[chosen]
    spread = tries.mean(last, power=2)[chosen] - after**2
    count = np.minimum(tries.graded[chosen], last)
    variance = spread * (count - first) / (first * (count - 1))
    return _normal_score((after - before).sum(), variance.sum())


def _normal_score(total: float, variance: float) -> float:
    return float(total / np.sqrt(variance)) if variance > NOISE else 0.0
