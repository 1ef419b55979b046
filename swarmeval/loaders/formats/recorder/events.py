"""What a journal holds. Each line is one event, checked before it is written.

Version 2 differs from version 1 in `Called` and `Priced` alone. One journal may hold both.
"""

import os
import time
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
)

from swarmeval.contracts.calls import VERSION_1_FIELDS, StoredCall, call_from_version_1
from swarmeval.contracts.metrics import Amount, Count, Share
from swarmeval.contracts.money import CostBasis


def as_name(value: object) -> object:
    """Any value as text that UTF-8 can hold. None stays None."""
    return value if value is None else str(value).encode(errors="backslashreplace").decode()


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(as_name)
]
Points = Annotated[float, Field(ge=0, le=100)]
Severity = Literal["catastrophic", "severe", "moderate", "minor"]


def new_id() -> str:
    return os.urandom(16).hex()


class _Event(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format_version: Literal[1, 2] = 2
    attempt: str
    id: str = Field(default_factory=new_id)
    at: float = Field(default_factory=time.time)


class Began(_Event):
    """An attempt began. `session` tells one `Recorder` from another."""

    event: Literal["began"] = "began"
    session: str
    started: datetime = Field(default_factory=datetime.now)
    system: Name
    task_id: Name
    task_set_id: Name | None = None
    scenario: Name | None = None
    group: Name | None = None
    repeat: Count | None = None
    n_agent: Annotated[Count, Field(ge=1)] | None = None
    model: Name | None = None
    simulated: bool | None = None
    counts_incidents: bool = False
    budget_usd: Amount | None = None
    target_time_s: Amount | None = None
    extra: dict[str, Any] = {}


class Called(_Event):
    """A model request. A later event with the same id in `call` takes its place."""

    event: Literal["called"] = "called"
    call: str
    details: StoredCall


class Priced(_Event):
    """A price that was given later, for the `Called` event with the id `called`."""

    event: Literal["priced"] = "priced"
    called: str
    usd: Amount
    basis: CostBasis


class Missed(_Event):
    """A request went unrecorded while the attempt was open, and may have been its own."""

    event: Literal["missed"] = "missed"


class Stepped(_Event):
    event: Literal["stepped"] = "stepped"
    name: Name
    seconds: Amount


class Failed(_Event):
    """Something failed on the way, such as a tool or a worker."""

    event: Literal["failed"] = "failed"
    recovered: bool


class Incident(_Event):
    event: Literal["incident"] = "incident"
    severity: Severity


class Graded(_Event):
    """Its known fields take the place of those of earlier grades."""

    event: Literal["graded"] = "graded"
    passed: bool | None = None
    score: Share | None = None
    test_pass_rate: Points | None = None
    code_review_score: Points | None = None
    user_acceptance: Points | None = None
    answer: Annotated[str, BeforeValidator(as_name)] | None = None
    components: dict[Name, Share | None] | None = None


class GaveUp(_Event):
    """The system has no answer, by its own doing."""

    event: Literal["gave_up"] = "gave_up"
    abstained: bool = False


class Ended(_Event):
    """`error` is the type of the exception that ended the attempt. Its message may hold a key."""

    event: Literal["ended"] = "ended"
    seconds: Amount | None = None
    error: str | None = None


Event = Began | Called | Priced | Missed | Stepped | Failed | Incident | Graded | GaveUp | Ended
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])


def from_version_1(line: dict[str, Any]) -> dict[str, Any]:
    """The fields of a line of version 1, as version 2 has them."""
    fields = dict(line)
    basis: CostBasis = "estimate" if fields.pop("estimated", False) else "exact"
    if line.get("event") == "priced":
        fields["basis"] = basis
    elif line.get("event") == "called":
        call = call_from_version_1(line)
        for name in VERSION_1_FIELDS:
            fields.pop(name, None)
        fields["details"] = call if call.cost_usd is None else call.but(cost_basis=basis)
    return fields
