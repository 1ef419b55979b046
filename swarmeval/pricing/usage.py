"""The one reader of usage: from any provider's or framework's reply to a `Call`.

This module finds the usage in a reply and joins the chunks of a stream. `token_counts` reads it.
"""

from dataclasses import dataclass, field
from typing import Any

from swarmeval.contracts.calls import Call
from swarmeval.pricing.objects import Fields, as_data, fields_of, first_of
from swarmeval.pricing.spellings import UsageError
from swarmeval.pricing.token_counts import as_usd, count_tokens, service_tier, with_parts

_USAGE = ("usage", "usage_metadata", "usageMetadata", "token_usage", "models_usage")
_MODEL = ("model", "model_name", "model_version", "modelVersion")
_ID = ("id", "response_id", "responseId", "provider_response_id")
_PROMPT = ("input_tokens", "prompt_tokens")
#: LangChain and pydantic-ai keep the provider's own fields under these names.
_PROVIDER_FIELDS = ("response_metadata", "provider_details")
#: The types of the events that begin a request's stream, at Anthropic and in OpenAI's Responses.
_FIRST_EVENTS = ("message_start", "response.created")
_LANGCHAIN_CHUNK = "AIMessageChunk"
_LANGCHAIN_MESSAGE = "ai"
_BILLED_BLOCKS = {
    "compaction": "the tokens of compaction",
    "advisor_tool_result": "the advisor's tokens",
    "web_search_tool_result": "the number of web searches",
}
_OLLAMA = ("prompt_eval_count", "eval_count")
_NOTHING = Call()


