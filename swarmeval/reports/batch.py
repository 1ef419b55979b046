"""Many reports from one TOML file, on all cores."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from swarmeval.errors import InputError, unknown_choice
from swarmeval.reports.build import build, plan
from swarmeval.reports.index import INDEX_FILES, Outcome, index_files
from swarmeval.reports.kernels import Kernels
from swarmeval.reports.output import ReportError, check_replaceable, publish

_LARGEST_FILE = 10_000_000


@dataclass(frozen=True)
class Entry:
    """One `[[report]]`: its name, its folder, and its paths, notebook and parameters."""

    name: str
    folder: str
    settings: Mapping[str, Any]


def read_batch(file: Path) -> list[Entry]:
    """The reports of a batch file, each with the settings of `[defaults]` beneath its own."""
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{file} is over {_LARGEST_FILE // 10**6} MB, too large for a batch.")
        batch = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}.") from None
    except (UnicodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not TOML in UTF-8: {error}.") from None
    for key in batch.keys() - {"report", "defaults"}:
        raise unknown_choice(f"section of {file}:", key, ["report", "defaults"])
    reports, defaults = batch.get("report"), batch.get("defaults", {})
    is_list = isinstance(reports, list) and reports
    if not is_list or not all(isinstance(table, dict) for table in [defaults, *is_list]):
        raise InputError(
            f"{file} needs a [[report]] table for each report, and one [defaults] at most."
        )

    entries: dict[str, Entry] = {}
    for number, table in enumerate(is_list, start=1):
        name = table.pop("name", None)
        if not isinstance(name, str) or not name.strip():
            raise InputError(f'{file}, report {number}: it needs a name, as in name = "pilot".')
        entry = Entry(name, _safe_in_any_file_system(name), defaults | table)
        folder = entry.folder.casefold()
        if folder in entries or folder in INDEX_FILES:
            other = repr(entries[folder].name) if folder in entries else "the index"
            raise InputError(
                f"{file}, report {number}: {name!r} and {other} would both be written to "
                f"{entry.folder}. Rename it."
            )
        entries[folder] = entry
    return list(entries.values())


def run_batch(
    entries: Sequence[Entry],
    output: Path,
    progress: Callable[[int, Outcome], None],
    *,
    notebook: str | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
) -> list[Outcome]:
    """Write each report into a folder of `output`, and then the index, even if interrupted."""
    check_replaceable(output, INDEX_FILES)
    outcomes = {entry.name: Outcome(entry.name, error="It was not run.") for entry in entries}

    def attempt(entry: Entry) -> Outcome:
        settings = dict(entry.settings)
        paths, chosen = settings.pop("paths", None), settings.pop("notebook", notebook)
        try:
            job = plan(paths, output / entry.folder, chosen, settings)
            outcomes[entry.name] = Outcome(entry.name, build(job, kernels, timeout))
        except Exception as error:  # Whatever goes wrong costs this report alone.
            if not kernels.closed:
                expected = isinstance(error, InputError | ReportError)
                outcomes[entry.name] = Outcome(
                    entry.name, error=str(error) if expected else repr(error)
                )
        return outcomes[entry.name]

    threads = ThreadPoolExecutor(jobs or _cores())
    try:
        with Kernels() as kernels:
            running = [threads.submit(attempt, entry) for entry in entries]
            for done, future in enumerate(as_completed(running), start=1):
                progress(done, future.result())
    finally:
        threads.shutdown(cancel_futures=True)
        publish(output, index_files(list(outcomes.values())))
    return list(outcomes.values())


def _safe_in_any_file_system(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name)[:60].strip(".-") or "report"


def _cores() -> int:
    process = psutil.Process()
    return (
        len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    )
