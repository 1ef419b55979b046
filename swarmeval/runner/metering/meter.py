"""What one attempt has used and what went wrong in it, gathered as it runs."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from inspect_ai.util import LimitExceededError

from swarmeval.runner.metering.entry import Entry
from swarmeval.runner.metering.replies import ReplyFault

#: The role of a call that names none.
DEFAULT_ROLE = "agent"


@dataclass
class Meter:
    """The account of one attempt's system, or of its judge."""

    system: str
    task: str
    repeat: int
    run_id: str
    purpose: Literal["system", "judge"] = "system"
    entries: list[Entry] = field(default_factory=list)
    #: Model calls that a solver was seen to make with a client of its own.
    unmetered_calls: int = 0
    failures: int = 0
    recovered: int = 0
    #: The last reply that was no answer.
    reply_fault: ReplyFault | None = None
    #: How many replies in a row reasoning has filled, by role.
    filled: Counter[str] = field(default_factory=Counter)
    #: The limit that the attempt reached.
    limit: str | None = None
    #: Why the gateway sends no more of its requests, if that is not the system's doing.
    outage: Exception | None = None
    #: Seconds spent on each step of the attempt.
    steps: dict[str, float] = field(default_factory=dict)
    _unrecovered: Counter[tuple[str, str]] = field(default_factory=Counter)
    _unanswered: dict[str, Exception] = field(default_factory=dict)

    def outcome(self, role: str, kind: str, *, ok: bool) -> None:
        """Count a failure. It is recovered when the same role next succeeds at the same kind."""
        if ok:
            self.recovered += self._unrecovered.pop((role, kind), 0)
        else:
            self.failures += 1
            self._unrecovered[role, kind] += 1

    @contextmanager
    def call(self, role: str) -> Iterator[None]:
        """One model call, with its retries. If they all fail, the role is left unanswered."""
        token = ROLE.set(role)
        try:
            yield
        except Exception as error:
            if (role, "request") in self._unrecovered and not isinstance(error, LimitExceededError):
                self._unanswered[role] = error
            raise
        finally:
            ROLE.reset(token)
        self._unanswered.pop(role, None)

    @property
    def roles(self) -> list[str]:
        """The agents that have made a call."""
        return [entry.call.agent for entry in self.entries if entry.call.agent]

    @property
    def fault(self) -> Exception | None:
        """What cut the attempt short from outside, though the system may have caught it."""
        return self.outage or next(iter(self._unanswered.values()), None)

    def interrupt(self, outage: Exception) -> Exception:
        """Note the outage that ends the attempt without a grade, and return it to be raised."""
        self.outage = outage
        return outage

    def reached(self, limit: str) -> LimitExceededError:
        """The error that ends the attempt at a limit. Its work is graded all the same."""
        self.limit = limit
        return LimitExceededError("custom", value=1, limit=1, message=f"Out of {limit}.")

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            self.steps[name] = round(self.steps.get(name, 0) + time.monotonic() - start, 3)

    @contextmanager
    def charged(self) -> Iterator[None]:
        """Put the model calls made inside on this meter."""
        token = METER.set(self)
        try:
            yield
        finally:
            METER.reset(token)


#: Whose call is under way. Inspect passes neither down to the gateway.
METER: ContextVar[Meter] = ContextVar("meter")
ROLE: ContextVar[str] = ContextVar("role")
