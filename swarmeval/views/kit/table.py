"""A table for readers, and its exports."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from wcwidth import wcswidth

from swarmeval.errors import InputError, unknown_choice
from swarmeval.views.blocks import Block, as_html, as_markdown, plain
from swarmeval.views.kit import latex
from swarmeval.views.kit.cells import Cell
from swarmeval.views.kit.format import UNKNOWN

_NUMERIC = re.compile(rf"({UNKNOWN}|—|no success)$|[≈≥≤<>]?\s?[+−]?\$?[\d∞][\d.,]*($|[\s%×–])")
_MARK_STYLE = "display:inline-block;width:0;line-height:0;font-size:0.7em"
_HIGHLIGHTED_ROW = '<tr class="highlight" style="font-weight:600">'


class Table(Block):
    """Formatted columns under readable headers.

    `data` holds the values behind them at full precision, and is what `to_csv` writes.
    `highlight` is the first cell of the row to set in bold. `headings` are by the number of the
    row that each goes above.
    """

    def __init__(
        self,
        columns: Mapping[str, Iterable[object]],
        *,
        data: pd.DataFrame | None = None,
        caption: str = "",
        highlight: str | None = None,
        headings: Mapping[int, str] | None = None,
    ) -> None:
        self._cells = {header: list(map(_as_cell, cells)) for header, cells in columns.items()}
        self.columns = {header: list(map(str, cells)) for header, cells in self._cells.items()}
        self.data = pd.DataFrame(self.columns) if data is None else data
        self.caption = caption
        self.highlight = highlight
        self.headings = dict(headings or {})
        self._body = list(zip(*self._cells.values(), strict=True))
        self._right = [all(map(_NUMERIC.match, cells)) for cells in self.columns.values()]
        if self._right:
            self._right[0] = False  # The first column holds names, even if they look like numbers.

    def _text_rows(self, escape: Callable[[str], str], bold: str, heading: str) -> list[list[str]]:
        """The header and all rows as text. `bold` and `heading` are templates for those."""
        rows = [list(map(escape, self.columns))]
        for number, row in enumerate(self._body):
            if number in self.headings:
                title = heading.format(escape(self.headings[number]))
                rows.append([title, *("" for _ in row[1:])])
            texts = []
            for cell in row:
                text = bold.format(escape(cell.text)) if cell.bold else escape(cell.text)
                texts.append(str(Cell(text, escape(cell.detail), mark=cell.mark)))
            rows.append(texts)
        return rows

    def to_text(self) -> str:
        rows = self._text_rows(plain, bold="**{}**", heading="{}:")
        widths = [max(map(wcswidth, cells)) for cells in zip(*rows, strict=True)]

        def pad(cell: str, width: int, right: bool) -> str:
            space = " " * (width - wcswidth(cell))
            return space + cell if right else cell + space

        lines = ["  ".join(map(pad, row, widths, self._right)).rstrip() for row in rows]
        return "\n".join([*lines, plain(self.caption)]).rstrip()

    def to_markdown(self) -> str:
        rows = self._text_rows(as_markdown, bold="**{}**", heading="*{}*")
        rows.insert(1, ["---:" if right else "---" for right in self._right])
        lines = [f"| {' | '.join(row)} |" for row in rows]
        return "\n".join([*lines, "", as_markdown(self.caption)]).rstrip()

    def to_html(self) -> str:
        def cells(row: Iterable[Cell], tag: str) -> str:
            html = ""
            for cell, right in zip(row, self._right, strict=True):
                side = "right" if right else "left"
                html += f'<{tag} style="text-align:{side}">{_cell_html(cell)}</{tag}>'
            return html

        head = map(Cell, self.columns)
        body = ""
        for number, row in enumerate(self._body):
            if number in self.headings:
                heading = f"<i>{as_html(self.headings[number])}</i>"
                body += (
                    f'<tr><th colspan="{len(row)}" style="text-align:left">{heading}</th></tr>\n'
                )
            start = _HIGHLIGHTED_ROW if row[0].text == self.highlight else "<tr>"
            body += f"{start}{cells(row, 'td')}</tr>\n"
        caption = f'<p class="note">{as_html(self.caption)}</p>' if self.caption else ""
        return (
            f'<div class="table"><table><thead><tr>{cells(head, "th")}</tr></thead>\n'
            f"<tbody>{body}</tbody></table></div>{caption}"
        )

    def to_latex(
        self, *, label: str | None = None, wide: bool = False, tabular_only: bool = False
    ) -> str:
        """LaTeX that needs the booktabs package. A column's unit is in its header.

        Args:
            label: The name by which `\\ref` finds the table, such as "tab:results".
            wide: True spans both columns of a two-column paper.
            tabular_only: True gives the bare `tabular`, for a `table` and a caption of your own.

        Returns:
            A `table` with the caption. Without a caption, a label or `wide`, it is a `tabular`.
        """
        if label is not None and not re.fullmatch(r"[\w:./-]+", label, re.ASCII):
            raise InputError(f"The label {label!r} may have only letters, digits and : . / - _")
        lines = latex.tabular(self._cells, self._right, self.headings)
        if not tabular_only and (self.caption or label or wide):
            lines = latex.floating(lines, self.caption, label, wide)
        return "\n".join(lines)

    def to_csv(self) -> str:
        """The values at full precision, safe to open in a spreadsheet."""
        from swarmeval.tables.spreadsheet import spreadsheet_safe

        named = any(self.data.index.names)
        return spreadsheet_safe(self.data.reset_index(drop=not named)).to_csv(index=False)

    def save(self, path: str | Path, **latex_options: Any) -> None:
        """Write a `.md`, `.tex` or `.csv` file. A `.tex` file takes the options of `to_latex`."""
        path = Path(path)
        writers: dict[str, Callable[..., str]] = {
            ".md": self.to_markdown,
            ".tex": self.to_latex,
            ".csv": self.to_csv,
        }
        suffix = path.suffix.lower()
        if suffix not in writers:
            raise unknown_choice("table format", suffix, writers)
        if latex_options and suffix != ".tex":
            raise InputError(f"{min(latex_options)} is an option of .tex files only.")
        encoding = "utf-8-sig" if suffix == ".csv" else "utf-8"  # Excel needs the mark.
        path.write_text(
            writers[suffix](**latex_options).rstrip("\n") + "\n", encoding=encoding, newline=""
        )


def _as_cell(value: object) -> Cell:
    return value if isinstance(value, Cell) else Cell(str(value))


def _cell_html(cell: Cell) -> str:
    text = f"<b>{as_html(cell.text)}</b>" if cell.bold else as_html(cell.text)
    if cell.detail:
        text += f" <small>{as_html(cell.detail)}</small>"
    if cell.mark:
        text += f'<sup style="{_MARK_STYLE}">{as_html(cell.mark)}</sup>'
    return text
