"""A paper's main table: systems by benchmarks, with an average and the cost."""

from typing import Any

import pandas as pd

from swarmeval.errors import InputError
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.study.factors import name_without
from swarmeval.stats.ranking.by_set import SetRankings, rank_by_set, set_column
from swarmeval.stats.ranking.rank import rank, ranking_of
from swarmeval.stats.ranking.result import Ranking
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.cells import Cell
from swarmeval.views.kit.table import Table
from swarmeval.views.sections.data.reruns import reruns
from swarmeval.views.summary import is_simulated
from swarmeval.views.tables import NONE

_GAPS, _BEHIND_AS_GRADED, _SOME_COSTS = "†", "‡", "§"
_MARKS = {
    _GAPS: "on what was graded, as some attempts are errors or missing.",
    _BEHIND_AS_GRADED: "less than the best on what was graded, but not beyond the doubt that "
    "errors, missing tasks or reruns leave.",
    _SOME_COSTS: "measured on only some of the tasks.",
}
_VALUES = [
    *("quality", "low", "high", "n_tasks", "n_errors"),
    *("cost_per_task", "cost_basis", "n_cost_tasks"),
]


def paper_table(
    results: Any,
    *,
    by: str | None = None,
    within: str | None = None,
    intervals: bool = True,
    caption: str = "",
    **options: Any,
) -> Table:
    """Each system's quality on each benchmark and on average, with intervals and the cost.

    In each column the best is bold, together with those that are not shown to score less.

    Args:
        results: A table of attempts, or the result of `rank` or `assess`.
        by: The column that names the benchmarks. The default is the task set, or the scenario.
        within: A column such as "model". Systems are then compared only with those that share
            their value of it, under a heading for each value.
        intervals: False leaves out the intervals, for a narrow table.
        caption: Your own words, to go before the caption's account of the numbers.
        **options: For a table of attempts, any options of `rank`, such as `average="sets"`.

    Returns:
        A table, which has `to_latex`, `to_markdown`, `to_csv` and `save`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> table = se.views.paper_table(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> list(table.columns)[-2:]
        ['Average', 'Cost per task']
        >>> table.save("results.tex")
    """
    if not isinstance(results, Ranking | Assessment):
        results = rank(results, **options)
    elif options:
        raise InputError(f"This result has its options already. Pass {min(options)} to se.rank.")
    ranking = ranking_of(results)
    by = set_column(ranking.data, by)
    groups = rank_by_set(ranking, by, within)
    sets = sorted({name for group in groups for name in group.by_set})

    headers = ["System", *sets, "Average" if sets else "Quality"]
    rows: list[list[Cell]] = []
    headings = {}
    for group in groups:
        if within:
            headings[len(rows)] = group.name
        columns = [*(group.by_set.get(name) for name in sets), group.overall]
        scores = [_scores(column, intervals) for column in columns]
        for system in _in_order(group):
            cells = [column.get(system, Cell(NONE)) for column in scores]
            name = name_without(system, group.name) if within else system
            rows.append([Cell(name), *cells, _cost(system, group, ranking)])
    if ranking.table["cost_per_task"].notna().any():
        headers.append(f"{sentences.capital(sentences.AXIS_NOUNS[ranking.options.cost])} per task")

    if caption[-1:].isalnum():  # Our own sentences follow it.
        caption += "."
    account = _caption(ranking, rows, bool(sets), within, intervals)
    return Table(
        dict(zip(_distinct(headers), zip(*rows, strict=True), strict=False)),
        data=_values(groups),
        caption=f"{caption} {account}".strip(),
        headings=headings,
    )


def _distinct(headers: list[str]) -> list[str]:
    """A benchmark may be called "Average" too."""
    found: list[str] = []
    for header in headers:
        found.append(f"{header} (all)" if header in found else header)
    return found


def _in_order(group: SetRankings) -> list[str]:
    """The best average first, then the systems that have none."""
    averaged = list(group.overall.table.index) if group.overall else []
    return averaged + [name for name in group.systems.index if name not in averaged]


def _scores(ranking: Ranking | None, intervals: bool) -> dict[str, Cell]:
    """One column's cells, by system."""
    if ranking is None:
        return {}
    table = ranking.table
    behind = ranking.behind_as_graded
    bold = set(ranking.level_with_best).difference(behind) if len(table) > 1 else set()
    has_gaps = (table["n_errors"] > 0) | (table["n_tasks"] < table["n_tasks"].max())
    cells = {}
    for system, row in table.to_dict("index").items():
        mark = _GAPS if has_gaps[str(system)] else ""
        if system in behind:
            mark = _BEHIND_AS_GRADED
        interval = ""
        if intervals and pd.notna(row["quality"]):
            interval = f"[{fmt.number(row['low'])}, {fmt.number(row['high'])}]"
        text = fmt.number(row["quality"])
        cells[str(system)] = Cell(text, interval, bold=system in bold, mark=mark)
    return cells


def _cost(system: str, group: SetRankings, ranking: Ranking) -> Cell:
    """The cost per task, marked if it was not measured on all the tasks."""
    averaged = group.overall is not None and system in group.overall.table.index
    table = group.overall.table if group.overall and averaged else group.systems
    row = table.loc[system].to_dict()
    amount = sentences.amount(row["cost_per_task"], ranking.options, row["cost_basis"])
    on_some = 0 < row["n_cost_tasks"] < ranking.table["n_tasks"].max()
    return Cell(amount, mark=_SOME_COSTS if on_some else "")


def _caption(
    ranking: Ranking, rows: list[list[Cell]], has_sets: bool, within: str | None, intervals: bool
) -> str:
    level = sentences.level(ranking.options)
    cells = [cell for row in rows for cell in row[1:]]
    parts = ["Simulated data."] if is_simulated(ranking) else []
    parts.append(
        f"Quality in points, with {level} intervals." if intervals else "Quality in points."
    )
    if has_sets:
        over_sets = ranking.options.average == "sets" and set_column(ranking.data, None)
        unit = "task set" if over_sets else "task"
        parts.append(f"The average counts each {unit} equally.")
    where = f"each column, for each {within}," if within else "each column,"
    parts.append(
        f"Bold: the best in {where} and those not shown to score less by paired tests that hold "
        f"together at {level}."
    )
    if any(cell.text == NONE for cell in cells):
        parts.append(f"{NONE}: not run. An average needs every benchmark.")
    used = {cell.mark for cell in cells}
    parts += [f"{mark}: {meaning}" for mark, meaning in _MARKS.items() if mark in used]
    bases = set(ranking.table["cost_basis"])
    if "estimate" in bases:
        parts.append("≈: estimated.")
    if "lower_bound" in bases:
        parts.append("≥: a lower bound.")
    return " ".join([*parts, reruns(ranking)]).strip()


def _values(groups: list[SetRankings]) -> pd.DataFrame:
    """A row for each system and benchmark. The benchmark of an average is empty."""
    parts = []
    for group in groups:
        for name, ranking in [*group.by_set.items(), (None, group.overall)]:
            if ranking is not None:
                table = ranking.table[_VALUES].assign(benchmark=name)
                table["level_with_best"] = table.index.isin(ranking.level_with_best)
                table["behind_as_graded"] = table.index.isin(ranking.behind_as_graded)
                parts.append(table)
    return pd.concat(parts).set_index("benchmark", append=True)
