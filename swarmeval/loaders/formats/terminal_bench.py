"""Terminal-Bench's `results.json`, of a run or of one trial, with its metadata and lock."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from swarmeval.loaders.files import read_json, reading
from swarmeval.loaders.formats.table.json_rows import dig
from swarmeval.loaders.source import (
    Options,
    Results,
    Row,
    Usage,
    agent_name,
    moment,
    seconds_between,
)

_LIMITS = (
    *("agent_timeout", "context_length_exceeded", "output_length_exceeded"),
    "fatal_llm_parse_error",
)
_TIMEOUTS = ("global_timeout_multiplier", "global_agent_timeout_sec")
_REPEAT = re.compile(r"\.(\d+)-of-\d+")


def read(path: Path, value: Any, options: Options) -> list[Results] | None:
    alone = dig(value, "trial_name") is not None
    trials = [value] if alone else dig(value, "results")
    if not isinstance(trials, list) or not trials or dig(trials[0], "trial_name") is None:
        return None
    if "is_resolved" not in trials[0] and "failure_mode" not in trials[0]:
        return None
    # A trial lies at RUN/TASK/TRIAL/results.json.
    if alone and path.parent.name == value["trial_name"]:
        whole = path.resolve().parents[2] / path.name
    else:
        whole = path.resolve()
    about, lock = _beside(whole, "run_metadata.json"), _beside(whole, "tb.lock")
    # Only the lock has the agent's arguments, one of which may be its model.
    arguments = {**(about.get("agent_kwargs") or {}), **(dig(lock, "agent", "extra_kwargs") or {})}
    model = arguments.pop("model_name", None) or about.get("model_name")
    arguments.pop("no_rebuild", None)
    folder = Path(about.get("dataset_path") or "").name
    rows = {f"trial {trial['trial_name']}": _row(trial, model) for trial in trials}
    if len(rows) < len(trials):  # Several runs joined into one file.
        rows = {f"result {n}": _row(trial, model) for n, trial in enumerate(trials, 1)}
    return [
        Results(
            whole,
            title=str(path),
            name=agent_name(about.get("agent_name"), model),
            task_set=about.get("dataset_name") or folder or "terminal-bench-core",
            stated=bool(about.get("dataset_name")),
            rows=rows,
            harness="Terminal-Bench",
            run=about.get("uuid") or str(whole),
            started=moment(about.get("start_time")),
            planned=len(about.get("task_ids") or ()) * about.get("n_attempts", 1),
            traits={
                "model": model,
                **arguments,
                "import_path": dig(lock, "agent", "import_path") or ...,
            },
            task_traits={
                name: dig(lock, "run_config", name) if lock else ... for name in _TIMEOUTS
            },
            prompts={t["task_id"]: t["instruction"][:1000] for t in trials if t.get("instruction")},
        )
    ]


def _beside(results: Path, name: str) -> dict[str, Any]:
    path = results.with_name(name)
    if results.name != "results.json" or not path.is_file():
        return {}
    with reading(path):
        return dict(read_json(path))


def _row(trial: Mapping[str, Any], model: str | None) -> Row:
    passed, mode = trial.get("is_resolved"), trial.get("failure_mode")
    if passed is None:
        status = "failed" if mode in _LIMITS else "error"
    else:
        status = "error" if mode == "agent_installation_failed" and not passed else "ok"
    # An agent that reports no tokens, or that was stopped, leaves zeros.
    tokens = (trial.get("total_input_tokens") or 0, trial.get("total_output_tokens") or 0, 0, 0)
    repeat = _REPEAT.search(trial["trial_name"])
    return {
        "task_id": trial["task_id"],
        "repeat": int(repeat[1]) if repeat else 1,
        "status": status,
        "passed": passed,
        "model": model,
        "usage": [Usage(model, tokens)] if any(tokens) else [],
        "time_s": seconds_between(trial.get("agent_started_at"), trial.get("agent_ended_at")),
        "limit": mode if mode in _LIMITS else None,
        "problem": None if mode in (*_LIMITS, "unset", "none") else mode,
    }
