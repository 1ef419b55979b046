"""Check the user's own price table."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from swarmeval.errors import InputError
from swarmeval.pricing.tariffs import FREE, ONE_HOUR_FACTOR, Rates, Tariff
from swarmeval.settings import Settings, check_settings

_Dollars = Annotated[float, Field(ge=0, strict=True)]


class OwnPrice(Settings):
    """One model's prices, in dollars per million tokens, or per thousand web searches."""

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None
    cache_write_1h: _Dollars | None = None
    web_search: _Dollars | None = None

    def tariff(self) -> Tariff:
        """The tariff, with the usual value for each rate that was left out."""
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        one_hour = self.cache_write_1h
        if one_hour is None:
            one_hour = max(ONE_HOUR_FACTOR * self.input, write)
        rates = Rates(self.input, self.output, read, write, one_hour)
        if not any(rates):
            return FREE
        return Tariff(rates, "your own prices", web_search=self.web_search, declared=True)


def own_tariffs(prices: object, source: str) -> dict[str, Tariff]:
    """Each model's tariff, by its name in lower case. `source` is what errors call the table."""
    if not isinstance(prices, Mapping):
        raise InputError(f"{source} must give each model's rates under its name.")
    tariffs: dict[str, Tariff] = {}
    for model, given in prices.items():
        tariff = _checked(given, f"{source}, model {model!r}").tariff()
        if tariffs.setdefault(str(model).strip().casefold(), tariff) != tariff:
            raise InputError(f"{source} has two prices for {model!r}. Letter case does not count.")
    return tariffs


def _checked(given: Any, where: str) -> OwnPrice:
    if not isinstance(given, Mapping):
        raise InputError(f'{where}: expected rates such as {{"input": 0.5, "output": 1.5}}.')
    if any(isinstance(value, Mapping) for value in given.values()):
        raise InputError(f'{where}: put a name with a dot in quotes, as in ["gpt-4.1"].')
    known = {name: rate for name, rate in given.items() if rate is not None}
    return check_settings(OwnPrice, known, where, noun="rate")
