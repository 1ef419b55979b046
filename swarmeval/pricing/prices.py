"""Price tokens: by the user's own table, as free, or at list prices."""

import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from datetime import date
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from swarmeval.contracts.money import CostBasis
from swarmeval.errors import InputError, unknown_choice
from swarmeval.text import listing

PriceTable = str | PathLike[str] | Mapping[str, Any]


class Rates(NamedTuple):
    """Dollars per million tokens, in the order of the attempts table's token columns."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost(self, tokens: Iterable[Any]) -> Any:
        """The dollars for four token counts, or for four columns of them."""
        return sum(rate * count for rate, count in zip(self, tokens, strict=True)) / 1e6


class Tariff(NamedTuple):
    """A model's rates, and the dearer ones for a call whose prompt is over some length."""

    rates: Rates
    source: str
    tiers: tuple[tuple[int, Rates], ...] = ()

    def at(self, prompt: float) -> Rates:
        """The rates of a call with so many prompt tokens, cached ones included."""
        return next((rates for start, rates in reversed(self.tiers) if prompt > start), self.rates)

    @property
    def basis(self) -> CostBasis:
        return "exact" if self.source == FREE else "estimate"


class Cost(NamedTuple):
    usd: float | None
    basis: CostBasis


FREE, OWN = "no cost, as declared", "your own prices"
_UNUSED = (
    "Your prices were not used. Check the models' names, or pass reprice=True to replace the "
    "dollars that the files have."
)
#: No listed model charges more for a prompt of this length, so the list need not be loaded.
_SHORT_PROMPT = 30_000
_DATE = re.compile(r"-20\d\d-?\d\d-?\d\d$")


class Prices:
    """Look up what a model costs. An unknown model has no price, and is never free.

    `prices` is a dict, or a TOML, JSON or CSV file, of dollars per million tokens by model:
    `{"my-model": {"input": 0.5, "output": 1.5}}`, with optional `cache_read` and `cache_write`.
    `free` names the models that cost nothing, and may hold patterns such as `ollama/*`.
    """

    def __init__(self, prices: PriceTable | None = None, free: str | Iterable[str] | None = None):
        self._own = _own_rates({} if prices is None else prices)
        self._free = [name.casefold() for name in ([free] if isinstance(free, str) else free or ())]
        self._tariffs: dict[tuple[str, date | None], Tariff | None] = {}
        self._used: dict[str, Tariff | None] = {}
        #: Whether the user gave any price.
        self.declared = bool(self._own or self._free)

    def tariff(self, model: str, day: date | None = None) -> Tariff | None:
        """The model's tariff on a day, or today. None if it has none."""
        if (model, day) not in self._tariffs:
            self._tariffs[model, day] = self.own_tariff(model) or _listed(model, day)
        return self._tariffs[model, day]

    def of(self, model: str | None, system: str | None, day: date | None = None) -> Tariff | None:
        """The tariff to price an attempt at. With no model, the user may price its system."""
        if model is not None:
            self._used[model] = self.tariff(model, day)
            return self._used[model]
        if system is not None and (tariff := self.own_tariff(system)):
            return self._used.setdefault(system, tariff)
        return None

    def is_tiered(self, model: str, prompt: float, day: date | None) -> bool:
        """Whether one call with so many prompt tokens would cost more than the usual rates."""
        tariff = self.tariff(model, day) if prompt > _SHORT_PROMPT else None
        return tariff is not None and tariff.at(prompt) != tariff.rates

    def call(
        self,
        model: str,
        input_tokens: float,
        output_tokens: float,
        cache_read_tokens: float = 0,
        cache_creation_tokens: float = 0,
    ) -> Cost:
        """The cost of one call. `input_tokens` excludes the cached ones."""
        tariff = self.tariff(model)
        if tariff is None:
            return Cost(None, "unknown")
        prompt = input_tokens + cache_read_tokens + cache_creation_tokens
        tokens = (input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens)
        return Cost(tariff.at(prompt).cost(tokens), tariff.basis)

    def notes(self) -> list[str]:
        """Sentences on the prices that `of` gave, and on the user's that it never needed."""
        models: dict[str | None, list[str]] = {}
        for model, tariff in sorted(self._used.items()):
            models.setdefault(tariff and tariff.source, []).append(model)
        unused = self.declared and not models.keys() & {OWN, FREE}
        return [_UNUSED] * unused + [
            f"The tokens of {listing(names)} are priced at {source}."
            if source
            else f"No price is known for {listing(names)}. Give one with the prices option, "
            "or declare a model free."
            for source, names in models.items()
        ]

    def own_tariff(self, model: str) -> Tariff | None:
        """The tariff that the user declared for a model, if any."""
        parts = model.strip().casefold().split("/")
        names = ["/".join(parts[start:]) for start in range(len(parts))]
        # A provider's reply adds a date to the name that was asked for.
        for name in (*names, *(_DATE.sub("", name) for name in names)):
            if name in self._own:
                rates = self._own[name]
                return Tariff(rates, OWN if any(rates) else FREE)
            if any(name == free or fnmatchcase(name, free) for free in self._free):
                return Tariff(Rates(0, 0, 0, 0), FREE)
        return None


