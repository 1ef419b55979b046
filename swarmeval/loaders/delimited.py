"""CSV and TSV, with every cell left as the text that was written."""

import csv
import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from swarmeval.errors import InputError
from swarmeval.loaders.files import MOST_BYTES, UnrelatedError, check_shape, read_utf8
from swarmeval.loaders.grid import TOP_ROWS, find_header, under_header

_SEPARATORS = ",;\t|"


def read_delimited(path: Path, known: Iterable[str] = ()) -> pd.DataFrame:
    """The table, indexed by row number. `known` are headers to look for, beside the usual ones."""
    data = read_utf8(path)
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    lines = list(islice(_lines(data), 4 * TOP_ROWS))
    tops = {mark: list(islice(_rows(lines, mark), TOP_ROWS)) for mark in _SEPARATORS}
    found = {mark: find_header(top, known) for mark, top in tops.items()}
    separator = max(_SEPARATORS, key=lambda mark: found[mark].fit)
    position = found[separator].position
    if not found[separator].fit[-1] or "\0" in lines[0]:
        raise UnrelatedError(f"{path} is not a table: it has no row of column names.")
    header = tops[separator][position]
    check_shape(path, 1, len(header))

    reader = _rows(lines, separator)
    list(islice(reader, position + 1))
    above = "".join(lines[: reader.line_num])
    body = memoryview(data)[len(above.encode()) :]
    quotes = data.count(b'"') - above.count('"') if b'"' in data else 0
    cells = None
    # Arrow is fast, but it passes over an unclosed quote and keeps a quote that follows a space.
    if quotes % 2 == 0 and not (quotes and f'{separator} "'.encode() in data):
        with suppress(pa.ArrowInvalid):
            cells = _regular(body, separator, len(header), quoted=quotes > 0)
    if cells is None:
        cells = _irregular(path, bytes(body), separator, len(header), position + 2)
    frame = under_header(header, cells, position + 2)
    frame.attrs["separator"] = separator
    return frame


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _regular(body: memoryview, separator: str, width: int, quoted: bool) -> pd.DataFrame:
    names = [str(position) for position in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(column_names=names, block_size=2**23),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return pd.DataFrame(table.to_pandas())


def _irregular(path: Path, body: bytes, separator: str, width: int, first: int) -> pd.DataFrame:
    """Read row by row, so as to pass over what holds no data and to name any row that is off."""
    rows: list[Sequence[str | None]] = []
    try:
        for row in _rows(_lines(body), separator, strict=True):
            if not "".join(row).strip() or (len(row) < width and row[0].startswith("#")):
                rows.append([None] * width)
            elif len(row) < width or "".join(row[width:]).strip():
                cause = "be cut short" if len(row) < width else f"have an unquoted {separator!r}"
                raise csv.Error(f"{len(row)} cells under {width} column names. It may {cause}")
            else:
                rows.append([cell or None for cell in row[:width]])
    except csv.Error as error:
        cause = str(error).replace("unexpected end of data", "a quote is never closed")
        raise InputError(f"{path}, row {first + len(rows)}: {cause}.") from None
    return pd.DataFrame(rows, columns=range(width), dtype="str")
