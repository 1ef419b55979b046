"""How dependably does a system solve a task? pass@k and pass^k."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Floats, Mask, floats
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.intervals.means import known_mean
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.repeats import all_among, answer_codes
from swarmeval.text import listing

#: A repeat looks cached if it took less than this many seconds, or this share of the slowest.
INSTANT_S, INSTANT_SHARE = 0.05, 0.05


@dataclass(frozen=True, repr=False, eq=False)
class Reliability(Result):
    """By system and k, in points: `pass_at_k` (any of k tries passes) and `pass_hat_k` (all do)."""

    assessment: Assessment
    candidate: str
    table: pd.DataFrame
    cached: list[str]  #: Systems whose repeats look cached. Their values past k = 1 are unknown.

    _made_by = "reliability"
    _shown = ("table",)

    def at_most_tries(self) -> pd.DataFrame:
        """By system, the best first: its row of `table` at the greatest k that is known.

        `once` and `all_tasks` are its `pass_at_k` and `n_tasks` at the least k.
        """
        by_system = self.table.dropna().reset_index("k").groupby("system")
        rows = by_system.last().assign(
            once=by_system["pass_at_k"].first(), all_tasks=by_system["n_tasks"].first()
        )
        return rows.sort_values("once", ascending=False, kind="stable")

    def _title(self) -> str:
        rows = self.at_most_tries()
        title = f"{self.candidate} does not have enough real repeats of every task."
        if self.candidate in rows.index and rows["k"][self.candidate] > 1:
            own = rows.loc[self.candidate]
            title = (
                f"{self.candidate} passes {own['pass_at_k']:.0f}% of tasks at least once in "
                f"{own['k']:.0f} tries, and {own['pass_hat_k']:.0f}% every time."
            )
        if self.cached:
            title += f" The repeats of {listing(self.cached)} look cached."
        return title

    def _tables(self) -> dict[str, pd.DataFrame]:
        """Each system at its greatest k comes first."""
        first = list(self.at_most_tries()["k"].items())
        return {"table": pd.concat([self.table.loc[first], self.table.drop(first)])}


def reliability(result: Assessment, k: int | Iterable[int] | None = None) -> Reliability:
    """Unbiased pass@k (Chen et al., 2021) and pass^k (Yao et al., 2024).

    A value is unknown if any of the system's tasks was tried fewer than k times, and past k = 1
    if its repeats look cached or may be reruns. Tasks that errors leave with fewer than k grades
    drop out, and `n_tasks` counts the rest.

    Args:
        result: What `assess` returned.
        k: A number of tries, or several. The default is every k that the data allows.

    Returns:
        `Reliability`, whose `table` has `pass_at_k` and `pass_hat_k` by system and k.

    Example:
        >>> import swarmeval as se
        >>> rows = [
        ...     {"system": "swarm", "task_id": "t1", "repeat": repeat, "score": score}
        ...     for repeat, score in enumerate([1, 0, 0])
        ... ]
        >>> table = se.reliability(se.assess(rows), k=3).table
        >>> table.loc[("swarm", 3), ["pass_at_k", "pass_hat_k"]].tolist()
        [100.0, 0.0]
    """
    Assessment.expect(result)
    indexed, matrix, names = result.indexed, result.matrix, result.systems.index
    fewest = np.where(matrix.tries > 0, matrix.tries, np.inf).min(axis=-1)
    wanted = _wanted(k, most=int(fewest[np.isfinite(fewest)].max()))
    cached = looks_cached(indexed)
    most_known = np.where(cached | _may_be_reruns(result), 1, fewest)

    passes = indexed.total(indexed.solved)
    all_pass = all_among(passes, matrix.graded)
    all_fail = all_among(matrix.graded - passes, matrix.graded)
    unknown = pd.DataFrame({"pass_at_k": np.nan, "pass_hat_k": np.nan, "n_tasks": 0}, names)
    tables = dict.fromkeys(wanted, unknown)
    for n in range(1, min(max(wanted), int(matrix.graded.max())) + 1):
        every, none = next(all_pass), next(all_fail)
        if n in tables:
            columns = {
                "pass_at_k": np.where(n <= most_known, 100 * matrix.mean(1 - none), np.nan),
                "pass_hat_k": np.where(n <= most_known, 100 * matrix.mean(every), np.nan),
                "n_tasks": (matrix.graded >= n).sum(axis=-1),
            }
            tables[n] = pd.DataFrame(columns, names)
    table = pd.concat(tables, names=["k"]).swaplevel().sort_index()
    return Reliability(result, result.candidate, table, list(names[cached]))


def false_repeats(result: Assessment) -> Mask:
    """By system: whether its repeats are not independent tries, being cached or maybe reruns."""
    return looks_cached(result.indexed) | _may_be_reruns(result)


def _may_be_reruns(result: Assessment) -> Mask:
    in_doubt = {each.system for each in result.reruns if not each.set_aside}
    return np.array([name in in_doubt for name in result.indexed.systems])


def looks_cached(indexed: IndexedAttempts) -> Mask:
    """By system: whether most of its repeated tasks have identical, near-instant repeats."""
    no_system = np.zeros(len(indexed.systems), bool)
    if "time_s" not in indexed.attempts:
        return no_system
    time = indexed.column("time_s")
    tries = indexed.total(~np.isnan(time))
    slowest = np.zeros(tries.size)
    np.fmax.at(slowest, indexed.cells, time)
    limit = INSTANT_SHARE * slowest[indexed.cells]
    instant = indexed.total(time < np.maximum(limit, INSTANT_S)) >= tries - 1
    if not _on_most_tasks(instant, tries).any():
        return no_system

    # A replay has the tokens of the try that it copies, or reports none.
    counts = [name for name in (*TOKEN_COLUMNS[:2], "total_tokens") if name in indexed.attempts]
    evidence = [np.where(tokens > 0, tokens, np.nan) for tokens in map(indexed.column, counts)]
    if "answer" in indexed.attempts:
        evidence.append(floats(answer_codes(indexed)))

    # With only scores to go by, a system that is always fast is not a copy.
    copies = instant if evidence else indexed.total(time < limit) >= tries - 1
    for values in (indexed.score, *evidence):
        copies &= _same_within_cells(indexed, values)
    return _on_most_tasks(copies, tries)


def _on_most_tasks(holds: Mask, tries: Floats) -> Mask:
    """By system: whether something holds on over half of the tasks that it repeated."""
    return np.asarray(known_mean(np.where(tries > 1, holds, np.nan)) > 0.5)


def _same_within_cells(indexed: IndexedAttempts, values: Floats) -> Mask:
    means = indexed.mean(values).ravel()[indexed.cells]
    return np.asarray(indexed.total(np.abs(values - means) > 1e-9) == 0)


def _wanted(k: int | Iterable[int] | None, most: int) -> list[int]:
    if k is None:
        return list(range(1, most + 1))
    wanted = list(k) if isinstance(k, Iterable) else [k]
    if not wanted or not all(isinstance(n, Integral) and n >= 1 for n in wanted):
        raise InputError(f"k is {k!r}. It must be a whole number from 1 up.")
    return wanted
