"""Does more pay? Quality and cost along an ordered setting, such as the number of agents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from swarmeval.errors import InputError
from swarmeval.formulas.arrays import floats
from swarmeval.stats.assessment.inputs import arrange, validated
from swarmeval.stats.assessment.result import assess_screened
from swarmeval.stats.core.comparison.systems import systems_table
from swarmeval.stats.core.options import Options, as_names, refuse_unknown_names
from swarmeval.stats.core.reruns.patterns import Reruns
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.stopping.planned import at_this_look
from swarmeval.stats.core.study.factors import setting_column
from swarmeval.stats.scaling.curves import Curves, find_curves
from swarmeval.tables.cells import cell_text
from swarmeval.tables.records import is_records
from swarmeval.text import listing

#: Each finding in words, with a place for the value that is enough.
CLAIMS = {
    "still gains": "quality still rises at {}",
    "stops paying": "more stops paying at {}",
    "unknown": "no gain is shown past {}",
}

_OPTIONS = (
    *("average", "margin", "confidence", "tasks", "errors"),
    *("repeats", "cost", "resamples", "seed", "planned_tasks"),
)
#: The columns of `Assessment.systems` that place a system against one candidate.
_ABOUT_RIVALS = re.compile("frontier|adjusted")

_Row = dict[str, Any]


@dataclass(frozen=True, repr=False, eq=False)
class Scaling(Result):
    """Quality and cost along a setting. With several curves, each index starts with the curve.

    The intervals of `steps` and `to_largest` all hold together.
    """

    by: str
    values: list[Any]  #: All the values of the setting, in order.
    within: list[str]  #: The columns that tell the curves apart. It is empty for a lone curve.
    #: By value: its `system`, with quality and cost as in `Assessment.systems`.
    table: pd.DataFrame
    #: By value: its gain over the `previous` value, with the columns of `Assessment.gains`.
    steps: pd.DataFrame
    #: By value: the gain of the curve's `largest` value over it. Small steps can add up.
    to_largest: pd.DataFrame
    #: By curve: `enough` (the least value past which no gain is shown) and the
    #: `finding` there: "still gains" if that is the largest value, "stops paying" if all later
    #: steps are shown to be ties or losses, or else "unknown". A curve of one point has no row.
    findings: pd.DataFrame
    names: dict[Any, str]  #: Each curve's name, such as "gpt-4o, k=3". A lone curve's is empty.
    options: Options
    data: pd.DataFrame  #: The validated attempts.
    left_out: list[str]  #: The systems that have no value of the setting.
    also_changing: list[str]  #: Other settings that change along a curve, and share in its gains.
    reruns: tuple[Reruns, ...]

    _made_by = "scaling"
    _shown = ("table", "steps")
    _columns: ClassVar = {
        "table": ("quality", "low", "high", "n_tasks", "cost_per_task", "cost_basis"),
        "steps": ("previous", "gain", "low", "high", "verdict", "cost_ratio", "break_even"),
    }

    def on_curve(self, table: pd.DataFrame, curve: Any) -> pd.DataFrame:
        """One curve's rows of `table`, `steps` or `to_largest`, by value."""
        if not self.within:
            return table
        rows: pd.DataFrame = table[table.index.get_level_values(0) == curve]
        return rows.droplevel(0)

    def _title(self) -> str:
        curves_by_claim: dict[str, list[str]] = {}
        for curve, row in self.findings.iterrows():
            claim = CLAIMS[row["finding"]].format(f"{self.by}={cell_text(row['enough'])}")
            name = self.names[curve]
            curves_by_claim.setdefault(claim, []).append(f"[{name}]" if "," in name else name)
        parts = []
        for claim, names in curves_by_claim.items():
            parts.append(f"{claim} ({listing(names, most=3)})" if self.within else claim)
        text = listing(parts, most=4)
        return f"{text[0].upper()}{text[1:]}."


def scaling(
    table: Any,
    by: str = "n_agent",
    *,
    within: str | Sequence[str] | None = None,
    systems: Sequence[str] | None = None,
    order: Sequence[Any] | None = None,
    **options: Any,
) -> Scaling:
    """Measure each step along an ordered setting, and find where more stops paying.

    Args:
        table: A DataFrame or a list of rows, of attempts.
        by: The setting, such as "n_agent" or "rounds". Each system has one value of it.
        within: A column or a list, with a curve for each of its values. The default is the model,
            and any other setting that tells the systems apart.
        systems: The systems to use. The default is all.
        order: The values from least to most, if they are not numbers.
        **options: `average`, `margin`, `confidence`, `tasks`, `errors`, `repeats`, `cost`,
            `resamples` and `seed`, as in `assess`.

    Returns:
        `Scaling`, with a `table` by value, the `steps` between values, and the `findings`.

    Example:
        >>> import swarmeval as se
        >>> solved = {1: 200, 2: 300, 4: 300}
        >>> curve = se.scaling([
        ...     {"system": "vote", "n_agent": n, "task_id": task, "passed": task < count}
        ...     for n, count in solved.items()
        ...     for task in range(400)
        ... ])
        >>> curve.steps["gain"].to_dict()
        {2: 25.0, 4: 0.0}
        >>> curve.findings.to_dict("records")
        [{'enough': 2, 'finding': 'stops paying'}]
    """
    refuse_unknown_names("option", options, ["by", "within", "systems", "order", *_OPTIONS])
    checked = Options.checked(**options)
    columns = [within] if isinstance(within, str) else within
    data = validated(table, "scaling")
    if is_records(data):
        raise InputError("se.scaling needs attempts, one row per try. Records hold only totals.")
    by = setting_column(data, "by", by)
    if columns is not None:
        columns = [setting_column(data, "within", name) for name in columns]
    curves = find_curves(_only(data, systems), by, columns, order)
    return _measure(data, by, curves, checked)


