"""Bring a Recorder's runs up to date from its journal, where its files lag behind."""

from collections.abc import Mapping
from pathlib import Path

from swarmeval.loaders.formats.recorder.folder import RUNS, may_be_behind
from swarmeval.loaders.runs.decoder import Run, decode


def with_recorded_runs(found: Mapping[str, list[Run]], path: str) -> dict[str, list[Run]]:
    """The runs that were found under a path, by folder, with a journal's in place of its files'."""
    runs = dict(found)
    for folder in _possible_recorder_folders(found, path):
        if may_be_behind(folder):
            runs = _updated(runs, folder, Path(path))
    return runs


def _possible_recorder_folders(found: Mapping[str, list[Run]], path: str) -> list[Path]:
    """A Recorder keeps each system's runs in `runs/<system>`. It may not have written any yet."""
    folders = [Path(path)] if Path(path).name != RUNS else [Path(path).parent]
    for holder in map(Path, found):
        if holder.parent.name == RUNS:
            folders.append(holder.parent.parent)
    return list(dict.fromkeys(folders))


def _updated(runs: dict[str, list[Run]], folder: Path, asked: Path) -> dict[str, list[Run]]:
    from swarmeval.loaders.formats.recorder.current import current_results, written_ids

    results = current_results(folder)
    if results is None:
        return runs
    ours = {row.run for row in written_ids(folder)}
    ours.update(metrics.run for metrics in results.runs.values())
    updated = {}
    for holder, held in runs.items():
        is_here = Path(holder).parent == folder / RUNS
        updated[holder] = [run for run in held if not (is_here and run.run in ours)]

    for place, metrics in results.runs.items():
        path = folder / place
        if path.is_relative_to(asked):
            holder = str(path.parent.parent)
            updated.setdefault(holder, []).append(decode(metrics.model_dump_json().encode()))
    return {holder: held for holder, held in updated.items() if held}
