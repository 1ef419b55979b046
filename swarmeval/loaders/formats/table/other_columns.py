"""Give a type to the columns that are not ours, such as a judge's rating or a task's level."""

import numpy as np
import pandas as pd

from swarmeval.tables.numbers import plain_numbers

#: A number, but not one with leading zeros or more digits than a float keeps: those are names.
_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+(?:e[+-]\d+)?|e-\d\d)?"
_NUMBER_WITH_COMMA = _NUMBER.replace(r"\.", ",").replace("e", "[eE]")
#: What pandas calls a column of Python numbers.
_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "empty")
#: So many first cells rule out most columns of text.
_FEW = 100


def typed(column: pd.Series) -> pd.Series:
    """A column as numbers or flags, where that merges no two of its values."""
    column = column.infer_objects()
    if column.dtype == object and pd.api.types.infer_dtype(column) in _NUMBER_KINDS:
        return column.astype(float)
    if column.dtype != "str":
        return column
    column = column.str.strip()
    filled = column.dropna()
    if _all_match(filled, _NUMBER):
        return _as_numbers(column)
    if _all_match(filled, "(?i:true|false)"):
        return column.str.lower().map({"true": True, "false": False})
    return column


def with_decimal_points(column: pd.Series) -> pd.Series:
    """A column of numbers such as `0,25` as the text `0.25`. Any other column stays as it is."""
    text = column.astype("str")
    filled = text.dropna()
    if not _all_match(filled, _NUMBER_WITH_COMMA):
        return column
    return text.str.replace(",", ".").str.lower()


def _all_match(texts: pd.Series, pattern: str) -> bool:
    return bool(
        texts.head(_FEW).str.fullmatch(pattern).all() and texts.str.fullmatch(pattern).all()
    )


def _as_numbers(column: pd.Series) -> pd.Series:
    """The numbers, unless two texts are one number, as the versions 1.1 and 1.10 are."""
    numbers = pd.Series(plain_numbers(column), column.index, name=column.name)
    n_numbers = len(np.unique(numbers.dropna()))
    if n_numbers < numbers.count() and n_numbers < column.nunique():
        return column
    is_whole = not column.hasnans and _all_match(column, r"-?\d+")
    return numbers.astype("int64") if is_whole else numbers
