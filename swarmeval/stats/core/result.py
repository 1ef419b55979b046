"""How a result object shows itself: one line, then its tables under their own column names."""

from abc import ABC, abstractmethod
from html import escape
from typing import Any, ClassVar

import pandas as pd

from swarmeval.errors import InputError

_FORMAT: dict[str, Any] = {"na_rep": "unknown", "float_format": "{:.4g}".format, "max_rows": 40}


class Result(ABC):
    """The base of result objects. `swarmeval.views` words and draws them for readers."""

    _made_by: ClassVar[str]
    _shown: ClassVar[tuple[str, ...]]

    @classmethod
    def expect(cls, given: object) -> None:
        """Refuse anything but this kind of result, and name the function that makes it."""
        if not isinstance(given, cls):
            raise InputError(
                f"This takes the result of se.{cls._made_by}, not this {type(given).__name__}."
            )

    @abstractmethod
    def _title(self) -> str: ...

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name in self._shown if len(table := getattr(self, name))}

    def __repr__(self) -> str:
        tables = (f".{name}\n{t.to_string(**_FORMAT)}" for name, t in self._tables().items())
        return "\n\n".join([self._title(), *tables])

    def _repr_html_(self) -> str:
        tables = "".join(
            f"<p><code>.{name}</code></p>{table.to_html(border=0, **_FORMAT)}"
            for name, table in self._tables().items()
        )
        return f'<div class="mathjax_ignore"><p><b>{escape(self._title())}</b></p>{tables}</div>'
