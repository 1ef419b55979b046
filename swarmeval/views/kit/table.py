"""A table for readers, and its exports."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd
from wcwidth import wcswidth

from swarmeval.errors import unknown_choice
from swarmeval.views.blocks import Block, as_html, as_markdown, plain
from swarmeval.views.kit.format import UNKNOWN

_NUMERIC = re.compile(rf"({UNKNOWN}|—|no success)$|[≈≥≤<>]?\s?[+−]?\$?[\d∞][\d.,]*($|[\s%×–])")
_HIGHLIGHTED_ROW = '<tr class="highlight" style="font-weight:600">'
_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{char: "{" + char + "}" for char in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",  # The default font has only curly quotes.
    "−": "$-$",
    "×": r"$\times$",
    "≈": r"$\approx$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "±": r"$\pm$",
    "∞": r"$\infty$",
    "\N{NO-BREAK SPACE}": "~",
}


class Table(Block):
    """Formatted columns under readable headers.

    `data` holds the values behind them at full precision, and is what `to_csv` writes.
    `highlight` is the first cell of the row to set in bold.
    """

    def __init__(
        self,
        columns: Mapping[str, Iterable[object]],
        *,
        data: pd.DataFrame | None = None,
        caption: str = "",
        highlight: str | None = None,
    ) -> None:
        self.columns = {header: [str(cell) for cell in cells] for header, cells in columns.items()}
        self.data = pd.DataFrame(self.columns) if data is None else data
        self.caption = caption
        self.highlight = highlight
        self._rows = [list(self.columns), *zip(*self.columns.values(), strict=True)]
        self._right = [all(map(_NUMERIC.match, cells)) for cells in self.columns.values()]
        if self._right:
            self._right[0] = False  # The first column holds names, even if they look like numbers.

    def to_text(self) -> str:
        rows = [[plain(cell) for cell in row] for row in self._rows]
        widths = [max(map(wcswidth, cells)) for cells in zip(*rows, strict=True)]

        def pad(cell: str, width: int, right: bool) -> str:
            space = " " * (width - wcswidth(cell))
            return space + cell if right else cell + space

        lines = ["  ".join(map(pad, row, widths, self._right)).rstrip() for row in rows]
        return "\n".join([*lines, plain(self.caption)]).rstrip()

    def to_markdown(self) -> str:
        rows = [list(map(as_markdown, row)) for row in self._rows]
        rows.insert(1, ["---:" if right else "---" for right in self._right])
        lines = [f"| {' | '.join(row)} |" for row in rows]
        return "\n".join([*lines, "", as_markdown(self.caption)]).rstrip()

    def to_html(self) -> str:
        def cells(row: Iterable[str], tag: str) -> str:
            html = ""
            for cell, right in zip(row, self._right, strict=True):
                side = "right" if right else "left"
                html += f'<{tag} style="text-align:{side}">{as_html(cell)}</{tag}>'
            return html

        head, *rows = self._rows
        body = ""
        for row in rows:
            start = _HIGHLIGHTED_ROW if row[0] == self.highlight else "<tr>"
            body += f"{start}{cells(row, 'td')}</tr>\n"
        caption = f'<p class="note">{as_html(self.caption)}</p>' if self.caption else ""
        return (
            f'<div class="table"><table><thead><tr>{cells(head, "th")}</tr></thead>\n'
            f"<tbody>{body}</tbody></table></div>{caption}"
        )

    def to_latex(self) -> str:
        """A `tabular` with the rules of the booktabs package."""
        escapes = str.maketrans(_LATEX)

        def literal(cell: str) -> str:
            return re.sub("-(?=-)", "-{}", plain(cell).translate(escapes))  # Two make a dash.

        head, *rows = (" & ".join(map(literal, row)) + r" \\" for row in self._rows)
        align = "".join("r" if right else "l" for right in self._right)
        start = [rf"\begin{{tabular}}{{{align}}}", r"\toprule", head, r"\midrule"]
        return "\n".join([*start, *rows, r"\bottomrule", r"\end{tabular}"])

    def to_csv(self) -> str:
        """The values at full precision, safe to open in a spreadsheet."""
        from swarmeval.tables.spreadsheet import spreadsheet_safe

        named = any(self.data.index.names)
        return spreadsheet_safe(self.data.reset_index(drop=not named)).to_csv(index=False)

    def save(self, path: str | Path) -> None:
        """Write a `.md`, `.tex` or `.csv` file."""
        path = Path(path)
        writers = {".md": self.to_markdown, ".tex": self.to_latex, ".csv": self.to_csv}
        suffix = path.suffix.lower()
        if suffix not in writers:
            raise unknown_choice("table format", suffix, writers)
        encoding = "utf-8-sig" if suffix == ".csv" else "utf-8"  # Excel needs the mark.
        path.write_text(writers[suffix]().rstrip("\n") + "\n", encoding=encoding, newline="")
