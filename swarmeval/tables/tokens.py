"""Token counts."""

from typing import Any

import numpy as np

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.tables.cells import Cells
from swarmeval.tables.columns import plain
from swarmeval.text import listing


def part_cached_tokens(cells: Cells, table: dict[str, Any]) -> None:
    """Under OpenAI's and LiteLLM's names, the input includes the cached tokens. Ours does not."""
    if plain(cells.headers.get("input_tokens")) == "prompttokens":
        parts = [name for name in TOKEN_COLUMNS[2:] if name in table]
    elif plain(cells.headers.get("cache_read_tokens")) == "cachedtokens":
        parts = ["cache_read_tokens"]
    else:
        return
    if parts and "input_tokens" in table:
        table["input_tokens"] = table["input_tokens"] - np.nansum([table[n] for n in parts], axis=0)
        cells.reject(
            table["input_tokens"] < 0,
            "input_tokens",
            f"less than the cached tokens. If it excludes them, name the columns input_tokens and "
            f"{listing(parts)}.",
        )
