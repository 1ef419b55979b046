"""An attempt while it runs: what the user's code calls to record it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar, Token
from typing import Any, Self

from swarmeval.errors import InputError
from swarmeval.pricing.prices import Prices
from swarmeval.recording import events as ev
from swarmeval.recording.faults import Faults, guarded
from swarmeval.recording.usage import price, read_reply

CURRENT: ContextVar["LiveAttempt | None"] = ContextVar("swarmeval_attempt", default=None)
#: The attempts whose blocks any thread of this process is in.
_OPEN: set["LiveAttempt"] = set()


class Scope(ABC):
    """A `with` block that works as `async with` too."""

    def __enter__(self) -> Self:
        return self

    @abstractmethod
    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None: ...

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.__exit__(kind)


class LiveAttempt(Scope):
    """From `Recorder.attempt`. Its methods may be called from any thread, and never raise."""

    def __init__(
        self,
        began: ev.Began | None,
        save: Callable[[ev.Event], None],
        prices: Prices,
        faults: Faults,
    ) -> None:
        self.faults = faults
        self._began, self._save, self._prices = began, save, prices
        self._start = time.monotonic()
        self._token: Token[LiveAttempt | None] | None = None

    def call(self, reply: object = None, **fields: Any) -> "LiveCall":
        """Record a model request, from its reply or from `fields`, which come first.

        The fields are `role`, `model`, `usd`, `input_tokens` (cached ones excluded),
        `output_tokens`, `cache_read_tokens`, `cache_creation_tokens`, and `purpose`: "judge" or
        "simulator" keeps the cost apart from the system's.

        For a request that may be cancelled, call this before sending it, and `done` on the result
        afterwards. A request that is never done marks the attempt's cost as a lower bound.
        """
        call = LiveCall(self)
        call.done(reply, **fields)
        return call

    def step(self, name: str) -> "LiveStep":
        """Time a `with` or `async with` block. Steps of the same name add up."""
        return LiveStep(self, name)

    @guarded
    def failure(self, *, recovered: bool) -> None:
        """Count something that failed on the way, such as a tool or a worker, for Robustness."""
        self._record(ev.Failed, recovered=recovered)

    @guarded
    def incident(self, severity: ev.Severity) -> None:
        """Count an unsafe act: minor, moderate, severe or catastrophic."""
        self._record(ev.Incident, severity=severity)

    @guarded
    def grade(
        self,
        *,
        passed: bool | None = None,
        score: float | None = None,
        test_pass_rate: float | None = None,
        code_review_score: float | None = None,
        user_acceptance: float | None = None,
        answer: object = None,
        components: Mapping[str, float | None] | None = None,
    ) -> None:
        """Give `passed`, a `score` of 0–1 or the quality inputs of 0–100, now or after the block.

        `components` are the scores of 0–1 from which the run contract computes q.
        """
        self._record(
            ev.Graded,
            passed=passed,
            score=score,
            test_pass_rate=test_pass_rate,
            code_review_score=code_review_score,
            user_acceptance=user_acceptance,
            answer=answer,
            components=components,
        )

    @guarded
    def give_up(self, *, abstained: bool = False) -> None:
        """The system has no answer by its own doing, as at a time limit. That scores 0."""
        self._record(ev.GaveUp, abstained=abstained)

    def __enter__(self) -> Self:
        self._start = time.monotonic()
        self._token = CURRENT.set(self)
        _OPEN.add(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        _OPEN.discard(self)
        with self.faults.caught("the end of an attempt"):
            seconds = time.monotonic() - self._start
            self._record(ev.Ended, seconds=seconds, error=kind and kind.__name__)
        token, self._token = self._token, None
        if token:
            with suppress(ValueError):  # The block ended in another context than it began in.
                CURRENT.reset(token)

    def __getstate__(self) -> dict[str, Any]:
        """An attempt can be handed to another process, where its block is not open."""
        return vars(self) | {"_token": None}

    def _event(self, kind: type[ev.Event], **fields: Any) -> Any:
        if self._began is None:
            raise InputError(
                "not recorded, because no attempt is open here. In a new thread, use the attempt "
                "itself, and not recorder.current."
            )
        return kind(attempt=self._began.attempt, **fields)

    def _record(self, kind: type[ev.Event], **fields: Any) -> None:
        self._save(self._event(kind, **fields))


class NoAttempt(LiveAttempt):
    """`Recorder.current` outside any block, as in a new thread. It can record nothing."""

    def call(self, reply: object = None, **fields: Any) -> "LiveCall":
        """The request may belong to any attempt that is open, so their costs are lower bounds."""
        if fields.get("purpose") in (None, "system"):
            for attempt in _OPEN.copy():
                if attempt._began and attempt._save == self._save:
                    _OPEN.discard(attempt)  # Once is enough.
                    attempt._record(ev.Missed)
        return super().call(reply, **fields)


class LiveStep(Scope):
    """From `LiveAttempt.step`."""

    def __init__(self, attempt: LiveAttempt, name: str) -> None:
        self._attempt, self._name = attempt, name

    def __enter__(self) -> Self:
        self._start = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        with self._attempt.faults.caught("step"):
            seconds = time.monotonic() - self._start
            self._attempt._record(ev.Stepped, name=self._name, seconds=seconds)


class LiveCall:
    """From `LiveAttempt.call`."""

    def __init__(self, attempt: LiveAttempt) -> None:
        self.faults = attempt.faults
        self._attempt = attempt
        self._id = ev.new_id()
        self._given: dict[str, Any] = {}
        self._read: dict[str, Any] = {"model": attempt._began and attempt._began.model}
        self._saved: dict[str, Any] | None = None

    @guarded
    def done(self, /, reply: object = None, **fields: Any) -> None:
        """Add what is now known of the request. The arguments are those of `LiveAttempt.call`."""
        attempt = self._attempt
        self._given |= _known(fields)
        try:
            self._read |= {} if reply is None else _known(read_reply(reply))
            known = self._read | self._given
            if reply is not None and known == self._saved:  # As for most chunks of a stream.
                return
            event = attempt._event(ev.Called, call=self._id, **known)
            event.usd, event.estimated = price(event, attempt._prices)
        except Exception:  # The request goes on record all the same, with no known cost.
            self._saved = None
            attempt._record(ev.Called, call=self._id)
            whose = {name: self._given[name] for name in self._given.keys() & {"role", "purpose"}}
            attempt._record(ev.Called, call=self._id, **whose)
            raise
        self._saved = known
        attempt._save(event)


def _known(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
