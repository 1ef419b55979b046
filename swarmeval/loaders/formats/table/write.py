"""Write a table so that it loads back equal, and so that no file is ever half-written."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from swarmeval.atomic import replacing
from swarmeval.errors import InputError, unknown_choice
from swarmeval.loaders.formats.table.read import VERSION, VERSION_COLUMN
from swarmeval.tables.cells import as_text
from swarmeval.tables.spreadsheet import spreadsheet_safe

_EXCEL_ROWS, _EXCEL_TEXT = 2**20 - 1, 2**15 - 1


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write attempts or records, in the format that the suffix names, with a format version."""
    path = Path(path)
    write = writer_for(path)
    try:
        with replacing(path) as draft:
            write(table.assign(**{VERSION_COLUMN: VERSION}), draft)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def writer_for(path: Path) -> Callable[[pd.DataFrame, Path], None]:
    """The writer of the format that a file's suffix names."""
    if path.suffix.lower() not in WRITERS:
        raise unknown_choice("output format", path.suffix, WRITERS)
    return WRITERS[path.suffix.lower()]


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """Columns of mixed or nested values as text."""
    mixed = [name for name, kind in table.dtypes.items() if kind == "object"]
    return table.assign(**{str(name): as_text(table[name]) for name in mixed})


def _delimited(separator: str) -> Callable[[pd.DataFrame, Path], None]:
    def write(table: pd.DataFrame, path: Path) -> None:
        # Excel reads UTF-8 only after a byte-order mark.
        spreadsheet_safe(_flat(table)).to_csv(
            path, sep=separator, index=False, encoding="utf-8-sig", lineterminator="\r\n"
        )

    return write


def _excel(table: pd.DataFrame, path: Path) -> None:
    zoned = table.select_dtypes("datetimetz").columns  # Excel's dates have no time zone.
    table = spreadsheet_safe(_flat(table.astype(dict.fromkeys(zoned, object))))
    if len(table) > _EXCEL_ROWS:
        raise InputError(f"Excel holds at most {_EXCEL_ROWS:,} rows. Write .csv or .parquet.")
    for name in table.columns[table.dtypes == "str"]:
        text = table[name]
        if (text.str.contains(r"[\x00-\x08\x0b-\x1f]") | (text.str.len() > _EXCEL_TEXT)).any():
            raise InputError(
                f"Excel cannot hold the column {name!r}, which has control characters or over "
                f"{_EXCEL_TEXT:,} characters in a cell. Write .csv or .parquet."
            )
    table.to_excel(path, index=False, engine="openpyxl", freeze_panes=(1, 0))


def _objects(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _json(table: pd.DataFrame, path: Path) -> None:
    text = json.dumps(_objects(table), ensure_ascii=False, indent=2, default=str)
    path.write_text(text + "\n", encoding="utf-8")


def _json_lines(table: pd.DataFrame, path: Path) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    with path.open("w", encoding="utf-8") as file:
        file.writelines(encode(row) + "\n" for row in _objects(table))


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
    ".xlsx": _excel,
    ".parquet": lambda table, path: _flat(table).to_parquet(path, index=False),
    ".json": _json,
    ".jsonl": _json_lines,
}
