"""`assess`: compare a candidate with its baselines."""

from collections.abc import Sequence
from typing import Any

from swarmeval.stats.assessment.inputs import refuse_unknown, validated
from swarmeval.stats.assessment.result import Assessment, assess_table
from swarmeval.stats.core.options import (
    Average,
    CostAxis,
    ErrorRule,
    Options,
    RepeatRule,
    TaskRule,
)
from swarmeval.stats.core.study.factors import (
    resolved,
)

_DEFAULT = Options()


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
    refuse_unknown(unknown)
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
    return assess_table(source, candidate, baselines, resolved(source, options))
