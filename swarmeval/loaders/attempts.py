"""`load_attempts`."""

from pathlib import Path
from typing import Any

import pandas as pd

from swarmeval.loaders.gather import distinct_inputs, gather
from swarmeval.loaders.tabular import read_tables
from swarmeval.tables.attempts import as_attempts, parse_attempts
from swarmeval.tables.notes import add_notes


def load_attempts(
    *paths: Any, columns: Any = None, score_max: float | None = None, **later: Any
) -> pd.DataFrame:
    """Read attempts from tables."""

    def read(item: Any) -> list[pd.DataFrame]:
        content = item.content
        tables = read_tables(content) if isinstance(content, Path) else {"The table": content}
        return [parse_attempts(table, name, columns, score_max) for name, table in tables.items()]

    tables, notes = gather(distinct_inputs(paths), read, "attempts")
    return add_notes(as_attempts(pd.concat(tables)), notes)
