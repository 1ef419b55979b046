"""Each system's calls, joined to the attempts that an assessment scored."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import CALL_STATUSES
from swarmeval.contracts.money import COST_BASES
from swarmeval.formulas.arrays import Codes, Floats, Mask, floats
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.study.codes import codes
from swarmeval.tables.calls import attempt_rows

UNNAMED, OTHERS = "(unnamed)", "(other agents)"
#: A system keeps this many agents apart, or as few as the second if it has very many tasks.
MOST_AGENTS, FEWEST_AGENTS = 200, 20
_MOST_CELLS = 4_000_000

OK, UNFINISHED, REFUSED = (CALL_STATUSES.index(name) for name in ("ok", "unfinished", "refused"))
_ESTIMATE, _LOWER_BOUND = (COST_BASES.index(name) for name in ("estimate", "lower_bound"))


@dataclass(frozen=True, eq=False)
class SystemCalls:
    """One system. The arrays of the first block are by attempt, and the others by call."""

    name: str
    agents: "pd.Index[str]"
    models: "pd.Index[str]"
    n_units: int

    positions: Codes  #: In the arrays of `Assessment.indexed`.
    task: Codes
    unit: Codes  #: The task or its group, numbered from 0. Sorted.
    solved: Floats  #: 1, 0, or unknown for an error.

    attempt: Codes  #: The position in the arrays above.
    agent: Codes
    model: Codes  #: −1 if unknown.
    request: Codes  #: Equal for equal requests, and −1 if unknown.
    status: Codes  #: The position in `CALL_STATUSES`.
    start: Floats
    end: Floats
    token_kinds: Floats  #: A row for each of `TOKEN_COLUMNS`. Unknown unless all are counted.
    cost: Floats  #: Unknown unless it is complete.
    estimated: Mask
    is_total: Mask

    @cached_property
    def tokens(self) -> Floats:
        return floats(self.token_kinds.sum(axis=0))

    @cached_property
    def traced(self) -> Mask:
        """The attempts that have calls."""
        return self.by_attempt(np.ones(len(self.attempt))) > 0

    def by_attempt(self, values: Any) -> Floats:
        """Sum the calls' values for each attempt. One unknown value makes the sum unknown."""
        return floats(np.bincount(self.attempt, values, len(self.task)))

    def complete(self, values: Floats) -> Mask:
        """The attempts that have calls, and a known value for each call."""
        return self.traced & ~np.isnan(self.by_attempt(values))

    def by_agent(self, values: Any) -> Floats:
        """Sum the calls' values for each agent."""
        return floats(np.bincount(self.agent, values, len(self.agents)))

    def by_unit(self, values: Any, attempts: Mask) -> Floats:
        """Sum the values of the selected attempts for each unit."""
        return floats(np.bincount(self.unit, np.where(attempts, values, 0), self.n_units))

    def by_agent_and_unit(self, values: Any, attempts: Mask) -> Floats:
        """Sum the calls' values in the selected attempts, as an array of (agents, units)."""
        selected = np.where(attempts[self.attempt], values, 0)
        sums = np.bincount(self._cells, selected, len(self.agents) * self.n_units)
        return floats(sums).reshape(len(self.agents), self.n_units)

    @cached_property
    def _cells(self) -> Codes:
        return self.agent * self.n_units + self.unit[self.attempt]


def scored_positions(result: Assessment, calls: pd.DataFrame) -> Codes:
    """For each call, the position of its attempt in the arrays of `result.indexed`.

    It is −1 if the study has no such attempt, and −2 if it has one that is not scored.
    """
    indexed = result.indexed
    scored = indexed.attempts.index[indexed.rows].get_indexer(result.source.index)
    positions = np.append(np.where(scored < 0, -2, scored), -1)
    return positions[attempt_rows(calls, result.source)]


def split_by_system(result: Assessment, calls: pd.DataFrame, positions: Codes) -> list[SystemCalls]:
    """The calls of each system that has any, in the order of `result.systems`."""
    indexed = result.indexed
    system, task = np.divmod(indexed.cells, len(indexed.tasks))
    units, unit_of_task = np.unique(indexed.units, return_inverse=True)
    arrays = _call_arrays(calls)
    agent, agents = pd.factorize(calls["agent"].fillna(UNNAMED), sort=True)
    model, models = pd.factorize(calls["model"], sort=True)

    order = np.argsort(positions, kind="stable")
    first_attempts = np.searchsorted(system, np.arange(len(indexed.systems) + 1))
    first_calls = np.searchsorted(positions[order], first_attempts)
    found = []
    for row, name in enumerate(indexed.systems):
        rows = order[first_calls[row] : first_calls[row + 1]]
        if not len(rows):
            continue
        own = np.arange(first_attempts[row], first_attempts[row + 1])
        own_agent, own_agents = _own_agents(agent[rows], agents, len(units))
        found.append(
            SystemCalls(
                name=name,
                agents=own_agents,
                models=models,
                n_units=len(units),
                positions=own,
                task=task[own],
                unit=unit_of_task[task[own]],
                solved=indexed.solved[own],
                attempt=positions[rows] - own[0],
                agent=own_agent,
                model=model[rows],
                **{field: values.take(rows, axis=-1) for field, values in arrays.items()},
            )
        )
    return found


def _call_arrays(calls: pd.DataFrame) -> dict[str, Any]:
    status = codes(calls["status"], CALL_STATUSES)
    basis = codes(calls["cost_basis"], COST_BASES)
    tokens = floats([calls[name].to_numpy(np.float64) for name in TOKEN_COLUMNS])
    tokens[:, np.isnan(tokens).any(axis=0) | (status == UNFINISHED)] = np.nan
    tokens[:, status == REFUSED] = 0
    complete = (basis < _LOWER_BOUND) & (status != UNFINISHED)
    return {
        "request": pd.factorize(calls["request"])[0],
        "status": status,
        "start": calls["start"].to_numpy(np.float64),
        "end": calls["end"].to_numpy(np.float64),
        "token_kinds": tokens,
        "cost": np.where(complete, calls["cost_usd"].to_numpy(np.float64), np.nan),
        "estimated": basis == _ESTIMATE,
        "is_total": calls["is_total"].to_numpy(bool),
    }


def _own_agents(agent: Codes, names: Any, n_units: int) -> tuple[Codes, "pd.Index[str]"]:
    """Number one system's agents by name. Past the limit, those with the fewest calls are one."""
    counts = np.bincount(agent, minlength=len(names))
    kept = np.flatnonzero(counts)
    most = int(np.clip(_MOST_CELLS // n_units, FEWEST_AGENTS, MOST_AGENTS))
    pooled = len(kept) > most
    if pooled:
        kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    numbers = np.full(len(names), len(kept))
    numbers[kept] = np.arange(len(kept))
    own = [*names[kept], OTHERS] if pooled else names[kept]
    return numbers[agent], pd.Index(own, name="agent", dtype=str)