def read_usage(usage: object, model: str | None = None) -> Call:
    """Read a usage object, such as a table's `usage` cell or Inspect's `ModelUsage`.

    It may be a dict. The call that comes back has no price, unless the provider stated one.
    Nothing is raised: what is not understood goes to the call's `fault`.

    >>> from swarmeval.pricing.usage import read_usage
    >>> usage = {"prompt_tokens": 900, "completion_tokens": 50, "prompt_cache_hit_tokens": 800}
    >>> read_usage(usage).tokens
    (100, 50, 800, 0)
    """
    fields = usage if type(usage) is dict else as_data(usage)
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
    chunks add up. The replies to several requests, as in an agent's run, become the call's parts.

    >>> from swarmeval.pricing.usage import Stream
    >>> stream = Stream()
    >>> stream.add({"usage": {"input_tokens": 900, "output_tokens": 1}})
    >>> stream.add({"usage": {"output_tokens": 50}})
    >>> stream.call.tokens
    (900, 50, 0, 0)
    """

    def __init__(self) -> None:
        #: What is known so far.
        self.call = _NOTHING
        self._earlier: list[Call] = []
        self._request = _Request()

    def add(self, chunk: object) -> None:
        """Take in a reply, one chunk of it, or a list of them."""
        if isinstance(chunk, list):
            for each in chunk:
                self.add(each)
            return

        event = fields_of(chunk)
        kind = event.get("type")
        if kind == "raw_response_event":  # openai-agents
            self.add(event.get("data"))
            return
        reply = _reply_inside(event, kind) or chunk
        fields = event if reply is chunk else fields_of(reply)
        usage = _find_usage(reply, fields)

        if self._request.usage and self._request.is_ended_by(kind, fields, usage):
            self._earlier.append(self._request.call())
            self._request = _Request()
        if self._request.add(kind, fields, usage):
            self.call = self._request.call()
            if self._earlier:
                self.call = _of_requests(Call(status=self.call.status), [*self._earlier, self.call])


@dataclass(slots=True)
class _Request:
    """What the chunks so far have said of one request."""

    usage: dict[str, Any] = field(default_factory=dict)
    model: str | None = None
    tier: str | None = None
    stated_usd: object = None
    #: The id of the reply that gave the usage, and whether that was only a chunk of a stream.
    reply_id: object = None
    streamed: bool = False
    chunks_with_usage: int = 0
    unfinished: bool = False
    saw_the_end: bool = False
    #: Whether the reply came from LangChain's own cache, and no request was sent.
    replayed: bool = False
    #: The provider that LangChain names.
    provider: object = None
    #: What the reply's content shows to be billed, though its usage leaves it out.
    left_out: str | None = None
    #: For the result of a whole run: its requests.
    parts: list[Call] | None = None

    def is_ended_by(self, kind: object, reply: Fields, usage: dict[str, Any] | None) -> bool:
        """Whether a chunk or reply belongs to another request than this one."""
        if kind in _FIRST_EVENTS:
            return True
        if not usage or self.streamed or _is_chunk(kind, reply):
            return False
        if self.replayed or _is_replayed(reply):  # A replay has the id of the first reply.
            return True
        reply_id = first_of(reply, _ID)
        if reply_id and self.reply_id:
            return bool(reply_id != self.reply_id)
        prompts = first_of(usage, _PROMPT), first_of(self.usage, _PROMPT)
        return all(prompts) and prompts[0] != prompts[1]

    def add(self, kind: object, reply: Fields, usage: dict[str, Any] | None) -> bool:
        """Take in one chunk, and say whether it told anything new."""
        before = (self.model, self.tier, self.stated_usd, self.unfinished)
        self._note_details(reply, cost_name="total_cost_usd")
        details = first_of(reply, _PROVIDER_FIELDS)
        if details:
            self._note_details(fields_of(details), cost_name="cost")
        if kind in (_LANGCHAIN_CHUNK, _LANGCHAIN_MESSAGE):
            self._note_langchain(reply, fields_of(details))
        if usage:
            self._add_usage(kind, reply, usage)
        self._note_progress(kind, reply, has_usage=bool(usage))
        return bool(usage) or before != (self.model, self.tier, self.stated_usd, self.unfinished)

    def call(self) -> Call:
        """The request as a call."""
        call = count_tokens(self.usage, self.model)
        if self.parts:
            call = _of_requests(call, self.parts)
        if self.left_out:
            call = call.but(fault=f"LangChain's stream leaves out {self.left_out}")
        if call.unstated and self.provider == "openai":  # Its cache writes have one price.
            call = call.but(unstated=None)
        if self.replayed:
            call = call.but(status="cached")
        if self.tier and not call.service_tier:
            call = call.but(service_tier=self.tier)
        if self.stated_usd and not call.cost_usd:
            try:
                call = call.but(cost_usd=as_usd("the stated cost", self.stated_usd))
            except UsageError as error:
                call = call.but(fault=str(error))
        return call.but(status="unfinished") if self.unfinished else call

    def _note_details(self, fields: Fields, cost_name: str) -> None:
        model = first_of(fields, _MODEL)
        if model and isinstance(model, str):
            self.model = model
        tier = fields.get("service_tier")
        if tier:
            self.tier = service_tier(tier)
        self.stated_usd = fields.get(cost_name) or self.stated_usd

    def _note_langchain(self, message: Fields, metadata: Fields) -> None:
        self.provider = metadata.get("model_provider") or self.provider
        if first_of(metadata, _USAGE) is None:  # A stream, or the message that is joined from one.
            self.left_out = _billed_in_content(message) or self.left_out

    def _add_usage(self, kind: object, reply: Fields, usage: dict[str, Any]) -> None:
        if self.usage:
            # A prompt is billed once, so a chunk that counts all of it again is repeating totals.
            prompt = self.usage.get("input_tokens")
            repeats_prompt = bool(prompt) and usage.get("input_tokens") == prompt
            usage = _merge(self.usage, usage, add=kind == _LANGCHAIN_CHUNK and not repeats_prompt)
        self.usage = usage
        self.chunks_with_usage += 1
        self.reply_id = first_of(reply, _ID)
        self.streamed = _is_chunk(kind, reply)
        self.replayed = _is_replayed(reply)
        self.parts = _requests_of_run(reply)

    def _note_progress(self, kind: object, reply: Fields, *, has_usage: bool) -> None:
        """Note whether the usage so far is that of a stream that has not reached its end."""
        if kind in _FIRST_EVENTS:
            self.unfinished = True
            return
        choices = reply.get("choices") or reply.get("candidates")
        if choices and isinstance(choices, list):
            if first_of(fields_of(choices[0]), ("finish_reason", "finishReason")):
                self.saw_the_end = True
            self.unfinished = self.chunks_with_usage > 1 and not self.saw_the_end
        elif has_usage:
            self.unfinished = False


def _of_requests(total: Call, requests: list[Call]) -> Call:
    """One call that stands for several requests. It has a model only if they share one."""
    models = {request.model for request in requests}
    call = with_parts(total, requests).but(model=models.pop() if len(models) == 1 else None)
    if call.status == "ok" and not call.fault and not all(each.is_counted for each in requests):
        return call.but(fault="some of the requests gave no usage")
    return call


def _is_chunk(kind: object, reply: Fields) -> bool:
    """Whether it says that it is a piece of a stream. Gemini's pieces do not, but share an id."""
    if kind in (_LANGCHAIN_CHUNK, "message_start", "message_delta"):
        return True
    return bool(reply.get("object") == "chat.completion.chunk")


