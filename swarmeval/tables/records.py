"""Validate a table of `BenchmarkRunRecord`s by column, from the model's own declarations."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import pandas as pd

from swarmeval.caller import column_option
from swarmeval.contracts.money import COST_BASES
from swarmeval.contracts.record import PART_OF, BenchmarkRunRecord, misspelt
from swarmeval.errors import InputError
from swarmeval.tables.attempts import THE_TABLE
from swarmeval.tables.cells import Cells
from swarmeval.tables.columns import table_kind
from swarmeval.tables.costs import read_bases
from swarmeval.tables.grades import share_notes
from swarmeval.tables.notes import NAMED, add_notes, lookalikes
from swarmeval.tables.numbers import is_numeric
from swarmeval.text import listing

Records = pd.DataFrame | Iterable[BenchmarkRunRecord | Mapping[str, Any]]
#: What `to_records` adds to the contract's fields.
_BESIDE = ("repeat", "graded_tasks", "cost_basis")


def is_records(frame: pd.DataFrame) -> bool:
    """Whether each row is a system on a whole task set, and not a try at one task."""
    return table_kind(frame.columns) == "records"


def as_records(
    records: Records, source: str = THE_TABLE, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """A checked table with every field of the contract, then any other columns. Unknown is NaN."""
    if isinstance(records, pd.DataFrame):
        frame = records
    else:
        frame = pd.DataFrame([dict(record) for record in records])
    if not len(frame):
        raise InputError(f"{source} has no records.")
    rules = _rules()
    numeric = ["simulated", *(name for name, rule in rules.items() if rule["type"] != "string")]
    fields = dict.fromkeys([*rules, "simulated", *_BESIDE], ())
    cells = Cells(frame, source, fields, numeric, columns)
    _check_headers(cells)

    table = {name: _column(cells, name, rule) for name, rule in rules.items()}
    for part, total in PART_OF.items():
        if part in cells:
            cells.reject(table[part] > table[total], part, f"more than {total}.")
    if "simulated" in cells:
        table["simulated"] = cells.numbers("simulated", 0, 1, flags=True) > 0
    if "cost_basis" in cells:
        table["cost_basis"] = pd.array([*COST_BASES, None], dtype="str")[read_bases(cells)]
    cells.raise_problems()

    extras = {name: cells.frame[name].array for name in cells.headers if name not in table}
    counts = [n for n, rule in rules.items() if rule["required"] and rule["type"] == "integer"]
    checked = pd.DataFrame(table | extras).astype(dict.fromkeys(counts, "int64"))
    checked.attrs = frame.attrs
    typos = [note for name in NAMED for note in lookalikes(name, checked[name].unique())]
    return add_notes(checked, [*typos, *share_notes(table)])


def _check_headers(cells: Cells) -> None:
    """Refuse a table that lacks a required field, or seems to misspell an optional one."""
    rules = _rules()
    missing = [name for name, rule in rules.items() if rule["required"] and name not in cells]
    if missing:
        raise InputError(
            f"{cells.source} has no {listing(missing, most=7)}, which a record needs. "
            f"Its columns are: {listing(map(repr, cells.headers.values()), most=16)}. "
            f"Name yours with {column_option('yours', missing[0])}."
        )
    others = [name for name in cells.headers if name not in (*rules, *_BESIDE)]
    for name, field in misspelt(others, cells.headers).items():
        if is_numeric(cells.frame[name]):
            raise InputError(
                f"{cells.source}: {name} is not a field, but nearly spells {field}. If it is that, "
                f"pass {column_option(name, field)}. Otherwise add an empty {field}."
            )


@cache
def _rules() -> dict[str, dict[str, Any]]:
    """Each field's JSON Schema, without its null alternative."""
    schema = BenchmarkRunRecord.model_json_schema()
    return {
        name: {**field.get("anyOf", [field])[0], "required": name in schema["required"]}
        for name, field in schema["properties"].items()
    }


def _column(cells: Cells, name: str, rule: Mapping[str, Any]) -> Any:
    if name not in cells:
        return math.nan
    if rule["type"] == "string":
        return cells.text(name, rule["required"]).array
    return cells.numbers(
        name,
        rule["minimum"],
        rule.get("maximum", math.inf),
        whole=rule["type"] == "integer",
        required=rule["required"],
    )
