"""The `Assessment`, and the ways to make one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from swarmeval.errors import InputError
from swarmeval.stats.assessment.inputs import arrange, nothing_shared, refuse_unknown
from swarmeval.stats.assessment.judging import (
    Findings,
    judge_attempts,
    judge_records,
    outlook_of,
    reason_to_stop,
)
from swarmeval.stats.core.comparison import paired, verdicts
from swarmeval.stats.core.comparison.systems import systems_table
from swarmeval.stats.core.options import (
    Options,
)
from swarmeval.stats.core.reruns.patterns import Reruns
from swarmeval.stats.core.reruns.screening import Screened
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.stopping.outlook import Outlook, Stop
from swarmeval.stats.core.stopping.planned import at_this_look
from swarmeval.stats.core.stopping.task_order import Sign, sign_of_order
from swarmeval.stats.core.study.factors import (
    by_factor,
    check_one_system_each,
    chosen_values,
    resolved,
)
from swarmeval.stats.core.study.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.tables.records import is_records
from swarmeval.text import listing, plural

#: The options that `arrange` reads.
_ARRANGING = ("errors", "repeats", "within", "average")
_CLAIMS = {
    "better": "is better than",
    "worse": "is worse than",
    "equivalent": "ties with",
    "inconclusive": "is not shown to beat",
}
_STOPS = {
    None: "The study should go on",
    "settled": "The study can stop: its verdict is settled",
    "futile": "The study can stop: a verdict is unlikely by its last task",
    "complete": "The study has run its planned tasks",
}


@dataclass(frozen=True, repr=False, eq=False)
class Assessment(Result):
    """The verdict on a candidate. Quality is in points, and costs are on the `cost` axis."""

    candidate: str
    verdict: verdicts.Verdict
    systems: pd.DataFrame  #: By system, the candidate first.
    gains: pd.DataFrame  #: By baseline.
    options: Options
    data: pd.DataFrame  #: The validated attempts or records, all of them.
    #: The same rows under their own system names. With a `factor`, `data` has its values instead.
    source: pd.DataFrame
    matrix: Matrix
    task_names: "pd.Index[str]"  #: Of the matrix's columns: tasks, or the task sets of records.
    #: The systems whose number of tries at a task depends on how the first tries went.
    reruns: tuple[Reruns, ...]
    #: By baseline, a sentence if its verdict rests on reruns that took the place of errors.
    assumptions: dict[str, str]
    _screened: Screened | None
    #: With `planned_tasks`, why to stop: "settled", "futile" or "complete". None is to go on.
    stop: Stop | None = None
    #: The gains and costs of attempts before any verdict. They do not depend on the margin.
    _measured: paired.Columns | None = None

    _made_by = "assess"
    _shown = ("gains", "systems")
    _columns: ClassVar = {
        "gains": ("gain", "low", "high", "verdict", "cost_ratio", "cost_verdict"),
        "systems": ("quality", "n_tasks", "n_errors", "cost_per_task", "cost_basis"),
    }

    @property
    def paired(self) -> bool:
        """False for records, which have no tasks to pair."""
        return self._screened is not None

    @property
    def screened(self) -> Screened:
        """The attempts after the search for reruns."""
        if self._screened is None:
            raise InputError("This needs attempts, one row per try. Records hold only totals.")
        return self._screened

    @property
    def indexed(self) -> IndexedAttempts:
        """The attempts that are scored, by system and task."""
        return self.screened.indexed

    @property
    def notes(self) -> list[str]:
        """What the loader had to say of the files."""
        return list(self.data.attrs.get("notes", []))

    @property
    def assumption(self) -> str:
        """The first of `assumptions` on which the overall verdict rests. Empty if there is none."""
        for baseline, sentence in self.assumptions.items():
            if self.gains["verdict"][baseline] == self.verdict:
                return sentence
        return ""

    @property
    def outlook(self) -> Outlook:
        """Where each comparison of a study with `planned_tasks` stands, and where it may end."""
        return outlook_of(self.gains, self.options)

    @cached_property
    def order_doubt(self) -> Sign | None:
        """With `planned_tasks`, what suggests that the tasks did not come in random order."""
        options = self.options
        if options.look is None or options.planned_tasks is None:
            return None
        if not options.look.in_random_order:
            return "left tasks differ"
        return sign_of_order(self.indexed, options.planned_tasks)

    def but(
        self,
        *,
        candidate: str | None = None,
        baselines: str | Sequence[str] | None = None,
        **options: Any,
    ) -> "Assessment":
        """Assess the same data again, with some choices changed.

        Args:
            candidate: Another system to put on trial. The present candidate then becomes a
                baseline, unless `baselines` says otherwise.
            baselines: Any other systems of the data.
            **options: Any options of `assess`. None leaves an option as it is.

        Returns:
            An `Assessment`. This one is unchanged.

        Example:
            >>> import swarmeval as se
            >>> from swarmeval.bundled import EXAMPLES
            >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
            >>> list(result.but(candidate="single", baselines="swarm", margin=5).gains.index)
            ['swarm']
        """
        refuse_unknown(options)
        changed = self.options.but(**options)
        data = self.data
        same_design = (changed.factor, changed.within) == (self.options.factor, self.options.within)
        if not same_design:
            changed = resolved(self.source, changed)
            data = by_factor(self.source, changed)
            if not data["system"].equals(self.data["system"]):  # The systems get other names.
                return assess_table(self.source, candidate, baselines, changed)
        present = systems = list(self.systems.index)
        if candidate is not None or baselines is not None:
            candidate = self.candidate if candidate is None else candidate
            if baselines is None:
                baselines = [name for name in present if name != str(candidate)]
            systems = chosen_values(data, candidate, baselines, changed)
        if systems != present:
            return _assess(self.source, data, systems, changed)
        return self._with_options(data, changed)

    def _with_options(self, data: pd.DataFrame, options: Options) -> "Assessment":
        """The same systems under other options. It reuses the work that they leave valid."""
        if options == self.options:
            return self
        changed = {name for name, value in options if value != getattr(self.options, name)}
        if self._screened is None or changed.intersection(_ARRANGING):
            return _assess(self.source, data, list(self.systems.index), options)
        if changed == {"margin"} and options.look is None:
            findings = judge_attempts(self._screened, self.matrix, options, self._measured)
            return replace(_assessment(data, findings), source=self.source)
        return replace(assess_screened(data, self._screened, options), source=self.source)

    def _title(self) -> str:
        if self.gains.empty:
            return f"{self.candidate} has no baseline to be compared with."
        row = verdicts.deciding(
            list(self.gains["verdict"]), list(self.gains["gain"]), list(self.gains["cost_ratio"])
        )
        rival = self.gains.iloc[row]
        title = f"{self.candidate} {_CLAIMS[self.verdict]} {rival.name}"
        if rival["n_tasks"]:
            title += (
                f": {rival['gain']:+.1f} points ({100 * self.options.confidence:g}% interval "
                f"{rival['low']:+.1f} to {rival['high']:+.1f})"
            )
        if len(self.gains) > 1:
            title += f". The verdict over {plural(len(self.gains), 'baseline')}: {self.verdict}"
        if self.options.within:
            title += f". It is pooled over {self.options.within}: see se.across for each"
        if self.matrix.sets is not None:
            title += ". Each task set counts equally"
        if self.options.look:
            title += f". {_STOPS[self.stop]}"
        if self.order_doubt:
            title += f". The tasks may not have come in random order ({self.order_doubt})"
        if self.reruns:
            names = listing(each.system for each in self.reruns)
            title += f". Only some tasks of {names} were tried again: see .reruns"
        return f"{title}. {self.assumption}".rstrip()

    def _tables(self) -> dict[str, pd.DataFrame]:
        gains = self.gains.sort_values("gain", kind="stable")
        return {"gains": gains, "systems": self.systems.loc[[self.candidate, *gains.index]]}


def assess_screened(data: pd.DataFrame, screened: Screened, options: Options) -> Assessment:
    """Assess attempts that are already arranged and searched for reruns."""
    matrix = screened.indexed.matrix_for(options)
    options = at_this_look(options, screened.indexed, matrix)
    result = _assessment(data, judge_attempts(screened, matrix, options))
    return replace(result, stop=reason_to_stop(result.gains, options))


def assess_part(data: pd.DataFrame, screened: Screened, options: Options) -> Assessment:
    """Assess some of a study's tasks, with the options of the whole study's assessment."""
    matrix = screened.indexed.matrix_for(options)
    return _assessment(data, judge_attempts(screened, matrix, options))


def assess_table(
    source: pd.DataFrame,
    candidate: str | None,
    baselines: str | Sequence[str] | None,
    options: Options,
) -> Assessment:
    """Assess a validated table of attempts or records."""
    data = by_factor(source, options)
    return _assess(source, data, chosen_values(data, candidate, baselines, options), options)


def _assess(
    source: pd.DataFrame, data: pd.DataFrame, systems: list[str], options: Options
) -> Assessment:
    if is_records(data):
        return _assessment(data, judge_records(data, systems, options))
    screened = arrange(data, systems, options)
    if options.factor:
        check_one_system_each(source, screened.every_try, options)
    result = assess_screened(data, screened, options)
    if len(systems) > 1 and not result.matrix.pairs.both_ran.any():
        raise nothing_shared(data, systems, options.within)
    return replace(result, source=source)


def _assessment(data: pd.DataFrame, findings: Findings) -> Assessment:
    gains, matrix, options = findings.gains(), findings.matrix, findings.options
    has_tasks = findings.screened is not None
    return Assessment(
        candidate=findings.systems[0],
        verdict=verdicts.overall(findings.columns["verdict"]),
        systems=systems_table(matrix, findings.systems, gains, options, paired=has_tasks),
        gains=gains,
        options=options,
        data=data,
        source=data,
        matrix=matrix,
        task_names=findings.task_names,
        reruns=findings.reruns,
        assumptions=findings.assumptions,
        _screened=findings.screened,
        _measured=findings.measured,
    )
