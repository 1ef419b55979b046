"""The table of grades that goes with some traces."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from swarmeval.caller import option
from swarmeval.errors import InputError
from swarmeval.loaders.files import reading
from swarmeval.loaders.find.paths import Root
from swarmeval.loaders.formats.base import Reading, open_file
from swarmeval.loaders.formats.spans.files import as_hex
from swarmeval.loaders.formats.table.sources import read_file, read_frame
from swarmeval.loaders.merge.assemble import assemble
from swarmeval.loaders.merge.path_columns import with_path_columns
from swarmeval.loaders.source import Options, Row, Source, TableSource, tables_among
from swarmeval.tables.columns import plain
from swarmeval.tables.left_out import left_out_of

#: The system of a table of grades that names none.
ANY_SYSTEM = "(any)"
TRACE_ID = "trace_id"


@dataclass(frozen=True)
class Grades:
    """Checked rows of an attempts table, and what was noted in reading them."""

    title: str = ""
    rows: Sequence[Row] = ()
    report: Reading = field(default_factory=Reading)


def read_grade_tables(options: Options) -> Reading:
    """The tables that the `grades` option names."""
    options = replace(options, calls=False, reads_grades=True)
    return Reading.join([_read(root, options) for root in options.grade_tables()])


def _read(root: Root, options: Options) -> Reading:
    if isinstance(root.content, str):
        path = Path(root.content)
        if not path.is_file():
            raise InputError(f"{option('grades')}: {path} is not a file.")
        with reading(path):
            found = read_file(open_file(path, root.fields), options)
    else:
        found = read_frame(root.content, options)
    found = found.with_sources([each.but(given=root.name) for each in found.sources])
    return with_path_columns(found, root.fields, options.columns)


def tables_of_systems(sources: Sequence[Source], systems: Collection[str]) -> list[TableSource]:
    """The tables that have attempts of these systems. Beside their traces, those are grades."""
    return [table for table in tables_among(sources) if set(table.systems) & set(systems)]


def checked_grades(found: Reading, options: Options) -> Grades:
    """The tables' rows, read by the rules of any attempts table."""
    tables = [_named(table) for table in tables_among(found.sources)]
    if not tables:
        return Grades()
    table = assemble(tables, replace(options, reads_grades=True))
    table = table.rename(columns={name: TRACE_ID for name in table if plain(name) == "traceid"})
    rows = []
    for record in table.to_dict("records"):
        row = {str(name): cell for name, cell in record.items() if not _is_blank(cell)}
        if TRACE_ID in row:
            row[TRACE_ID] = as_hex(str(row[TRACE_ID]).strip()).replace("-", "")
        rows.append({"score": None} | row)
    left_out = [*found.left_out, *left_out_of(table)]
    return Grades(
        tables[0].title, rows, Reading((), left_out, [*found.notes, *table.attrs["notes"]])
    )


def _named(table: TableSource) -> TableSource:
    if table.given:
        return table.but(name=table.given)
    return table if "system" in table.headers else table.but(name=ANY_SYSTEM)


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and cell != cell)
