"""How providers and frameworks spell the counts in a usage object."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic.alias_generators import to_camel, to_snake

_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_OUTPUT_DETAILS = ("completion_tokens_details", "output_tokens_details", "output_token_details")


def _under(parents: tuple[str, ...], *names: str) -> tuple[str, ...]:
    return tuple(f"{parent}.{name}" for parent in parents for name in names)


#: The spellings of each quantity. A dot leads into a nested object.
_SPELLINGS = {
    "input": (
        *("prompt_tokens", "input_tokens", "request_tokens", "total_input_tokens", "tokens_in"),
        *("prompt_eval_count", "n_input_tokens"),
    ),
    "output": (
        *("completion_tokens", "output_tokens", "response_tokens", "total_output_tokens"),
        *("tokens_out", "eval_count", "n_output_tokens"),
    ),
    "total": ("total_tokens",),
    "reasoning": (
        *("reasoning_tokens", "output_reasoning_tokens", "reasoning_output_tokens"),
        "total_thought_tokens",
        *_under(_OUTPUT_DETAILS, "reasoning_tokens", "thinking_tokens", "reasoning"),
        *_under(_OUTPUT_DETAILS, "priority_reasoning", "flex_reasoning"),
    ),
    "read": (
        *("cache_read_input_tokens", "cache_read_tokens", "input_tokens_cache_read"),
        *("cached_tokens", "cached_input_tokens", "cached_prompt_tokens", "num_cached_tokens"),
        *("n_cache_tokens", "input_token_details.cache_read_tokens"),
        *("prompt_cache_hit_tokens", "cached_prompt_text_tokens", "total_cached_tokens"),
        *_under(_DETAILS, "cached_tokens", "cache_read", "priority_cache_read", "flex_cache_read"),
    ),
    "written": (
        *("cache_creation_input_tokens", "cache_creation_tokens", "cache_write_tokens"),
        *("cache_write_input_tokens", "input_tokens_cache_write"),
        *_under(_DETAILS, "cache_write_tokens", "cache_creation_tokens", "cache_creation"),
        *_under(_DETAILS, "priority_cache_creation", "flex_cache_creation"),
        *_under(_DETAILS, "cache_creation_input_tokens"),
    ),
    "written_5m": ("cache_write_5m_tokens", "ephemeral_5m_input_tokens"),
    "written_1h": ("cache_write_1h_tokens", "ephemeral_1h_input_tokens"),
    "searches": ("web_searches", *_under(("server_tool_use", *_DETAILS), "web_search_requests")),
    # Sound and generated images cost more than text, at rates that we do not hold.
    "media": (
        *("input_audio_tokens", "output_audio_tokens", "output_image_tokens"),
        *_under(_DETAILS + _OUTPUT_DETAILS, "audio_tokens", "audio"),
        *_under(_OUTPUT_DETAILS, "image_tokens"),
    ),
    "unmeasured": ("unmeasured_requests",),
    "requests": ("requests", "successful_requests"),
    # LangChain names the service tier by repeating the input under that name.
    "priority": _under(_DETAILS, "priority"),
    "flex": _under(_DETAILS, "flex"),
    # These only split up other counts, at the same price.
    "ignored": (
        *("prompt_cache_miss_tokens", "prompt_text_tokens", "prompt_image_tokens"),
        *("cache_audio_read_tokens", "input_tool_tokens", "input_text_tokens"),
        *("input_image_tokens", "output_text_tokens", "tokens_per_second"),
        *_under(_DETAILS + _OUTPUT_DETAILS, "text_tokens"),
        *_under(_DETAILS, "image_tokens", "video_tokens", "no_cache_tokens"),
        *_under(_OUTPUT_DETAILS, "accepted_prediction_tokens", "rejected_prediction_tokens"),
    ),
}
QUANTITY = {name: quantity for quantity, names in _SPELLINGS.items() for name in names}
#: Frameworks nest these in many places, so they are known by their last name.
CACHE_LIFETIMES = {"ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"}

_GEMINI = ("prompt_token_count", "candidates_token_count", "total_token_count")
_GEMINI_PARTS = (
    "cached_content_token_count",
    "thoughts_token_count",
    "tool_use_prompt_token_count",
)
_CAMEL_CASE = re.compile("[a-z][A-Z]")

#: The names to ask an object for, where it cannot list its own.
FIELD_NAMES = (
    *("prompt_tokens", "input_tokens", "completion_tokens", "output_tokens", "total_tokens"),
    *("cache_read_input_tokens", "cache_creation_input_tokens", *_DETAILS, *_OUTPUT_DETAILS),
    *_GEMINI,
    *_GEMINI_PARTS,
)


class UsageError(ValueError):
    """A usage object holds a value that cannot be right."""


def translate(usage: Mapping[str, Any]) -> dict[str, Any] | None:
    """A usage that has one provider's own names, in common ones. None if it is no such usage."""
    snake = {to_snake(str(name)): value for name, value in usage.items() if value is not None}
    if not snake.keys().isdisjoint(_GEMINI):
        counts = _extract("google", "default", "usageMetadata", _camel_case(snake))
        tier = snake.get("service_tier") or snake.get("traffic_type")
        known = {"total_tokens": snake.get("total_token_count"), "service_tier": tier}
        return counts | known | _other_counts(snake)
    if "inputTokens" in usage and usage.keys() & {"cacheWriteInputTokens", "cacheDetails"}:
        return _extract("aws", "default", "usage", dict(usage))
    if isinstance(usage.get("billed_units"), dict):
        return _extract("cohere", "default", "usage", dict(usage))
    if any(_CAMEL_CASE.search(str(name)) for name in usage):
        return _snake_case(usage)
    return None


def _other_counts(gemini: Mapping[str, Any]) -> dict[str, Any]:
    """The counts in Gemini's usage that are new to us."""
    return {
        name: value
        for name, value in gemini.items()
        if name.endswith("token_count") and name not in _GEMINI + _GEMINI_PARTS
    }


def _extract(provider: str, flavor: str, key: str, usage: dict[str, Any]) -> dict[str, Any]:
    """The counts that `genai-prices` finds in a provider's usage. Its input includes the cache."""
    import genai_prices  # It takes 0.2 s to load, which the common spellings are spared.

    try:
        found = genai_prices.extract_usage({key: usage}, provider_id=provider, api_flavor=flavor)
    except (ValueError, TypeError) as error:
        raise UsageError(f"the usage is not understood: {error}") from None
    names = ("output_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens")
    media = ("input_audio_tokens", "output_audio_tokens", "output_image_tokens")
    counts = {name: getattr(found.usage, name, None) or 0 for name in (*names, *media)}
    return counts | {"prompt_tokens": found.usage.input_tokens or 0}


def _camel_case(value: Any) -> Any:
    if isinstance(value, list):
        return [_camel_case(each) for each in value]
    if isinstance(value, dict):
        return {to_camel(str(k)): _camel_case(v) for k, v in value.items() if v is not None}
    return value


def _snake_case(usage: Mapping[str, Any]) -> dict[str, Any]:
    return {
        to_snake(str(name)).lower(): _snake_case(value) if isinstance(value, dict) else value
        for name, value in usage.items()
    }
