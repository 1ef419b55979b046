"""Scores and costs by system and task, and the candidate paired with each baseline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmeval.contracts.money import COST_BASES, total_basis
from swarmeval.formulas.arrays import Floats, ratio
from swarmeval.formulas.record import shared_quality
from swarmeval.stats.core.intervals import Codes, known_mean

Mask = NDArray[np.bool_]

#: The basis of a total, for each set of its parts' bases, written as one bit per basis.
_TOTAL_BASIS = np.array(
    [
        total_basis(basis for bit, basis in enumerate(COST_BASES) if bits >> bit & 1)
        for bits in range(1 << len(COST_BASES))
    ]
)


@dataclass(frozen=True, eq=False)
class Matrix:
    """Arrays of (systems, tasks). Row 0 is the candidate. NaN is unknown or not run."""

    units: Codes
    columns: Codes  #: Each task's position in the whole study.
    tries: Floats
    graded: Floats
    score: Floats  #: The mean of the graded tries, from 0 to 1.
    inputs: dict[str, Floats]  #: The contract's three inputs, if the data has them.
    cost: Floats  #: The known spend over all tries, per try. `basis` says if some is unknown.
    bases: NDArray[np.uint8]

    def take(self, tasks: Codes) -> "Matrix":
        """The same for slices of equal layout, given as (slices, tasks). Arrays gain that axis."""
        arrays = {k: v[..., tasks] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        arrays["units"] = self.units[tasks[0]]
        return Matrix(inputs={name: v[:, tasks] for name, v in self.inputs.items()}, **arrays)

    def basis(self, systems: Any = slice(None), where: Any = True) -> NDArray[np.str_]:
        """The basis of each system's total cost over the tasks in `where`."""
        bits = np.bitwise_or.reduce(np.where(where, self.bases[systems], 0), axis=-1)
        return np.asarray(_TOTAL_BASIS[bits])

    def pair_basis(self) -> NDArray[np.str_]:
        """The basis of the candidate's and each baseline's costs together, where both ran."""
        bits = np.where(self.pairs.both_ran, self.bases[0] | self.bases[1:], 0)
        return np.asarray(_TOTAL_BASIS[np.bitwise_or.reduce(bits, axis=-1)])

    def mean_cost(self, weights: Any = 1.0) -> Floats:
        """Each system's cost per task."""
        return np.where(self.basis() == "unknown", np.nan, known_mean(self.cost, weights))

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
            ours, theirs = (
                np.where(~np.isnan(own) & (both | ~np.isnan(points)), points / 100, own)
                for points, own in zip(shared, (ours, theirs), strict=True)
            )
        return Pairs(
            Side(ours, *np.broadcast_arrays(self.tries[0], self.graded[0], theirs)[:2]),
            Side(theirs, self.tries[1:], self.graded[1:]),
        )


@dataclass(frozen=True, eq=False)
class Side:
    """One side of each comparison, as arrays of (baselines, tasks)."""

    score: Floats  #: On the quality inputs that both sides have.
    tries: Floats
    graded: Floats

    def __getitem__(self, rows: Any) -> "Side":
        return Side(self.score[rows], self.tries[rows], self.graded[rows])

    def bound(self, outcome: float) -> Floats:
        """The scores if every error, and every task not run, had this outcome."""
        value = outcome + (self.score - outcome) * ratio(self.graded, self.tries)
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
        return self.both_ran if tasks == "shared" else self.ours.tries + self.theirs.tries > 0
