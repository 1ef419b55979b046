"""Tell attempts, records and runs apart from the start of each file, without pandas."""

import re
from pathlib import Path
from typing import Any, Literal

from swarmeval.errors import InputError
from swarmeval.loaders.files import container, head, head_text, reading
from swarmeval.loaders.find.paths import inputs
from swarmeval.tables.columns import table_kind

Kind = Literal["attempts", "records", "runs"]

_KEY = re.compile(r'"([^"\\]{1,80})"\s*:')
#: Keys that come early in the files of the harnesses that we read.
_HARNESS_KEYS = (
    {"eval", "task_id"},
    {"trial_name"},
    {"n_total_trials"},
    {"total_instances"},
    {"resolved"},
    {"agent_info", "user_info"},
)


def detect_kind(paths: Any) -> Kind:
    """Which loader fits these files. Attempts come first: records and runs are made from them."""
    kinds = set()
    for item in inputs(paths):
        if not isinstance(item.content, Path):
            kind = table_kind(item.content.columns)
        elif item.found and item.content.name == "metrics.json" and "runs" in kinds:
            continue
        else:
            kind = sniff(item.content)
        if kind == "attempts":
            return "attempts"
        kinds.add(kind)
    if not kinds:
        raise InputError(f"Found no result files in {paths}.")
    # Files that fit no kind go to `load_attempts`, which says what is wrong with them.
    return "records" if "records" in kinds else "runs" if "runs" in kinds else "attempts"


def is_inspect_json(start: bytes) -> bool:
    """Whether a JSON file starts as an Inspect log does."""
    return re.match(r'\{[^{\[]*"eval"\s*:\s*\{', head_text(start[:4096])) is not None


def sniff(path: Path) -> str | None:
    """The kind of results that a file seems to hold, if any."""
    with reading(path):
        start = head(path)
        stored = container(start)
        if stored == "json":
            return _json_kind(set(_KEY.findall(head_text(start))))
        if stored == "text":
            lines = head_text(start).splitlines()[:50]
            return next(filter(None, (table_kind(re.split("[,;\t|]", row)) for row in lines)), None)
    if path.suffix == ".eval":
        return "attempts"
    from swarmeval.loaders.formats.table.read import read_tables

    try:
        kinds = {table_kind(table.columns) for table in read_tables(path).values()}
    except InputError:
        return None
    return next((kind for kind in ("attempts", "records") if kind in kinds), None)


def _json_kind(keys: set[str]) -> str | None:
    if {"schema", "run", "task_kind"} <= keys:
        return "runs"
    if {"headline", "kind"} <= keys or "nbformat" in keys:  # A report's own output.
        return None
    return "attempts" if any(marks <= keys for marks in _HARNESS_KEYS) else table_kind(keys)
