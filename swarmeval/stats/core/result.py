"""How a result object shows itself: the answer in one sentence, then the top of its tables."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from html import escape
from typing import Any, ClassVar

import pandas as pd

from swarmeval.errors import InputError

#: A result shows at most this much of each table, so that it fits on one screen.
MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 8, 8, 36


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


_FORMAT: dict[str, Any] = {"na_rep": "unknown", "float_format": _number}


class Result(ABC):
    """The base of result objects. `swarmeval.views` words and draws them for readers."""

    _made_by: ClassVar[str]  #: The public function that returns this result.
    _shown: ClassVar[tuple[str, ...]]  #: The fields that are shown, each a table.
    _columns: ClassVar[Mapping[str, tuple[str, ...]]] = {}  #: By table. The default is the first.

    @classmethod
    def expect(cls, given: object) -> None:
        """Refuse anything but this kind of result, and name the function that makes it."""
        if not isinstance(given, cls):
            raise InputError(
                f"This takes the result of se.{cls._made_by}, not this {type(given).__name__}."
            )

    @abstractmethod
    def _title(self) -> str:
        """The answer, in one sentence."""

    def _tables(self) -> dict[str, pd.DataFrame]:
        """The tables to show, by the name of their field, with the most important rows first."""
        return {name: getattr(self, name) for name in self._shown}

    def _excerpts(self) -> list[tuple[str, pd.DataFrame]]:
        """The part of each table that is shown, under a caption that says how large it is."""
        excerpts = []
        for name, table in self._tables().items():
            if table.empty:
                continue
            columns = list(self._columns.get(name, table.columns[:MOST_COLUMNS]))
            part = table[columns].head(MOST_ROWS).rename(index=_shorten).map(_shorten)
            cuts = [
                f"{shown} of {whole:,} {noun}"
                for shown, whole, noun in zip(
                    part.shape, table.shape, ("rows", "columns"), strict=True
                )
                if shown < whole
            ]
            caption = f".{name} ({', '.join(cuts)})" if cuts else f".{name}"
            excerpts.append((caption, part))
        return excerpts

    def __repr__(self) -> str:
        tables = [f"{caption}\n{part.to_string(**_FORMAT)}" for caption, part in self._excerpts()]
        return "\n\n".join([self._title(), *tables])

    def _repr_html_(self) -> str:
        tables = "".join(
            f"<p><code>{caption}</code></p>{part.to_html(border=0, **_FORMAT)}"
            for caption, part in self._excerpts()
        )
        return f'<div class="mathjax_ignore"><p><b>{escape(self._title())}</b></p>{tables}</div>'


def _shorten(cell: Any) -> Any:
    """A list as its length and first items, and long text without its middle."""
    if isinstance(cell, list):
        cell = f"{len(cell):,}: {', '.join(map(str, cell[:2]))}" if cell else "0"
    if isinstance(cell, str) and len(cell) > MOST_CHARACTERS:
        half = MOST_CHARACTERS // 2
        return f"{cell[: half - 1]}…{cell[-half:]}"
    return cell
