"""A model's rates, and what a call costs at them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from swarmeval.contracts.calls import Call
from swarmeval.contracts.money import Cost, CostBasis, at_least

#: Anthropic, which sells one-hour cache writes, charges this many times the input price for them.
ONE_HOUR_FACTOR = 2


class Rates(NamedTuple):
    """Dollars per million tokens. The first four are in the order of the token columns."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float

    def cost(self, tokens: Iterable[Any]) -> Any:
        """The dollars for four token counts, or for four columns of them."""
        uncached, output, read, written = tokens
        cached = self.cache_read * read + self.cache_write * written
        return (self.input * uncached + self.output * output + cached) / 1e6

    def with_input_cached(self) -> "Rates":
        """The cheapest rates for input of which an unknown part came from the cache."""
        return self._replace(input=min(self.input, self.cache_read))


class Tariff(NamedTuple):
    """A model's rates, and the higher ones for a call whose prompt is over some length."""

    rates: Rates
    #: Where the rates come from, in words that follow "is priced at".
    source: str
    tiers: tuple[tuple[int, Rates], ...] = ()
    #: Dollars per thousand searches, if known.
    web_search: float | None = None
    #: Whether the user gave it.
    declared: bool = False
    #: Whether the real rates may be higher, as for a faster service tier that is not listed.
    is_floor: bool = False

    @property
    def is_free(self) -> bool:
        return not any(self.rates)

    @property
    def basis(self) -> CostBasis:
        if self.is_free:
            return "exact"
        return "lower_bound" if self.is_floor else "estimate"

    def at(self, prompt: float) -> Rates:
        """The rates of a call with so many prompt tokens, cached ones included."""
        for start, rates in reversed(self.tiers):
            if prompt > start:
                return rates
        return self.rates

    def depends_on_unstated(self, call: Call) -> bool:
        """Whether the call's cost depends on something that its usage does not say."""
        rates = self.rates
        if call.unstated == "cache_reads":
            return not rates.input == rates.cache_read == rates.cache_write
        return call.unstated == "cache_lifetime" and rates.cache_write_1h > rates.cache_write

    def cost(self, call: Call) -> Cost:
        """What a call's tokens and searches cost."""
        rates = self.at(call.prompt_tokens) if self.tiers and not call.is_total else self.rates
        if call.unstated == "cache_reads":
            rates = rates.with_input_cached()
        usd = rates.cost(call.tokens)
        usd += call.one_hour_cache_tokens * (rates.cache_write_1h - rates.cache_write) / 1e6
        if call.unstated and self.depends_on_unstated(call):
            return at_least(Cost(usd, self.basis))
        if not call.web_searches or self.is_free:
            return Cost(usd, self.basis)
        if self.web_search is None:
            return at_least(Cost(usd, self.basis))
        return Cost(usd + call.web_searches * self.web_search / 1000, self.basis)


FREE = Tariff(Rates(0, 0, 0, 0, 0), "no cost, as declared", declared=True)
