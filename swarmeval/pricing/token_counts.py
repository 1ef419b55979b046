"""Turn the fields of one usage object into a `Call`, however its provider spells them.

Providers disagree on two things: whether the input includes cached tokens, and whether the output
includes reasoning. The spelling gives the usual answer, and a stated total overrules it.
"""

import math
import numbers
from collections.abc import Mapping
from typing import Any

from swarmeval.contracts.calls import Call, total_tokens
from swarmeval.pricing.spellings import CACHE_LIFETIMES, QUANTITY, UsageError, translate
from swarmeval.text import listing

_STANDARD_TIERS = {"auto", "default", "standard", "on_demand", "unspecified", "standard_only"}
_TICKS_PER_USD = 1e10
_MOST_COUNT = 2**53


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
    unknown: dict[str, float] = {}
    _collect(usage, "", counts, unknown)
    if "input" not in counts:
        translated = translate(usage)
        if translated is not None:
            return _read(translated, model)

    stated = _stated_cost(usage)
    if "input" not in counts or not ("output" in counts or "total" in counts):
        return _partly_counted(usage, counts, unknown, Call(model=model, cost_usd=stated))

    one_hour = counts.get("written_1h", 0)
    read = counts.get("read", 0)
    written = max(counts.get("written", 0), counts.get("written_5m", 0) + one_hour)
    uncached, output, fault = _reconcile(usage, counts, read, written)
    fault = _unpriced_part(counts, unknown) or fault
    if unknown:
        uncached = _without_unknown_cache(uncached, unknown)

    call = Call(
        model=model,
        input_tokens=uncached,
        output_tokens=output,
        cache_read_tokens=read,
        cache_creation_tokens=written,
        cost_usd=stated,
        one_hour_cache_tokens=one_hour,
        unstated="cache_lifetime" if written and _drops_lifetime(usage, counts) else None,
        web_searches=counts.get("searches", 0),
        service_tier=_tier(usage, counts),
        is_total=counts.get("requests", 1) > 1,
        fault=fault,
    )
    passes = usage.get("iterations") or usage.get("request_usage_entries")
    if passes and isinstance(passes, list) and all(isinstance(each, dict) for each in passes):
        return with_parts(call, [_read_pass(each) for each in passes])
    return call


def _unpriced_part(counts: Mapping[str, int], unknown: Mapping[str, float]) -> str | None:
    """The fault of a usage that holds more than we can price."""
    if unknown:
        return f"the usage has counts that are not understood: {listing(unknown)}"
    if counts.get("media"):
        return "the usage has audio or image tokens, which cost more than text"
    if counts.get("unmeasured"):
        return "some of the requests gave no usage"
    return None


def _without_unknown_cache(uncached: int, unknown: Mapping[str, float]) -> int:
    """Unknown counts may be a cheaper part of the input. Without them the cost is a lower bound."""
    cached = sum(count for name, count in unknown.items() if "cach" in name)
    return max(int(uncached - cached), 0)


def _drops_lifetime(usage: Mapping[str, Any], counts: Mapping[str, int]) -> bool:
    """Anthropic gives the lifetimes at the start of a stream, where LangChain reads no usage."""
    is_langchains = "input_token_details" in usage
    return is_langchains and "written_5m" not in counts and "written_1h" not in counts


def _read_pass(usage: dict[str, Any]) -> Call:
    model = usage.get("model")
    return count_tokens(usage, model if isinstance(model, str) else None)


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
    fields: Mapping[str, Any], prefix: str, counts: dict[str, int], unknown: dict[str, float]
) -> None:
    """Sort a usage's numbers into `counts` by quantity, and unknown tokens into `unknown`."""
    for name, value in fields.items():
        if value is None:
            continue
        path = f"{prefix}{name}"
        if isinstance(value, dict):
            # Under `details`, pydantic-ai repeats the provider's own counts.
            if path != "details" and path.count(".") < 3:
                _collect(value, f"{path}.", counts, unknown)
            continue
        quantity = QUANTITY.get(name if name in CACHE_LIFETIMES else path)
        if quantity is None:
            if isinstance(value, int | float) and value > 0 and _names_tokens(path):
                unknown[path] = min(value, _MOST_COUNT)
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
    number = value
    if isinstance(value, str) and value.isdecimal():
        number = int(value)
    is_number = isinstance(number, numbers.Real) and not isinstance(number, bool)
    if not is_number:
        raise UsageError(f"{path} is a {type(value).__name__}, not a count")
    if not 0 <= number < _MOST_COUNT or number % 1:
        raise UsageError(f"{path} is {value!r}, not a count")
    return int(number)


def _partly_counted(
    usage: Mapping[str, Any], counts: dict[str, int], unknown: dict[str, float], call: Call
) -> Call:
    """The call of a usage that lacks its input or its output."""
    has_numbers = any(isinstance(value, int | float | dict) and value for value in usage.values())
    if not (counts or unknown) and (call.cost_usd is not None or not has_numbers):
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
        if usage.get("is_byok"):
            return _with_upstream_cost(name, cost, usage.get("cost_details"))
        return as_usd(name, cost)
    return None


def _with_upstream_cost(name: str, fee: Any, details: object) -> float | None:
    """With the user's own key, OpenRouter's cost is its fee alone. The provider bills the rest."""
    if not isinstance(details, dict):
        return None
    upstream = details.get("upstream_inference_cost")
    if not upstream:
        return None
    return as_usd(name, fee) + as_usd("the upstream cost", upstream)


def as_usd(name: str, value: Any) -> float:
    """A stated cost as a number."""
    try:
        usd = float(value)
    except (TypeError, ValueError, OverflowError):
        usd = math.nan
    if not 0 <= usd < math.inf:
        raise UsageError(f"{name} is not an amount of dollars")
    return usd
