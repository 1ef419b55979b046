"""A SWE-bench run's folder, which has a folder for each instance that the harness started.

`report.json` is written only where the tests ran to the end, and an empty patch gets no folder.
So the reports alone would leave out the failures. The logs and the files nearby fill them in.

The instances with an empty patch come from the first of these that is found:

- `MODEL.RUN.json`, up to four folders above.
- Another summary in or beside the folder, which has all its instances and resolves the same ones.
- The predictions, if their patches are those in the `patch.diff` files.
- A leaderboard entry's `results/results.json`, beside the folder.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from swarmeval.errors import InputError
from swarmeval.loaders.files import check_size, reading
from swarmeval.loaders.formats.swebench.outcomes import (
    EMPTY_PATCH,
    UNGRADED,
    is_leaderboard_list,
    is_per_instance,
    is_report,
    outcomes_of,
)
from swarmeval.loaders.json_values import dig, read_values
from swarmeval.loaders.source import Row

REPORT, _LOG, _PATCH, _OUTPUT = "report.json", "run_instance.log", "patch.diff", "test_output.txt"
#: Each starts a line of the harness's own. A patch that quotes them has other text before them.
_PATCH_FAILED = re.compile(rb"(?m)^\d[\d :,-]+- \w+ - >>>>> Patch Apply Failed")
_TIMED_OUT = re.compile(rb"(?m)^(?:[\w.]*EvaluationError: .*)?Test timed out after \d+ seconds")
_OUTPUT_TIMED_OUT = re.compile(rb"Timeout error: \d+ seconds exceeded\.\s*\Z")
#: Names that a summary may have, beside the folder of instances or in it.
_SUMMARIES = ("per_instance_details.json", "report.json", "results.json", "output.report.json")
_PREDICTIONS = re.compile(r"(?i).*(pred|\.swebench\.).*jsonl?")


class Run(NamedTuple):
    """What a run's folder and the files near it hold."""

    outcomes: dict[str, Row]
    #: The run's report or per-instance file, with its content, if one was found.
    summary_path: Path | None
    summary: Any
    #: Whether some file said which instances had an empty patch.
    knows_empty_patches: bool


def instance_names(folder: Path, names: Collection[str]) -> list[str]:
    """The entries of a folder that are instances' folders, such as `django__django-11099`."""
    candidates = [name for name in names if "__" in name]
    # Harbor names its trials alike, and a job may have thousands.
    if not candidates or _is_other_harness(folder / min(candidates)):
        return []
    return [name for name in sorted(candidates) if _is_instance_folder(folder / name)]


def harness_root(folder: Path) -> Path | None:
    """Where the harness was run, if `folder` is its `logs/run_evaluation/RUN/MODEL`."""
    if folder.match("logs/run_evaluation/*/*"):
        return folder.parents[3]
    return None


def read_run(folder: Path) -> Run:
    """Every instance that the run is known to have tried. `folder` is an absolute path."""
    instances = instance_names(folder, [entry.name for entry in folder.iterdir()])
    outcomes = {name: _instance_outcome(folder / name) for name in instances}
    summary_path, summary = _find_summary(folder, outcomes)
    if summary_path is None:
        without_folder = _from_predictions(folder, instances)
        if without_folder is None:
            without_folder = _from_leaderboard(folder)
        return Run((without_folder or {}) | outcomes, None, None, without_folder is not None)

    for instance, stated in outcomes_of(summary).items():
        # Where the summary has no grade and no reason, the instance's own folder knows more.
        if instance in outcomes and stated["status"] == "error" and "problem" not in stated:
            outcomes[instance] = stated | outcomes[instance]
        else:
            outcomes[instance] = stated
    return Run(outcomes, summary_path, summary, True)


def _is_other_harness(folder: Path) -> bool:
    return (folder / "result.json").is_file() and not _is_instance_folder(folder)


def _is_instance_folder(folder: Path) -> bool:
    if (folder / _LOG).is_file():
        return True
    if (folder / REPORT).is_file():
        return _own_report(folder) is not None
    return (folder / _PATCH).is_file()


def _own_report(folder: Path) -> Row | None:
    report = _json_or_none(folder / REPORT)
    if is_per_instance(report) and folder.name in report:
        return outcomes_of(report)[folder.name]
    return None


def _instance_outcome(folder: Path) -> Row:
    """The harness counts a patch that does not apply, or whose tests never end, as unresolved."""
    reported = _own_report(folder)
    if reported is not None:
        return reported
    patch, log = _bytes_or_none(folder / _PATCH), _bytes_or_none(folder / _LOG) or b""
    if patch is not None and not patch.strip():
        return EMPTY_PATCH
    if _PATCH_FAILED.search(log):
        return {"status": "failed", "passed": False, "problem": "the patch did not apply"}
    # Many people keep the tests' output and not the log.
    if _TIMED_OUT.search(log) or _OUTPUT_TIMED_OUT.search(_bytes_or_none(folder / _OUTPUT) or b""):
        return {"status": "failed", "passed": False, "limit": "test_timeout"}
    return UNGRADED | {"problem": "no readable report.json"}


