"""Is the candidate better than its baselines, and at what cost?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
import pandas as pd
from pydantic import BaseModel

from swarmeval.contracts.attempts import STOPPED_EARLY, TASK_KEY
from swarmeval.errors import InputError, unknown_choice
from swarmeval.stats.core import paired, unpaired, verdicts
from swarmeval.stats.core.confirmation import confirm, explain
from swarmeval.stats.core.factors import by_factor, check_one_system_each, chosen_values, resolved
from swarmeval.stats.core.gains import gain_columns
from swarmeval.stats.core.indexed_attempts import IndexedAttempts
from swarmeval.stats.core.matrix import Matrix
from swarmeval.stats.core.options import (
    Average,
    CostAxis,
    ErrorRule,
    Options,
    RepeatRule,
    TaskRule,
)
from swarmeval.stats.core.planned import at_this_look
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.stopping import Outlook, Stop
from swarmeval.stats.core.systems import systems_table
from swarmeval.stats.core.task_order import Sign, sign_of_order
from swarmeval.stats.reruns import Reruns, Screened, screen
from swarmeval.tables.attempts import as_attempts
from swarmeval.tables.cells import as_text
from swarmeval.tables.records import as_records, is_records
from swarmeval.text import listing, plural

AnyResult = TypeVar("AnyResult", bound=Result)

_DEFAULT = Options()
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
    def outlook(self) -> Outlook:
        """Where each comparison of a study with `planned_tasks` stands, and where it may end."""
        options = self.options
        if options.look is None:
            raise InputError("This needs a study with a plan. Give assess planned_tasks.")
        shares = options.look.shares[: len(self.gains)]
        alpha = options.alpha_over_looks(len(self.gains))
        return Outlook.of(self.gains, shares, alpha, options.margin)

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
        _refuse_unknown(options)
        changed = self.options.but(**options)
        data = self.data
        same_design = (changed.factor, changed.within) == (self.options.factor, self.options.within)
        if not same_design:
            changed = resolved(self.source, changed)
            data = by_factor(self.source, changed)
            if not data["system"].equals(self.data["system"]):  # The systems get other names.
                return _assess_table(self.source, candidate, baselines, changed)
        present = systems = list(self.systems.index)
        if candidate is not None or baselines is not None:
            candidate = self.candidate if candidate is None else candidate
            if baselines is None:
                baselines = [name for name in present if name != str(candidate)]
            systems = chosen_values(data, candidate, baselines, changed)
        if systems == present and changed == self.options:
            return self
        only_margin = systems == present and changed == self.options.but(margin=changed.margin)
        if self._screened and only_margin and changed.look is None:
            judged = _judge(data, self._screened, self.matrix, changed, self._measured)
            return replace(judged, source=self.source)
        same_scores = all(
            getattr(changed, name) == getattr(self.options, name) for name in _ARRANGING
        )
        if self._screened and systems == present and same_scores:
            return replace(assess_screened(data, self._screened, changed), source=self.source)
        return _assess(self.source, data, systems, changed)

    def _title(self) -> str:
        if self.gains.empty:
            return f"{self.candidate} has no baseline to be compared with."
        row = verdicts.deciding(list(self.gains["verdict"]), list(self.gains["gain"]))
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
        return f"{title}."

    def _tables(self) -> dict[str, pd.DataFrame]:
        gains = self.gains.sort_values("gain", kind="stable")
        return {"gains": gains, "systems": self.systems.loc[[self.candidate, *gains.index]]}


def assess(
    table: Any,
    candidate: str | None = None,
    baselines: str | Sequence[str] | None = None,
    *,
    factor: str | None = None,
    within: str | None = None,
    average: Average = _DEFAULT.average,
    margin: float = _DEFAULT.margin,
    confidence: float = _DEFAULT.confidence,
    tasks: TaskRule = _DEFAULT.tasks,
    errors: ErrorRule = _DEFAULT.errors,
    repeats: RepeatRule = _DEFAULT.repeats,
    cost: CostAxis = _DEFAULT.cost,
    resamples: int = _DEFAULT.resamples,
    seed: int = _DEFAULT.seed,
    planned_tasks: int | None = None,
    **unknown: object,
) -> Assessment:
    """Compare a candidate with its baselines: is it better, and what does it cost?

    Args:
        table: A DataFrame or a list of rows, of attempts or of records.
        candidate: The system on trial. The default is the one called "swarm".
        baselines: A name or a list. The default is all other systems.
        factor: A column, such as "method", whose values are compared in place of the systems.
            `candidate` and `baselines` then name its values.
        within: A column, such as "model", that is held equal: results pair only where they have
            the same task and the same value of it. The gain is pooled over its values.
        average: "sets" counts each task set equally in every mean, and "tasks" each task.
        margin: Systems within this many points of each other tie.
        confidence: The level at which all the intervals of gain hold together.
        tasks: "shared" declares that a smaller task list was by design.
        errors: "fail" scores errors as the system's own failures.
        repeats: What to do where some tasks have more tries than others. "auto" scores only
            first tries if the extra tries followed from how those went. "first" always does so,
            and "all" declares that the extra tries were planned.
        cost: The cost axis: "usd", "tokens" or "time".
        resamples: The size of the bootstrap of costs.
        seed: The seed of that bootstrap.
        planned_tasks: How many tasks the study is to have. If they run in random order, the
            intervals then hold however often you look, and `stop` says whether to go on. The
            default is the plan that is stored with the results, if there is one.
        **unknown: Any other keyword raises an `InputError` that names the nearest option.

    Returns:
        An `Assessment`, with the `verdict`, the `gains` by baseline and the `systems`.

    Example:
        >>> import pandas as pd
        >>> import swarmeval as se
        >>> table = pd.DataFrame({
        ...     "system": ["swarm"] * 40 + ["single"] * 40,
        ...     "task_id": list(range(40)) * 2,
        ...     "score": [1] * 36 + [0] * 4 + [1] * 24 + [0] * 16,
        ... })
        >>> result = se.assess(table, candidate="swarm")
        >>> result.verdict, round(float(result.gains.loc["single", "gain"]))
        ('better', 30)
    """
    _refuse_unknown(unknown)
    options = Options.checked(
        factor=factor,
        within=within,
        average=average,
        margin=margin,
        confidence=confidence,
        tasks=tasks,
        errors=errors,
        repeats=repeats,
        cost=cost,
        resamples=resamples,
        seed=seed,
        planned_tasks=planned_tasks,
    )
    source = validated(table, "assess")
    return _assess_table(source, candidate, baselines, resolved(source, options))


def validated(table: Any, caller: str) -> pd.DataFrame:
    """The checked attempts or records of a table that was given to the function `caller`."""
    if isinstance(table, pd.DataFrame):
        frame = table
    elif isinstance(table, list | tuple) and all(isinstance(r, Mapping | BaseModel) for r in table):
        frame = pd.DataFrame(map(dict, table))
    else:
        raise InputError(f"{caller} takes a table. Read files with load_attempts or load_records.")
    return as_records(frame) if is_records(frame) else as_attempts(frame)


def arrange(data: pd.DataFrame, systems: list[str], options: Options) -> Screened:
    """Index these systems' attempts under the rule for errors, and search them for reruns."""
    indexed = IndexedAttempts.of(own_errors(data, options), systems, within=options.within)
    return screen(indexed, options.repeats, indexed.sets if options.average == "sets" else None)


