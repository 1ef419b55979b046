"""The one reader of usage: from any provider's or framework's reply to a `Call`.

This module finds the usage in a reply and joins the chunks of a stream. `token_counts` reads it.
"""

from collections.abc import Mapping
from enum import Enum
from numbers import Number
from typing import Any

from pydantic import BaseModel

from swarmeval.contracts.calls import Call
from swarmeval.pricing.token_counts import (
    FIELD_NAMES,
    UsageError,
    as_usd,
    count_tokens,
    service_tier,
    with_parts,
)

_USAGE = ("usage", "usage_metadata", "usageMetadata", "token_usage")
_MODEL = ("model", "model_name", "model_version", "modelVersion")
#: LangChain and pydantic-ai keep the provider's own fields under these names.
_PROVIDER_FIELDS = ("response_metadata", "provider_details")
#: The types of the events that begin a request's stream.
_FIRST_EVENTS = ("message_start", "response.created")
_OLLAMA = ("prompt_eval_count", "eval_count")
_MOST_DEPTH = 4


def read_usage(usage: object, model: str | None = None) -> Call:
    """Read a usage object, such as a table's `usage` cell or Inspect's `ModelUsage`.

    It may be a dict. The call that comes back has no price, unless the provider stated one.
    Nothing is raised: what is not understood goes to the call's `fault`.

    >>> from swarmeval.pricing.usage import read_usage
    >>> usage = {"prompt_tokens": 900, "completion_tokens": 50, "prompt_cache_hit_tokens": 800}
    >>> read_usage(usage).tokens
    (100, 50, 800, 0)
    """
    fields = usage if type(usage) is dict else _as_data(usage)
    if not isinstance(fields, dict):
        return Call(model=model)
    return count_tokens(fields, model)


def read_reply(reply: object) -> Call:
    """Read the model and usage of a whole reply, or of a usage alone. For a stream, see `Stream`.

    >>> from swarmeval.pricing.usage import read_reply
    >>> read_reply({"model": "m", "usage": {"input_tokens": 9, "output_tokens": 2}}).model
    'm'
    """
    stream = Stream()
    stream.add(reply)
    return stream.call


