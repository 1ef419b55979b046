"""Scores and costs by system and task, and the candidate paired with each baseline."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from swarmeval.formulas.arrays import Codes, Floats, Mask, floats, ratio
from swarmeval.formulas.record import shared_quality
from swarmeval.stats.core.intervals.means import known_mean
from swarmeval.stats.core.study.costs import TaskCosts, basis_of


@dataclass(frozen=True, eq=False)
class Matrix:
    """Arrays of (systems, tasks). Row 0 is the candidate. NaN is unknown or not run."""

    units: Codes
    columns: Codes  #: Each task's position in the whole study.
    tries: Floats
    graded: Floats
    score: Floats  #: The mean of the graded tries, from 0 to 1.
    inputs: dict[str, Floats]  #: The contract's three inputs, if the data has them.
    weights: Floats  #: The tasks that a cell stands for: 1, a record's many, or 0 if not run.
    cost: Floats  #: The spend per try. It is NaN unless all the task's costs are complete.
    cost_min: Floats  #: The same for every task that was run, with incomplete costs at their least.
    cost_max: Floats  #: With incomplete costs at their most, which may be infinite.
    cost_extreme: Floats  #: The same or more, for intervals. See `costs.TAIL_STEPS`.
    incomplete: Floats  #: The tries whose cost is incomplete.
    estimated: Mask  #: Whether any try's cost is an estimate.
    #: Each task's set, if every set is to count equally in a mean. None if every task is.
    sets: Codes | None = None
    #: `cost_max` and `cost_extreme` of the tasks that were not run. None if those do not count.
    lacking_max: Floats | None = None
    lacking_extreme: Floats | None = None
    #: Under a plan, the tasks that a system passed over. They are missing, not still to come.
    skipped: Mask | None = None
    #: The tries past the usual number that made up for errors. None if there are none.
    made_up: Floats | None = None

    def mean(self, values: Any, weights: Any = None) -> Floats:
        """The mean over tasks of the known values, by the study's way to average."""
        return known_mean(values, weights, self.sets)

    @property
    def sure_share(self) -> Floats:
        """The share of a task's planned tries that were graded.

        An error may really have been a failure. To run it again would then be to rerun a failure,
        so a try that made up for an error leaves the planned try as unknown as it was.
        """
        if self.made_up is None:
            return ratio(self.graded, self.tries)
        return ratio(np.maximum(self.graded - self.made_up, 0), self.tries - self.made_up)

    def take(self, tasks: Codes) -> "Matrix":
        """The same for slices of equal layout, given as (slices, tasks). Arrays gain that axis."""
        arrays: dict[str, Any] = {}
        for name, values in vars(self).items():
            if isinstance(values, np.ndarray):
                arrays[name] = values.take(tasks, axis=-1)
        arrays["units"] = self.units[tasks[0]]
        inputs = {name: values.take(tasks, axis=-1) for name, values in self.inputs.items()}
        return Matrix(inputs=inputs, **arrays)

    @cached_property
    def costs(self) -> TaskCosts:
        """The costs by task. A lacking task has as many incomplete tries as its system's others."""
        least, most, extreme = self.cost_min, self.cost_max, self.cost_extreme
        tries, incomplete = self.tries, self.incomplete
        if self.lacking_max is not None and self.lacking_extreme is not None:
            lacking = tries == 0
            usual = ratio(tries.sum(axis=-1), (~lacking).sum(axis=-1))[..., None]
            unmade = lacking * np.fmax(np.round(usual), 1)
            least = np.where(lacking, 0, least)
            most = np.where(lacking, self.lacking_max, most)
            extreme = np.where(lacking, self.lacking_extreme, extreme)
            tries, incomplete = tries + unmade, incomplete + unmade
        return TaskCosts(self.cost, least, most, extreme, self.estimated, tries, incomplete)

    @property
    def cost_weights(self) -> Floats:
        """The weights of the tasks that a claim about one system's cost speaks for."""
        return self.weights if self.lacking_max is None else np.ones_like(self.weights)

    @property
    def pair_cost_weights(self) -> Floats:
        """The same for the candidate's cost against each baseline's."""
        if self.lacking_max is None:
            return floats(np.minimum(self.weights[0], self.weights[1:]))
        return floats(np.maximum(self.weights[0], self.weights[1:]))

    @cached_property
    def shared_costs(self) -> tuple[TaskCosts, TaskCosts]:
        """The candidate's and each baseline's costs on the tasks that their comparison is about."""
        scope = self.pairs.both_ran if self.lacking_max is None else self.pairs.scope("all")
        return self.costs[0].on(scope), self.costs[1:].on(scope)

    def system_costs(self) -> dict[str, Any]:
        """The cost columns of `Assessment.systems`, with one value per system."""
        costs = self.costs.on(self.costs.tries > 0)
        measured, least, most = costs.means(self.cost_weights, self.sets)
        return {
            "cost_per_task": measured,
            "cost_basis": basis_of(costs.known, costs.complete, costs.estimated),
            "n_cost_tasks": np.round((self.weights * costs.complete).sum(axis=-1)).astype(int),
            "n_incomplete_costs": np.ceil(costs.incomplete.sum(axis=-1)).astype(int),
            "cost_min": least,
            "cost_max": most,
        }

    @property
    def pairs_drop_inputs(self) -> bool:
        """Whether any gain leaves out a quality input that only one of its two sides has."""
        if not self.inputs:
            return False
        own = np.broadcast_arrays(self.score[0], self.score[1:])
        shared = self.pairs.ours.score, self.pairs.theirs.score
        return not np.allclose(own, shared, equal_nan=True)

    @cached_property
    def pairs(self) -> "Pairs":
        ours, theirs = np.broadcast_arrays(self.score[0], self.score[1:])
        if self.inputs:
            shared = shared_quality(
                {name: values[0] for name, values in self.inputs.items()},
                {name: values[1:] for name, values in self.inputs.items()},
            )
            # A side that is alone on a task keeps its own score if the other's inputs are unknown.
            both = ~np.isnan(ours + theirs)
            ours = _prefer_shared(ours, shared[0], both)
            theirs = _prefer_shared(theirs, shared[1], both)
        due = self.tries > 0 if self.skipped is None else (self.tries > 0) | self.skipped
        by_system = (self.tries, self.graded, self.sure_share, due)
        candidate: list[Any] = [np.broadcast_to(each[0], theirs.shape) for each in by_system]
        baselines: list[Any] = [each[1:] for each in by_system]
        return Pairs(Side(ours, *candidate), Side(theirs, *baselines))

    @property
    def side(self) -> "Side":
        """Every system's own results, paired with none."""
        return Side(self.score, self.tries, self.graded, self.sure_share, self.tries > 0)


