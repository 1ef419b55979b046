"""Numbers as a reader sees them. A missing value always reads "unknown"."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from swarmeval.contracts.money import MARKS
from swarmeval.text import listing, plural
from swarmeval.views.blocks import plain

UNKNOWN = "unknown"


def number(value: Any, digits: int = 1, *, sign: bool = False) -> str:
    """A number with fixed decimals, thousands separators and a real minus sign."""
    if pd.isna(value):
        return UNKNOWN
    shown = "∞" if math.isinf(value) else f"{abs(value):,.{digits}f}"
    if not shown.strip("0.,"):
        return shown
    return ("−" if value < 0 else "+" if sign else "") + shown


def count(value: Any, noun: str = "") -> str:
    """A whole number, with its noun in the singular or plural: "1 task", "1,200 tasks"."""
    if noun and pd.notna(value) and math.isfinite(value):
        return plural(round(value), noun)
    return number(value, 0)


def figures(value: Any, significant: int = 3, least_digits: int = 0) -> str:
    """A number to so many significant figures, never in scientific notation."""
    if pd.isna(value) or value == 0 or math.isinf(value):
        return number(value, least_digits)
    digits = significant - 1 - math.floor(math.log10(abs(value)))
    return number(value, max(digits, least_digits))


def money(value: Any, basis: str = "exact") -> str:
    """Dollars with the mark of their basis: "$1.90", "≈ $0.0047", "≥ $12.00"."""
    return marked(value, "$" + figures(value, 2, least_digits=2), basis)


def marked(value: Any, shown: str, basis: str) -> str:
    """The text of an amount, behind the mark of its cost basis."""
    if pd.isna(value) or basis == "unknown":
        return UNKNOWN
    return "∞" if math.isinf(value) else f"{MARKS[basis]}\N{NO-BREAK SPACE}{shown}".lstrip()


def seconds(value: Any) -> str:
    """A duration in seconds."""
    return UNKNOWN if pd.isna(value) else f"{figures(value, 2)}\N{NO-BREAK SPACE}s"


def times(value: Any) -> str:
    """A ratio: "3.4×"."""
    if pd.isna(value):
        return UNKNOWN
    return figures(value, 3 if 0.95 <= value < 1.1 else 2) + "×"


def percent(share: Any) -> str:
    """A share of 1 as a whole percentage that never rounds to none or all."""
    if pd.isna(share):
        return UNKNOWN
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def span(low: str, high: str) -> str:
    """An interval, from its two formatted ends."""
    return UNKNOWN if UNKNOWN in (low, high) else f"{low} to {high}"


def joined(items: Iterable[object], most: int = 5) -> str:
    """A list in prose: "a, b and c". Items past the first `most` are counted."""
    texts = [str(item) for item in items]
    if not 1 < len(texts) <= most:
        return listing(texts, most)
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def label(name: object, most: int = 34) -> str:
    """A name short enough for a figure. A long one loses its middle, as names differ at the end."""
    text = plain(name)
    most = most * 2 // 3 if _is_wide(text) else most
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def _is_wide(text: str) -> bool:
    return any(char >= "\u2e80" for char in text)