def result_of(
    given: object, kind: type[AnyResult], compute: Callable[[Assessment], AnyResult]
) -> AnyResult:
    """`given` if it is a result of this kind, or else that result for the assessment given."""
    if isinstance(given, Assessment):
        return compute(given)
    if not isinstance(given, kind):
        raise InputError(
            f"This takes the result of se.{kind._made_by} or of se.assess, "
            f"not this {type(given).__name__}."
        )
    return given


def assessment_of(given: object) -> Assessment:
    """`given` if it is an assessment, or else the assessment that this result came from."""
    found = getattr(given, "assessment", given) if isinstance(given, Result) else given
    Assessment.expect(found)
    return cast(Assessment, found)


def assess_screened(data: pd.DataFrame, screened: Screened, options: Options) -> Assessment:
    """Assess attempts that are already arranged and searched for reruns."""
    matrix = screened.indexed.matrix_for(options)
    result = _judge(data, screened, matrix, at_this_look(options, screened.indexed, matrix))
    return replace(result, stop=_stop(result))


def assess_part(data: pd.DataFrame, screened: Screened, options: Options) -> Assessment:
    """Assess some of a study's tasks, with the options of the whole study's assessment."""
    return _judge(data, screened, screened.indexed.matrix_for(options), options)


def _stop(result: Assessment) -> Stop | None:
    look = result.options.look
    if look is None:
        return None
    if result.gains.empty:
        return "complete" if look.shares[0] >= 1 else None
    stop = str(result.outlook.stop())
    if not stop or (stop == "futile" and not look.in_random_order):
        return None
    return cast(Stop, stop)


