"""Numbers as people write them: `85%`, `$1,234.50`, `0,25`, `N/A`, `yes`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from swarmeval.formulas.arrays import Floats

BLANKS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "unknown", "-", "–", "—")
_YES = ("true", "t", "yes", "y", "pass", "passed", "correct", "success", "resolved", "solved")
_NO = ("false", "f", "no", "n", "fail", "failed", "incorrect", "failure", "unresolved", "unsolved")
#: Beside English, what spreadsheets in other languages save for TRUE and FALSE, and people type.
FLAGS = {
    **dict.fromkeys((*_YES, "wahr", "vrai", "verdadero", *"✓✔✅√"), 1.0),
    **dict.fromkeys((*_NO, "falsch", "faux", "falso", *"✗✘❌×✖"), 0.0),
    **dict.fromkeys(("是", "对", "通过", "正确", "成功"), 1.0),
    **dict.fromkeys(("否", "错", "未通过", "不通过", "失败"), 0.0),
}

USUAL_BLANKS = frozenset([*BLANKS, *map(str.upper, BLANKS), *map(str.title, BLANKS), "NaN"])

_USUAL_BLANKS = pa.array(USUAL_BLANKS, pa.large_string())
_WORDS = frozenset([*FLAGS, *BLANKS])
_FEW = 100
_SPACE = "[ '’\u00a0\u202f]"
_DOLLAR = r"(?:us\$|\$|usd)"
#: One separator before three digits: `1,234` is about one, or about a thousand.
_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
#: For each decimal mark, a number in which the other sign may group the thousands.
_WITH_MARK = {
    mark: rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:e[+-]?\d+)?"
    for mark, group in (".,", ",.")
}


class Written(NamedTuple):
    """What some text cells mean. A blank, unreadable or ambiguous cell's number is NaN."""

    numbers: Floats
    unreadable: NDArray[np.bool_]
    ambiguous: NDArray[np.bool_]


def plain_numbers(values: pd.Series) -> Floats | None:
    """A column that holds only numbers as a program writes them, or else None."""
    if values.dtype.kind in "biuf":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    return _floats(pa.array(values))


def bare_numbers(values: pd.Series, mark: str) -> Floats | None:
    """A column of blanks such as `NA`, and of numbers whose only sign is this decimal mark.

    It is None for any other column. `written_numbers` reads those, but is much slower.
    """
    numbers = plain_numbers(values) if mark == "." else None
    if numbers is not None:
        return numbers
    text = pa.array(values)
    if mark == "," and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    filled = pc.if_else(pc.is_in(text, _USUAL_BLANKS), None, text)
    return _floats(pc.replace_substring(filled, ",", ".") if mark == "," else filled)


def bare_flags(values: pd.Series) -> Floats | None:
    """A column of text that holds only blanks and words such as `yes`, as 1 and 0. Or else None."""
    if values.dtype != "str" or not values.head(_FEW).dropna().str.lower().isin(_WORDS).all():
        return None
    codes, distinct = pd.factorize(values)
    words = [word.lower() for word in distinct]
    if not _WORDS.issuperset(words):
        return None
    # An empty cell has the code −1, so it takes the NaN at the end.
    return np.array([*(FLAGS.get(word, np.nan) for word in words), np.nan])[codes]


def _floats(text: pa.Array) -> Floats | None:
    if len(text) > _FEW and _floats(text[:_FEW]) is None:  # A long cast is slow to fail.
        return None
    try:
        return np.asarray(text.cast(pa.float64()), dtype=np.float64)
    except pa.ArrowInvalid:
        return None


def is_numeric(values: pd.Series) -> bool:
    """Whether most of a column's first cells are numbers, flags or blanks, however written."""
    if values.dtype.kind in "biuf":
        return True
    if values.dtype == "str" and _floats(pa.array(values).drop_null()[:200]) is not None:
        return True
    cells = values.dropna().head(200).astype("str")
    if cells.str.lower().isin(FLAGS).all():
        return True
    return bool(written_numbers(cells, "", ".,", 1, flags=True).unreadable.mean() <= 0.5)


