"""From a journal's events to attempts."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from swarmeval.contracts.attempts import TASK_KEY, TOKEN_COLUMNS
from swarmeval.formulas.measured import Call
from swarmeval.formulas.record import QUALITY_INPUTS
from swarmeval.pricing.prices import Prices
from swarmeval.recording import events as ev
from swarmeval.recording.study import Attempt
from swarmeval.recording.usage import price
from swarmeval.tables.rollup import ALL

Kind = TypeVar("Kind")

#: The columns that an attempt's start gives, and those that only `replay` may fill.
GIVEN = ("system", *TASK_KEY, "group", "repeat", "n_agent", "model", "simulated")
DERIVED = ("attempt_id", "run", "error", "reruns", "rerun_cost_usd")
#: The plan for a pass over the task set, which goes to the records.
PLAN = ("budget_usd", "target_time_s")


@dataclass(frozen=True)
class Story:
    """The events of one attempt."""

    began: ev.Began
    events: list[ev.Event]

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [event for event in self.events if type(event) is kind]

    @cached_property
    def grade(self) -> dict[str, Any]:
        """The grade columns, with `passed` as a score."""
        grade: dict[str, Any] = {"components": {}}
        for event in self.of(ev.Graded):
            grade["components"] |= event.components or {}
            grade |= {} if event.passed is None else {"score": float(event.passed)}
            grade |= event.model_dump(
                include={"score", "answer", *QUALITY_INPUTS}, exclude_none=True
            )
        if "score" in grade and not grade.keys().isdisjoint(QUALITY_INPUTS):
            grade.setdefault("test_pass_rate", 100 * grade["score"])
        return grade

    @cached_property
    def status(self) -> str:
        """A grade stands, whatever came after it."""
        grades = [self.grade[name] for name in ("score", *QUALITY_INPUTS) if name in self.grade]
        if self.of(ev.GaveUp) and not any(grades):
            return "failed"
        return "ok" if grades else "error"

    def calls(self, purpose: str | None = None) -> list[ev.Called]:
        """The last word on each request, with any price that came later."""
        latest = {call.call: call for call in self.of(ev.Called)}.values()
        late = {e.called: {"usd": e.usd, "estimated": e.estimated} for e in self.of(ev.Priced)}
        return [
            call.model_copy(update=late[call.id]) if call.id in late else call
            for call in latest
            if purpose in (None, call.purpose)
        ]


def task_of(began: ev.Began) -> tuple[str | None, ...]:
    """What tells one system's task from another."""
    return tuple(getattr(began, name) for name in ("system", *TASK_KEY))


def stories(events: Iterable[ev.Event]) -> list[Story]:
    """Each attempt's events, the earliest attempt first."""
    grouped = defaultdict(list)
    starts = []
    for event in events:
        grouped[event.attempt].append(event)
        if isinstance(event, ev.Began):
            starts.append(event)
    return [Story(began, grouped[began.attempt]) for began in sorted(starts, key=lambda b: b.at)]


def late_prices(story: Story, prices: Prices) -> Iterator[ev.Priced]:
    """The user's own prices for the calls that had none when they were made."""
    for call in story.calls():
        if call.usd is None and call.model and prices.own_tariff(call.model):
            usd, estimated = price(call, prices)
            if usd is not None:
                yield ev.Priced(
                    attempt=call.attempt, at=call.at, called=call.id, usd=usd, estimated=estimated
                )


def plans(told: list[Story]) -> dict[str, Any]:
    """The options of `write_study`: the plan that each system was last given for each scenario."""
    starts = [story.began for story in told]
    return {
        name: {
            (began.system, began.scenario or ALL): value
            for began in starts
            if (value := getattr(began, name)) is not None
        }
        for name in PLAN
    }