def _judge(
    data: pd.DataFrame,
    screened: Screened,
    matrix: Matrix,
    options: Options,
    measured: paired.Columns | None = None,
) -> Assessment:
    indexed = screened.indexed
    alpha = options.alpha_over_looks(len(indexed.systems) - 1)
    cautious = screened.cautious
    first_tries = cautious.matrix(options.cost, options.average) if cautious else None
    measured = measured or paired.measure(matrix, options, alpha)
    at_look = paired.alpha_by_baseline(matrix, options, alpha)
    confirmed, withheld = confirm(measured, first_tries, screened.skew, at_look)
    columns = gain_columns(confirmed, matrix, options, indexed.systems, indexed.task_names)
    if options.look:
        columns["settled"] = np.array(columns["verdict"], dtype=str) != "inconclusive"

    # A mere suspicion is reported only for the two sides of a verdict that it changed.
    doubted = {indexed.systems[row + 1] for row in np.flatnonzero(withheld)}
    if doubted:
        doubted.add(indexed.systems[0])
    reruns = (*screened.shown, *(each for each in screened.suspected if each.system in doubted))
    found = _assessment(
        explain(columns, withheld), data, matrix, indexed.systems, indexed.task_names, options
    )
    return replace(found, reruns=reruns, _screened=screened, _measured=measured)


def _assess_table(
    source: pd.DataFrame,
    candidate: str | None,
    baselines: str | Sequence[str] | None,
    options: Options,
) -> Assessment:
    data = by_factor(source, options)
    return _assess(source, data, chosen_values(data, candidate, baselines, options), options)


def _assess(
    source: pd.DataFrame, data: pd.DataFrame, systems: list[str], options: Options
) -> Assessment:
    if is_records(data):
        return _assess_records(data, systems, options)
    screened = arrange(data, systems, options)
    if options.factor:
        check_one_system_each(source, screened.every_try, options)
    result = assess_screened(data, screened, options)
    if len(systems) > 1 and not result.matrix.pairs.both_ran.any():
        raise _nothing_shared(data, systems, options.within)
    return replace(result, source=source)


def _assess_records(data: pd.DataFrame, systems: list[str], options: Options) -> Assessment:
    if options.planned_tasks:
        raise InputError("planned_tasks needs attempts, one row per try. Records hold only totals.")
    if STOPPED_EARLY in data and data[STOPPED_EARLY].eq(True).any():
        raise InputError(
            "These records are of a study that stopped before its last planned task, so intervals "
            "from its totals would be too narrow. Use its attempts."
        )
    matrix, names = unpaired.record_matrix(data, systems, options)
    # Records of zero tasks can share a task set too, and the contract compares them.
    ours = data["task_set_id"][data["system"] == systems[0]]
    theirs = data["task_set_id"][data["system"].isin(systems[1:])]
    if len(systems) > 1 and not ours.isin(theirs).any():
        raise _nothing_shared(data, systems)
    measured = unpaired.measure(matrix, options, options.alpha(len(systems) - 1))
    columns = gain_columns(measured, matrix, options, systems, names)
    return _assessment(columns, data, matrix, systems, names, options)


def _assessment(
    columns: paired.Columns,
    data: pd.DataFrame,
    matrix: Matrix,
    systems: list[str],
    task_names: "pd.Index[str]",
    options: Options,
) -> Assessment:
    in_dollars = columns["break_even"] if options.cost == "usd" else np.nan
    gains = pd.DataFrame(
        columns | {"break_even_usd": in_dollars},
        index=pd.Index(systems[1:], name="baseline", dtype=str),
    )
    return Assessment(
        candidate=systems[0],
        verdict=verdicts.overall(columns["verdict"]),
        systems=systems_table(matrix, systems, gains, options, paired=not is_records(data)),
        gains=gains,
        options=options,
        data=data,
        source=data,
        matrix=matrix,
        task_names=task_names,
        reruns=(),
        _screened=None,
    )


def _refuse_unknown(options: Mapping[str, object]) -> None:
    names = list(_DEFAULT.model_dump())
    unknown = options.keys() - names
    if unknown:
        valid = ["candidate", "baselines", *names]
        raise unknown_choice("option", min(unknown), valid)


def own_errors(attempts: pd.DataFrame, options: Options) -> pd.DataFrame:
    """The attempts, with each error scored as a failure if `errors="fail"` declares that."""
    if options.errors != "fail":
        return attempts
    status = attempts["status"].mask(attempts["score"].isna(), "failed")
    return attempts.assign(status=status, score=attempts["score"].fillna(0))


def _nothing_shared(
    data: pd.DataFrame, systems: list[str], within: str | None = None
) -> InputError:
    def ran(rows: pd.DataFrame) -> str:
        return "; ".join(
            f"{name} {listing(map(repr, sorted(as_text(rows[name]).fillna('').unique())), most=3)}"
            for name in (*TASK_KEY, within)
            if name and name in rows
        )

    ours, theirs = (data[data["system"].isin(side)] for side in (systems[:1], systems[1:]))
    return InputError(
        f"{systems[0]} shares no task with any baseline. It has {ran(ours)}. They have "
        f"{ran(theirs)}. Tasks pair only when these are the same."
    )