class Stream:
    """The usage of one call, gathered from its reply or from each chunk of it.

    Most providers repeat the totals so far in each chunk, and the last one holds. LangChain's
    chunks add up.

    >>> from swarmeval.pricing.usage import Stream
    >>> stream = Stream()
    >>> stream.add({"usage": {"input_tokens": 900, "output_tokens": 1}})
    >>> stream.add({"usage": {"output_tokens": 50}})
    >>> stream.call.tokens
    (900, 50, 0, 0)
    """

    def __init__(self) -> None:
        #: What is known so far.
        self.call = Call()
        #: The requests before the present one, if the stream holds an agent's whole run.
        self._earlier: list[Call] = []
        self._begin_request()

    def _begin_request(self) -> None:
        self._usage: dict[str, Any] = {}
        self._model: str | None = None
        self._tier: str | None = None
        self._stated_usd: object = None
        self._parts: list[Call] = []
        self._chunks_with_usage = 0
        self._unfinished = False
        self._saw_the_end = False
        self._hides_compaction = False

    def add(self, chunk: object) -> None:
        """Take in a reply, one chunk of it, or a list of its chunks."""
        if isinstance(chunk, list):
            for each in chunk:
                self.add(each)
            return

        if _get(chunk, "type") == "raw_response_event":  # openai-agents
            chunk = _get(chunk, "data")
        kind = _get(chunk, "type")
        if kind in _FIRST_EVENTS and self._usage:
            self._earlier.append(self._read_request())
            self._begin_request()
        if kind == "AIMessageChunk" and _has_compaction(chunk):
            self._hides_compaction = True

        reply = _unwrap(chunk, kind)
        before = (self._model, self._tier, self._stated_usd, self._unfinished)
        self._note_provider_fields(reply)
        usage = _find_usage(reply)
        if usage:
            self._add_usage(usage, adds_up=_get(reply, "type") == "AIMessageChunk")
            self._parts = _requests_of_run(reply)
        self._note_progress(chunk, kind, has_usage=bool(usage))
        if usage or before != (self._model, self._tier, self._stated_usd, self._unfinished):
            self.call = self._read()

    def _note_provider_fields(self, reply: object) -> None:
        holders = [reply, *filter(None, (_get(reply, name) for name in _PROVIDER_FIELDS))]
        for holder in holders:
            model = _first(holder, _MODEL)
            if model and isinstance(model, str):
                self._model = model
            tier = _get(holder, "service_tier")
            if tier:
                self._tier = service_tier(tier)
            self._stated_usd = _get(holder, "total_cost_usd") or self._stated_usd
        for holder in holders[1:]:
            self._stated_usd = _get(holder, "cost") or self._stated_usd

    def _add_usage(self, usage: dict[str, Any], *, adds_up: bool) -> None:
        # A prompt is billed once, so a chunk that counts all of it again is repeating totals.
        prompt = self._usage.get("input_tokens") or 0
        repeats_prompt = bool(prompt) and usage.get("input_tokens") == prompt
        self._usage = _merge(self._usage, usage, add=adds_up and not repeats_prompt)
        self._chunks_with_usage += 1

    def _note_progress(self, chunk: object, kind: object, *, has_usage: bool) -> None:
        """Note whether the usage so far is that of a stream that has not reached its end."""
        if kind in ("message_start", "message_delta"):  # Anthropic
            self._unfinished = kind == "message_start"
            return
        if kind == "response.created":  # OpenAI's Responses
            self._unfinished = True
            return
        choices = _first(chunk, ("choices", "candidates"))
        if isinstance(choices, list) and choices:
            if _first(choices[0], ("finish_reason", "finishReason")):
                self._saw_the_end = True
            self._unfinished = self._chunks_with_usage > 1 and not self._saw_the_end
        elif has_usage:
            self._unfinished = False

    def _read(self) -> Call:
        call = self._read_request()
        if not self._earlier:
            return call
        return _of_requests(Call(status=call.status), [*self._earlier, call])

    def _read_request(self) -> Call:
        call = count_tokens(self._usage, self._model)
        if self._parts:
            call = _of_requests(call, self._parts)
        if self._hides_compaction:
            call = call.but(fault="LangChain's stream leaves out the tokens of compaction")
        if self._tier and not call.service_tier:
            call = call.but(service_tier=self._tier)
        if self._stated_usd and not call.cost_usd:
            try:
                call = call.but(cost_usd=as_usd("the stated cost", self._stated_usd))
            except UsageError as error:
                call = call.but(fault=str(error))
        return call.but(status="unfinished") if self._unfinished else call


def _of_requests(total: Call, requests: list[Call]) -> Call:
    """One call that stands for several requests. It has a model only if they share one."""
    models = {request.model for request in requests}
    call = with_parts(total, requests).but(model=models.pop() if len(models) == 1 else None)
    if call.status == "ok" and not call.fault and not all(each.is_counted for each in requests):
        return call.but(fault="some of the requests gave no usage")
    return call


def _has_compaction(chunk: object) -> bool:
    content = _get(chunk, "content")
    return isinstance(content, list) and any(_get(b, "type") == "compaction" for b in content)


def _unwrap(chunk: object, kind: object) -> object:
    """The reply inside a stream's event or a framework's result."""
    if kind == "message_start":  # Anthropic
        return _get(chunk, "message")
    if isinstance(kind, str) and kind.startswith("response."):  # OpenAI's Responses
        return _get(chunk, "response")
    generations = _get(chunk, "generations")  # What LangChain gives to `on_llm_end`.
    if isinstance(generations, list) and len(generations) == 1 and generations[0]:
        first = generations[0][0] if isinstance(generations[0], list) else generations[0]
        return _get(first, "message") or _get(chunk, "llm_output")
    if generations:
        return _get(chunk, "llm_output")
    return _get(chunk, "context_wrapper") or chunk  # The result of a run in openai-agents.


