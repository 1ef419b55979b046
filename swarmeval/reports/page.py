"""An executed notebook as one offline page: its prose and outputs, and none of its code.

Nothing in a notebook is trusted. Its HTML is cut down to a list of harmless tags, its figures
become images, which run no scripts, and the page's policy forbids every request besides.
"""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from itertools import groupby
from pathlib import Path
from string import Template
from typing import Any

import mistune
import nh3

from swarmeval.reports.parameters import tags
from swarmeval.views.blocks import NEEDS_KEY, as_html

_HERE = Path(__file__).parent
_HIDDEN_TAGS = {"remove-cell", "injected-parameters"}
_IMAGES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif")
_NEEDS_SCRIPTS = re.compile(r"application/(vnd\.jupyter\.widget|javascript)")
_HEADING = re.compile(r"<h([12])\b[^>]*>(.*?)</h\1>", re.DOTALL)
_MAIN_HEADING = re.compile(r"<h1\b.*?</h1>", re.DOTALL)
_ONLY_HEADING = re.compile(r"<h2>([^<]*)</h2>\s*")
_STARTS_SECTION = re.compile(r"(<div\b[^>]*>)?<h[12]\b")
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_FIGURE = "<figure>"

_markdown = mistune.create_markdown(
    renderer=mistune.HTMLRenderer(escape=False, allow_harmful_protocols=True),  # `_clean` follows.
    plugins=["table", "strikethrough"],
)


def _offline(tag: str, attribute: str, value: str) -> str | None:
    """Images must be inside the page, and links must be ordinary ones."""
    allowed = {"src": ("data:image/",), "href": ("http://", "https://", "mailto:", "#")}
    return value if value.startswith(allowed.get(attribute, "")) else None


def _clean(html: str) -> str:
    return nh3.clean(
        html,
        tags=nh3.ALLOWED_TAGS - {"area", "map", "nav", "figure"},
        attributes={
            "*": {"class", "style"},
            "a": {"href"},
            "img": {"src", "alt", "width"},
            "ol": {"start"},
            "td": {"colspan", "rowspan"},
            "th": {"colspan", "rowspan"},
        },
        attribute_filter=_offline,
        url_schemes={"data", "http", "https", "mailto"},
        filter_style_properties={"text-align", "font-weight", "color", "background-color"},
    )


def _image_address(kind: str, content: str) -> str:
    data = base64.b64encode(content.encode()).decode() if kind.endswith("xml") else content
    return f"data:{kind};base64,{''.join(data.split())}"


def _prose(cell: Mapping[str, Any]) -> str:
    html = str(_markdown(cell["source"]))
    for name, bundle in cell.get("attachments", {}).items():
        for kind in filter(bundle.__contains__, _IMAGES):
            address = escape(f"data:{kind};base64,{bundle[kind]}")
            html = html.replace(f'"{mistune.escape_url("attachment:" + name)}"', f'"{address}"')
    return _clean(html)


def _preformatted(text: str) -> str:
    return f"<pre>{escape(_COLOURS.sub('', text))}</pre>"


def _figure(address: str, metadata: Mapping[str, Any]) -> str:
    attributes = f'alt="{as_html(metadata.get("alt", "Figure"))}"'
    if "width" in metadata:
        attributes += f' width="{as_html(metadata["width"])}"'
    return f'{_FIGURE}<img {attributes} src="{escape(address)}"></figure>'


def _output(output: Mapping[str, Any]) -> str:
    if output.get("name") == "stdout":
        return _preformatted(output["text"])
    data = output.get("data", {})
    text = str(data.get("text/plain", ""))
    if any(map(_NEEDS_SCRIPTS.match, data)):
        return ""
    for kind in filter(data.__contains__, _IMAGES):
        return _figure(_image_address(kind, data[kind]), output.get("metadata", {}).get(kind, {}))
    if "text/html" in data:
        return _clean(data["text/html"])
    if "text/markdown" in data:
        return _prose({"source": data["text/markdown"]})
    return _preformatted(text) if text else ""