def _prefer_shared(own: Floats, shared_points: Floats, both_graded: Mask) -> Floats:
    """A side's scores on the inputs that both sides have, where that can be told."""
    use_shared = ~np.isnan(own) & (both_graded | ~np.isnan(shared_points))
    return np.where(use_shared, shared_points / 100, own)


@dataclass(frozen=True, eq=False)
class Side:
    """One side of each comparison, as arrays of (baselines, tasks)."""

    score: Floats  #: On the quality inputs that both sides have.
    tries: Floats
    graded: Floats
    sure_share: Floats  #: See `Matrix.sure_share`.
    due: Mask  #: The tasks that it ran, and those that it skipped under a plan.

    def __getitem__(self, rows: Any) -> "Side":
        return Side(*(getattr(self, field.name)[rows] for field in fields(self)))

    def bound(self, outcome: float) -> Floats:
        """The scores if every error, and every task not run, had this outcome."""
        value = outcome + (self.score - outcome) * self.sure_share
        return np.where(np.isnan(value), outcome, value)


@dataclass(frozen=True, eq=False)
class Pairs:
    """The candidate's side and the baselines'."""

    ours: Side
    theirs: Side

    @cached_property
    def both_ran(self) -> Mask:
        return (self.ours.tries > 0) & (self.theirs.tries > 0)

    def scope(self, tasks: str) -> Mask:
        """The tasks that a verdict speaks for."""
        either_ran = self.ours.tries + self.theirs.tries > 0
        return either_ran & self.ours.due & self.theirs.due if tasks == "shared" else either_ran
