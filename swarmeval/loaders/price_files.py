"""Read the user's prices, from a dict or from a TOML, JSON or CSV file."""

import math
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from swarmeval.errors import InputError
from swarmeval.loaders.files import read_json, reading
from swarmeval.loaders.formats.table.read import read_tables
from swarmeval.pricing.own_prices import OwnPrice
from swarmeval.pricing.prices import Prices, PriceTable
from swarmeval.settings import read_toml
from swarmeval.tables.cells import Cells

_RATES = tuple(OwnPrice.model_fields)
_REQUIRED = ("model", "input", "output")


def load_prices(prices: PriceTable | None, free: str | Iterable[str] | None = None) -> Prices:
    """The `Prices` for the options `prices` and `free` of `load_attempts` and `Recorder`."""
    if not isinstance(prices, str | PathLike):
        return Prices(prices, free)
    table = _read_file(Path(prices).expanduser())
    if not table:
        raise InputError(f"{prices} has no prices.")
    return Prices(table, free, source=str(prices))


def _read_file(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".toml":
        return read_toml(path)
    if suffix == ".json":
        with reading(path):
            return read_json(path)
    return _read_table(path)


def _read_table(path: Path) -> dict[str, dict[str, float]]:
    fields = dict.fromkeys(("model", *_RATES), ())
    first_sheet = next(iter(read_tables(path, fields).values()))
    cells = Cells(first_sheet, str(path), fields, _RATES)
    if not all(name in cells for name in _REQUIRED):
        raise InputError(f"{path} needs the columns model, input and output.")

    models = cells.text("model", required=True)
    cells.reject(models.duplicated(), "model", "which an earlier row has priced.")
    prices: dict[str, dict[str, float]] = {model: {} for model in models}
    for name in _RATES:
        if name not in cells:
            continue
        column = cells.numbers(name, required=name in _REQUIRED).tolist()
        for model, rate in zip(models, column, strict=True):
            if not math.isnan(rate):
                prices[model][name] = rate
    cells.raise_problems()
    return prices
