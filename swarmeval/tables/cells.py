"""Read a table's columns as text and numbers, and report all its bad cells together."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from swarmeval.errors import InputError
from swarmeval.formulas.arrays import NOISE, Floats
from swarmeval.tables.columns import Aliases, match_headers, plain
from swarmeval.tables.numbers import (
    BLANKS,
    bare_flags,
    bare_numbers,
    decimal_marks,
    written_numbers,
)

#: Says where a row is, from its label in the index.
Place = Callable[[Any], str]

#: The most bad cells that one error spells out.
SHOWN = 10
#: The largest number in a table: counts stay exact as floats, and sums stay finite.
LARGEST = 1e15
#: A long column of one word reuses a block of so many cells.
_BLOCK = 2**16
_FIRST_CELLS = 200


class Cells:
    """A table's columns under our names. Its index holds the row numbers that errors quote."""

    def __init__(
        self,
        frame: pd.DataFrame,
        source: str,
        fields: Aliases,
        numeric: Collection[str],
        columns: Mapping[str, str] | None = None,
        place: Place | None = None,
    ) -> None:
        frame = with_index_columns(frame)
        headers = [str(header).strip() for header in frame.columns]
        names = match_headers(headers, fields, columns, source)
        self.frame = frame.set_axis(names, axis=1)
        self.frame.attrs = {}
        self.source = source
        self._place = place or row_of(source)
        self.headers = dict(zip(names, headers, strict=True))
        #: Semicolons part the cells where the decimal mark may be a comma.
        self._semicolons = frame.attrs.get("separator") == ";"
        self._numeric = {name: self._typed(name) for name in names if name in numeric}
        self._plain = {name: bare_numbers(values, ".") for name, values in self._numeric.items()}
        self._problems: list[tuple[int, str]] = []
        self._count = 0

    def __contains__(self, name: str) -> bool:
        return name in self.headers

    def present(self, names: Iterable[str]) -> list[str]:
        """Those of these columns that the table has."""
        return [name for name in names if name in self.headers]

    def text(self, name: str, required: bool = False) -> pd.Series:
        """A column of names, without the spaces around them. An empty cell is missing."""
        values = as_text(self.frame[name])
        if not _is_tidy(values):
            values = _tidied(values)
        if required:
            self.flag(values.isna(), lambda _: f"{self.headers[name]} is empty.")
        return values

    def numbers(
        self,
        name: str,
        low: float = 0,
        high: float = math.inf,
        *,
        whole: bool = False,
        flags: bool = False,
        required: bool = False,
        hint: Callable[[Floats], str] = lambda _: "",
    ) -> Floats:
        """A column of numbers from `low` to `high`. NaN stands for a blank or a bad cell."""
        has_top = high < math.inf
        values, bad = self._parse(name, high if has_top else None, whole, flags)
        if required:
            self.flag(np.isnan(values) & ~bad, lambda _: f"{self.headers[name]} is empty.")
        top = min(high * (1 + NOISE), LARGEST)
        smallest, largest = np.fmin.reduce(values, initial=low), np.fmax.reduce(values, initial=low)
        if smallest < low or largest > top:
            outside = (values < low) | (values > top)
            if has_top:
                self.reject(outside, name, f"outside {low:g}–{min(high, LARGEST):g}.{hint(values)}")
            else:
                self.reject(outside, name, f"not from {low:g} to 10¹⁵.")
            values = np.where(outside, np.nan, values)
        if whole:
            self.reject(values > np.floor(values), name, "not a whole number.")
        return np.minimum(values, high) if largest > high else values

    def codes(self, name: str, words: Mapping[str, int], blank: int, why: str) -> NDArray[np.int8]:
        """A column of keywords as their codes. An absent column is all blank."""
        if name not in self:
            return np.full(len(self.frame), blank, np.int8)
        known = dict.fromkeys(map(plain, BLANKS), blank) | dict(words)
        positions, found = pd.factorize(self.text(name))
        # An empty cell has the position −1, so it takes the blank word at the end.
        spellings = [*map(plain, found), ""]
        is_unknown = np.array([word not in known for word in spellings])
        self.reject(is_unknown[positions], name, why)
        return np.array([known.get(word, blank) for word in spellings], np.int8)[positions]

    def reject(self, rows: Any, name: str, why: str) -> None:
        """Report the cells of a column that `rows` marks, each with its value."""

        def describe(row: int) -> str:
            cell = cell_text(self.frame[name].iloc[row]) or ""
            is_number = cell.lstrip("-").replace(".", "", 1).isdigit()
            shown = cell if is_number else repr(cell[:60])
            return f"{self.headers[name]} is {shown[:70]}, {why}"

        self.flag(rows, describe)

    def flag(self, rows: Any, describe: Callable[[int], str]) -> None:
        """Report the rows that `rows` marks. `describe` takes a row's position."""
        positions = np.flatnonzero(rows)
        self._count += len(positions)
        self._problems += [(row, describe(row)) for row in positions[:SHOWN].tolist()]

    def raise_problems(self) -> None:
        """Raise one error for all that was reported."""
        lines = [
            f"{self._place(self.frame.index[row])}: {text}"
            for row, text in sorted(self._problems)[:SHOWN]
        ]
        if self._count > len(lines):
            lines.append(f"… and {self._count - len(lines):,} more problems.")
        if lines:
            raise InputError("\n".join(lines))

    def _typed(self, name: str) -> pd.Series:
        """A column of numbers as numbers if it is stored so, and otherwise as text."""
        text = _if_all_text(self.frame[name])
        if text is not None:
            return text
        values = self.frame[name].infer_objects()
        if values.dtype.kind in "biuf":
            return values
        if values.dtype.kind == "m" and name.endswith("_s"):
            return pd.Series(values.dt.total_seconds())
        if values.dtype == object:  # A stored 1.234 must not pass for a written thousand.
            values = values.map(lambda cell: f"{cell:.16e}" if isinstance(cell, float) else cell)
        return as_text(values)

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the table's numbers show, or else its likely one."""
        text = {name: cells for name, cells in self._numeric.items() if cells.dtype == "str"}
        irregular = [cells for name, cells in text.items() if self._plain[name] is None]
        has_commas = any(cells.str.contains(",", regex=False).any() for cells in irregular)
        if not (has_commas or self._semicolons):
            return {"."}
        marks = set()
        for name, cells in text.items():
            # A column that is written in one way can show only one mark, and mostly does so soon.
            is_uniform = self._plain[name] is not None or self._with_commas[name] is not None
            shown_soon = is_uniform and decimal_marks([cells.head(_FIRST_CELLS)])
            marks |= shown_soon or decimal_marks([cells])
        return marks

    @cached_property
    def _with_commas(self) -> dict[str, Floats | None]:
        """The numbers of each column that is not plain, if decimal commas alone are the reason."""
        irregular = [name for name, numbers in self._plain.items() if numbers is None]
        return {name: bare_numbers(self._numeric[name], ",") for name in irregular}

    def _parse(
        self, name: str, percent: float | None, whole: bool, flags: bool
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """A column's numbers, and the cells that are bad. `percent` is the value of 100%."""
        cells, numbers = self._numeric[name], self._plain[name]
        if numbers is not None and (cells.dtype != "str" or self._marks == {"."}):
            if flags and cells.dtype.kind == "b":
                numbers = numbers * (percent or 1)
            return numbers, np.zeros(len(numbers), dtype=bool)
        if flags and numbers is None:
            as_flags = bare_flags(cells)
            if as_flags is not None:
                return as_flags * (percent or 1), np.zeros(len(as_flags), dtype=bool)
        if self._marks == {","}:
            with_commas = self._with_commas.get(name)
            if with_commas is not None:
                return with_commas, np.zeros(len(with_commas), dtype=bool)

        thousands, decimals = self._separators(whole, is_plain=numbers is not None)
        codes, distinct = pd.factorize(cells.fillna(""))
        read = written_numbers(pd.Series(distinct), thousands, decimals, percent, flags)
        unreadable, ambiguous = read.unreadable[codes], read.ambiguous[codes]
        self.reject(unreadable, name, "not a number, yes or no." if flags else "not a number.")
        self.reject(
            ambiguous,
            name,
            "where the separator could mark decimals or thousands. "
            "Save it with a decimal point and no thousands separator.",
        )
        return read.numbers[codes], unreadable | ambiguous

    def _separators(self, whole: bool, is_plain: bool) -> tuple[str, str]:
        """The signs that mark thousands, and those that mark decimals, in a number like 1,234."""
        if self._marks == {"."}:
            return ",", "."
        if self._marks == {","}:
            return ".", ","
        if whole:
            return ".,", ""
        if self._semicolons and not is_plain:
            return "", ""
        return "", "."


def _tidied(text: pd.Series) -> pd.Series:
    """Each distinct name is tidied once, since a long column has few."""
    codes, distinct = pd.factorize(text)
    # macOS stores accents apart, and web pages have no-break spaces.
    names = distinct.str.strip().str.normalize("NFC").str.replace("\u00a0", " ")
    names = names.where(names != "")
    if names.equals(distinct):
        return text
    return pd.Series(names.array.take(codes, allow_fill=True), text.index, name=text.name)


def _is_tidy(text: pd.Series) -> bool:
    """Whether all cells are ASCII, filled and without outer spaces, which is quick to see."""
    for chunk in pa.chunked_array(pa.array(text, pa.large_string())).chunks:
        _, offsets, data = chunk.buffers()
        ends = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
        if (ends[1:] == ends[:-1]).any():
            return False
        letters = np.frombuffer(data or b"", np.int8)  # What is not ASCII is below 0.
        lowest = letters.min(initial=127)
        if lowest < 0:
            return False
        if lowest <= ord(" "):
            first_and_last = letters[np.concatenate([ends[:-1], ends[1:] - 1])]
            if (first_and_last <= ord(" ")).any():
                return False
    return True


def row_of(source: str) -> Place:
    """Places in one table."""
    return lambda label: f"{source}, row {label}"


def with_index_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with the named levels of its index as columns, and with one level of headers."""
    if isinstance(frame.columns, pd.MultiIndex):
        names = ["_".join(filter(None, map(cell_text, levels))) for levels in frame.columns]
        frame = frame.set_axis(names, axis=1)
    named = [name for name in frame.index.names if name and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def cell_text(cell: Any) -> str | None:
    """One cell as text: 7.0 is `7`, as a spreadsheet shows it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, dict | list | tuple):
        return json.dumps(cell, ensure_ascii=False, default=str)
    if pd.isna(cell):
        return None
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def as_text(values: pd.Series) -> pd.Series:
    """Any column as text, with its missing values still missing."""
    text = _if_all_text(values)
    if text is not None:
        return text
    if values.dtype == object and pd.api.types.infer_dtype(values, skipna=False) == "integer":
        values = values.infer_objects()
    if values.dtype.kind in "iu" or pd.api.types.infer_dtype(values) in ("string", "empty"):
        return values.astype("str")
    return pd.Series([cell_text(cell) for cell in values], index=values.index, dtype="str")


def _if_all_text(values: pd.Series) -> pd.Series | None:
    """Python strings as a column of text, in one pass. It is None for any other column."""
    if values.dtype != object or not len(values) or not isinstance(values.iloc[0], str):
        return None
    try:
        text = pa.array(values.to_numpy(), pa.large_string(), from_pandas=True)
    except (pa.ArrowException, UnicodeError):
        return None
    return pd.Series(pd.array(text, dtype="str"), values.index, name=values.name, copy=False)


def labels(codes: Any, words: Sequence[str]) -> Any:
    """A text column from positions in `words`."""
    text = pa.array(words, pa.large_string())
    if len(codes) > _BLOCK and codes.min() == codes.max():
        block = pa.repeat(text[int(codes[0])], _BLOCK)
        blocks = pa.chunked_array([block] * (len(codes) // _BLOCK + 1))
        return pd.array(blocks[: len(codes)], dtype="str")
    return pd.array(text.take(codes), dtype="str")
