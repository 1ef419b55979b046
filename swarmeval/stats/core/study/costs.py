"""Costs that may be incomplete: what was measured, and the least and the most that they can be.

A cost is incomplete if it is missing, a lower bound, or that of an attempt that ended in an
error. So is that of a task which a system lacks, unless that was by design. A measured figure uses
complete costs only. A claim must hold at both bounds.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmeval.formulas.arrays import NOISE, Codes, Floats, Mask, floats
from swarmeval.stats.core.intervals.means import known_mean

#: If a greater share of a system's attempts has an incomplete cost, there is no upper bound.
MOST_INCOMPLETE = 0.2
#: Timeouts cut off the very attempts that cost the most, so the highest known cost can be too low
#: a bound. For intervals, the tail of the known costs is extended by so many of its own steps,
#: but to no more than so many times the highest. See `_extended_tail`.
TAIL_STEPS, TAIL_LIMIT = 4.0, 6.0


def has_upper_bound(incomplete: Floats, attempts: Floats) -> Mask:
    """Whether few enough of the attempts have an incomplete cost."""
    return incomplete <= MOST_INCOMPLETE * attempts * (1 + NOISE)


@dataclass(frozen=True, eq=False)
class AttemptCosts:
    """The cost of each attempt, with its bounds."""

    amount: Floats  #: NaN if the cost is incomplete.
    least: Floats  #: What is known to have been spent.
    most: Floats  #: For an incomplete cost, that of the system's most costly attempt, or infinity.
    extreme: Floats  #: The same, or more if the known costs may have been cut off. For intervals.
    complete: Mask
    basis: Codes  #: The position in `COST_BASES`.

    @classmethod
    def of(cls, spent: Floats, basis: Codes, complete: Mask, system: Codes) -> "AttemptCosts":
        """Bound the costs. `spent` may be NaN, and `system` numbers the systems."""
        if complete.all():
            return cls(spent, spent, spent, spent, complete, basis)
        least = np.where(np.isnan(spent), 0, spent)
        highest, extreme = ceilings(least, complete, system, wanted=system[~complete])
        return cls(
            amount=np.where(complete, spent, np.nan),
            least=least,
            most=np.where(complete, spent, highest[system]),
            extreme=np.where(complete, spent, extreme[system]),
            complete=complete,
            basis=basis,
        )


def ceilings(least: Floats, complete: Mask, system: Codes, wanted: Codes) -> tuple[Floats, Floats]:
    """By system: the `most` and the `extreme` that an attempt of unknown cost may have cost.

    `least` is each attempt's known spend. Only the `wanted` systems get their tails extended.
    """
    size = max(system.max(), wanted.max()) + 1
    attempts = floats(np.bincount(system, minlength=size))
    counts = floats(np.bincount(system, complete, size))
    highest = np.zeros(size)
    np.maximum.at(highest, system, least)
    highest[(attempts == 0) | ~has_upper_bound(attempts - counts, attempts)] = np.inf
    extreme = highest.copy()
    order = np.argsort(system, kind="stable")
    starts = np.searchsorted(system[order], np.arange(size + 1))
    for row in np.flatnonzero(np.isfinite(highest) & (np.bincount(wanted, minlength=size) > 0)):
        own = order[starts[row] : starts[row + 1]]
        extended = _extended_tail(least[own][complete[own]])
        extreme[row] = np.clip(extended, highest[row], TAIL_LIMIT * highest[row])
    return highest, extreme


def _extended_tail(costs: Floats) -> float:
    """What the most costly attempts may cost, if they are missing from these costs.

    A step is the typical factor by which the upper half of the costs exceeds their median.
    """
    costs = np.sort(costs[costs > 0])
    if not len(costs):
        return 0.0
    upper = costs[len(costs) // 2 :]
    log_step = np.log(upper / upper[0]).mean()
    return float(upper[0] * np.exp(TAIL_STEPS * log_step))


@dataclass(frozen=True, eq=False)
class TaskCosts:
    """Costs per try, as arrays of (systems, tasks). They are NaN where a task was not run."""

    amount: Floats  #: Also NaN if any try at the task has an incomplete cost.
    least: Floats
    most: Floats
    extreme: Floats
    estimated: Mask  #: Whether any try's cost is an estimate.
    tries: Floats
    incomplete: Floats  #: How many of the tries have an incomplete cost.

    def __getitem__(self, index: Any) -> "TaskCosts":
        return TaskCosts(*(getattr(self, field.name)[index] for field in fields(self)))

    def on(self, tasks: Mask) -> "TaskCosts":
        """The costs on only these tasks, among which too many may be incomplete for a bound."""
        tries = np.where(tasks, self.tries, 0)
        incomplete = np.where(tasks, self.incomplete, 0)
        amount = np.where(tasks, self.amount, np.nan)
        least = most = extreme = amount
        if incomplete.any():
            bounded = has_upper_bound(incomplete.sum(axis=-1), tries.sum(axis=-1))
            open_ended = (incomplete > 0) & ~bounded[..., None]
            least = np.where(tasks, self.least, np.nan)
            most = np.select([open_ended, tasks], [np.inf, self.most], np.nan)
            extreme = np.select([open_ended, tasks], [np.inf, self.extreme], np.nan)
        return TaskCosts(amount, least, most, extreme, self.estimated & tasks, tries, incomplete)

    @property
    def complete(self) -> Mask:
        return ~np.isnan(self.amount)

    @property
    def known(self) -> Mask:
        """By system: whether anything at all is known of its cost."""
        return np.asarray((self.complete | (self.least > 0)).any(axis=-1))

    def means(self, weights: Floats, sets: Codes | None) -> tuple[Floats, Floats, Floats]:
        """By system: the mean of the complete tasks, then the least and the most over all tasks.

        With no complete task, the first is the least. All are NaN if nothing is known.
        """
        measured = known_mean(self.amount, weights, sets)
        if not self.incomplete.any():
            return measured, measured, measured
        least = np.where(self.known, known_mean(self.least, weights, sets), np.nan)
        most = np.where(self.known, known_mean(self.most, weights, sets), np.nan)
        return np.where(np.isnan(measured), least, measured), least, most


def basis_of(known: Mask, complete: Mask, estimated: Mask) -> NDArray[np.str_]:
    """The basis of a figure that uses the `complete` tasks, or the known spend if there is none."""
    return np.select(
        [~known, ~complete.any(axis=-1), (complete & estimated).any(axis=-1)],
        ["unknown", "lower_bound", "estimate"],
        "exact",
    )
