"""Price calls: by the user's own table, as free, or at list prices."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from fnmatch import fnmatchcase
from os import PathLike
from typing import Any

from swarmeval.caller import option
from swarmeval.contracts.calls import Call
from swarmeval.contracts.money import PRICED, UNKNOWN_COST, Cost, at_least, total_cost
from swarmeval.pricing.own_prices import own_tariffs
from swarmeval.pricing.tariffs import FREE, Tariff
from swarmeval.text import listing

#: What a user may give as `prices`. `loaders.price_files.load_prices` reads it.
PriceTable = str | PathLike[str] | Mapping[str, Any]

#: No listed model charges more for a prompt of this length, so the list need not be loaded.
SHORT_PROMPT = 30_000
#: The date that a provider's reply adds to a model's name.
DATED = re.compile(r"-20\d\d-?\d\d-?\d\d$")
_MOST_FAULTS = 5
_NO_COST = Cost(0.0, "exact")
#: Why a cost is a lower bound, by `Call.unstated`. Each follows the word "because".
UNSTATED_CAUSES = {
    "cache_reads": (
        "the instrumentation records no cached tokens, so the input is priced as if all of it was "
        "cached. To price it as uncached, give your own price for the model, with no cache rates"
    ),
    "cache_lifetime": (
        "LangChain does not say how long a stream's cache writes are kept, so they are priced for "
        "five minutes. If you know, give your own price with cache_write equal to cache_write_1h"
    ),
}


class Prices:
    """Look up what a model costs. An unknown model has no price, and is never free.

    `prices` gives dollars per million tokens by model, and `source` is what errors call it.
    `free` names the models that cost nothing, and may hold patterns such as `ollama/*`.

    >>> from swarmeval.contracts.calls import Call
    >>> from swarmeval.pricing.prices import Prices
    >>> prices = Prices({"mine": {"input": 2, "output": 10}})
    >>> prices.price(Call(model="mine", input_tokens=50_000, output_tokens=1_000)).cost
    Cost(usd=0.11, basis='estimate')
    """

    def __init__(
        self,
        prices: Mapping[str, Any] | None = None,
        free: str | Iterable[str] | None = None,
        source: str = "prices",
    ) -> None:
        self._own = {} if prices is None else own_tariffs(prices, source)
        names = [free] if isinstance(free, str) else free or ()
        self._free = [name.casefold() for name in names]
        self._tariffs: dict[tuple[str, date | None, str | None], Tariff | None] = {}
        self._used: dict[str, Tariff | None] = {}
        self._faults: dict[str, None] = {}
        #: Whether the user gave any price.
        self.declared = bool(self._own or self._free)

    def price(
        self,
        call: Call,
        *,
        system: str | None = None,
        day: date | None = None,
        reprice: bool = False,
    ) -> Call:
        """The call with its `cost_usd` and `cost_basis`.

        Dollars that the call states stand, unless `reprice` is set and its tokens can be priced.
        `day` chooses the list prices, and is today by default. If the call names no model, the
        user's price for its `system` applies.
        """
        cost = call.cost
        if call.status != "refused" and (cost.usd is None or reprice):
            by_tokens = self._cost_of_tokens(call, system, day, reprice)
            if cost.usd is None or _is_better(by_tokens, cost, call):
                cost = by_tokens
        if call.status == "cached" and cost.usd and cost.basis == "exact":
            cost = Cost(cost.usd, "estimate")  # Nobody was billed this time.
        if call.fault and cost.basis != "exact" and len(self._faults) < _MOST_FAULTS:
            self._faults[call.fault] = None
        return call.but(cost_usd=cost.usd, cost_basis=cost.basis)

    def tariff(
        self, model: str, day: date | None = None, service_tier: str | None = None
    ) -> Tariff | None:
        """The model's tariff on a day, or today. None if it has none."""
        key = (model, day, service_tier)
        if key not in self._tariffs:
            self._tariffs[key] = self.own_tariff(model) or _listed(model, day, service_tier)
        return self._tariffs[key]

    def of(
        self,
        model: str | None,
        system: str | None,
        day: date | None = None,
        service_tier: str | None = None,
    ) -> Tariff | None:
        """The tariff of a model, or with no model the user's for a system. `notes` tells of it."""
        if model is not None:
            tariff = self.tariff(model, day, service_tier)
            self._used[f"{model} ({service_tier})" if service_tier else model] = tariff
            return tariff
        if system is None or not self.declared:
            return None
        tariff = self.own_tariff(system)
        if tariff:
            self._used[system] = tariff
        return tariff

    def own_tariff(self, model: str) -> Tariff | None:
        """The tariff that the user declared for a model, if any."""
        parts = model.strip().casefold().split("/")
        names = ["/".join(parts[start:]) for start in range(len(parts))]
        # A provider's reply adds a date to the name that was asked for.
        undated = [DATED.sub("", name) for name in names]
        for name in names + undated:
            if name in self._own:
                return self._own[name]
            if any(name == free or fnmatchcase(name, free) for free in self._free):
                return FREE
        return None

    def is_free(self, model: str) -> bool:
        """Whether the user declared that a model costs nothing."""
        return self.declared and self.own_tariff(model) is FREE

    def is_tiered(self, model: str, prompt: float, day: date | None) -> bool:
        """Whether one call with so many prompt tokens would cost more than the usual rates."""
        tariff = self.tariff(model, day) if prompt > SHORT_PROMPT else None
        return tariff is not None and tariff.at(prompt) != tariff.rates

    def notes(self) -> list[str]:
        """Sentences on the prices that were used or missing, and on usage that was not clear."""
        notes = []
        used = [tariff for tariff in self._used.values() if tariff]
        if self.declared and not any(tariff.declared for tariff in used):
            notes.append(
                "Your prices were not used. Check the models' names, or pass "
                f"{option('reprice', True)} to replace the dollars that the files have."
            )

        models_by_source: dict[str | None, list[str]] = {}
        for model, tariff in sorted(self._used.items()):
            models_by_source.setdefault(tariff.source if tariff else None, []).append(model)
        for source, models in models_by_source.items():
            if source:
                notes.append(f"The tokens of {listing(models)} are priced at {source}.")
            else:
                notes.append(
                    f"No price is known for {listing(models)}. Give one with the "
                    f"{option('prices')} option, or declare a model free."
                )
        for fault in self._faults:
            notes.append(f"Some costs are lower bounds or unknown, because {fault}.")
        return notes

    def _cost_of_tokens(
        self, call: Call, system: str | None, day: date | None, reprice: bool
    ) -> Cost:
        has_tokens = call.input_tokens or any(call.tokens)
        if not has_tokens and not self.declared:
            return UNKNOWN_COST
        if call.parts:
            costs = []
            for part in _parts(call):
                costs.append(self.price(part, system=system, day=day, reprice=reprice).cost)
            cost = total_cost(costs)
        else:
            tariff = self.of(call.model, system, day, call.service_tier)
            if tariff is FREE:
                return _NO_COST
            if tariff is None or not has_tokens:
                return UNKNOWN_COST
            cost = tariff.cost(call)
            if call.unstated and tariff.depends_on_unstated(call):
                self._faults[UNSTATED_CAUSES[call.unstated]] = None
        if call.is_counted or cost == _NO_COST:
            return cost
        return at_least(cost)


def _is_better(by_tokens: Cost, stored: Cost, call: Call) -> bool:
    """Whether a cost at the new prices replaces the dollars that a call has."""
    if by_tokens.basis != "lower_bound":
        return by_tokens.basis in PRICED
    # A bound at the old prices is no bound at the new ones.
    if stored.basis == "lower_bound":
        return True
    return stored.basis == "estimate" and call.unstated is not None


def _parts(call: Call) -> list[Call]:
    """A call's parts, each with its model and service tier. The first bears the web searches."""
    parts = [
        part.but(
            model=part.model or call.model, service_tier=part.service_tier or call.service_tier
        )
        for part in call.parts
    ]
    if not any(part.web_searches for part in parts):
        parts[0] = parts[0].but(web_searches=call.web_searches)
    return parts


def _listed(model: str, day: date | None, service_tier: str | None) -> Tariff | None:
    from swarmeval.pricing.list_prices import list_tariff

    return list_tariff(model.strip().casefold(), day, service_tier)
