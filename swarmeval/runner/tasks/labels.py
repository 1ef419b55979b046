"""The columns of a task set that are copied into the results, to slice them by."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from swarmeval.contracts.attempts import COLUMNS
from swarmeval.loaders.formats.table.other_columns import typed
from swarmeval.tables.cells import as_text
from swarmeval.tables.columns import SAVED_INDEX, plain

#: A column with longer text, such as a worked solution, is of no use for slicing.
_LONGEST_LABEL = 100
#: The task's columns that the results may take from the table under their own names.
_KEPT_AS_THEY_ARE = ("scenario", "group", "subset", "difficulty")
_WRITTEN_BY_THE_RUNNER = ("solution_id", "graded_by", "swarmeval_format")


def labels_for_slicing(
    table: pd.DataFrame, used: Collection[str | None] = ()
) -> list[dict[str, Any]]:
    """Each row's short values, but for the `used`. A name that we use too gets a prefix."""
    reserved = set(_WRITTEN_BY_THE_RUNNER)
    for column in COLUMNS.values():
        if column.name not in _KEPT_AS_THEY_ARE:
            reserved.update(column.headers)
    reserved = {plain(name) for name in reserved}

    rows: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for header in table.columns:
        text = as_text(table[header])
        if header in used or header in SAVED_INDEX or text.str.len().max() > _LONGEST_LABEL:
            continue
        name = header
        if plain(header) in reserved:
            name = f"source_{header}"
        elif plain(header) in _KEPT_AS_THEY_ARE:
            name = plain(header)
        values = text if name == "scenario" else typed(text)
        for row, value in zip(rows, values.tolist(), strict=True):
            if not pd.isna(value) and value != "":
                row[name] = value
    return rows
