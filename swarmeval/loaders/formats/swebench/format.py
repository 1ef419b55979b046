"""Recognise SWE-bench's files and folders, and make one source of a run."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from swarmeval.loaders.files import NoResultsError
from swarmeval.loaders.formats.base import Claim, File, Format, Reading
from swarmeval.loaders.formats.swebench.folder import REPORT, harness_root, instance_names, read_run
from swarmeval.loaders.formats.swebench.outcomes import (
    is_leaderboard_list,
    is_per_instance,
    is_report,
    outcomes_of,
)
from swarmeval.loaders.source import Options, Row, RunSource, name_parts

_INSTANCE_ID = re.compile(r"[\w.-]+__[\w.-]+-\d+")


def recognise(file: File) -> bool:
    """Whether the file is a report, a per-instance file or a leaderboard's list."""
    if file.keys.isdisjoint({"total_instances", "resolved_ids", "resolved", "no_generation"}):
        return False
    return is_report(file.json) or is_per_instance(file.json) or is_leaderboard_list(file.json)


def claim(folder: Path, names: Collection[str]) -> Claim | None:
    """A folder of instances is read whole, since a failed instance has no file of results."""
    instances = instance_names(folder, names)
    if not instances:
        return None
    return Claim(only=instances, whole=True)


def companions(path: Path) -> list[Path]:
    """One instance's report brings its run's folder, so a glob of reports loses no failure."""
    if path.name != REPORT:
        return []
    instance = path.absolute().parent
    return [instance.parent] if instance_names(instance.parent, [instance.name]) else []


def read(file: File, options: Options) -> Reading:
    """The attempts of a file, or of a run's folder."""
    path = file.path
    if path.is_dir():
        return _read_folder(path)
    if is_leaderboard_list(file.json):
        raise NoResultsError(
            f"{path} lists the instances that were resolved, but not all that were tried. "
            "Load the harness's report or the per-instance file of that run."
        )
    outcomes, whole_path = outcomes_of(file.json), path.resolve()
    if path.name == REPORT and list(outcomes) == [whole_path.parent.name]:
        folder = whole_path.parents[1]
        return Reading([_source(path, outcomes, folder, _name_of_folder(folder))])
    return Reading([_source(path, outcomes, whole_path, (), file.json)])


def _read_folder(path: Path) -> Reading:
    folder = path.resolve()
    run = read_run(folder)
    copies = {path / name / REPORT: "read with its run's folder" for name in run.outcomes}
    if run.summary_path is None:
        name = _name_of_folder(folder)
    else:
        name = name_parts(run.summary_path.parent, run.summary_path.stem)
        copies[run.summary_path] = "read with its run's folder"
    notes = []
    if not run.knows_empty_patches:
        notes.append(
            f"{path} has no folder for an instance whose patch was empty, so its quality may be "
            "too high. Put the run's report or its predictions beside it."
        )
    source = _source(path, run.outcomes, folder, name, run.summary)
    return Reading([source], notes=notes, replaces=copies)


def _name_of_folder(folder: Path) -> tuple[str, ...]:
    """The harness calls a run `MODEL.RUN`, as in the name of its report."""
    root = harness_root(folder)
    if root is None:
        return name_parts(folder)
    return name_parts(root, f"{folder.name}.{folder.parent.name}")


def _source(
    path: Path, outcomes: Mapping[str, Row], run: Path, name: tuple[str, ...], summary: Any = None
) -> RunSource:
    has_usual_ids = all(_INSTANCE_ID.fullmatch(instance) for instance in outcomes)
    report = summary if is_report(summary) else {}
    without_prediction = report.get("incomplete_ids") or ()
    return RunSource(
        path=path,
        title=str(path),
        name_parts=name,
        # No file names its benchmark, and others, such as SWT-bench, use the same ids.
        task_set="swe-bench" if has_usual_ids else None,
        stated=False,
        rows={f"instance {task}": row | {"task_id": task} for task, row in outcomes.items()},
        run=str(run),
        planned=int(report.get("total_instances") or 0),
        unfinished={f"instance {task}": "no prediction was made" for task in without_prediction},
    )


FORMAT = Format("SWE-bench", recognise, read, claim=claim, companions=companions)
