"""Adjust the p-values of all pairs of systems, so that their orderings hold together.

As in Holm's method, the clearest pair is tested first, and each later one is adjusted only for
the pairs that are still open. Pairs that share a system rise and fall together, so the adjustment
is Tukey's, which is milder than Holm's. See "Ranks" in docs/methods.md.

With m open pairs among K systems, each system has 2m/K open rivals on average. So the pairs count
as g = m / (k (k - 1) / 2) independent groups of k = max(2, 1 + 2m/K) systems. The adjusted p-value
is 1 - (1 - R)^g, where R is Tukey's for k systems. The first step is Tukey's test, the last ones
are Šidák's, and those between are an approximation.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from swarmeval.formulas.arrays import Floats, floats

#: Below this, a p-value is adjusted by Bonferroni's rule, which Tukey's then almost equals.
_TINY = 1e-8

_STEP = 0.25
_GRID = np.arange(-5, 9, _STEP)  # The values of the largest of some standard normal errors.
_DENSITY = _STEP * np.exp(-(_GRID**2) / 2) / np.sqrt(2 * np.pi)


def adjusted_p_values(p_values: Floats, n_systems: int) -> Floats:
    """The adjusted p-value of each pair. A pair whose p-value is NaN is no test, and stays NaN."""
    tested = np.flatnonzero(~np.isnan(p_values))
    order = tested[np.argsort(p_values[tested], kind="stable")]
    plain, still_open = p_values[order], floats(np.arange(len(order), 0, -1))

    # The open pairs count as groups of systems, in which each has the mean number of open rivals.
    size = np.maximum(1 + 2 * still_open / n_systems, 2)
    n_groups = still_open / (size * (size - 1) / 2)
    adjusted = plain * still_open
    large = plain > _TINY
    adjusted[large] = 1 - (1 - tukey_p_values(plain[large], size[large])) ** n_groups[large]

    found = np.full(len(p_values), np.nan)
    found[order] = np.maximum.accumulate(np.clip(adjusted, plain, 1))
    return found


def tukey_p_values(p_values: Floats, size: Floats) -> Floats:
    """The chance that some pair among `size` equal systems has a p-value as small as this.

    It is the tail of the range of normal errors: given the largest, another lies far below it.
    """
    width = -np.sqrt(2) * ndtri(p_values / 2)
    others = size[:, None] - 1
    below = ndtr(_GRID)
    some_far_below = below**others - (below - ndtr(_GRID - width[:, None])) ** others
    chance = size * (some_far_below @ _DENSITY)
    return floats(np.where(size == 2, p_values, np.clip(chance, 0, 1)))
