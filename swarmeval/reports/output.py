"""The files of a report: what they hold, and how they replace the previous ones."""

import json
import os
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarmeval.errors import InputError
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
        return str(self.summary.get("headline", ""))

    def __repr__(self) -> str:
        return f"{plain(self.headline)}\nReport: {plain(self.page)}".lstrip()

    def _repr_html_(self) -> str:
        lines = f"<p>{as_html(self.headline)}</p><p>Report: <code>{as_html(self.page)}</code></p>"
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


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder in which one of these names is a file that we did not write."""
    for path in (folder / name for name in names):
        try:
            if not any(map(path.read_bytes().__contains__, _MARKS)):
                raise InputError(
                    f"{path} was not written by swarmeval, and would be replaced. "
                    "Choose another output folder."
                )
        except FileNotFoundError:
            continue
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def publish(folder: Path, files: Mapping[str, str]) -> None:
    """Write all the files under hidden names, and only then give them their own."""
    check_replaceable(folder, files)
    drafts = {name: folder / f".{name}.{uuid.uuid4().hex[:8]}" for name in files}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            drafts[name].write_text(text, encoding="utf-8", errors="replace", newline="")
        for name, draft in drafts.items():
            draft.replace(folder / name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()
