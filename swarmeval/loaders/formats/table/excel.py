"""Excel workbooks. Each visible sheet may hold a table."""

import re
import warnings
import zipfile
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries

from swarmeval.loaders.files import UnrelatedError, check_packed, check_shape
from swarmeval.loaders.formats.table.header import TOP_ROWS, find_header, under_header, whole_header
from swarmeval.tables.attempts import NUMERIC
from swarmeval.tables.columns import NOT_DOLLARS, attempt_fields

_NOT_DOLLARS = re.compile(f"[{NOT_DOLLARS}]")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_sheets(path: Path, known: Iterable[str] = ()) -> dict[str, pd.DataFrame]:
    """The table of each sheet that has one, by the sheet's name."""
    with zipfile.ZipFile(path) as archive:
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise UnrelatedError(f"{path} is a zip file, but no workbook or log. Unpack it first.")
        check_packed(path, sum(part.file_size for part in archive.infolist()), path.stat().st_size)
    tables = {}
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # About styles.
        book = cache(partial(openpyxl.load_workbook, file, read_only=True))
        for sheet in book().worksheets:
            if sheet.sheet_state != "visible":
                continue
            rows = _rows(path, sheet)
            if any(str(cell).startswith("=") for row in rows for cell in row):
                _put_results(rows, book(data_only=True)[sheet.title])
            position, fit = find_header(rows[:TOP_ROWS], known)
            if fit[-1]:
                header, last = whole_header(rows, position)
                grid = pd.DataFrame([header, *rows[last + 1 :]], dtype=object).to_numpy(copy=True)
                _fill_merged(grid, sheet, last + 1)
                tables[sheet.title] = under_header(header, grid[1:].T, last + 2)
    return tables


def _rows(path: Path, sheet: Any) -> list[list[Any]]:
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    rows: list[list[Any]] = []
    width = 0
    for cells in sheet.iter_rows():
        row = [_shown(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        check_shape(path, len(rows), width)
    return rows


def _fill_merged(grid: Any, sheet: Any, header_row: int) -> None:
    """A name that is merged down its column holds in each row. A merged amount may be a total."""
    with sheet._get_source() as source:  # A sheet that is read as a stream has no `merged_cells`.
        areas = _MERGED.findall(source.read())
    for area in areas:
        left, top, _, bottom = (int(edge or 0) for edge in range_boundaries(area.decode()))
        if 0 < top - header_row < len(grid) and left <= grid.shape[1]:
            cells = grid[top - header_row : bottom - header_row + 1, left - 1]
            if attempt_fields([grid[0, left - 1]]).isdisjoint(NUMERIC):
                cells[:] = cells[0]


def _put_results(rows: list[list[Any]], results: Any) -> None:
    """Replace each formula with its result. One that was never calculated stays as text."""
    results.reset_dimensions()
    for row, cells in zip(rows, results.iter_rows(), strict=True):
        for position, cell in enumerate(cells[: len(row)]):
            if cell.value is not None or cell.data_type != "n":
                row[position] = _shown(cell)


def _shown(cell: Any) -> Any:
    """A cell's value, with the formats that change its meaning: 85% is stored as 0.85, 007 as 7."""
    value = cell.value
    if cell.data_type == "f" and not isinstance(value, str):  # An array formula.
        return getattr(value, "text", None) or "="
    if type(value) in (int, float):
        style = cell.number_format
        if style.endswith("%"):
            return f"{value * 100:.13g}%"
        if len(style) > 1 and not style.strip("0") and value == int(value):
            return f"{int(value):0{len(style)}}"
        if sign := _NOT_DOLLARS.search(style):
            return f"{sign[0]}{value}"
    return value
