"""A paper's main table: systems by benchmarks, with an average and the cost."""

from typing import Any

import pandas as pd

from swarmeval.errors import InputError
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.ranking import Ranking, rank, ranking_of
from swarmeval.stats.set_rankings import SetRankings, rank_by_set, set_column
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.cells import Cell
from swarmeval.views.kit.table import Table
from swarmeval.views.sections.reruns_sentences import reruns
from swarmeval.views.summary import is_simulated
from swarmeval.views.tables import NONE

_GAP_MARK = "†"
_VALUES = ["quality", "low", "high", "n_tasks", "n_errors", "cost_per_task", "cost_basis"]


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
            rows.append(
                [Cell(_own_name(system, group.name)), *cells, _cost(system, group, ranking)]
            )
    if ranking.table["cost_per_task"].notna().any():
        headers.append(f"{sentences.capital(sentences.AXIS_NOUNS[ranking.options.cost])} per task")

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


def _own_name(system: str, heading: str) -> str:
    """Under the heading "gpt-4o", "Debate (gpt-4o)" is just "Debate"."""
    return system.removesuffix(f" ({heading})")


def _scores(ranking: Ranking | None, intervals: bool) -> dict[str, Cell]:
    """One column's cells, by system."""
    if ranking is None:
        return {}
    table = ranking.table
    level_with_best = ranking.level_with_best if len(table) > 1 else []
    has_gaps = (table["n_errors"] > 0) | (table["n_tasks"] < table["n_tasks"].max())
    cells = {}
    for system, row in table.to_dict("index").items():
        details = [_GAP_MARK] if has_gaps[str(system)] else []
        if intervals and pd.notna(row["quality"]):
            details.append(f"[{fmt.number(row['low'])}, {fmt.number(row['high'])}]")
        text = fmt.number(row["quality"])
        cells[str(system)] = Cell(text, " ".join(details), bold=system in level_with_best)
    return cells


def _cost(system: str, group: SetRankings, ranking: Ranking) -> Cell:
    """The cost per task, with the tasks that it was measured on if those are not all."""
    averaged = group.overall is not None and system in group.overall.table.index
    table = group.overall.table if group.overall and averaged else group.systems
    row = table.loc[system].to_dict()
    amount = sentences.amount(row["cost_per_task"], ranking.options, row["cost_basis"])
    on_some = 0 < row["n_cost_tasks"] < ranking.table["n_tasks"].max()
    return Cell(amount, f"on {fmt.count(row['n_cost_tasks'], 'task')}" if on_some else "")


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
        unit = "task set" if ranking.options.average == "sets" else "task"
        parts.append(f"The average counts each {unit} equally.")
    where = f"each column, for each {within}," if within else "each column,"
    parts.append(
        f"Bold: the best in {where} and those not shown to score less by paired tests that hold "
        f"together at {level}."
    )
    if any(cell.text == NONE for cell in cells):
        parts.append(f"{NONE}: not run. An average needs every benchmark.")
    if any(cell.detail.startswith(_GAP_MARK) for cell in cells):
        parts.append(f"{_GAP_MARK}: on what was graded, as some attempts are errors or missing.")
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
                parts.append(
                    table.assign(level_with_best=table.index.isin(ranking.level_with_best))
                )
    return pd.concat(parts).set_index("benchmark", append=True)
