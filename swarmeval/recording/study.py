"""The files of a study: `attempts.jsonl`, `records.json` and a `metrics.json` per attempt."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from swarmeval.atomic import write_atomically
from swarmeval.errors import InputError
from swarmeval.loaders.formats.recorder.folder import ATTEMPTS, RECORDS
from swarmeval.loaders.formats.recorder.results import (
    Attempt,
    Planned,
    Results,
    build_results,
    metrics_path,
)
from swarmeval.loaders.formats.table.read import VERSION_COLUMN
from swarmeval.loaders.formats.table.write import write_table


def write_study(
    folder: str | Path,
    attempts: Iterable[Attempt],
    *,
    budget_usd: Planned = None,
    target_time_s: Planned = None,
) -> pd.DataFrame:
    """Write every file whole or not at all, and return the attempts table.

    A second call replaces what the first wrote. Records need each system's `n_agent`.
    """
    results = build_results(attempts, budget_usd=budget_usd, target_time_s=target_time_s)
    write_files(Path(folder), results, written_rows(Path(folder)))
    return results.attempts


def write_files(folder: Path, results: Results, earlier: list[dict[str, Any]]) -> None:
    """Write the results in place of the `earlier` rows and their run metrics."""
    for place, metrics in results.runs.items():
        path = folder / place
        content = metrics.model_dump_json(indent=2).encode() + b"\n"
        if _content_of(path) != content:
            write_atomically(path, content)

    replaced = {metrics_path(row) for row in earlier} - results.runs.keys()
    for place in replaced:  # No other file is ever removed.
        with suppress(OSError):
            (folder / place).unlink()
            (folder / place).parent.rmdir()
    write_table(results.attempts, folder / ATTEMPTS)

    records = results.records()
    if records is not None:
        write_table(records, folder / RECORDS)
    elif earlier:
        (folder / RECORDS).unlink(missing_ok=True)  # It would be out of date.


def _content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def written_rows(folder: Path) -> list[dict[str, Any]]:
    """The attempts that `write_study` left in a folder. Anyone else's files are an error."""
    path, records = folder / ATTEMPTS, folder / RECORDS
    if not path.exists():
        if records.exists() and VERSION_COLUMN.encode() not in records.read_bytes():
            raise not_ours(records)
        return []
    with suppress(ValueError, AttributeError):
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        if all(row.keys() >= {VERSION_COLUMN, "system", "run"} for row in rows):
            return rows
    raise not_ours(path)


def not_ours(path: Path, how: str = "by a study") -> InputError:
    """The error for a file that must not be replaced."""
    return InputError(
        f"{path} was not written {how}, and would be replaced. Move it, or choose another folder."
    )
