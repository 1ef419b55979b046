"""Find the tries that were added to make up for errors."""

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Codes, Floats, Mask, floats


def follows_an_error(cells: Codes, is_error: Mask) -> Mask:
    """For attempts sorted by cell and then in order: whether an earlier try had an error."""
    latest_cell_with_error = np.maximum.accumulate(np.where(is_error, cells, -1))
    return np.append(False, latest_cell_with_error[:-1] == cells[1:])


def made_up_tries(
    tries: Floats, graded: Floats, could_be_reruns: Floats, task_set: Codes
) -> Floats | None:
    """By system and task, how many tries were added after errors. None if there are none.

    The planned number of tries is the system's median at the tasks of the same set that had no
    error. If all of them had one, it is the median number of graded tries.
    """
    errors = tries - graded

    def median_in_set(counts: Floats) -> Floats:
        return floats(pd.DataFrame(counts.T).groupby(task_set).transform("median")).T

    planned = median_in_set(np.where((tries > 0) & (errors == 0), tries, np.nan))
    if np.isnan(planned[errors > 0]).any():
        all_erred = median_in_set(np.where(graded > 0, graded, np.nan))
        planned = np.where(np.isnan(planned), all_erred, planned)
    added = np.minimum(np.fmax(tries - np.ceil(planned), 0), np.minimum(errors, could_be_reruns))
    return added if added.any() else None
