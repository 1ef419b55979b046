"""Excel workbooks. Each visible sheet may hold a table."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from swarmeval.loaders.files import UnrelatedError, check_packed, check_shape
from swarmeval.loaders.formats.table.body import leave_out_titles, table_under
from swarmeval.loaders.formats.table.header import find_header, whole_header
from swarmeval.loaders.formats.table.workbook_xml import SheetXml, number_formats, sheet_parts
from swarmeval.loaders.grid import as_frame
from swarmeval.tables.columns import NOT_DOLLARS, TOP_ROWS, holds_numbers
from swarmeval.tables.left_out import LeftOut

_NOT_DOLLARS = re.compile(f"[{NOT_DOLLARS}]")
#: Past this size, a float may not be the whole number that was meant.
_EXACT = 2**53


def sheet_title(path: Path, name: str) -> str:
    """What messages call a sheet."""
    return f"{path}, sheet {name}"


def read_sheets(
    path: Path, known: Iterable[str] = ()
) -> tuple[dict[str, pd.DataFrame], list[LeftOut]]:
    """The table of each sheet by the sheet's name, and the sheets that were left out."""
    tables, left_out = {}, []
    with ZipFile(path) as archive, path.open("rb") as file:
        _check_archive(path, archive)
        parts = sheet_parts(archive)
        formats = {at: code for at, code in number_formats(archive).items() if _has_meaning(code)}
        book = CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            title = sheet_title(path, about.name)
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            if about.visible != SheetVisibleEnum.Visible:
                left_out.append(LeftOut(source=title, place=None, reason="a hidden sheet"))
                continue
            xml = SheetXml(archive.read(parts[about.name]))
            check_shape(path, *xml.shape())  # Calamine makes room for every cell at once.
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            cells = _cells(sheet, xml, formats)
            position, fit = find_header(cells[:TOP_ROWS].tolist(), known)
            if fit.cells:
                tables[about.name] = _table(cells, position, sheet, title)
            elif pd.notna(cells).any():
                left_out.append(LeftOut(source=title, place=None, reason="a sheet with no table"))
    return tables, left_out


def _check_archive(path: Path, archive: ZipFile) -> None:
    if not any(name.startswith("xl/") for name in archive.namelist()):
        raise UnrelatedError(f"{path} is a zip file, but no workbook or log. Unpack it first.")
    unpacked = sum(part.file_size for part in archive.infolist())
    check_packed(path, unpacked, path.stat().st_size)


def _table(cells: Any, position: int, sheet: CalamineSheet, title: str) -> pd.DataFrame:
    top = [_without_empty_end(row) for row in cells[: position + 3].tolist()]
    header = whole_header(top, position)
    _fill_merged(cells, sheet, header.names, header.last)
    table = table_under(header.names, cells[header.last + 1 :].T, header.last + 2, title)
    return as_frame(leave_out_titles(table, top[: header.first], title))


def _without_empty_end(row: list[Any]) -> list[Any]:
    while row and row[-1] is None:
        row.pop()
    return row


def _cells(sheet: CalamineSheet, xml: SheetXml, formats: Mapping[int, str]) -> Any:
    """A sheet from A1 on, as an array. A formula gives its saved result, or else stays as text."""
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    formulas = dict(xml.uncalculated_formulas())
    height, width = len(rows), len(rows[0]) if rows else 0
    last_row, last_column = np.max([(height - 1, width - 1), *formulas], axis=0)
    cells = np.full((last_row + 1, last_column + 1), None, dtype=object)
    if rows:
        cells[:height, :width] = [[_value(cell) for cell in row] for row in rows]

    for position, exact in (*formulas.items(), *xml.long_integers()):
        cells[position] = exact
    for (row, column), style in xml.styled_cells(formats):
        if row < height and column < width:
            cells[row, column] = _shown(cells[row, column], formats[style])
    return cells


def _value(cell: Any) -> Any:
    """A workbook has one type for all numbers and one for all dates, and so should a column."""
    kind = type(cell)
    if kind is float:
        return int(cell) if cell.is_integer() and abs(cell) < _EXACT else cell
    if kind is date:
        return datetime.combine(cell, time())
    return cell.value if kind is CellError else cell


def _fill_merged(cells: Any, sheet: CalamineSheet, names: list[str], header_row: int) -> None:
    """Copy a name that is merged down its column into each row.

    A merged amount may be a total, so it stays in one row.
    """
    height, width = cells.shape
    amounts = {column for column, name in enumerate(names) if holds_numbers(name)}
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if header_row < first < height and column < width and column not in amounts:
            cells[first : last + 1, column] = cells[first, column]


def _has_meaning(number_format: str) -> bool:
    """Whether a format changes what a number means: 85% is stored as 0.85, and 007 as 7."""
    return isinstance(_shown(1, number_format), str)


def _shown(value: Any, number_format: str) -> Any:
    """A number with its percent sign, its leading zeros or its currency, if it has any."""
    if type(value) not in (int, float):
        return value
    if number_format.endswith("%"):
        return f"{value * 100:.13g}%"
    pads_with_zeros = len(number_format) > 1 and not number_format.strip("0")
    if pads_with_zeros and value == int(value):
        return f"{int(value):0{len(number_format)}}"
    currency = _NOT_DOLLARS.search(number_format)
    return f"{currency[0]}{value}" if currency else value
