"""`load_runs`."""

# ruff: noqa: PTH100, PTH109
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import pandas as pd

from swarmeval.errors import InputError
from swarmeval.garbage import fewer_collections
from swarmeval.loaders.find.paths import roots
from swarmeval.loaders.runs.decoder import Run
from swarmeval.loaders.runs.files import LeftOut, Reader
from swarmeval.loaders.runs.recorded import with_recorded_runs
from swarmeval.loaders.runs.table import runs_table
from swarmeval.tables.left_out import SharedList
from swarmeval.tables.notes import SIMULATED
from swarmeval.text import listing


@fewer_collections()
def load_runs(*paths: Any) -> pd.DataFrame:
    """Read `metrics.json` files.

    Args:
        *paths: Folders, searched at any depth; files of one run or many (JSON or JSON Lines); or
            globs. `NAME=PATH` or a dict gives the name in the column `folder`.

    Returns:
        A table with one row per run, sorted by `run`. A missing, half-written, invalid or
        other-schema file is listed in `attrs["left_out"]` as (path, reason), and `attrs["notes"]`
        has sentences for the reader.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
        >>> len(runs)
        280
    """
    given = list(roots(paths))
    if not all(isinstance(path, str) for _, path in given):
        raise InputError("load_runs reads files and folders, not a DataFrame.")
    folders, left_out = _read([(name, os.path.abspath(path)) for name, path in given])
    if not folders:
        reasons = listing((f"{_shown(path)} {reason}" for path, reason in left_out), most=3)
        where = listing(path for _, path in given) or "an empty list of paths"
        raise InputError(f"No runs in {where}: {reasons or 'no metrics.json was found'}.")

    kept, copies, replaced = _each_once(folders)
    table = runs_table([run for _, run in kept])
    table["folder"] = pd.Categorical([folder for folder, _ in kept], categories=list(folders))
    base = _common_folder([os.path.abspath(path) for _, path in given])
    left_out = [LeftOut(path.removeprefix(base), reason) for path, reason in left_out] + replaced
    table.attrs = {"left_out": SharedList(left_out), "notes": list(_notes(table, left_out, copies))}
    return table


def _read(given: list[tuple[str | None, str]]) -> tuple[dict[str, list[Run]], list[LeftOut]]:
    """The runs by folder. Of several paths each is one folder; a lone path may hold several.

    A folder goes by the name that the user gave, or the end of its path that tells it apart.
    """
    found: dict[tuple[str | None, str], list[Run]] = defaultdict(list)
    left_out = set()
    for name, path in given:
        reader = Reader()
        reader.read(path)
        left_out.update(reader.left_out)
        current = with_recorded_runs(reader.runs, path)
        oldest_first = sorted(current.items(), key=lambda item: min(r.run for r in item[1]))
        for holder, runs in oldest_first:
            inside = len(given) > 1 and holder.startswith(path)
            found[name, path if inside else holder] += runs
    base = _common_folder([path for name, path in found if name is None])
    folders: dict[str, list[Run]] = defaultdict(list)
    for (name, path), runs in found.items():
        folders[name or path.removeprefix(base)] += runs
    return folders, sorted(left_out)


def _common_folder(paths: list[str]) -> str:
    """The folder that holds all the paths, with a separator at its end."""
    return os.path.commonprefix(paths).rpartition(os.sep)[0] + os.sep  # noqa: RUF071


def _shown(path: str) -> str:
    return path.removeprefix(os.getcwd() + os.sep)


def _each_once(
    folders: Mapping[str, list[Run]],
) -> tuple[list[tuple[str, Run]], int, list[LeftOut]]:
    """The runs by name, the number of identical copies dropped, and the versions replaced.

    A producer writes a run again when it resumes or gains scores, so of two versions the fuller
    counts. Namesakes are two runs if they differ in kind, or in both folder and cost.
    """
    found = [(folder, run) for folder, runs in folders.items() for run in runs]
    found.sort(key=lambda item: item[1].run)
    names = Counter(run.run for _, run in found)
    if len(names) == len(found):
        return found, 0, []
    found.sort(key=lambda item: _fullness(item[1]) if names[item[1].run] > 1 else (), reverse=True)
    kept, copies, replaced = [], 0, []
    seen: dict[tuple[str, str, str | bytes], Run] = {}
    for folder, run in found:
        marks = (folder, _canonical(run.cost)) if names[run.run] > 1 else ()
        keys = [(run.run, run.task_kind, mark) for mark in marks]
        twin = next((seen[key] for key in keys if key in seen), None)
        if twin is None:
            kept.append((folder, run))
            seen.update(dict.fromkeys(keys, run))
        elif twin == run:
            copies += 1
        else:
            replaced.append(LeftOut(f"{run.run} in {folder}", "has a fuller version, which counts"))
    return sorted(kept, key=lambda item: item[1].run), copies, sorted(replaced)


def _fullness(run: Run) -> tuple[float, float, bytes]:
    return run.cost.minutes or 0, run.quality.weight_coverage or 0, _canonical(run)


def _canonical(block: Run) -> bytes:
    return msgspec.json.encode(block, order="sorted")


def _notes(table: pd.DataFrame, left_out: list[LeftOut], copies: int) -> Iterator[str]:
    if simulated := table["simulated"].sum():
        some = f"Simulated data: {simulated:,} of the {len(table):,} runs were made up."
        yield SIMULATED if simulated == len(table) else some
    if left_out:
        example = " ".join(left_out[0])
        if len(left_out) > 1:
            example = f"for one, {example}"
        yield f"Left out {len(left_out):,} of {len(left_out) + len(table):,} runs: {example}."
    if copies:
        yield f"Identical copies of a run count once: {copies:,} dropped."