def _only(data: pd.DataFrame, systems: Sequence[str] | None) -> pd.DataFrame:
    if systems is None:
        return data
    wanted = as_names(systems)
    refuse_unknown_names("system", wanted, sorted(data["system"].unique()))
    return data[data["system"].isin(wanted)]


def _measure(data: pd.DataFrame, by: str, curves: Curves, options: Options) -> Scaling:
    pairs = set()
    for points in curves.points.values():
        for smaller, larger in pairwise(points):
            pairs |= {(larger.system, smaller.system), (points[-1].system, smaller.system)}
    study = _Study(data, options, pairs)

    own, steps, to_largest, findings = {}, {}, {}, {}
    for curve, points in curves.points.items():
        for point, row in zip(points, study.own([each.system for each in points]), strict=True):
            own[curve, point.value] = row
        largest, enough, settled = points[-1], 0, []
        for place, (smaller, larger) in enumerate(pairwise(points), start=1):
            step = study.gains[larger.system, smaller.system]
            rest = study.gains[largest.system, smaller.system]
            steps[curve, larger.value] = {"previous": smaller.value} | step
            to_largest[curve, smaller.value] = {"largest": largest.value} | rest
            settled.append({step["verdict"], rest["verdict"]} <= {"equivalent", "worse"})
            if "better" in (step["verdict"], rest["verdict"]):
                enough = place
        if settled:
            findings[curve] = points[enough].value, _finding(settled[enough:])

    def table(rows: dict[tuple[Any, Any], _Row]) -> pd.DataFrame:
        level = curves.within[0] if len(curves.within) == 1 else "curve"
        index = pd.MultiIndex.from_tuples(list(rows), names=[level, by])
        return pd.DataFrame(list(rows.values()), index if curves.within else index.droplevel(0))

    return Scaling(
        by=by,
        values=curves.values,
        within=curves.within,
        table=table(own),
        steps=table(steps),
        to_largest=table(to_largest),
        findings=pd.DataFrame(
            list(findings.values()), pd.Index(list(findings), name="curve"), ["enough", "finding"]
        ),
        names=curves.names,
        options=options,
        data=data,
        left_out=curves.left_out,
        also_changing=curves.also_changing,
        reruns=tuple(study.reruns.values()),
    )


def _finding(later_steps_settled: list[bool]) -> str:
    if not later_steps_settled:
        return "still gains"
    return "stops paying" if all(later_steps_settled) else "unknown"


class _Study:
    """Measures systems, and gains at the level at which all the comparisons hold together."""

    def __init__(self, data: pd.DataFrame, options: Options, pairs: set[tuple[str, str]]) -> None:
        self._data, self._options = data, options
        self.reruns: dict[str, Reruns] = {}
        #: A row of `Assessment.gains` for each pair of a system and a smaller one.
        self.gains: dict[tuple[str, str], _Row] = {}
        for system, group in groupby(sorted(pairs), key=itemgetter(0)):
            baselines = [other for _, other in group]
            self._compare(system, baselines, share=len(baselines) / len(pairs))

    def own(self, systems: list[str]) -> list[_Row]:
        """Each system's name, quality and cost."""
        options = self._options
        screened = arrange(self._data, systems, options)
        self.reruns |= {each.system: each for each in screened.shown}
        matrix = screened.indexed.matrix_for(options)
        options = at_this_look(options, screened.indexed, matrix)
        no_gains = pd.DataFrame({"gain": np.nan}, systems[1:])
        table = systems_table(matrix, systems, no_gains, options, paired=True).reset_index()
        kept = [name for name in table.columns if not _ABOUT_RIVALS.search(name)]
        rows: list[Any] = table[kept].to_dict("records")
        return rows

    def _compare(self, system: str, baselines: list[str], share: float) -> None:
        """Assess one system against others, which are this share of all the comparisons."""
        options = self._options.but(confidence=self._options.confidence**share)
        screened = arrange(self._data, [system, *baselines], options)
        result = assess_screened(self._data, screened, options)
        self.reruns |= {each.system: each for each in result.reruns}
        p_value = self._options.adjusted(floats(result.gains["p_value"]), 1 - options.confidence)
        rows: list[Any] = result.gains.assign(p_value=p_value).to_dict("records")
        for other, row in zip(baselines, rows, strict=True):
            self.gains[system, other] = row
