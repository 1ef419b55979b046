"""What a workbook's XML tells beside its values: number formats, formulas and sizes.

Few cells have anything to tell, so each function searches the XML for those cells. To parse all of
it in Python would take ten times as long as reading the values.
"""

import html
import posixpath
import re
from collections.abc import Collection, Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

#: A cell's row and column, each counted from 0.
Position = tuple[int, int]

_STYLES = "xl/styles.xml"
#: The built-in number formats that are percentages. A workbook lists only the formats that it adds.
_PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}
_PREFIX = re.compile(rb"<(\w+:)worksheet\b")
_ADDRESS = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
_ROW_OR_CELL = re.compile(rb"<(row|c)\b([^>]*)>")
_UNCALCULATED = re.compile(rb"<f\b[^>]*?(?:/>|>([^<]*)</f>)\s*(?:<v\s*/>|<v></v>)?\s*</c>")
#: The result of a formula in such a cell is an empty text, and so is not missing.
_HOLDS_TEXT = re.compile(rb"""\st=["']str""")
_LONG_INTEGER = re.compile(rb"<v>(-?\d{16,})</v>")
_FAR_COLUMN = re.compile(rb"""<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>(?!</c>)""")


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """Where in the archive each sheet is, by the sheet's name."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    parts = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        parts[sheet.get("name", "")] = posixpath.join("/xl", targets[link]).lstrip("/")
    return parts


def number_formats(archive: ZipFile) -> dict[int, str]:
    """The number format of each style, such as `0.0%`. It is empty for most built-in formats."""
    if _STYLES not in archive.namelist():
        return {}
    root = ElementTree.fromstring(archive.read(_STYLES))
    codes = dict(_PERCENT_FORMATS)
    for added in root.iterfind("{*}numFmts/{*}numFmt"):
        codes[added.get("numFmtId", "")] = added.get("formatCode", "")
    styles = root.iterfind("{*}cellXfs/{*}xf")
    return {at: codes.get(style.get("numFmtId", ""), "") for at, style in enumerate(styles)}


class SheetXml:
    """One sheet, written as Excel does it: each cell starts with its address, as `<c r="B7"`."""

    def __init__(self, xml: bytes) -> None:
        prefix = _PREFIX.search(xml[:4096])
        if prefix:
            xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
        if re.search(rb'<c(?! r=")[\s/>]', xml):
            xml = _with_addresses(xml)
        self._xml = xml

    def shape(self) -> tuple[int, int]:
        """The number of rows, and of columns if any cell past column Z has a value."""
        last_cell = self._xml.rfind(b"<c ")
        rows = self._cell_at(last_cell)[0] + 1 if last_cell >= 0 else 0
        far_columns = map(_column, set(_FAR_COLUMN.findall(self._xml)))
        return rows, max(far_columns, default=0) + 1

    def styled_cells(self, styles: Collection[int]) -> Iterator[tuple[Position, int]]:
        """The cells that have one of these styles, each with its style."""
        if not styles:
            return
        choices = "|".join(map(str, styles)).encode()
        pattern = rb"""<c r="([A-Z]+)(\d+)"[^>]*?\ss=["'](%b)["']""" % choices
        for letters, row, style in re.findall(pattern, self._xml):
            yield (int(row) - 1, _column(letters)), int(style)

    def uncalculated_formulas(self) -> Iterator[tuple[Position, str]]:
        """The formulas that have no saved result."""
        for found in _UNCALCULATED.finditer(self._xml):
            start = self._xml.rfind(b"<c ", 0, found.start())
            if not _HOLDS_TEXT.search(self._xml, start, found.start()):
                yield self._cell_at(start), "=" + html.unescape((found[1] or b"").decode())

    def long_integers(self) -> Iterator[tuple[Position, int]]:
        """The whole numbers that may have more digits than a float keeps."""
        for found in _LONG_INTEGER.finditer(self._xml):
            yield self._cell_at(self._xml.rfind(b"<c ", 0, found.start())), int(found[1])

    def _cell_at(self, start: int) -> Position:
        address = _ADDRESS.search(self._xml, start)
        assert address
        return int(address[2]) - 1, _column(address[1])


def _column(letters: bytes) -> int:
    """`A` is 0, and `AA` is 26."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def _with_addresses(xml: bytes) -> bytes:
    """A row or a cell that states no address follows the one before it."""
    from openpyxl.utils import get_column_letter  # It is slow to import.

    row, column = 0, -1

    def addressed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        address = _ADDRESS.search(tag[2])
        if tag[1] == b"row":
            row, column = int(address[2]) if address else row + 1, -1
            return tag[0]
        column = _column(address[1]) if address else column + 1
        return f'<c r="{get_column_letter(column + 1)}{row}"'.encode() + tag[2] + b">"

    return _ROW_OR_CELL.sub(addressed, xml)
