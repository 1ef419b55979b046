"""A ranking on each benchmark and on all together: the numbers of a paper's table."""

from dataclasses import dataclass

import pandas as pd

from swarmeval.caller import option
from swarmeval.errors import InputError, unknown_choice
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.study.task_columns import PREFIX, id_prefixes
from swarmeval.stats.ranking.rank import rank_attempts
from swarmeval.stats.ranking.result import Ranking
from swarmeval.tables.columns import describes, loaded_name
from swarmeval.text import listing

#: The name of the group of rows that have no value in a column.
NOT_GIVEN = "(not given)"
#: No page has room for more benchmarks than this.
MOST_SETS = 30


@dataclass(frozen=True, eq=False)
class SetRankings:
    """Systems that are compared with each other."""

    name: str  #: Their value of the `within` column. It is empty if all systems are compared.
    systems: pd.DataFrame  #: Their rows of the whole study's `Ranking.table`.
    by_set: dict[str, Ranking]  #: Of the systems that ran each set.
    #: Of the systems that ran every set, since no others have an average. None if none did.
    overall: Ranking | None


def set_column(data: pd.DataFrame, by: str | None) -> str | None:
    """The column that names the benchmarks. None if the study has only one."""
    if by == PREFIX and id_prefixes(data).notna().any():
        return by
    if by is not None:
        by = loaded_name(by, data.columns)
        if by not in data:
            raise unknown_choice("column for by", by, _task_columns(data))
        if describes(by) in ("outcome", "system"):
            raise InputError(
                f"{option('by', by)} describes the {describes(by)}. Give a column of the task."
            )
        return by
    varying = (name for name in ("task_set_id", "scenario") if name in data)
    return next((name for name in varying if data[name].nunique(dropna=False) > 1), None)


def rank_by_set(ranking: Ranking, by: str | None, within: str | None) -> list[SetRankings]:
    """Rank the systems on each value of `by`, apart for each value of `within`."""
    data = ranking.data[ranking.data["system"].isin(ranking.table.index)]
    sets = _names(data, by)
    if sets.nunique() > MOST_SETS:
        raise InputError(
            f"{by} has {sets.nunique():,} values, and a table has room for {MOST_SETS}. "
            f"Choose another column with {option('by')}."
        )
    if within is not None:
        within = loaded_name(within, data.columns)
        if within not in data:
            raise unknown_choice("column for within", within, data.columns)
    groups = _names(data, within)
    mixed = groups.groupby(data["system"]).nunique().loc[lambda counts: counts > 1]
    if len(mixed):
        raise InputError(
            f"within={within!r} needs one value for each system. "
            f"These have several: {listing(mixed.index)}."
        )

    by_task = ranking.options.but(average="tasks")

    def ranked(rows: pd.DataFrame, options: Options) -> Ranking:
        if len(rows) == len(data) and options == ranking.options:
            return ranking
        return rank_attempts(rows, sorted(rows["system"].unique()), options)

    found = []
    for name, rows in data.groupby(groups):
        own_sets = sets.loc[rows.index]
        n_sets = own_sets.groupby(rows["system"]).transform("nunique")
        complete = rows[n_sets == sets.nunique()]
        by_set = (
            {str(key): ranked(part, by_task) for key, part in rows.groupby(own_sets)} if by else {}
        )
        systems = ranking.table[ranking.table.index.isin(rows["system"])]
        overall = ranked(complete, ranking.options) if len(complete) else None
        found.append(SetRankings(str(name), systems, by_set, overall))
    return found


def _names(data: pd.DataFrame, column: str | None) -> "pd.Series[str]":
    if column is None:
        return pd.Series("", index=data.index)
    values = data[column] if column in data else id_prefixes(data)
    return values.astype("str").fillna(NOT_GIVEN)


def _task_columns(data: pd.DataFrame) -> list[str]:
    """The columns that could name benchmarks."""
    names = [name for name in data if describes(name) not in ("outcome", "system")]
    if id_prefixes(data).notna().any():
        return [PREFIX, *map(str, names)]
    return list(map(str, names))
