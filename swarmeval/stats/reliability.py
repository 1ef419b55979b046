"""How dependably does a system solve a task? pass@k and pass^k."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Floats, floats
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core.codes import codes
from swarmeval.stats.core.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.intervals import known_mean
from swarmeval.stats.core.repeats import all_among
from swarmeval.stats.core.result import Result

#: A repeat looks cached if it took less than this many seconds, or this share of the slowest.
INSTANT_S, INSTANT_SHARE = 0.05, 0.05


@dataclass(frozen=True, repr=False, eq=False)
class Reliability(Result):
    """By system and k, in points: `pass_at_k` (any of k tries passes) and `pass_hat_k` (all do)."""

    candidate: str
    table: pd.DataFrame
    cached: list[str]  #: Systems whose repeats look cached. Their values past k = 1 are unknown.

    _made_by = "reliability"
    _shown = ("table",)

    def _title(self) -> str:
        warning = f". The repeats of {', '.join(self.cached)} look cached" if self.cached else ""
        return f"pass@k and pass^k, in points{warning}"


def reliability(result: Assessment, k: int | Iterable[int] | None = None) -> Reliability:
    """Unbiased pass@k (Chen et al., 2021) and pass^k (Yao et al., 2024), by default for every k.

    A value is unknown if any of the system's tasks was tried fewer than k times. Tasks that
    errors leave with fewer than k grades drop out, and `n_tasks` counts the rest.
    """
    Assessment.expect(result)
    indexed, matrix = result.indexed, result.matrix
    fewest = np.where(matrix.tries > 0, matrix.tries, np.inf).min(axis=-1)
    given = range(1, int(fewest.max()) + 1) if k is None else k
    ks = list(given) if isinstance(given, Iterable) else [given]
    if not ks or not all(isinstance(n, Integral) and n >= 1 for n in ks):
        raise InputError(f"k is {k!r}. It must be a whole number from 1 up.")
    passes, cached = indexed.total(indexed.solved), looks_cached(indexed)
    unknown = {"pass_at_k": np.nan, "pass_hat_k": np.nan, "n_tasks": 0}
    tables = dict.fromkeys(ks, pd.DataFrame(unknown, result.systems.index))
    for n, every, none in zip(
        range(1, min(max(ks), int(matrix.graded.max())) + 1),
        all_among(passes, matrix.graded),
        all_among(matrix.graded - passes, matrix.graded),
        strict=False,
    ):
        if n in tables:
            valid = np.where((fewest >= n) & ~(cached & (n > 1)), 100, np.nan)
            columns = {
                "pass_at_k": valid * known_mean(1 - none),
                "pass_hat_k": valid * known_mean(every),
                "n_tasks": (matrix.graded >= n).sum(axis=-1),
            }
            tables[n] = pd.DataFrame(columns, result.systems.index)
    table = pd.concat(tables, names=["k"]).swaplevel().sort_index()
    return Reliability(result.candidate, table, list(result.systems.index[cached]))


def looks_cached(indexed: IndexedAttempts) -> "np.ndarray[tuple[int], np.dtype[np.bool_]]":
    """Whether most of each system's repeated tasks have identical, near-instant repeats."""
    time = indexed.column("time_s")
    tries = indexed.total(~np.isnan(time))
    evidence = [indexed.column(name) for name in TOKEN_COLUMNS[:2] if name in indexed.attempts]
    if "answer" in indexed.attempts:
        evidence.append(floats(codes(indexed.attempts["answer"])[indexed.rows]))
    if not evidence or tries.max() < 2:
        return np.zeros(len(indexed.systems), bool)

    def varies(values: Floats) -> Floats:
        return indexed.total(np.abs(values - indexed.mean(values).ravel()[indexed.cells]) > 1e-9)

    slowest = np.zeros(tries.size)
    np.fmax.at(slowest, indexed.cells, time)
    instant = indexed.total(time < np.maximum(INSTANT_S, INSTANT_SHARE * slowest[indexed.cells]))
    copies = (sum(map(varies, [indexed.score, *evidence])) == 0) & (instant >= tries - 1)
    return np.asarray(known_mean(np.where(tries > 1, copies, np.nan)) > 0.5)
