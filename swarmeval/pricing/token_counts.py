"""Turn the fields of one usage object into a `Call`, however its provider spells them.

Providers disagree on two things: whether the input includes cached tokens, and whether the output
includes reasoning. The spelling gives the usual answer, and a stated total overrules it.
"""

import math
import numbers
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pydantic.alias_generators import to_camel, to_snake

from swarmeval.contracts.calls import Call, total_tokens
from swarmeval.text import listing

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
        "n_cache_tokens",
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
    "searches": ("web_searches", "server_tool_use.web_search_requests"),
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
        *_under(_DETAILS, "image_tokens", "video_tokens"),
        *_under(_OUTPUT_DETAILS, "accepted_prediction_tokens", "rejected_prediction_tokens"),
    ),
}
_QUANTITY = {name: quantity for quantity, names in _SPELLINGS.items() for name in names}
#: Frameworks nest these in many places, so they are known by their last name.
_CACHE_LIFETIMES = {"ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"}

_GEMINI = ("prompt_token_count", "candidates_token_count", "total_token_count")
_GEMINI_PARTS = (
    "cached_content_token_count",
    "thoughts_token_count",
    "tool_use_prompt_token_count",
)
_STANDARD_TIERS = {"auto", "default", "standard", "on_demand", "unspecified", "standard_only"}
_TICKS_PER_USD = 1e10
_MOST_COUNT = 2**53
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


def count_tokens(usage: Mapping[str, Any], model: str | None = None) -> Call:
    """The call that a usage object describes. What is not understood goes to its `fault`."""
    try:
        return _read(usage, model)
    except UsageError as error:
        return Call(model=model, fault=str(error))


def service_tier(name: object) -> str | None:
    """A service tier as the price list names it, or None for the standard one."""
    if not isinstance(name, str):
        return None
    tier = name.lower().removeprefix("traffic_type_").removeprefix("on_demand_")
    return None if not tier or tier in _STANDARD_TIERS else tier


def _read(usage: Mapping[str, Any], model: str | None) -> Call:
    counts: dict[str, int] = {}
    strangers: dict[str, int] = {}
    _collect(usage, "", counts, strangers)
    if "input" not in counts:
        translated = _translate(usage)
        if translated is not None:
            return _read(translated, model)

    stated = _stated_cost(usage)
    if "input" not in counts or not ("output" in counts or "total" in counts):
        return _partly_counted(usage, counts, strangers, Call(model=model, cost_usd=stated))

    one_hour = counts.get("written_1h", 0)
    read = counts.get("read", 0)
    written = max(counts.get("written", 0), counts.get("written_5m", 0) + one_hour)
    uncached, output, fault = _reconcile(usage, counts, read, written)
    if strangers:
        fault = f"the usage has counts that are not understood: {listing(strangers)}"
        # They may be a cheaper part of the input. Leaving them out keeps the cost a lower bound.
        cached = sum(count for name, count in strangers.items() if "cach" in name)
        uncached = max(uncached - cached, 0)
    elif counts.get("media"):
        fault = "the usage has audio or image tokens, which cost more than text"
    elif counts.get("unmeasured"):
        fault = "some of the requests gave no usage"

    call = Call(
        model=model,
        input_tokens=uncached,
        output_tokens=output,
        cache_read_tokens=read,
        cache_creation_tokens=written,
        cost_usd=stated,
        one_hour_cache_tokens=one_hour,
        web_searches=counts.get("searches", 0),
        service_tier=_tier(usage, counts),
        is_total=counts.get("requests", 1) > 1,
        fault=fault,
    )
    passes = usage.get("iterations") or usage.get("request_usage_entries")
    if isinstance(passes, list) and all(isinstance(each, dict) for each in passes):
        return with_parts(call, [count_tokens(each, each.get("model")) for each in passes])
    return call


def with_parts(call: Call, parts: list[Call]) -> Call:
    """The call as the sum of its passes, unless they leave out some of its tokens."""
    uncached, output, read, written = total_tokens(parts)
    if uncached + output + read + written < sum(call.tokens):
        return call
    one_hour = sum(part.one_hour_cache_tokens for part in parts)
    kept = parts
    if call.one_hour_cache_tokens > one_hour:  # The passes do not say which writes those were.
        one_hour, kept = call.one_hour_cache_tokens, []
    faults = [each.fault for each in (call, *parts) if each.fault]
    return call.but(
        input_tokens=uncached,
        output_tokens=output,
        cache_read_tokens=read,
        cache_creation_tokens=written,
        one_hour_cache_tokens=one_hour,
        parts=tuple(kept),
        is_total=len(parts) > 1,
        fault=faults[0] if faults else None,
    )


def _collect(
    fields: Mapping[str, Any], prefix: str, counts: dict[str, int], strangers: dict[str, int]
) -> None:
    """Sort a usage's numbers into `counts` by quantity, and unknown tokens into `strangers`."""
    for name, value in fields.items():
        if value is None:
            continue
        path = f"{prefix}{name}"
        if isinstance(value, dict):
            # Under `details`, pydantic-ai repeats the provider's own counts.
            if path != "details" and path.count(".") < 3:
                _collect(value, f"{path}.", counts, strangers)
            continue
        quantity = _QUANTITY.get(name if name in _CACHE_LIFETIMES else path)
        if quantity is None:
            if value and isinstance(value, int) and _names_tokens(path):
                strangers[path] = value
        elif quantity != "ignored":
            if type(value) is not int or not 0 <= value < _MOST_COUNT:
                value = _as_count(path, value)
            if value >= counts.get(quantity, 0):  # A proxy may fill one spelling with 0.
                counts[quantity] = value


