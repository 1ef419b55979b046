"""The critical values that keep an error rate however often a study is looked at.

Over tasks in random order, the running sum of gains moves like Brownian motion. An interval misses
the true gain where that motion crosses a straight line, or ends beyond a lower mark at the last
task. The chance of that has a closed form. See "Stopping early" in docs/methods.md.

A `share` is the share of the planned tasks that has been run.

At the share t the critical value is c (START + RISE t) / √t, and at the last task it is c. With a =
START c and b = RISE c, the chance of ever passing it is at most 2 [Φ(-c) + exp(-2ab) Φ(c - 2a)]. c
is set so that this is the interval's error rate.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from swarmeval.formulas.arrays import Floats, floats

#: The version of these rules. Results store it, so a change to a constant needs a new one.
VERSION = 1
#: The line's height before the first task and its rise until the last, as multiples of the last
#: look's critical value.
START, RISE = 0.55, 0.8
#: Past this many standard errors, a normal tail is too small for a float.
_FARTHEST = 30.0


def critical_value(alpha: float, share: Any) -> Floats:
    """How many standard errors an interval spans to each side, so that all looks share `alpha`."""
    return floats(np.minimum(last_critical_value(alpha) * _height(share), _FARTHEST))


def look_alpha(alpha: float, share: Any) -> Floats:
    """The error rate that one look's interval is made at, so that all looks share `alpha`."""
    return floats(2 * ndtr(-critical_value(alpha, share)))


def any_look_p_value(p_value: Any, share: Any) -> Floats:
    """Turn one look's p-value into one that allows for all looks. This undoes `look_alpha`."""
    return np.minimum(_chance_of_crossing(-ndtri(floats(p_value) / 2) / _height(share)), 1)


@lru_cache(maxsize=256)
def last_critical_value(alpha: float) -> float:
    """The critical value at the last task, found by bisection."""
    low, high = 0.0, _FARTHEST
    while high - low > 1e-12:
        middle = (low + high) / 2
        if _chance_of_crossing(middle) > alpha:
            low = middle
        else:
            high = middle
    return high


def _height(share: Any) -> Floats:
    """A look's critical value as a multiple of the last one."""
    share = np.maximum(floats(share), 1e-9)
    return np.where(share < 1, (START + RISE * share) / np.sqrt(share), 1.0)


def _chance_of_crossing(last: Any) -> Floats:
    """The chance of ending beyond `last`, or of touching the line and coming back. Two-sided."""
    start, rise = START * last, RISE * last
    comes_back = np.exp(-2 * start * rise + log_ndtr(last - 2 * start))
    return floats(2 * (ndtr(-last) + comes_back))
