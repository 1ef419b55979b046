"""The model calls in a sample's transcript, and whom each was for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

import msgspec

from swarmeval.contracts.calls import CallStatus, Purpose
from swarmeval.loaders.source import moment

#: The roles under which a model plays the user.
_SIMULATOR_ROLES = ("user", "user_simulator", "simulator", "simulated_user")


class _Output(TypedDict, total=False):
    usage: Any


class Event(TypedDict, total=False):
    """The fields of an event that we use. In an `.eval` file, no other field is decoded."""

    event: Any
    timestamp: Any
    # Of a span, or of a step in older logs:
    id: Any
    parent_id: Any
    type: Any
    action: Any
    name: Any
    # Of a model call:
    span_id: Any
    model: Any
    role: Any
    cache: Any
    pending: Any
    completed: Any
    error: Any
    output: _Output | str | None


class ModelEvent(msgspec.Struct, gc=False):
    """One request to a model. Its usage is read only if the sample's totals do not tell all."""

    model: str
    purpose: Purpose
    #: Inspect's `ModelUsage`, if the request got as far as reporting one.
    usage: dict[str, Any] | None
    status: CallStatus
    #: The model's role, or else the name of the agent's span around the request.
    agent: str | None = None
    #: ISO timestamps.
    start: str | None = None
    end: str | None = None
    request_hash: str | None = None


def events_of(sample: Mapping[str, Any]) -> Sequence[Event]:
    """A sample's transcript, wherever its version of Inspect kept it."""
    return sample.get("events") or (sample.get("transcript") or {}).get("events") or ()


def model_events(events: Iterable[Event]) -> Iterator[ModelEvent]:
    """Each request of a transcript, in order."""
    scorer_spans: set[str] = set()
    agent_of_span: dict[str | None, str | None] = {}
    in_scorer_step = False
    for event in events:
        kind = event["event"]
        if kind == "span_begin":
            if event.get("type") in ("scorers", "scorer") or event.get("parent_id") in scorer_spans:
                scorer_spans.add(event["id"])
            if event.get("type") == "agent":
                agent_of_span[event["id"]] = event.get("name")
            elif event.get("parent_id") in agent_of_span:
                agent_of_span[event["id"]] = agent_of_span[event["parent_id"]]
        elif kind == "step" and event.get("type") == "scorer":
            in_scorer_step = event["action"] == "begin"
        elif kind == "model":
            is_scoring = in_scorer_step or event.get("span_id") in scorer_spans
            agent = event.get("role") or agent_of_span.get(event.get("span_id"))
            yield _model_event(event, is_scoring, agent)


def was_scored_again(events: Sequence[Event], completed_at: str | None) -> bool:
    """Whether `inspect score` graded the sample after it had ended."""
    if completed_at is None:
        return False
    for event in reversed(events):
        if event["event"] == "span_begin" and event.get("type") == "scorer":
            return moment(event.get("timestamp")) > moment(completed_at)
    return False


def _model_event(event: Event, is_scoring: bool, agent: str | None) -> ModelEvent:
    purpose: Purpose
    if is_scoring:
        purpose = "judge"
    elif event.get("role") in _SIMULATOR_ROLES:
        purpose = "simulator"
    else:
        purpose = "system"

    output = event.get("output")
    usage = output.get("usage") if isinstance(output, dict) else None
    error = event.get("error")
    status: CallStatus
    if usage:
        status = "cached" if event.get("cache") == "read" else "ok"
    elif error and not event.get("pending") and "cancel" not in str(error).lower():
        status = "refused"
    else:
        status = "unfinished"  # It was cancelled, or reported no usage, and may have been billed.
    start, end = event.get("timestamp"), event.get("completed")
    return ModelEvent(event["model"], purpose, usage, status, agent, start, end)
