"""Many reports from one TOML file, on all cores."""

import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from pydantic import Field

from swarmeval.errors import InputError, unknown_choice
from swarmeval.reports.build import build, plan
from swarmeval.reports.index import INDEX_FILES, INDEX_PAGE, Outcome, index_files
from swarmeval.reports.kernels import Kernels
from swarmeval.reports.output import ReportError, check_replaceable, publish
from swarmeval.reports.parameters import BUNDLED, declared, notebook_file
from swarmeval.settings import Settings, check_settings, read_toml


class _BatchFile(Settings):
    """The keys inside a table are the parameters of its notebook, so they are checked apart."""

    report: list[dict[str, Any]] = Field(default_factory=list)
    defaults: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    """One `[[report]]`: its name, its folder, and its paths, notebook and parameters."""

    name: str
    folder: str
    settings: Mapping[str, Any]


def read_batch(file: Path, notebook: str | None = None) -> list[Entry]:
    """The reports of a batch file, each with the settings of `[defaults]` beneath its own.

    `notebook` is for the reports that name none. A misspelt key refuses the whole file.
    """
    content = read_toml(file)
    if isinstance(content.get("report"), dict):
        raise InputError(f"{file} needs a [[report]] table for each report, with two brackets.")
    batch = check_settings(_BatchFile, content, file)
    if not batch.report:
        raise InputError(f"{file} needs a [[report]] table for each report.")
    entries: dict[str, Entry] = {}
    known_keys = cache(_known_keys)  # Most reports share a notebook, which is read once.
    for number, table in enumerate(batch.report, start=1):
        name = table.pop("name", None)
        if not isinstance(name, str) or not name.strip():
            raise InputError(f'{file}, report {number}: it needs a name, as in name = "pilot".')
        entry = Entry(name, _safe_in_any_file_system(name), batch.defaults | table)
        folder = entry.folder.casefold()
        if folder in entries or folder in INDEX_FILES:
            other = repr(entries[folder].name) if folder in entries else "the index"
            raise InputError(
                f"{file}, report {number}: {name!r} and {other} would both be written to "
                f"{entry.folder}. Rename it."
            )
        known = known_keys(file.parent, str(entry.settings.get("notebook", notebook) or ""))
        for key in entry.settings:
            if known and key not in known:
                place = f"report {number} ({name})" if key in table else "[defaults]"
                raise InputError(f"{file}, {place}: {unknown_choice('key', key, known)}")
        entries[folder] = entry
    return list(entries.values())


def _known_keys(folder: Path, notebook: str) -> list[str]:
    """The keys that a report may have. With no notebook named, those of any bundled one.

    It is empty if the notebook cannot be read: that report then fails alone, and says why.
    """
    keys = ["paths", "notebook"]
    for name in [notebook] if notebook else BUNDLED:
        try:
            keys += declared(folder / notebook_file(name))
        except InputError:
            return []
    return list(dict.fromkeys(keys))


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
            job = replace(job, name=entry.name, index=f"../{INDEX_PAGE}")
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
    if hasattr(process, "cpu_affinity"):  # macOS lacks it.
        return len(process.cpu_affinity())
    return psutil.cpu_count() or 1
