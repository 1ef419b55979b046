"""List prices from the `genai-prices` package, which works offline.

That package matches names loosely: it would price `claude-3-5-sonnet-distill` as Claude. Here a
name must be one that it lists, apart from a release date or version at its end.
"""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any

import genai_prices
from genai_prices.data_snapshot import get_snapshot

from swarmeval.pricing.prices import Rates, Tariff

#: The prefixes of Inspect and LiteLLM that differ from the package's names for providers.
_PROVIDERS = {
    **dict.fromkeys(("gemini", "vertex", "vertex_ai"), "google"),
    **dict.fromkeys(("grok", "xai"), "x-ai"),
    "azureai": "azure",
    "bedrock": "aws",
    "fireworks_ai": "fireworks",
    "moonshot": "moonshotai",
    "together_ai": "together",
}
_RELEASE = re.compile(r"([-@](20\d{6}|20\d\d-\d\d-\d\d|\d\d-\d\d|\d{3,4}|latest))?(-v\d(:\d)?)?$")
_REGION = re.compile(r"^(us|eu|apac|global)\.")


def list_tariff(model: str, day: date | None = None) -> Tariff | None:
    """The list price of `name` or `provider/name` on a day, or today, outside off-peak hours."""
    provider, name = _split(model)
    try:
        _, info = get_snapshot().find_provider_model(name, None, provider, None)
    except LookupError:
        return None
    if not _is_listed(name, info):
        return None
    hours = (datetime.combine(day or datetime.now(UTC), time(hour), UTC) for hour in range(24))
    by_hour = (_tariff(info.get_prices(hour)) for hour in hours)
    return max(filter(None, by_hour), default=None)


def _split(model: str) -> tuple[str | None, str]:
    """The provider and the name. A prefix that is no known provider stays, and matches nothing."""
    known = {provider.id: provider.id for provider in get_snapshot().providers} | _PROVIDERS
    prefix, slash, name = model.removeprefix("openai-api/").partition("/")
    if not slash:
        return None, model
    if prefix not in known:
        return None, f"unlisted/{model}"
    service, slash, rest = name.partition("/")
    if slash and service in ("azure", "bedrock", "vertex"):  # As in `openai/azure/gpt-4o`.
        return known[service], rest
    return known[prefix], name


def _is_listed(name: str, info: Any) -> bool:
    def stem(text: str) -> str:
        return _RELEASE.sub("", _REGION.sub("", text.lower()).rstrip("-@:"), count=1)

    return stem(name) in {stem(listed) for listed in (info.id, *_names(info.match))}


def _names(clause: Any) -> Iterator[str]:
    """The names that a matching rule spells out."""
    for part in getattr(clause, "or_", ()):
        yield from _names(part)
    for kind in ("equals", "starts_with", "ends_with", "contains"):
        if hasattr(clause, kind):
            yield getattr(clause, kind)


def _tariff(price: Any) -> Tariff | None:
    if not price.input_mtok or price.output_mtok is None:  # Only the user declares a model free.
        return None
    parts = [getattr(price, f"{name}_mtok") for name in Rates._fields]
    parts = [price.input_mtok if part is None else part for part in parts]
    starts = sorted({tier.start for part in parts for tier in getattr(part, "tiers", ())})

    def rate(part: Any, prompt: int) -> float:
        dearer = [tier.price for tier in getattr(part, "tiers", ()) if prompt > tier.start]
        return float(dearer[-1] if dearer else getattr(part, "base", part))

    return Tariff(
        Rates(*(rate(part, 0) for part in parts)),
        f"the list prices of genai-prices {genai_prices.__version__}",
        tuple((start, Rates(*(rate(part, start + 1) for part in parts))) for start in starts),
    )
