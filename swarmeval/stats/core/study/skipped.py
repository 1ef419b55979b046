"""Under a plan, tell the tasks that a system passed over from those that it has yet to reach."""

import numpy as np

from swarmeval.formulas.arrays import Floats, Mask

#: Rows may have been sorted, which scatters the tasks that are still to come among those run.
#: So gaps show skipped tasks only if they are at most this share of the stretch that they are in.
MOST_GAPS = 0.25


def skipped_tasks(places: Floats, is_declared: bool) -> Mask:
    """Which tasks each system lacks, although it has run a later one.

    `places` has each result's place in the order, by system and task, and NaN if there is none.
    They come from a declared order, or else from the order of the rows.
    """
    ran = ~np.isnan(places)
    one_order = np.array_equal(np.fmin.reduce(places), np.fmax.reduce(places), equal_nan=True)
    most_gaps = 1 if is_declared and one_order else MOST_GAPS
    skipped = np.zeros_like(ran)
    for system in np.flatnonzero(~ran.all(axis=1)):
        # In the order of each system, the stretch up to the last task that this one has too.
        last = np.where(ran & ran[system], places, -np.inf).max(axis=1, keepdims=True)
        stretch = places <= last
        gaps = stretch & ~ran[system]
        shows_order = gaps.sum(axis=1) <= most_gaps * stretch.sum(axis=1)
        skipped[system] = gaps[shows_order].any(axis=0)
    return skipped
