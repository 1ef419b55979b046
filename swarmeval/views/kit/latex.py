"""A table as LaTeX that needs only the booktabs package."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from swarmeval.views.blocks import plain
from swarmeval.views.kit.cells import Cell

#: pdfLaTeX has Greek letters only in math, and none for those that look like Latin ones.
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
}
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
    "→": r"$\rightarrow$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "§": r"\S{}",
    **{
        letter: f"$\\{name.lower() if letter.islower() else name.capitalize()}$"
        for letter, name in _GREEK.items()
    },
    "∞": r"$\infty$",
    "\N{NO-BREAK SPACE}": "~",
}
_ESCAPES = str.maketrans(_LATEX)
#: How each unit is written beside a number.
_UNITS = {
    "$": re.compile(r"\$(?=\d)"),
    "tokens": re.compile(r"(?<=\d) tokens"),
    "s": re.compile(r"(?<=\d)\xa0s\b"),
    "%": re.compile(r"(?<=\d)%"),
    "×": re.compile(r"(?<=\d)×"),
}
#: With the graphicx package, a table that is too wide shrinks to fit. Without it, nothing happens.
_SHRINK_TO_FIT = (
    r"\providecommand{\resizebox}[3]{#3}%",
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
)


def literal(text: str) -> str:
    """Text that LaTeX shows as it is."""
    return re.sub("-(?=-)", "-{}", plain(text).translate(_ESCAPES))  # Two make a dash.


def tabular(
    columns: Mapping[str, Sequence[Cell]], right: Sequence[bool], headings: Mapping[int, str]
) -> list[str]:
    """The lines of a `tabular`. A heading goes above the row whose number is its key."""
    texts = []
    for (header, cells), is_numeric in zip(columns.items(), right, strict=True):
        column = _unit_in_header(header, cells) if is_numeric else [Cell(header), *cells]
        digits = max(_digits(cell.detail) for cell in column)
        texts.append([_cell(cell, digits) for cell in column])
    head, *rows = (" & ".join(row) + r" \\" for row in zip(*texts, strict=True))
    align = "".join("r" if is_numeric else "l" for is_numeric in right)
    lines = [rf"\begin{{tabular}}{{{align}}}", r"\toprule", head, r"\midrule"]
    for number, row in enumerate(rows):
        if number in headings:
            if number:
                lines.append(r"\midrule")
            heading = rf"\textit{{{literal(headings[number])}}}"
            lines.append(rf"\multicolumn{{{len(right)}}}{{l}}{{{heading}}} \\")
        lines.append(row)
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def floating(lines: list[str], caption: str, label: str | None, wide: bool) -> list[str]:
    """A `tabular` inside a `table`, under its caption."""
    environment = "table*" if wide else "table"
    start = [rf"\begin{{{environment}}}[t]", r"\centering"]
    if caption or label:
        start.append(rf"\caption{{{literal(caption)}}}")
    if label:
        start.append(rf"\label{{{label}}}")
    start += [r"\smallskip\small", *_SHRINK_TO_FIT]
    return [*start, *lines[:-1], lines[-1] + "}", rf"\end{{{environment}}}"]


def _unit_in_header(header: str, cells: Sequence[Cell]) -> list[Cell]:
    """The header and the cells. A unit that every number has goes from the cells to the header."""
    numbers = [cell.text for cell in cells if re.search(r"\d", cell.text)]
    for unit, pattern in _UNITS.items():
        if numbers and all(map(pattern.search, numbers)):
            if unit not in header.lower().split():
                header = f"{header} ({unit})"
            cells = [replace(cell, text=pattern.sub("", cell.text)) for cell in cells]
            break
    return [Cell(header), *cells]


def _digits(text: str) -> int:
    return sum(map(str.isdigit, text))


def _cell(cell: Cell, digits: int) -> str:
    """A cell whose detail is as wide as one with so many digits, to keep the values in line."""
    text = rf"\textbf{{{literal(cell.text)}}}" if cell.bold else literal(cell.text)
    if cell.detail:
        lacking = "0" * (digits - _digits(cell.detail))
        space = rf"\hphantom{{{lacking}}}" if lacking else ""
        text += rf"\,{{\scriptsize {space}{literal(cell.detail)}}}"
    if cell.mark:
        text += rf"\rlap{{\textsuperscript{{{literal(cell.mark)}}}}}"
    return text
