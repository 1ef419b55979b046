"""Excel workbooks. Each visible sheet may hold a table."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries

from swarmeval.loaders.files import UnrelatedError, check_packed, check_shape
from swarmeval.loaders.formats.table.body import leave_out_titles, table_under
from swarmeval.loaders.formats.table.header import find_header, whole_header
from swarmeval.tables.columns import NOT_DOLLARS, TOP_ROWS, holds_numbers
from swarmeval.tables.left_out import LeftOut

_NOT_DOLLARS = re.compile(f"[{NOT_DOLLARS}]")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")

Rows = list[list[Any]]


def sheet_title(path: Path, name: str) -> str:
    """What messages call a sheet."""
    return f"{path}, sheet {name}"


def read_sheets(
    path: Path, known: Iterable[str] = ()
) -> tuple[dict[str, pd.DataFrame], list[LeftOut]]:
    """The table of each sheet by the sheet's name, and the sheets that were left out."""
    _check_archive(path)
    tables, left_out = {}, []
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # About styles.
        open_book = cache(partial(openpyxl.load_workbook, file, read_only=True))
        for sheet in open_book().worksheets:
            title = sheet_title(path, sheet.title)
            if sheet.sheet_state != "visible":
                left_out.append(LeftOut(source=title, place=None, reason="a hidden sheet"))
                continue
            rows = _calculated_rows(path, sheet, open_book)
            position, fit = find_header(rows[:TOP_ROWS], known)
            if fit.cells:
                tables[sheet.title] = _table(rows, position, sheet, title)
            elif any(rows):
                left_out.append(LeftOut(source=title, place=None, reason="a sheet with no table"))
    return tables, left_out


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise UnrelatedError(f"{path} is a zip file, but no workbook or log. Unpack it first.")
        unpacked = sum(part.file_size for part in archive.infolist())
    check_packed(path, unpacked, path.stat().st_size)


def _table(rows: Rows, position: int, sheet: Any, title: str) -> pd.DataFrame:
    header = whole_header(rows, position)
    header_row = header.last + 1
    grid = pd.DataFrame([header.names, *rows[header_row:]], dtype=object).to_numpy(copy=True)
    _fill_merged(grid, sheet, header_row)
    table = table_under(header.names, grid[1:].T, header_row + 1, title)
    return leave_out_titles(table, rows[: header.first], title)


def _calculated_rows(path: Path, sheet: Any, open_book: Callable[..., Any]) -> Rows:
    """A sheet's rows, with each formula's saved result. One with no result stays as text."""
    rows = _rows(path, sheet)
    if not any(str(cell).startswith("=") for row in rows for cell in row):
        return rows
    results = open_book(data_only=True)[sheet.title]
    results.reset_dimensions()
    for row, cells in zip(rows, results.iter_rows(), strict=True):
        for position, cell in enumerate(cells[: len(row)]):
            if cell.value is not None or cell.data_type != "n":
                row[position] = _shown(cell)
    return rows


def _rows(path: Path, sheet: Any) -> Rows:
    """A sheet's rows, without the empty cells at their ends."""
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    rows: Rows = []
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
    """Copy a name that is merged down its column into each row. The grid starts at the header.

    A merged amount may be a total, so it stays in one row.
    """
    with sheet._get_source() as source:  # A sheet that is read as a stream has no `merged_cells`.
        areas = _MERGED.findall(source.read())
    height, width = grid.shape
    for area in areas:
        left, top, _, bottom = (int(edge or 0) for edge in range_boundaries(area.decode()))
        column, first, last = left - 1, top - header_row, bottom - header_row
        if 0 < first < height and column < width and not holds_numbers(grid[0, column]):
            grid[first : last + 1, column] = grid[first, column]


def _shown(cell: Any) -> Any:
    """A cell's value, with the formats that change its meaning: 85% is stored as 0.85, 007 as 7."""
    value = cell.value
    if cell.data_type == "f" and not isinstance(value, str):  # An array formula.
        return getattr(value, "text", None) or "="
    if type(value) not in (int, float):
        return value
    style = cell.number_format
    if style.endswith("%"):
        return f"{value * 100:.13g}%"
    pads_with_zeros = len(style) > 1 and not style.strip("0")
    if pads_with_zeros and value == int(value):
        return f"{int(value):0{len(style)}}"
    currency = _NOT_DOLLARS.search(style)
    return f"{currency[0]}{value}" if currency else value
