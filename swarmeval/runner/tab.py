"""What one attempt has used and what went wrong in it, gathered as it runs."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from inspect_ai.util import LimitExceededError

from swarmeval.runner.ledger import Entry


@dataclass
class Tab:
    """The account of one attempt's system, or of its judge."""

    system: str
    task: str
    repeat: int
    run_id: str
    purpose: Literal["system", "judge"] = "system"
    entries: list[Entry] = field(default_factory=list)
    failures: int = 0
    recovered: int = 0
    #: The limit that the attempt reached.
    limit: str | None = None
    #: A fault that is not the system's. It is kept here, since a system may catch the exception.
    outage: Exception | None = None
    #: Seconds spent on each step of the attempt.
    steps: dict[str, float] = field(default_factory=dict)
    _unrecovered: Counter[tuple[str, str]] = field(default_factory=Counter)

    def outcome(self, role: str, kind: str, *, ok: bool) -> None:
        """Count a failure. It is recovered when the same role next succeeds at the same kind."""
        if ok:
            self.recovered += self._unrecovered.pop((role, kind), 0)
        else:
            self.failures += 1
            self._unrecovered[role, kind] += 1

    def unanswered(self, role: str) -> bool:
        """Whether the role's last request to a model failed."""
        return (role, "request") in self._unrecovered

    def reached(self, limit: str) -> LimitExceededError:
        """The error that ends the attempt at a limit. Its folder is graded all the same."""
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
        """Put the model calls made inside on this tab."""
        token = TAB.set(self)
        try:
            yield
        finally:
            TAB.reset(token)


TAB: ContextVar[Tab] = ContextVar("tab")