def _find_usage(reply: object) -> dict[str, Any] | None:
    """The usage of a reply as plain data, or None if it has none."""
    usage = _first(reply, _USAGE)
    if callable(usage) and not hasattr(usage, "input_tokens"):  # A method in older pydantic-ai.
        usage = usage()
    fields = _as_data(usage)

    # LangChain's summary drops stated costs, compaction and some cached tokens.
    original = _as_data(_first(_get(reply, "response_metadata"), _USAGE))
    if isinstance(original, dict) and _get(reply, "type") != "AIMessageChunk":
        summary = count_tokens(fields) if isinstance(fields, dict) else Call()
        if sum(count_tokens(original).tokens) >= max(sum(summary.tokens), 1):
            return original

    if isinstance(fields, dict):
        return fields
    if _get(reply, "eval_count") is not None:
        return {name: _get(reply, name) for name in _OLLAMA}
    return _as_data(reply) if _is_usage(reply) else None


def _is_usage(value: object) -> bool:
    """Whether the value is a usage itself, and not a reply that holds one."""
    if isinstance(value, Mapping):
        fields = value
    else:
        fields = getattr(value, "__dict__", None) or {}
        if _first(value, ("input_tokens", "prompt_tokens", "prompt_token_count")) is not None:
            return True
    return any(
        "token" in str(name).lower() and isinstance(count, int) for name, count in fields.items()
    )


def _requests_of_run(result: object) -> list[Call]:
    """Each request of a pydantic-ai run. They name their models, which the run's total does not."""
    new_messages = _get(result, "new_messages")
    if not callable(new_messages):
        return []
    return [read_reply(each) for each in new_messages() if _get(each, "kind") == "response"]


def _merge(earlier: dict[str, Any], later: dict[str, Any], *, add: bool) -> dict[str, Any]:
    """Two chunks' usage as one. A count that the later one leaves out, or at 0, is kept."""
    if not earlier:
        return later
    merged = dict(earlier)
    if not add:
        merged.pop("total_tokens", None)  # It may no longer be the sum of the other counts.
    for name, value in later.items():
        old = merged.get(name)
        if isinstance(value, dict) and isinstance(old, dict):
            merged[name] = _merge(old, value, add=add)
        elif add and isinstance(value, int | float) and isinstance(old, int | float):
            merged[name] = old + value
        elif value or old is None:
            merged[name] = value
    return merged


def _as_data(value: Any, depth: int = 0) -> Any:
    """A library's object as dicts, lists and plain values, without the fields that are None."""
    if isinstance(value, Enum):
        return value.value
    if value is None or isinstance(value, int | str | float | bytes | Number):
        return value
    if depth > _MOST_DEPTH:
        return None
    if isinstance(value, list):
        return [_as_data(each, depth + 1) for each in value]

    if isinstance(value, Mapping):
        fields = value
    elif isinstance(value, BaseModel):
        fields = vars(value) | (value.model_extra or {})
    else:
        fields = {name: getattr(value, name, None) for name in (*FIELD_NAMES, "cached_tokens")}
        fields |= getattr(value, "__dict__", {})
    return {
        name: _as_data(each, depth + 1)
        for name, each in fields.items()
        if each is not None and not str(name).startswith("_")
    }


def _get(holder: object, name: str) -> Any:
    if isinstance(holder, dict):
        return holder.get(name)
    if holder is None:
        return None
    if isinstance(holder, BaseModel):  # It is slow to say that it lacks an attribute.
        value = vars(holder).get(name)
        if value is None and holder.__pydantic_extra__:
            return holder.__pydantic_extra__.get(name)
        return value
    if isinstance(holder, Mapping):
        return holder.get(name)
    return getattr(holder, name, None)


def _first(holder: object, names: tuple[str, ...]) -> Any:
    for name in names:
        value = _get(holder, name)
        if value is not None:
            return value
    return None
