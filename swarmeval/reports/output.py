"""The files of a report: what they hold, and how they replace the previous ones."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarmeval.atomic import replacing
from swarmeval.errors import InputError
from swarmeval.reports.parameters import read_notebook
from swarmeval.views.blocks import as_html, plain

PAGE, NOTEBOOK, SUMMARY = "report.html", "report.ipynb", "summary.json"
SUMMARY_FORMAT = {"format": "swarmeval-summary", "format_version": 1}
NOTEBOOK_FORMAT = {"format": "swarmeval-report", "format_version": 1}
#: Every file that we write holds one of these, and no file without one is replaced.
_MARKS = (b'<meta name="generator" content="swarmeval', b'"format": "swarmeval-')


class ReportError(RuntimeError):
    """A notebook crashed, hung or lost its kernel. Its traceback, if any, is in the notes."""


@dataclass(frozen=True, repr=False)
class Report:
    """A finished report: its folder, and the contents of its `summary.json`."""

    folder: Path
    summary: dict[str, Any]

    @property
    def page(self) -> Path:
        return self.folder / PAGE

    @property
    def headline(self) -> str:
        return str(self.summary.get("headline") or "")

    @property
    def finding(self) -> str:
        """The headline, marked if the data is made up, for where it stands without its page."""
        if self.summary.get("simulated"):
            return f"Simulated data: {self.headline}"
        return self.headline

    def __repr__(self) -> str:
        return f"{plain(self.finding)}\nReport: {plain(self.page)}".lstrip()

    def _repr_html_(self) -> str:
        lines = f"<p>{as_html(self.finding)}</p><p>Report: <code>{as_html(self.page)}</code></p>"
        return f'<div class="mathjax_ignore">{lines}</div>'


def summary_of(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """The summaries of a notebook's sections, merged in order. NaN and infinity become None."""
    merged: dict[str, Any] = dict(SUMMARY_FORMAT)
    for cell in notebook["cells"]:
        for output in cell.get("outputs", ()):
            merged |= output.get("metadata", {}).get("swarmeval", {})
    return dict(json.loads(json.dumps(merged | SUMMARY_FORMAT), parse_constant=lambda _: None))


def as_json(data: object) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def sources_hash(notebook: Mapping[str, Any]) -> str:
    """Changes when a notebook is edited, but not when it is only run and saved."""
    sources = [cell["source"] for cell in notebook["cells"] if cell["source"]]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()


def _is_edited(notebook: Mapping[str, Any]) -> bool:
    written = notebook.get("metadata", {}).get("swarmeval", {}).get("sources")
    return written not in (None, sources_hash(notebook))


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder in which one of these names is a file that we did not write as it is."""
    for path in (folder / name for name in names):
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            continue
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        if not any(mark in content for mark in _MARKS):
            raise InputError(
                f"{path} was not written by swarmeval, and would be replaced. "
                "Choose another output folder."
            )
        if path.name == NOTEBOOK and _is_edited(read_notebook(path)):
            raise InputError(
                f"{path} has been edited, and would be replaced. "
                "Rename it, or choose another output folder."
            )


def publish(folder: Path, files: Mapping[str, str]) -> None:
    """Write all the files under hidden names, and only then give them their own."""
    check_replaceable(folder, files)
    try:
        with ExitStack() as drafts:
            for name, text in files.items():
                draft = drafts.enter_context(replacing(folder / name))
                draft.write_text(text, encoding="utf-8", errors="replace", newline="")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