def rough_numbers(values: pd.Series) -> Floats:
    """Unchecked numbers, good enough to recognise a sum or a mean. Any other cell is NaN."""
    if values.dtype.kind in "biuf":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, distinct = pd.factorize(values.astype("str").fillna(""))
    texts = pd.Series(distinct, dtype="str")
    numbers = plain_numbers(texts)
    if numbers is None:
        numbers = written_numbers(texts, "", ".,", 1, flags=True).numbers
    return numbers[codes]


def decimal_marks(columns: Iterable[pd.Series]) -> set[str]:
    """The decimal marks that some number in these text columns cannot be read without."""
    marks = set()
    for column in columns:
        digits = _digits(_tidy(column.dropna().drop_duplicates()))
        fits_dot, fits_comma = _fitting_marks(digits)
        if (fits_dot & ~fits_comma).any():
            marks.add(".")
        if (fits_comma & ~fits_dot).any():
            marks.add(",")
    return marks


def shows_its_decimal_mark(text: str) -> bool:
    """Whether it is a number such as `0,25`, whose separator cannot be one of thousands."""
    if "," not in text and "." not in text:
        return False
    fits = [re.fullmatch(pattern, text, re.ASCII) for pattern in _WITH_MARK.values()]
    return fits.count(None) == 1


def written_numbers(
    cells: pd.Series, thousands: str, decimals: str, percent: float | None, flags: bool
) -> Written:
    """Read text cells as numbers. With `flags`, a word such as `yes` counts as 100%.

    In a number such as 1,234 the separator must be in `thousands` or in `decimals`.
    `percent` is the value of 100%, where a percentage makes sense.
    """
    words = _tidy(cells)
    dotted, ambiguous = _with_decimal_points(_digits(words), thousands, decimals)
    numbers = pd.Series(plain_numbers(dotted), index=cells.index)
    percentages = np.nan if percent is None else (numbers * percent / 100).round(12)
    numbers = numbers.mask(words.str.endswith("%"), percentages)
    if flags:
        numbers = numbers.fillna(words.map(FLAGS) * (percent or 1))
    unreadable = numbers.isna() & ~words.isin(BLANKS) & ~ambiguous
    return Written(numbers.to_numpy(float), unreadable.to_numpy(bool), ambiguous.to_numpy(bool))


def _with_decimal_points(
    digits: pd.Series, thousands: str, decimals: str
) -> tuple[pd.Series, pd.Series]:
    """Each number as a program writes it (missing if it is none), and which are ambiguous."""
    fits_dot, fits_comma = _fitting_marks(digits)
    either_way = digits.str.fullmatch(_EITHER_WAY)
    has_comma = digits.str.contains(",", regex=False)
    marks_thousands = np.where(has_comma, "," in thousands, "." in thousands)
    marks_decimals = np.where(has_comma, "," in decimals, "." in decimals)
    ambiguous = either_way & ~marks_thousands & ~marks_decimals

    # A comma marks decimals where it groups no thousands, and also wherever a dot groups them.
    by_comma = (fits_comma & ~fits_dot) | (either_way & (has_comma != marks_thousands))
    from_dots = digits.str.replace(",", "")
    from_commas = digits.str.replace(".", "").str.replace(",", ".")
    dotted = from_dots.mask(by_comma, from_commas).str.lstrip("+")
    return dotted.where((fits_dot | fits_comma) & ~ambiguous), ambiguous


def _fitting_marks(digits: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Whether each cell is a number with a decimal point, and whether with a decimal comma."""
    return digits.str.fullmatch(_WITH_MARK["."]), digits.str.fullmatch(_WITH_MARK[","])


def _tidy(cells: pd.Series) -> pd.Series:
    return cells.str.normalize("NFKC").str.strip().str.lower().str.replace("−", "-")


def _digits(words: pd.Series) -> pd.Series:
    """The cells without a dollar sign, a percent sign, or spaces between their thousands."""
    bare = words.str.replace(rf"^{_DOLLAR} *| *(?:{_DOLLAR}|%)$", "", regex=True)
    spaced = bare.str.fullmatch(rf"[+-]?\d{{1,3}}(?:{_SPACE}\d{{3}})+(?:[.,]\d*)?")
    return bare.mask(spaced, bare.str.replace(_SPACE, "", regex=True))
