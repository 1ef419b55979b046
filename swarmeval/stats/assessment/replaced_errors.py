"""Say when a verdict rests on reruns that took the place of errors.

The runner, the recorder and some harnesses replace an error with its rerun, and count such errors
in the column `reruns`. That is fair only if the errors were not the system's own failures, and the
results cannot show whether they were.
"""

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import floats
from swarmeval.stats.core.comparison import verdicts
from swarmeval.stats.core.comparison.paired import Columns
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.text import plural


def assumptions(
    indexed: IndexedAttempts, matrix: Matrix, gains: Columns, margin: float
) -> dict[str, str]:
    """A sentence for each baseline whose verdict might not stand had those errors been failures."""
    if "reruns" not in indexed.attempts:
        return {}
    counts = pd.to_numeric(indexed.attempts["reruns"], errors="coerce")
    is_rerun = floats(counts.fillna(0))[indexed.rows] > 0
    n_reruns = indexed.total(is_rerun).sum(axis=-1).astype(int)
    points_won = 100 * matrix.mean(indexed.mean(indexed.score * is_rerun))

    found = {}
    for row, verdict in enumerate(gains["verdict"]):
        low, high = gains["worst_low"][row], gains["best_high"][row]
        doubts = {0: (low - points_won[0], high), row + 1: (low, high + points_won[row + 1])}
        parts = []
        for system, ends in doubts.items():
            if np.isfinite(ends).all() and not verdicts.survives(verdict, *ends, margin):
                attempts = plural(n_reruns[system], "attempt")
                parts.append(f"{attempts} of {indexed.systems[system]}")
        if parts:
            found[indexed.systems[row + 1]] = (
                f"This assumes that the errors after which {' and '.join(parts)} ran again were "
                "outside faults, and not failures."
            )
    return found
