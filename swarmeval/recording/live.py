"""An attempt while it runs: what the user's code calls to record it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar, Token
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from swarmeval.contracts.calls import Call
from swarmeval.errors import InputError
from swarmeval.loaders.formats.recorder import events as ev
from swarmeval.pricing.prices import UNSTATED_CAUSES, Prices
from swarmeval.pricing.usage import Stream
from swarmeval.recording.faults import Faults, guarded
from swarmeval.recording.given import GivenFields

CURRENT: ContextVar["LiveAttempt | None"] = ContextVar("swarmeval_attempt", default=None)
#: The attempts whose blocks any thread of this process is in.
_OPEN: set["LiveAttempt"] = set()
#: These do what the two classes do, in less time. Each model call needs both.
_new_given: Callable[[object], GivenFields] = TypeAdapter(GivenFields).validator.validate_python
_new_called: Callable[[object], ev.Called] = TypeAdapter(ev.Called).validator.validate_python
_NO_USAGE = (
    "a reply had no usage that could be read, so its cost is unknown. For a stream, ask the "
    "provider to include the usage."
)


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
        #: The ids of the calls that have a reply, but so far neither tokens nor a cost.
        self._without_usage: set[str] = set()
        self._token: Token[LiveAttempt | None] | None = None
        #: Functions that hold some of its calls, and must save them before its block ends.
        self.before_end: set[Callable[[LiveAttempt], object]] = set()

    def call(self, reply: object = None, **fields: Any) -> "LiveCall":
        """Record a model request, from its reply or from `fields`, which come first.

        The fields are `role`, `model`, `usd`, `input_tokens` (cached ones excluded),
        `output_tokens`, `cache_read_tokens`, `cache_creation_tokens`, `service_tier`, `start`,
        `end`, and `purpose`: "judge" or "simulator" keeps the cost apart from the system's.

        For a request that may be cancelled, call this before sending it, and `done` on the result
        afterwards. A request that is never done marks the attempt's cost as a lower bound.
        """
        call = LiveCall(self)
        try:
            call._add(reply, fields)
        except Exception as error:
            self.faults.note_error("call", error)
        return call

    def save_call(self, call_id: str, call: Call) -> None:
        """Price and record a call that was read from a span. It replaces any with the same id."""
        if call.model is None and self._began:
            call = call.but(model=self._began.model)
        call = call.but(agent=ev.as_name(call.agent), model=ev.as_name(call.model))
        self._record_call(call_id, self._prices.price(call))
        if call.status == "ok" and call.cost_usd is None and call.input_tokens is None:
            self.faults.note("call", _NO_USAGE)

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
            for save in self.before_end.copy():
                save(self)
            seconds = time.monotonic() - self._start
            self._record(ev.Ended, seconds=seconds, error=kind and kind.__name__)
        if self._without_usage and kind is None:
            self.faults.note("call", _NO_USAGE)
        token, self._token = self._token, None
        if token:
            with suppress(ValueError):  # The block ended in another context than it began in.
                CURRENT.reset(token)

    def __getstate__(self) -> dict[str, Any]:
        """An attempt can be handed to another process, where its block is not open."""
        return vars(self) | {"_token": None, "before_end": set()}

    def _id(self) -> str:
        if self._began is None:
            raise InputError(
                "not recorded, because no attempt is open here. In a new thread, use the attempt "
                "itself, and not recorder.current."
            )
        return self._began.attempt

    def _record(self, kind: Callable[..., ev.Event], **fields: Any) -> None:
        self._save(kind(attempt=self._id(), **fields))

    def _record_call(self, call_id: str, call: Call) -> None:
        self._save(_new_called({"attempt": self._id(), "call": call_id, "details": call}))
        if call.unstated and call.cost_basis == "lower_bound":
            cause = UNSTATED_CAUSES[call.unstated]
            self.faults.note("call", f"a cost is a lower bound, because {cause}.")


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
        self._stream = Stream()
        self._has_reply = False
        self._given: dict[str, Any] = {}
        #: When the request was sent, if it was recorded before its reply.
        self._start: float | None = None
        self._saved: Call | None = None

    @guarded
    def done(self, /, reply: object = None, **fields: Any) -> None:
        """Add what is now known of the request. The arguments are those of `LiveAttempt.call`."""
        self._add(reply, fields)

    def _add(self, reply: object, fields: Mapping[str, Any]) -> None:
        for name, value in fields.items():
            if value is not None:
                self._given[name] = value
        try:
            before, had_reply = self._stream.call, self._has_reply
            if reply is not None:
                self._stream.add(reply)
                self._has_reply = True
            if self._saved and had_reply and not fields and self._stream.call is before:
                return  # Most chunks of a stream tell nothing new.
            call = self._attempt._prices.price(self._describe())
        except Exception:
            self._save_as_unknown()
            raise
        self._save(call)
        self._attempt._without_usage.discard(self._id)
        if call.fault:
            self.faults.note("call", f"{call.fault}. Its tokens are unknown.")
        elif self._has_reply and call.cost_usd is None and call.input_tokens is None:
            self._attempt._without_usage.add(self._id)

    def _describe(self) -> Call:
        """The call as the reply and the user's fields tell it."""
        call = _new_given(self._given).applied_to(self._stream.call)
        began = self._attempt._began
        if call.model is None and began:
            call = call.but(model=began.model)
        elif call.model and not call.model.isascii():
            call = call.but(model=ev.as_name(call.model))

        has_result = call.cost_usd is not None or call.is_counted or call.fault is not None
        if not has_result:
            if not self._has_reply:
                self._start = self._start or time.time()
            return call.but(status="unfinished", start=call.start or self._start)
        if self._start is None:
            return call
        return call.but(start=call.start or self._start, end=call.end or time.time())

    def _save(self, call: Call) -> None:
        self._attempt._record_call(self._id, call)
        self._saved = call

    def _save_as_unknown(self) -> None:
        """A request with a bad value goes on record all the same, with no known cost."""
        call = Call(fault="a value of the call could not be recorded")
        for name in ("role", "purpose"):
            if name in self._given:
                with suppress(ValidationError):
                    call = GivenFields(**{name: self._given[name]}).applied_to(call)
        self._save(call)
        self._saved = None