def _listed(model: str, day: date | None) -> Tariff | None:
    from swarmeval.pricing.list_prices import list_tariff

    return list_tariff(model.strip().casefold(), day)


def _own_rates(prices: PriceTable) -> dict[str, Rates]:
    source = "prices"
    if isinstance(prices, str | PathLike):
        source, prices = str(prices), _read_prices(Path(prices).expanduser())
        if not prices:
            raise InputError(f"{source} has no prices.")
    if not isinstance(prices, Mapping):
        raise InputError(f"{source} must give each model's rates under its name.")
    return {
        str(model).strip().casefold(): _rates(rates, f"{source}, model {model!r}")
        for model, rates in prices.items()
    }


def _rates(given: Any, where: str) -> Rates:
    if not isinstance(given, Mapping):
        raise InputError(f'{where}: expected rates such as {{"input": 0.5, "output": 1.5}}.')
    if strays := [name for name in given if name not in Rates._fields]:
        if isinstance(given[strays[0]], Mapping):
            raise InputError(f'{where}: put a name with a dot in quotes, as in ["gpt-4.1"].')
        raise InputError(f"{where}: {unknown_choice('rate', strays[0], Rates._fields)}")
    known = {name: rate for name, rate in given.items() if rate is not None}
    rates = {"cache_read": known.get("input"), "cache_write": known.get("input")} | known
    for name in Rates._fields:
        rate = rates.get(name)
        if rate is None:
            raise InputError(f"{where} has no {name} price.")
        if isinstance(rate, bool) or not isinstance(rate, int | float) or not 0 <= rate < math.inf:
            raise InputError(f"{where}: {name} is {rate!r}, not dollars per million tokens.")
    return Rates(**{name: float(rates[name] or 0) for name in Rates._fields})


def _read_prices(path: Path) -> Any:
    from swarmeval.loaders.files import read_json, read_utf8, reading
    from swarmeval.loaders.formats.table.read import read_tables
    from swarmeval.tables.cells import Cells

    with reading(path):
        if path.suffix.lower() == ".toml":
            return tomllib.loads(read_utf8(path).decode())
        if path.suffix.lower() == ".json":
            return read_json(path)
    fields = dict.fromkeys(("model", *Rates._fields), ())
    cells = Cells(next(iter(read_tables(path, fields).values())), str(path), fields, Rates._fields)
    if not all(name in cells for name in ("model", "input", "output")):
        raise InputError(f"{path} needs the columns model, input and output.")
    models = cells.text("model", required=True)
    cells.reject(models.duplicated(), "model", "which an earlier row has priced.")
    rates = {
        name: cells.numbers(name, required=name in ("input", "output")).tolist()
        for name in Rates._fields
        if name in cells
    }
    cells.raise_problems()
    return {
        model: {name: column[row] for name, column in rates.items() if not math.isnan(column[row])}
        for row, model in enumerate(models)
    }
