"""Keep reruns from deciding a comparison.

If only failures are tried again, a task's mean over its tries is too high. What we do depends on
the evidence for such a pattern:

- Shown, and the order of the tries is known: score first tries, and count the money of all.
- Likely, or the order is unknown: score all tries, but a win must hold on first tries too.

Wherever all tries are scored and their numbers differ, a win must also survive the skew that those
numbers could have caused.

Two relatives are handled here too: a pass that is copied to every later try, which is a rerun of
failures with the gaps filled in, and tries that were made but have no row.
"""

from dataclasses import dataclass, replace

import numpy as np

from swarmeval.formulas.arrays import Codes, Floats
from swarmeval.stats.core.options import RepeatRule
from swarmeval.stats.core.reruns.findings import SHOWN_EXACTLY
from swarmeval.stats.core.reruns.first_tries import first_tries, without
from swarmeval.stats.core.reruns.patterns import Reruns, Search, Sighting
from swarmeval.stats.core.reruns.try_order import chance_of_never_falling
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts


@dataclass(frozen=True, eq=False)
class Screened:
    """A study, after the search for reruns."""

    every_try: IndexedAttempts
    indexed: IndexedAttempts  #: The attempts to score.
    #: The same without the tries that are only suspected to be reruns. None if there are none.
    cautious: IndexedAttempts | None = None
    #: By system: how much too high its mean score may be, from 0 to 1. None if all are 0.
    skew: Floats | None = None
    shown: tuple[Reruns, ...] = ()
    suspected: tuple[Reruns, ...] = ()  #: Worth a word only where they change a verdict.


def screen(indexed: IndexedAttempts, rule: RepeatRule, sets: Codes | None = None) -> Screened:
    """Find the systems whose number of tries depends on how the first tries went.

    With `sets`, which gives each task's set, the skew is that of a mean over sets.
    """
    if rule == "all":
        indexed = replace(indexed, all_planned=True)
    if rule == "all" or "repeat" not in indexed.attempts:
        return Screened(indexed, indexed)
    sightings = _sightings(Search(indexed, rule, sets))

    set_aside, doubtful = np.zeros((2, len(indexed.rows)), bool)
    skews = np.zeros(len(indexed.systems))
    shown, suspected = [], []
    for row, sighting in sightings.items():
        skews[row] = sighting.skew
        if sighting.reruns.set_aside:
            set_aside[sighting.extra] = True
        else:
            doubtful[sighting.extra] = True
        if sighting.shown:
            shown.append(sighting.reruns)
        else:
            suspected.append(sighting.reruns)
    return Screened(
        every_try=indexed,
        indexed=first_tries(indexed, set_aside) if set_aside.any() else indexed,
        cautious=without(indexed, set_aside | doubtful) if doubtful.any() else None,
        skew=skews if skews.any() else None,
        shown=tuple(shown),
        suspected=tuple(suspected),
    )


def _sightings(search: Search) -> dict[int, Sighting]:
    """What was seen of reruns, by the system's row in the matrix."""
    found = {}
    uneven = search.uneven_systems()
    if search.numbered:
        p_rising = chance_of_never_falling(search.indexed)
        for row in np.flatnonzero(p_rising < SHOWN_EXACTLY).tolist():
            sighting = search.best_so_far(row, p_rising[row])
            # A weak sign of this gives way to the tests of unequal tries.
            if sighting and (sighting.shown or row not in uneven):
                found[row] = sighting
    for row in uneven:
        if row not in found:
            sighting = search.unequal_tries(row)
            if sighting:
                found[row] = sighting
    return found
