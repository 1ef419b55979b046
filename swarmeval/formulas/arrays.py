"""Arithmetic in which NaN is unknown, for single values and whole columns alike."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]  #: Positions, or numbers that stand for values.
Mask = NDArray[np.bool_]

#: Differences below this share of the values compared are float noise.
NOISE = 1e-12


def floats(values: Any) -> Floats:
    """A number, None or a column as a float array."""
    return np.asarray(values, dtype=np.float64)


def known(value: Any) -> float | None:
    """A single value as a float, or None if it is unknown."""
    return None if value is None or math.isnan(value) else float(value)


def ratio(numerator: Any, denominator: Any) -> Floats:
    """Divide. A zero or unknown denominator gives unknown."""
    below = floats(denominator)
    return floats(floats(numerator) / np.where(below == 0, np.nan, below))


def difference(left: Any, right: Any) -> Floats:
    """Subtract. Values that differ only by float noise give exactly 0."""
    left, right = floats(left), floats(right)
    gap = left - right
    return np.where(np.abs(gap) < NOISE * np.maximum(np.abs(left), np.abs(right)), 0.0, gap)


def weighted_mean(values: Mapping[str, Any], weights: Mapping[str, float]) -> tuple[Floats, Floats]:
    """The mean of the known values with their weights scaled back to 1, and the weight known."""
    total, covered = floats(0), floats(0)
    for name, weight in weights.items():
        value = floats(values.get(name))
        present = ~np.isnan(value)
        total = total + weight * np.where(present, value, 0)
        covered = covered + weight * present
    return ratio(total, covered), covered
