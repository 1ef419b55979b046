"""Ask before files with unlike names become repeats.

`with_critic.csv` and `no_critic.csv` may have the same system, tasks and settings, and differ only
in their `run_id`. That does not show that they are repeats: each run has an id, whatever it ran.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from swarmeval.caller import column_option
from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.errors import InputError
from swarmeval.loaders.merge.path_words import shared_start, try_numbers, unexplained_words
from swarmeval.loaders.source import Source, TableSource, tables_among
from swarmeval.tables.columns import ROW_ORDER, headers_for, is_repeat_hint
from swarmeval.tables.keys import row_codes


def refuse_unlike_files(table: pd.DataFrame, sources: Sequence[Source]) -> None:
    """Raise if two rows are tries of one task, and the words of their paths differ.

    The table's index numbers the rows of all the sources, in their order.
    """
    files = [each for each in tables_among(sources) if each.path and "repeat" not in each.headers]
    if len(files) < 2 or "repeat" not in table:
        return
    start = shared_start(file.location for file in files)
    labels: dict[Source, str] = {file: _label(file, start) for file in files}
    if len(set(labels.values())) < 2:
        return

    pair = _first_unlike_pair(table, sources, labels)
    if pair.empty:
        return
    one, other = pair["owner"]
    tries = table.iloc[pair.index]
    counter = _counter(tries, sources[one])
    raise InputError(
        f"{sources[one].title} and {sources[other].title} both have {tries['system'].iloc[0]!r} at "
        "the same tasks, and their names differ in more than a seed, a date or a number. If they "
        "are different systems, name each with NAME=PATH. If they are different benchmarks, add a "
        f"task_set_id column. If they are repeats, pass {column_option(counter, 'repeat')}."
    )


def _first_unlike_pair(
    table: pd.DataFrame, sources: Sequence[Source], labels: dict[Source, str]
) -> pd.DataFrame:
    """Two tries of one task from files with different labels, or no rows if there are none.

    The index has their positions in the table, and `owner` those of their sources.
    """
    key = [name for name in ("system", *TASK_KEY) if name in table]
    owners = np.repeat(np.arange(len(sources)), [source.size for source in sources])[table.index]
    label_codes = pd.factorize(pd.Series([labels.get(source) for source in sources]))[0]
    rows = pd.DataFrame(
        {"task": row_codes(table[key]), "label": label_codes[owners], "owner": owners}
    )
    # Rows that claim the same try are copies or conflicts, which are dealt with later.
    claimed_twice = pd.Index(row_codes(table[[*key, "repeat"]])).duplicated(keep=False)
    rows = rows[~claimed_twice & (rows["label"] >= 0)].drop_duplicates(["task", "label"])
    unlike: pd.DataFrame = rows[rows.duplicated("task", keep=False)]
    if unlike.empty:
        return unlike
    is_first_task: pd.Series[bool] = unlike["task"] == unlike["task"].iloc[0]
    return unlike[is_first_task].head(2)


def _counter(pair: pd.DataFrame, file: Source) -> str:
    """The file's column that numbers these two tries. A seed from its path is no such column."""
    if file.path and not try_numbers(file.path.parts):
        for header in filter(is_repeat_hint, pair.columns):
            if pair[header].nunique() == 2:
                return header
    return ROW_ORDER


def _label(file: TableSource, start: int) -> str:
    """The words of a file's path that may name another system or benchmark, without numbers."""
    words = unexplained_words(file.location[start:], file.systems, file.task_set)
    stems = [re.sub(r"[\d.]", "", word) for word in words]
    if headers_for("seed", file.columns):  # Beside a seed, `a` and `b` only count the runs.
        stems = [stem for stem in stems if len(stem) > 1 or not stem.isascii()]
    return "".join(stems)
