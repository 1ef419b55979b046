"""The pieces of a page. Each shows as HTML in Jupyter and in reports, and as text in a terminal.

Blocks take plain text and escape it themselves, so users' text stays text.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

#: The key of an output's metadata that holds the step of a `Needs`.
NEEDS_KEY = "swarmeval_needs"


def plain(text: object) -> str:
    """Text on one line, with control characters spelled out so that no terminal obeys them."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(text))


def as_html(text: object) -> str:
    """Text that HTML shows literally."""
    return escape(plain(text))


def as_markdown(text: object) -> str:
    """Text that Markdown shows literally."""
    return re.sub(r"[\\`*_\[\]<>|$~&#!@]|^[-+](?= )|:(?=//)", r"\\\g<0>", plain(text))


class Block(ABC):
    """Something that a notebook cell can show."""

    @abstractmethod
    def to_text(self) -> str: ...

    @abstractmethod
    def to_markdown(self) -> str: ...

    @abstractmethod
    def to_html(self) -> str: ...

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        # Without the second class, JupyterLab reads the text between two dollar signs as math.
        return f'<div class="swarmeval mathjax_ignore">{self.to_html()}</div>'


@dataclass(frozen=True, repr=False)
class Text(Block):
    """A paragraph. A `lead` is the answer of a page; a `note` is small print."""

    text: str
    role: Literal["body", "lead", "note"] = "body"

    def to_text(self) -> str:
        return plain(self.text)

    def to_markdown(self) -> str:
        return f"**{as_markdown(self.text)}**" if self.role == "lead" else as_markdown(self.text)

    def to_html(self) -> str:
        style = {"lead": "font-size:1.3em", "note": "font-size:0.9em", "body": "font-size:1em"}
        return f'<p class="{self.role}" style="{style[self.role]}">{as_html(self.text)}</p>'


@dataclass(frozen=True, repr=False)
class Needs(Block):
    """A note that asks for more data. A report gathers the sections that hold nothing else."""

    purpose: str  #: Such as "To see what quality costs".
    step: str  #: Such as "add cost_usd to every row".

    @property
    def _note(self) -> Text:
        return Text(f"{self.purpose}, {self.step}.", "note")

    def to_text(self) -> str:
        return self._note.to_text()

    def to_markdown(self) -> str:
        return self._note.to_markdown()

    def to_html(self) -> str:
        return self._note.to_html()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, str]]:
        """Jupyter adds the HTML and the text, and keeps the step in the output's metadata."""
        return {}, {NEEDS_KEY: self.step}


@dataclass(frozen=True, repr=False)
class Heading(Block):
    """A heading that depends on the data, such as a scenario's name."""

    text: str
    level: int = 3

    def to_text(self) -> str:
        return plain(self.text)

    def to_markdown(self) -> str:
        return f"{'#' * self.level} {as_markdown(self.text)}"

    def to_html(self) -> str:
        return f"<h{self.level}>{as_html(self.text)}</h{self.level}>"


@dataclass(frozen=True, repr=False)
class Fold(Block):
    """A block that opens on a click. In print it is open."""

    title: str
    block: Block
    is_long: bool = False  #: If so, a terminal shows the title alone.

    def to_text(self) -> str:
        if self.is_long:
            return plain(self.title)
        return f"{plain(self.title)}:\n{self.block.to_text()}"

    def to_markdown(self) -> str:
        return self.block.to_markdown()

    def to_html(self) -> str:
        return f"<details><summary>{as_html(self.title)}</summary>{self.block.to_html()}</details>"


class Bullets(Block):
    """A list of sentences."""

    def __init__(self, items: Iterable[str]) -> None:
        self.items = list(items)

    def to_text(self) -> str:
        return "\n".join(f"- {plain(item)}" for item in self.items)

    def to_markdown(self) -> str:
        return "\n".join(f"- {as_markdown(item)}" for item in self.items)

    def to_html(self) -> str:
        return f"<ul>{''.join(f'<li>{as_html(item)}</li>' for item in self.items)}</ul>"


class Section(Block):
    """Blocks in order; None is skipped. In Jupyter each block becomes an output of its own.

    `summary` is JSON data that travels in the first output's metadata, under "swarmeval".
    A report collects it into `summary.json`. It includes the summaries of the sections inside.
    """

    def __init__(self, *blocks: Block | None, summary: Mapping[str, Any] | None = None) -> None:
        self.blocks: list[Block] = []
        self.summary: dict[str, Any] = {}
        for block in blocks:
            if isinstance(block, Section):
                self.blocks += block.blocks
                self.summary |= block.summary
            elif block is not None:
                self.blocks.append(block)
        self.summary |= summary or {}

    def __iter__(self) -> Iterator[Block]:
        return iter(self.blocks)

    def to_text(self) -> str:
        return "\n\n".join(block.to_text() for block in self)

    def to_markdown(self) -> str:
        return "\n\n".join(block.to_markdown() for block in self)

    def to_html(self) -> str:
        return "".join(block.to_html() for block in self)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        metadata = {"swarmeval": self.summary} if self.summary else None
        for block in self:
            display(block, metadata=metadata)  # type: ignore[no-untyped-call]
            metadata = None
