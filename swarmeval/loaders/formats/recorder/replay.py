"""From a journal's events to the attempts that count."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.contracts.calls import Call, own_calls, rerun_columns, roll_up
from swarmeval.contracts.money import Cost
from swarmeval.loaders.formats.recorder import events as ev
from swarmeval.loaders.formats.recorder.attempt_events import AttemptEvents, task_of
from swarmeval.loaders.formats.recorder.results import Attempt, Results, build_results
from swarmeval.tables.rollup import ALL

#: The columns that an attempt's start gives.
GIVEN = ("system", *TASK_KEY, "group", "repeat", "n_agent", "model", "simulated")
#: The columns that only the replay may fill.
DERIVED = ("attempt_id", "run", "error", "reruns", "rerun_cost_usd", "rerun_cost_basis")

#: The tries of one attempt. The last one counts, and the others ended in an error.
Tries = list[AttemptEvents]


def replay(recorded: list[AttemptEvents]) -> Results:
    """The attempts, run metrics and records of everything that was recorded."""
    # No failure or incident on record means none only for a system that records them at all.
    watched: set[tuple[str, type]] = set()
    by_task = defaultdict(list)
    for each in recorded:
        by_task[task_of(each.began)].append(each)
        watched.update((each.began.system, type(event)) for event in each.events)
        if each.began.counts_incidents:
            watched.add((each.began.system, ev.Incident))

    attempts = []
    for task in by_task.values():
        for repeat, tries in _numbered(_group_reruns(task)):
            attempts.append(_attempt(tries, repeat, watched))
    return build_results(
        attempts,
        budget_usd=_plan(recorded, "budget_usd"),
        target_time_s=_plan(recorded, "target_time_s"),
    )


def _plan(recorded: list[AttemptEvents], name: str) -> dict[tuple[str, str], float]:
    """The value that each system was last given, for each scenario."""
    plan = {}
    for each in recorded:
        value = getattr(each.began, name)
        if value is not None:
            plan[each.began.system, each.began.scenario or ALL] = value
    return plan


def _group_reruns(task: list[AttemptEvents]) -> list[Tries]:
    """Put each rerun with the error that it replaces."""
    attempts: list[Tries] = []
    errors: list[Tries] = []
    for each in task:
        for position, tries in enumerate(errors):
            if _is_rerun(each.began, tries[-1]):
                del errors[position]
                break
        else:
            tries = []
            attempts.append(tries)
        tries.append(each)
        if each.status == "error":
            errors.append(tries)
    return attempts


def _is_rerun(began: ev.Began, error: AttemptEvents) -> bool:
    """A rerun has the same `repeat` as the error.

    Where no repeat was given, it must also come from a later `Recorder`, because the next pass of
    a loop is a repeat and not a rerun.
    """
    if began.repeat != error.began.repeat:
        return False
    if began.repeat is not None:
        return True
    was_over = all(event.at <= began.at for event in error.events)
    return was_over and began.session != error.began.session


def _numbered(attempts: list[Tries]) -> Iterator[tuple[int, Tries]]:
    """The repeat that was given, or the next free one if none was given or it is taken."""
    given = {tries[-1].began.repeat for tries in attempts}
    free = (number for number in itertools.count(1) if number not in given)
    taken = set()
    for tries in attempts:
        repeat = tries[-1].began.repeat
        if repeat is None or repeat in taken:
            repeat = next(free)
        taken.add(repeat)
        yield repeat, tries


def _attempt(tries: Tries, repeat: int, watched: set[tuple[str, type]]) -> Attempt:
    *earlier, last = tries
    began = last.began
    calls = list(last.calls().values())
    row = _row(last, repeat, own_calls(calls))
    if (began.system, ev.Failed) in watched:
        failures = last.of(ev.Failed)
        row["total_failures"] = len(failures)
        row["recovered_failures"] = sum(failure.recovered for failure in failures)
    if earlier:
        row.update(rerun_columns([_cost(each) for each in earlier]))

    steps = last.of(ev.Stepped)
    seconds: dict[str, float] = defaultdict(float)
    for step in steps:
        seconds[step.name] += step.seconds
    incidents = None
    if (began.system, ev.Incident) in watched:
        incidents = Counter(str(incident.severity) for incident in last.of(ev.Incident))
    return Attempt(
        row,
        began.started,
        calls,
        cut_short=last.cut_short,
        steps=seconds,
        time_to_first_result_s=max(steps[0].at - began.at, 0) if steps else None,
        incidents=incidents,
        components=last.components,
        abstained=last.status == "failed" and last.of(ev.GaveUp)[-1].abstained,
    )


def _row(attempt: AttemptEvents, repeat: int, calls: list[Call]) -> dict[str, Any]:
    """The columns that every attempt has. `calls` are the system's own."""
    models = set()
    time_s: float | None = attempt.ended.seconds
    for call in calls:
        models.add(call.model)
        if call.status == "cached":  # A reply from a local cache hides the real time.
            time_s = None

    began = attempt.began
    row: dict[str, Any] = {"score": None, "model": models.pop() if len(models) == 1 else None}
    row.update(began.model_dump(include=set(GIVEN), exclude_none=True))
    row.update(attempt.grade, repeat=repeat, status=attempt.status, time_s=time_s)
    row.update(attempt_id=began.attempt, error=attempt.ended.error)
    row.update(began.extra)
    return row


def _cost(attempt: AttemptEvents) -> Cost:
    own = own_calls(attempt.calls().values())
    return roll_up(own, cut_short=attempt.cut_short).cost
