"""How far the data can be trusted: the loader's notes, the gaps, and what was set apart."""

import pandas as pd

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.money.set_apart import spend_set_apart
from swarmeval.stats.reliability import looks_cached
from swarmeval.stats.where.coverage import count_tasks
from swarmeval.views import sentences, verdict_sentences
from swarmeval.views.blocks import Bullets, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.left_out import left_out_section
from swarmeval.views.sections.data.reruns import reruns
from swarmeval.views.sections.data.set_apart import set_apart
from swarmeval.views.sections.method import task_rule
from swarmeval.views.sections.reliability import cached_warning

_BASES = {
    "estimate": "is an estimate, marked ≈",
    "lower_bound": "is a lower bound, marked ≥",
    "unknown": "is unknown",
}
_SPEND = {"usd": "cost", "tokens": "token count", "time": "time"}


def data_section(result: Assessment) -> Section:
    """What the loader noted or left out, the gaps in the data, and money that no system bears.

    Args:
        result: The result of `assess`.

    Returns:
        The section.

    Example:
        >>> import swarmeval as se
        >>> rows = [{"system": "swarm", "task_id": "a", "score": 1, "cost_usd": 0.25}]
        >>> se.views.data_section(se.assess(rows))
        Every system has a grade and an exact cost for every task.
    """
    Assessment.expect(result)
    found = [
        *result.notes,
        *_gaps_in_grades(result),
        *_gaps_in_costs(result),
        *_repeats(result),
        _review_sources(result.data),
        *set_apart(spend_set_apart(result)),
    ]
    found = [sentence for sentence in found if sentence]
    left_out = left_out_section(result.data)
    if found:
        return Section(Bullets(found), left_out)
    whose = "every task that was loaded" if left_out.blocks else "every task"
    clean = f"Every system has a grade and an exact {_SPEND[result.options.cost]} for {whose}."
    return Section(Text(clean), left_out)


def _gaps_in_grades(result: Assessment) -> list[str]:
    systems, options = result.systems, result.options
    found = []
    if not result.matrix.tries.any():
        found.append("The records cover no tasks: total_tasks is 0.")
    errors = systems["n_errors"][systems["n_errors"] > 0]
    if len(errors):
        counts = fmt.joined(f"{fmt.count(n)} of {name}" for name, n in errors.items())
        found.append(f"Attempts that ended in an error have no grade: {counts}.")
    if result.paired and options.errors == "fail":
        compared = result.data["system"].isin(systems.index)
        failures = result.data["score"][compared].isna().sum()
        if failures:
            attempts = fmt.count(failures, "attempt")
            found.append(f"As declared, errors count as failures: {attempts}.")
    n_tasks = count_tasks(result)
    short = systems["n_tasks"][systems["n_tasks"] < n_tasks]
    if len(short):
        counts = fmt.joined(f"{name} has {fmt.count(n)}" for name, n in short.items())
        found.append(f"Of the {fmt.count(n_tasks, 'task')}, {counts}. {task_rule(options)}")
    return [*found, verdict_sentences.uneven_inputs(result)]


def _gaps_in_costs(result: Assessment) -> list[str]:
    systems = result.systems
    found = []
    for basis, meaning in _BASES.items():
        names = systems.index[systems["cost_basis"] == basis]
        if len(names):
            whose = "every system" if len(names) == len(systems) else fmt.joined(names)
            found.append(f"The {_SPEND[result.options.cost]} of {whose} {meaning}.")
    return [*found, sentences.incomplete_costs(result)]


def _repeats(result: Assessment) -> list[str]:
    if not result.paired:
        return []
    cached = list(result.systems.index[looks_cached(result.indexed)])
    return [reruns(result), cached_warning(cached) if cached else ""]


def _review_sources(data: pd.DataFrame) -> str:
    if "code_review_by" not in data or data["code_review_by"].isna().all():
        return ""
    sources = sorted(map(str, data["code_review_by"].dropna().unique()))
    return f"Code review scores are {fmt.joined(sources)}."
