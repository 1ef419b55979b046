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

from swarmeval.pricing.tariffs import ONE_HOUR_FACTOR, Rates, Tariff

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
#: Service tiers that never cost less than the standard one.
_FASTER_TIERS = ("priority", "fast", "ultrafast")


def list_tariff(model: str, day: date | None, service_tier: str | None) -> Tariff | None:
    """The list price of `name` or `provider/name` on a day, or today, outside off-peak hours."""
    provider, name = _split(model)
    try:
        _, info = get_snapshot().find_provider_model(name, None, provider, None)
    except LookupError:
        return None
    if not _is_listed(name, info):
        return None

    today = datetime.now(UTC).date()
    standard = _peak_tariff(info, day or today, None)
    if service_tier is None or standard is None:
        return standard
    # The list gives a tier's price only from the day that it was checked, so try today's too.
    for when in (day or today, today):
        tariff = _peak_tariff(info, when, service_tier)
        if tariff != _peak_tariff(info, when, None):
            return tariff
    return standard._replace(is_floor=True) if service_tier in _FASTER_TIERS else None


def _peak_tariff(info: Any, day: date, service_tier: str | None) -> Tariff | None:
    """The tariff at the most expensive hour of a day."""
    # Each provider has one of these names for the tier.
    context = None
    if service_tier:
        context = dict.fromkeys(("service_tier", "processing", "speed"), service_tier)
    tariffs = []
    for hour in range(24):
        moment = datetime.combine(day, time(hour), UTC)
        tariff = _tariff(info.get_prices(moment, context))
        if tariff:
            tariffs.append(tariff)
    return max(tariffs, key=lambda tariff: tariff.rates, default=None)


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
    starts: set[int] = set()
    for name in Rates._fields:
        listed = getattr(price, f"{name}_mtok")
        for tier in getattr(listed, "tiers", ()):
            starts.add(tier.start)
    tiers = [(start, _rates(price, prompt=start + 1)) for start in sorted(starts)]
    searches = price.web_searches_kcount
    return Tariff(
        _rates(price, prompt=0),
        f"the list prices of genai-prices {genai_prices.__version__}",
        tuple(tiers),
        web_search=None if searches is None else _rate(searches, prompt=0),
    )


def _rates(price: Any, prompt: int) -> Rates:
    """The rates for a prompt of some length, with the usual value for each that is not listed."""
    uncached = _rate(price.input_mtok, prompt)
    rates = dict.fromkeys(Rates._fields, uncached)
    rates["cache_write_1h"] = ONE_HOUR_FACTOR * uncached
    for name in Rates._fields:
        listed = getattr(price, f"{name}_mtok")
        if listed is not None:
            rates[name] = _rate(listed, prompt)
    return Rates(**rates)


def _rate(listed: Any, prompt: int) -> float:
    """A listed rate is a number, or a base with higher tiers for long prompts."""
    for tier in reversed(getattr(listed, "tiers", ())):
        if prompt > tier.start:
            return float(tier.price)
    return float(getattr(listed, "base", listed))
