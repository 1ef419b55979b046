"""The events of one attempt, and what they say of its grade and its calls."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from swarmeval.contracts.attempts import TASK_KEY
from swarmeval.contracts.calls import Call
from swarmeval.formulas.record import QUALITY_INPUTS
from swarmeval.loaders.formats.recorder import events as ev

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class AttemptEvents:
    """All the events of one attempt, in order."""

    began: ev.Began
    events: list[ev.Event]

    def of(self, kind: type[Kind]) -> list[Kind]:
        """The events of one kind."""
        return [event for event in self.events if type(event) is kind]

    @cached_property
    def grade(self) -> dict[str, Any]:
        """The grade columns, with `passed` as a score. A later value replaces an earlier one."""
        grade: dict[str, Any] = {}
        for event in self.of(ev.Graded):
            if event.passed is not None:
                grade["score"] = float(event.passed)
            for name in ("score", *QUALITY_INPUTS, "answer"):
                if getattr(event, name) is not None:
                    grade[name] = getattr(event, name)
        if "score" in grade and any(name in grade for name in QUALITY_INPUTS):
            grade.setdefault("test_pass_rate", 100 * grade["score"])
        return grade

    @property
    def components(self) -> dict[str, float | None]:
        """The scores from which the run contract computes q."""
        components: dict[str, float | None] = {}
        for event in self.of(ev.Graded):
            components.update(event.components or {})
        return components

    @cached_property
    def status(self) -> str:
        """`ok`, `failed` or `error`. A grade stands, whatever came after it."""
        grades = [self.grade[name] for name in ("score", *QUALITY_INPUTS) if name in self.grade]
        if self.of(ev.GaveUp) and not any(grades):
            return "failed"
        return "ok" if grades else "error"

    @cached_property
    def ended(self) -> ev.Ended:
        """How the attempt's block ended. If it never did, the error is "unfinished"."""
        endings = self.of(ev.Ended)
        return endings[0] if endings else ev.Ended(attempt=self.began.attempt, error="unfinished")

    @property
    def cut_short(self) -> bool:
        """Whether it may have made calls that are not on record."""
        return self.ended.error is not None or bool(self.of(ev.Missed))

    def calls(self) -> dict[str, Call]:
        """The latest state of each call, with any price that came later, by its event's id."""
        latest = {event.call: event for event in self.of(ev.Called)}
        calls = {event.id: event.details for event in latest.values()}
        for price in self.of(ev.Priced):
            if price.called in calls:
                call = calls[price.called]
                calls[price.called] = call.but(cost_usd=price.usd, cost_basis=price.basis)
        return calls


def task_of(began: ev.Began) -> tuple[str | None, ...]:
    """What tells one system's task from another."""
    return tuple(getattr(began, name) for name in ("system", *TASK_KEY))


def by_attempt(events: Iterable[ev.Event]) -> list[AttemptEvents]:
    """Each attempt's events, the earliest attempt first."""
    grouped = defaultdict(list)
    starts = []
    for event in events:
        grouped[event.attempt].append(event)
        if isinstance(event, ev.Began):
            starts.append(event)
    starts.sort(key=lambda began: began.at)
    return [AttemptEvents(began, grouped[began.attempt]) for began in starts]