def _names_tokens(path: str) -> bool:
    name = path.lower()
    if "max" in name or "limit" in name or "cost" in name or "per_" in name or "time" in name:
        return False
    return "cach" in name or "token" in name.rpartition(".")[2]


def _as_count(path: str, value: Any) -> int:
    number = int(value) if isinstance(value, str) and value.isdecimal() else value
    is_number = isinstance(number, numbers.Real | Decimal) and not isinstance(number, bool)
    if is_number and math.isfinite(number) and 0 <= number < _MOST_COUNT and number % 1 == 0:
        return int(number)
    shown = repr(value) if is_number else f"a {type(value).__name__}"
    raise UsageError(f"{path} is {shown}, not a count")


def _partly_counted(
    usage: Mapping[str, Any], counts: dict[str, int], strangers: dict[str, int], call: Call
) -> Call:
    """The call of a usage that lacks its input or its output."""
    has_numbers = any(isinstance(value, int | float | dict) and value for value in usage.values())
    if not (counts or strangers) and (call.cost_usd is not None or not has_numbers):
        return call
    names = listing(str(name) for name, value in usage.items() if value is not None)
    return call.but(
        output_tokens=counts.get("output"),
        fault=f"the usage does not give both input and output tokens, but only {names}",
    )


def _reconcile(
    usage: Mapping[str, Any], counts: dict[str, int], read: int, written: int
) -> tuple[int, int, str | None]:
    """The uncached input, the output with its reasoning, and any fault."""
    given, output = counts["input"], counts.get("output", 0)
    reasoning, total = counts.get("reasoning", 0), counts.get("total", 0)
    cached = read + written
    usual, *others = _cached_in_input(usage, read, written)
    choices = [count for count in (usual, *others) if count <= given]

    if total:
        for included in choices:
            unexplained = total - (given - included + cached + output)
            if unexplained in (0, reasoning):
                return given - included, output + unexplained, None
    # Proxies for Anthropic do leave cache reads out of the prompt. Others should not.
    too_many = usual > 0 and read > given and "cache_read_input_tokens" not in usage
    if too_many or not choices:
        return 0, output, "the usage has more cached tokens than input tokens"

    uncached = given - choices[0]
    if reasoning > output:  # So the output cannot include it.
        output += reasoning
    if total and total < given + output:
        return uncached, output, "the usage's total is less than its input and output"
    # Some servers count reasoning in the total alone. It is billed as output.
    return uncached, max(output, total - uncached - cached), None


def _cached_in_input(usage: Mapping[str, Any], read: int, written: int) -> tuple[int, ...]:
    """How many cached tokens the input may include, the usual number first."""
    cached = read + written
    if not cached:
        return (0,)
    if "input_tokens_cache_read" in usage or "input_tokens_cache_write" in usage:
        return (0, read)  # Inspect. Its older versions counted cache reads as input too.
    anthropic = "cache_read_input_tokens" in usage or "cache_creation_input_tokens" in usage
    if usage.get("prompt_tokens") is not None:
        # Older LiteLLM left cache writes out of the prompt, and some proxies leave out both.
        return (cached, read, 0)
    if anthropic or "cache_creation" in usage:
        return (0,)
    if "details" in usage:  # pydantic-ai
        return (cached,)
    if usage.keys() & {"cache_read_tokens", "cache_creation_tokens"}:  # Our own columns.
        return (0, cached)
    return (cached, read, 0)


def _translate(usage: Mapping[str, Any]) -> dict[str, Any] | None:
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
        return {to_camel(k): _camel_case(v) for k, v in value.items() if v is not None}
    return value


def _snake_case(usage: Mapping[str, Any]) -> dict[str, Any]:
    return {
        to_snake(str(name)).lower(): _snake_case(value) if isinstance(value, dict) else value
        for name, value in usage.items()
    }


def _tier(usage: Mapping[str, Any], counts: Mapping[str, int]) -> str | None:
    if usage.get("speed") == "fast":
        return "fast"
    for tier in ("priority", "flex"):
        if tier in counts:
            return tier
    return service_tier(usage.get("service_tier"))


def _stated_cost(usage: Mapping[str, Any]) -> float | None:
    """The dollars that the provider says it billed."""
    if "details" in usage:  # pydantic-ai's `cost` is its own estimate.
        return None
    if usage.get("cost_in_usd_ticks"):  # xAI
        return as_usd("cost_in_usd_ticks", usage["cost_in_usd_ticks"]) / _TICKS_PER_USD
    for name in ("cost", "total_cost", "cost_usd", "total_cost_usd"):
        cost = usage.get(name)
        if isinstance(cost, dict):  # Perplexity
            cost = cost.get("total_cost", cost.get("total"))
        if cost is None:
            continue
        if not usage.get("is_byok"):
            return as_usd(name, cost)
        # With the user's own key, OpenRouter's cost is its fee alone.
        upstream = (usage.get("cost_details") or {}).get("upstream_inference_cost")
        return as_usd(name, cost) + as_usd("the upstream cost", upstream) if upstream else None
    return None


def as_usd(name: str, value: Any) -> float:
    """A stated cost as a number."""
    try:
        usd = float(value)
    except (TypeError, ValueError, OverflowError):
        usd = math.nan
    if not 0 <= usd < math.inf:
        raise UsageError(f"{name} is not an amount of dollars")
    return usd