def _find_summary(folder: Path, outcomes: Mapping[str, Row]) -> tuple[Path | None, Any]:
    """The file that sums up this run. Its name or its content must prove that it does."""
    standard_name = f"{folder.name}.{folder.parent.name}.json"
    for parent in folder.parents[:4]:
        summary = _json_or_none(parent / standard_name)
        if is_report(summary):
            return parent / standard_name, summary

    for path in _possible_summaries(folder):
        summary = _json_or_none(path)
        if (is_report(summary) or is_per_instance(summary)) and _agrees(summary, outcomes):
            return path, summary
    return None, None


def _possible_summaries(folder: Path) -> Iterator[Path]:
    for name in _SUMMARIES:
        yield folder / name
        yield folder.parent / name
    # Beside a folder with a plain name, any file may be its summary. Otherwise, only a namesake.
    is_plain = folder.name in ("logs", "instances", "eval_outputs")
    for path in sorted(folder.parent.glob("*.json")):
        if is_plain or f".{folder.name}." in f".{path.name.replace('_report.', '.')}":
            yield path
    yield from sorted(folder.glob("*.json"))


def _agrees(summary: Any, outcomes: Mapping[str, Row]) -> bool:
    """Whether a summary has each of the folder's instances, and resolves exactly the same ones."""
    stated = outcomes_of(summary)
    if not outcomes.keys() <= stated.keys():
        return False
    resolved_there = {instance for instance, row in stated.items() if row["passed"]}
    resolved_here = {instance for instance, row in outcomes.items() if row["passed"]}
    return resolved_there == resolved_here


def _from_predictions(folder: Path, instances: Collection[str]) -> dict[str, Row] | None:
    """What the run's predictions tell of each instance, or None if they are not found."""
    found: list[dict[str, Row]] = []
    for path in _possible_predictions(folder):
        predictions = _read_predictions(path)
        if not _were_evaluated_in(folder, instances, predictions):
            continue
        outcomes = {}
        for instance, prediction in predictions.items():
            if prediction["model_patch"]:
                outcomes[instance] = UNGRADED | {"problem": "the patch was not evaluated"}
            else:
                outcomes[instance] = EMPTY_PATCH
        found.append(outcomes)
    # Of several files that fit, such as a part and the whole, the longest hides the least.
    return max(found, key=len, default=None)


def _possible_predictions(folder: Path) -> Iterator[Path]:
    root = harness_root(folder)
    places = [folder, *folder.parents[:2]]
    if root is not None:
        places += [root / "logs", root, root / "predictions", root / "preds", root / folder.name]
    for place in places:
        for path in sorted(place.glob("*.json*")):
            if _PREDICTIONS.fullmatch(path.name) or place.name in ("predictions", "preds"):
                yield path


def _read_predictions(path: Path) -> dict[str, Any]:
    """The harness takes JSON Lines, a list, or a dict by instance."""
    content = _json_or_none(path)
    if isinstance(content, dict):
        entries = content.items()
    elif isinstance(content, list):
        entries = {dig(entry, "instance_id"): entry for entry in content}.items()
    else:
        return {}
    return {
        instance: entry
        for instance, entry in entries
        if isinstance(instance, str) and isinstance(entry, dict) and "model_patch" in entry
    }


def _were_evaluated_in(
    folder: Path, instances: Collection[str], predictions: Mapping[str, Any]
) -> bool:
    """Whether the folder has these very patches or, if it kept none, is named for their model."""
    if not predictions.keys() >= set(instances):
        return False
    compared = 0
    for instance in instances:
        kept = _bytes_or_none(folder / instance / _PATCH)
        if kept is None:
            continue
        predicted = str(predictions[instance]["model_patch"] or "").encode(errors="replace")
        if kept.split() != predicted.split():
            return False
        compared += 1
    models = {str(entry.get("model_name_or_path")) for entry in predictions.values()}
    is_named_for_it = {model.replace("/", "__") for model in models} == {folder.name}
    return compared > 0 or is_named_for_it or folder.name == "logs"


def _from_leaderboard(folder: Path) -> dict[str, Row] | None:
    """A leaderboard entry lists the instances with no patch, and those with no log."""
    lists = _json_or_none(folder.parent / "results" / "results.json")
    if not is_leaderboard_list(lists):
        return None
    no_log = dict.fromkeys(lists.get("no_logs") or (), UNGRADED)
    return no_log | dict.fromkeys(lists["no_generation"], EMPTY_PATCH)


def _bytes_or_none(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    with reading(path):
        check_size(path, path.stat().st_size)
        return path.read_bytes()


def _json_or_none(path: Path) -> Any:
    """The content of a file that may be absent, cut short by a kill, or something else entirely."""
    if not path.is_file():
        return None
    try:
        with reading(path):
            return read_values(path).value
    except InputError:
        return None