@dataclass(frozen=True)
class _Fragment:
    """A cell's prose, or one output."""

    html: str
    step: str | None = None  #: What the reader must do, if it only asks for more data.


def _fragments(notebook: Mapping[str, Any]) -> Iterator[_Fragment]:
    for cell in notebook["cells"]:
        if _HIDDEN_TAGS.isdisjoint(tags(cell)):
            if cell["cell_type"] == "markdown":
                yield _Fragment(_prose(cell))
            for output in cell.get("outputs", ()):
                html = _output(output)
                step = output.get("metadata", {}).get(NEEDS_KEY)
                if html:
                    yield _Fragment(html, step if isinstance(step, str) else None)


def _sections(fragments: Iterable[_Fragment]) -> list[list[_Fragment]]:
    sections: list[list[_Fragment]] = []
    for fragment in fragments:
        if not sections or _STARTS_SECTION.match(fragment.html):
            sections.append([])
        sections[-1].append(fragment)
    return sections


def _gather_requests(fragments: Iterable[_Fragment]) -> list[str]:
    """The page's HTML, with one line in place of the sections that only ask for more data.

    The line stands where the last of them stood.
    """
    kept: list[str] = []
    headings_by_step: dict[str, list[str]] = {}
    place = 0
    for first, *rest in _sections(fragments):
        heading = _ONLY_HEADING.fullmatch(first.html)
        if heading and len(rest) == 1 and rest[0].step:
            headings_by_step.setdefault(rest[0].step, []).append(f"“{heading[1]}”")
            place = len(kept)
        else:
            kept += [fragment.html for fragment in (first, *rest)]
    if headings_by_step:
        requests = " ".join(
            f"For {' and '.join(headings)}, {as_html(step)}."
            for step, headings in headings_by_step.items()
        )
        kept.insert(
            place,
            f'<p class="note needs"><strong>More data would say more.</strong> {requests}</p>',
        )
    return kept


def notebook_page(
    notebook: Mapping[str, Any], name: str, title: str | None = None, index: str | None = None
) -> str:
    """The page of an executed notebook.

    `title` replaces its main heading, and `name` stands in if there is neither. `index` is the
    address of its batch's index.
    """
    parts = []
    fragments = _gather_requests(_fragments(notebook))
    for are_figures, run in groupby(fragments, lambda html: html.startswith(_FIGURE)):
        html = "\n".join(run)
        parts.append(f'<div class="figures">{html}</div>' if are_figures else html)
    body = "\n".join(parts)
    if title is not None:
        body = _MAIN_HEADING.sub(lambda _: f"<h1>{as_html(title)}</h1>", body, count=1)
    return page(body, name, index)


def page(body: str, name: str, index: str | None = None) -> str:
    """Trusted HTML in the page's frame, with a contents list of its second-level headings."""
    titles: list[str] = []
    links: list[str] = []

    def anchor(heading: re.Match[str]) -> str:
        text = re.sub(r"<[^>]*>", "", heading[2])
        if heading[1] == "1":
            titles.append(text)
            return heading[0]
        links.append(f'<a href="#section-{len(links) + 1}">{text}</a>')
        return f'<h2 id="section-{len(links)}">{heading[2]}</h2>'

    body = _HEADING.sub(anchor, body)
    if len(links) < 2:
        links = []
    if index is not None:
        links.insert(0, f'<a href="{escape(index)}">← All reports</a>')
    return Template((_HERE / "page.html").read_text(encoding="utf-8")).substitute(
        title=titles[0] if titles else as_html(name),
        style=(_HERE / "page.css").read_text(encoding="utf-8"),
        contents=f'<nav aria-label="Contents">{" ".join(links)}</nav>' if links else "",
        body=body,
    )