def _is_replayed(reply: Fields) -> bool:
    """LangChain marks a reply from its cache with a `total_cost` of 0, and keeps its tokens."""
    usage = reply.get("usage_metadata")
    return isinstance(usage, dict) and usage.get("total_cost") == 0


def _billed_in_content(message: Fields) -> str | None:
    """What Anthropic bills for in a message's content, beyond the tokens that LangChain counts."""
    content = message.get("content")
    if not isinstance(content, list):
        return None
    for block in content:
        kind = fields_of(block).get("type")
        if isinstance(kind, str) and kind in _BILLED_BLOCKS:
            return _BILLED_BLOCKS[kind]
    return None


def _reply_inside(event: Fields, kind: object) -> object:
    """The reply inside a stream's event or a framework's result, or None if it is no wrapper."""
    if kind == "message_start":  # Anthropic
        return event.get("message")
    if isinstance(kind, str) and kind.startswith("response."):  # OpenAI's Responses
        return event.get("response")
    generations = event.get("generations")  # What LangChain gives to `on_llm_end`.
    if not generations:
        return event.get("context_wrapper")  # The result of a run in openai-agents.
    if isinstance(generations, list) and len(generations) == 1 and generations[0]:
        choices = generations[0] if isinstance(generations[0], list) else generations
        return fields_of(choices[0]).get("message") or event.get("llm_output")
    return event.get("llm_output")


def _find_usage(reply: object, fields: Fields) -> dict[str, Any] | None:
    """The usage of a reply as plain data, or None if it has none."""
    found = first_of(fields, _USAGE)
    if callable(found) and not hasattr(found, "input_tokens"):  # A method in older pydantic-ai.
        found = found()
    usage = None if found is None else as_data(found)

    metadata = fields.get("response_metadata")
    if metadata and fields.get("type") != _LANGCHAIN_CHUNK:
        usage = _providers_usage(metadata, usage) or usage
    if isinstance(usage, dict):
        return usage
    if fields.get("eval_count") is not None:
        return {name: fields.get(name) for name in _OLLAMA}
    return as_data(reply) if _is_usage(fields) else None


def _providers_usage(metadata: object, summary: object) -> dict[str, Any] | None:
    """The provider's own usage in a LangChain message, if it has all the tokens of the summary.

    LangChain's summary drops stated costs, compaction and some cached tokens.
    """
    original = as_data(first_of(fields_of(metadata), _USAGE))
    if not isinstance(original, dict):
        return None
    n_tokens = sum(count_tokens(original).tokens)
    if n_tokens and n_tokens >= sum(read_usage(summary).tokens):
        return original
    return None


def _is_usage(fields: Fields) -> bool:
    """Whether these are the fields of a usage itself, and not of a reply that holds one."""
    if not isinstance(fields, dict):
        return first_of(fields, (*_PROMPT, "prompt_token_count")) is not None
    for name, value in fields.items():
        if type(value) in (int, float) and "token" in str(name).lower() and "max" not in name:
            return True
    return False


def _requests_of_run(result: Fields) -> list[Call] | None:
    """Each request of a pydantic-ai run. They name their models, which the run's total does not."""
    new_messages = result.get("new_messages")
    if not callable(new_messages):
        return None
    replies = [each for each in new_messages() if fields_of(each).get("kind") == "response"]
    return [read_reply(each) for each in replies]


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
