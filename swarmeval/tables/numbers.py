"""Numbers as people write them: `85%`, `$1,234.50`, `0,25`, `N/A`, `yes`."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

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

_SPACE = "[ '’\u00a0\u202f]"
_DOLLAR = r"(?:us\$|\$|usd)"
#: One separator before three digits: `1,234` is about one, or about a thousand.
_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_WITH_MARK = {
    mark: rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:e[+-]?\d+)?"
    for mark, group in (".,", ",.")
}


def plain_numbers(values: pd.Series) -> Floats | None:
    """A column that holds only numbers as a program writes them, or else None."""
    if values.dtype.kind in "biuf":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    text = pa.array(values)
    return None if _floats(text[:100]) is None else _floats(text)  # A long cast is slow to fail.


def _floats(text: pa.Array) -> Floats | None:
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
    return bool(written_numbers(cells, "", ".,", 1, flags=True)["unreadable"].mean() <= 0.5)


def rough_numbers(values: pd.Series) -> Floats:
    """Unchecked numbers, good enough to recognise a sum or a mean. Any other cell is NaN."""
    if values.dtype.kind in "biuf":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, distinct = pd.factorize(values.astype("str").fillna(""))
    texts = pd.Series(distinct, dtype="str")
    numbers = plain_numbers(texts)
    if numbers is None:
        numbers = written_numbers(texts, "", ".,", 1, flags=True)["number"].to_numpy(float)
    return numbers[codes]


def decimal_marks(columns: Iterable[pd.Series]) -> set[str]:
    """The decimal marks that some number in these text columns cannot be read without."""
    marks = set()
    for column in columns:
        digits = _digits(_tidy(column.dropna().drop_duplicates()))
        dot, comma = (digits.str.fullmatch(_WITH_MARK[mark]) for mark in ".,")
        marks |= {mark for mark, only in ((".", dot & ~comma), (",", comma & ~dot)) if only.any()}
    return marks


def written_numbers(
    cells: pd.Series, thousands: str, decimals: str, percent: float | None, flags: bool
) -> pd.DataFrame:
    """Each text cell's `number`, and whether it is `unreadable` or `ambiguous`.

    In a number such as 1,234 the separator must be in `thousands` or in `decimals`.
    `percent` is the value of 100%, where a percentage makes sense.
    """
    words = _tidy(cells)
    digits = _digits(words)
    dot, comma = (digits.str.fullmatch(_WITH_MARK[mark]) for mark in ".,")
    either = digits.str.fullmatch(_EITHER_WAY)
    has_comma = digits.str.contains(",", regex=False)
    grouped = np.where(has_comma, "," in thousands, "." in thousands)
    ambiguous = either & ~grouped & ~np.where(has_comma, "," in decimals, "." in decimals)
    by_comma = (comma & ~dot) | (either & (has_comma != grouped))
    dotted = digits.str.replace(",", "").mask(
        by_comma, digits.str.replace(".", "").str.replace(",", ".")
    )
    readable = (dot | comma) & ~ambiguous
    number = pd.Series(plain_numbers(dotted.where(readable).str.lstrip("+")), index=cells.index)
    is_percent = words.str.endswith("%")
    number = number.mask(
        is_percent, np.nan if percent is None else (number * percent / 100).round(12)
    )
    if flags:
        number = number.fillna(words.map(FLAGS) * (percent or 1))
    unreadable = number.isna() & ~words.isin(BLANKS) & ~ambiguous
    return pd.DataFrame({"number": number, "unreadable": unreadable, "ambiguous": ambiguous})


def _tidy(cells: pd.Series) -> pd.Series:
    return cells.str.normalize("NFKC").str.strip().str.lower().str.replace("−", "-")


def _digits(words: pd.Series) -> pd.Series:
    bare = words.str.replace(rf"^{_DOLLAR} *| *(?:{_DOLLAR}|%)$", "", regex=True)
    spaced = bare.str.fullmatch(rf"[+-]?\d{{1,3}}(?:{_SPACE}\d{{3}})+(?:[.,]\d*)?")
    return bare.mask(spaced, bare.str.replace(_SPACE, "", regex=True))