def replay(told: list[Story]) -> list[Attempt]:
    """The attempts that count."""
    by_task = defaultdict(list)
    for story in told:
        by_task[task_of(story.began)].append(story)
    # No failure or incident on record means none only for a system that records them at all.
    watched = {(story.began.system, type(event)) for story in told for event in story.events}
    watched |= {(s.began.system, ev.Incident) for s in told if s.began.counts_incidents}
    return [
        _attempt(tries, repeat, watched)
        for task in by_task.values()
        for repeat, tries in _numbered(_with_reruns(task))
    ]


def _with_reruns(task: list[Story]) -> list[list[Story]]:
    """A list of tries for each attempt, of which the last counts.

    An attempt with no grade gives way to a later one with the same `repeat`. Where no repeat
    was given, that takes a later `Recorder`, since a loop's next pass is no rerun.
    """
    attempts: list[list[Story]] = []
    errors: list[list[Story]] = []
    for story in task:
        tries = next((tries for tries in errors if _reruns(story.began, tries[-1])), [])
        if tries:
            errors = [others for others in errors if others is not tries]
        else:
            attempts.append(tries)
        tries.append(story)
        if story.status == "error":
            errors.append(tries)
    return attempts


def _reruns(began: ev.Began, earlier: Story) -> bool:
    if began.repeat != earlier.began.repeat:
        return False
    over = all(event.at <= began.at for event in earlier.events)
    return began.repeat is not None or (over and began.session != earlier.began.session)


def _numbered(attempts: list[list[Story]]) -> Iterator[tuple[int, list[Story]]]:
    """The repeat that was given, or the next free one if none was or it is taken."""
    given = {tries[-1].began.repeat for tries in attempts}
    free = (number for number in itertools.count(1) if number not in given)
    taken = set()
    for tries in attempts:
        repeat = tries[-1].began.repeat
        yield next(free) if repeat is None or repeat in taken else repeat, tries
        taken.add(repeat)


def _attempt(tries: list[Story], repeat: int, watched: set[tuple[str, Any]]) -> Attempt:
    *earlier, story = tries
    began, grade = story.began, dict(story.grade)
    components = grade.pop("components")
    ended = (story.of(ev.Ended) or [ev.Ended(attempt=began.attempt, error="unfinished")])[0]
    calls, failures = story.calls("system"), story.of(ev.Failed)
    models = {call.model for call in calls}

    row: dict[str, Any] = {"score": None, "model": models.pop() if len(models) == 1 else None}
    row |= began.model_dump(include=set(GIVEN), exclude_none=True) | grade
    row |= {"repeat": repeat, "status": story.status, "time_s": ended.seconds}
    row |= {"attempt_id": began.attempt, "error": ended.error} | began.extra
    if (began.system, ev.Failed) in watched:
        row["total_failures"] = len(failures)
        row["recovered_failures"] = sum(failure.recovered for failure in failures)
    for purpose in ("judge", "simulator"):
        if others := story.calls(purpose):
            row[f"{purpose}_cost_usd"] = _total(others)
    if earlier:
        row["reruns"] = len(earlier)
        row["rerun_cost_usd"] = _total([c for s in earlier for c in s.calls("system")])

    steps: dict[str, float] = defaultdict(float)
    for step in story.of(ev.Stepped):
        steps[step.name] += step.seconds
    incidents = Counter(str(incident.severity) for incident in story.of(ev.Incident))
    return Attempt(
        row,
        began.started,
        [Call(c.role, c.usd, *(getattr(c, name) for name in TOKEN_COLUMNS)) for c in calls],
        estimated=any(call.estimated for call in calls),
        cut_short=ended.error is not None or bool(story.of(ev.Missed)),
        steps=steps,
        time_to_first_result_s=next((max(s.at - began.at, 0) for s in story.of(ev.Stepped)), None),
        incidents=incidents if (began.system, ev.Incident) in watched else None,
        components=components,
        abstained=story.status == "failed" and story.of(ev.GaveUp)[-1].abstained,
    )


def _total(calls: list[ev.Called]) -> float | None:
    known = [call.usd for call in calls if call.usd is not None]
    return sum(known) if calls and len(known) == len(calls) else None
