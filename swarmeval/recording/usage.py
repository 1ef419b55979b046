"""The model and tokens of a reply from OpenAI, Anthropic, Gemini, LiteLLM or LangChain."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.pricing.prices import Prices
from swarmeval.recording.events import Called

_USAGE = ("usage", "usage_metadata")
_MODEL = ("model", "model_version", "response_metadata.model_name", "response_metadata.model")
_INPUT = ("prompt_tokens", "input_tokens", "prompt_token_count")
_OUTPUT = ("completion_tokens", "output_tokens", "candidates_token_count")
_TOTAL = ("total_tokens", "total_token_count")
_CACHE_READ = (
    *("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens"),
    *("input_token_details.cache_read", "cached_content_token_count", "cache_read_input_tokens"),
)
_CACHE_WRITE = (
    *("prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens"),
    *("input_token_details.cache_creation", "cache_creation_input_tokens"),
)


def read_reply(reply: object) -> dict[str, Any]:
    """The fields of `Called` that a reply, or its usage alone, gives. It may be a dict."""
    if str(_first(reply, "type")).startswith("response."):  # An event of a Responses stream.
        reply = _first(reply, "response")
    usage = _first(reply, *_USAGE) or reply
    if isinstance(usage, BaseModel):  # It is slow to say that it lacks an attribute.
        usage = dict(usage)
    fields = {"model": _first(reply, *_MODEL)}
    prompt, output, total = (_first(usage, *paths) for paths in (_INPUT, _OUTPUT, _TOTAL))
    if prompt is None or (output is None and total is None):
        return fields
    read, written = (_first(usage, *paths) or 0 for paths in (_CACHE_READ, _CACHE_WRITE))
    # All but Anthropic count cached tokens in the prompt. Gemini counts thoughts and tools apart.
    anthropic = _first(usage, "prompt_tokens") is None and (
        _first(usage, "cache_read_input_tokens", "cache_creation_input_tokens") is not None
    )
    prompt += (_first(usage, "tool_use_prompt_token_count") or 0) + (read + written) * anthropic
    output = (output or 0) + (_first(usage, "thoughts_token_count") or 0)
    # Some servers, such as xAI's, count reasoning in the total alone. It is billed as output.
    counts = prompt - read - written, max(output, (total or 0) - prompt), read, written
    return fields | dict(zip(TOKEN_COLUMNS, counts, strict=True))


def _first(holder: object, *paths: str) -> Any:
    for path in paths:
        value = holder
        for name in path.split("."):
            value = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
            if value is None:
                break
        else:
            return value
    return None


def price(call: Called, prices: Prices) -> tuple[float | None, bool]:
    """A call's dollars, and whether they are an estimate. $0 for tokens is no price."""
    used = bool(call.input_tokens or call.output_tokens)
    if call.usd or (call.usd == 0 and not used):
        return call.usd, call.estimated
    if not (call.model and used) or call.input_tokens is None or call.output_tokens is None:
        return None, False
    usd, basis = prices.call(call.model, *(getattr(call, name) or 0 for name in TOKEN_COLUMNS))
    return usd, basis == "estimate"
