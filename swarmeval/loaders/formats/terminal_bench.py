"""Terminal-Bench's `results.json`, of a run or of one trial, with its metadata and lock."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmeval.loaders.files import read_json, reading
from swarmeval.loaders.formats.base import Claim, File, Format, Reading
from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import (
    Options,
    Row,
    RunSource,
    agent_name,
    moment,
    name_parts,
    seconds_between,
)
from swarmeval.loaders.task_texts import TaskText, task_text
from swarmeval.pricing.usage import read_usage

Json = Mapping[str, Any]

_RESULTS, _METADATA, _LOCK = "results.json", "run_metadata.json", "tb.lock"
#: Failure modes that are the agent's own doing.
_LIMITS = (
    "agent_timeout",
    "context_length_exceeded",
    "output_length_exceeded",
    "fatal_llm_parse_error",
)
#: The agent did not get to work. A provider's fault is among the unknown errors.
_OUTAGES = ("agent_installation_failed", "unknown_agent_error")
_NOT_FINISHED = "the trial did not finish"
_NO_FAILURE = ("unset", "none")
_TIMEOUTS = ("global_timeout_multiplier", "global_agent_timeout_sec")
_TOKENS = ("total_input_tokens", "total_output_tokens")
_REPEAT = re.compile(r"\.(\d+)-of-\d+")


def recognise(file: File) -> bool:
    """Whether the file holds the results of a run or of one trial."""
    if file.keys.isdisjoint({"trial_name", "is_resolved", "failure_mode"}):
        return False
    trials = _trials(file.json)
    if not trials or dig(trials[0], "trial_name") is None:
        return False
    return "is_resolved" in trials[0] or "failure_mode" in trials[0]


def claim(folder: Path, names: Collection[str]) -> Claim | None:
    """A run's or a trial's folder has one file of results. The rest is logs and recordings."""
    if _RESULTS in names and any(mark in names for mark in (_LOCK, _METADATA, "panes")):
        return Claim(only=[_RESULTS])
    if "panes" in names and "sessions" in names:
        return Claim(only=(), left_out={"panes": _NOT_FINISHED})
    if _LOCK in names:
        return Claim(skip=[_METADATA])
    return None


def read(file: File, options: Options) -> Reading:
    """The attempts of a run, or the one attempt of a trial."""
    path, trials = file.path, _trials(file.json)
    folder = path.resolve().parent
    is_part = dig(file.json, "trial_name") == folder.name
    if is_part:  # A trial lies at RUN/TASK/TRIAL/results.json.
        folder = folder.parents[1]
    metadata: Json = {}
    lock: Json = {}
    if path.name == _RESULTS:
        metadata = _read_if_present(folder / _METADATA)
        lock = _read_if_present(folder / _LOCK)

    model, settings = _model_and_settings(metadata, lock)
    dataset_folder = Path(metadata.get("dataset_path") or "").name
    source = RunSource(
        path=path,
        title=str(path),
        name=agent_name(metadata.get("agent_name"), model),
        method=metadata.get("agent_name"),
        name_parts=name_parts(folder, path.stem),
        task_set=metadata.get("dataset_name") or dataset_folder or "terminal-bench-core",
        stated=bool(metadata.get("dataset_name")),
        rows=_rows(trials, model),
        run=metadata.get("uuid") or str(folder / path.name),
        priority=0 if is_part else 1,
        started=moment(metadata.get("start_time")),
        planned=len(metadata.get("task_ids") or ()) * metadata.get("n_attempts", 1),
        unfinished={} if is_part else _unfinished(metadata, trials),
        traits={"model": model, **settings},
        task_traits=_timeouts(lock),
        texts=_task_texts(trials),
    )
    return Reading([source])


def _model_and_settings(metadata: Json, lock: Json) -> tuple[str | None, dict[str, Any]]:
    """Only the lock has all the agent's arguments, one of which may be its model."""
    settings = dict(metadata.get("agent_kwargs") or {})
    settings.update(dig(lock, "agent", "extra_kwargs") or {})
    model = settings.pop("model_name", None) or metadata.get("model_name")
    settings.pop("no_rebuild", None)
    settings["import_path"] = dig(lock, "agent", "import_path") or ...
    return model, settings


def _timeouts(lock: Json) -> dict[str, Any]:
    if not lock:
        return dict.fromkeys(_TIMEOUTS, ...)  # They are unknown.
    return {name: dig(lock, "run_config", name) for name in _TIMEOUTS}


def _task_texts(trials: Sequence[Json]) -> dict[str, TaskText]:
    instructions = {trial["task_id"]: trial.get("instruction") for trial in trials}
    return {task: task_text(text) for task, text in instructions.items() if text}


def _trials(content: Any) -> list[Any]:
    if dig(content, "trial_name") is not None:
        return [content]
    trials = dig(content, "results")
    return trials if isinstance(trials, list) else []


def _read_if_present(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    with reading(path):
        return dict(read_json(path))


def _unfinished(metadata: Json, trials: Sequence[Json]) -> dict[str, str]:
    """The planned tries that have no result."""
    finished = Counter(trial["task_id"] for trial in trials)
    unfinished = {}
    for task in metadata.get("task_ids") or ():
        for repeat in range(finished[task] + 1, metadata.get("n_attempts", 1) + 1):
            unfinished[f"task {task}, try {repeat}"] = _NOT_FINISHED
    return unfinished


def _rows(trials: Sequence[Json], model: str | None) -> dict[str, Row]:
    rows = {f"trial {trial['trial_name']}": _row(trial, model) for trial in trials}
    if len(rows) == len(trials):
        return rows
    # Several runs were joined into one file, and their trials have the same names.
    return {f"result {number}": _row(trial, model) for number, trial in enumerate(trials, 1)}


def _row(trial: Json, model: str | None) -> Row:
    passed, mode = trial.get("is_resolved"), trial.get("failure_mode")
    total = read_usage({name: trial.get(name) for name in _TOKENS}, model).but(is_total=True)
    repeat = _REPEAT.search(trial["trial_name"])
    return {
        "task_id": trial["task_id"],
        "repeat": int(repeat[1]) if repeat else 1,
        "status": _status(passed, mode),
        "passed": passed,
        "model": model,
        # An agent that reports no tokens, or that was stopped, leaves zeros.
        "usage": [total] if any(total.tokens) else [],
        "time_s": seconds_between(trial.get("agent_started_at"), trial.get("agent_ended_at")),
        "limit": mode if mode in _LIMITS else None,
        "problem": None if mode in _LIMITS or mode in _NO_FAILURE else mode,
    }


def _status(passed: bool | None, mode: str | None) -> str:
    if passed is None:
        return "failed" if mode in _LIMITS else "error"
    if mode in _OUTAGES and not passed:  # The harness runs the tests after an outage too.
        return "error"
    return "ok"


FORMAT = Format("Terminal-Bench", recognise, read, claim=claim)
