"""SWE-bench: the harness's report of a run, and files of `{instance: {resolved, cost}}`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from swarmeval.loaders.files import NoResultsError
from swarmeval.loaders.formats.table.json_rows import dig
from swarmeval.loaders.source import Options, Results, Row
from swarmeval.tables.columns import attempt_fields

_OUTCOMES: dict[str, Row] = {
    "error_ids": {"status": "error", "passed": None},
    "empty_patch_ids": {"status": "failed", "passed": False},
    "unresolved_ids": {"status": "ok", "passed": False},
    "infra_failure_ids": {"status": "error", "passed": None},  # Listed as unresolved too.
    "resolved_ids": {"status": "ok", "passed": True},
}
_INSTANCE = re.compile(r"[\w.-]+__[\w.-]+-\d+")


def read(path: Path, value: Any, options: Options) -> list[Results] | None:
    if not isinstance(value, dict) or not value:
        return None
    whole = path.resolve()
    if "total_instances" in value and "resolved_ids" in value:
        outcomes = {task: row for key, row in _OUTCOMES.items() for task in value.get(key) or ()}
        planned = int(value["total_instances"] or 0)
    elif isinstance(value.get("resolved"), list) and "no_generation" in value:
        raise NoResultsError(
            f"{path} lists the instances that were resolved, but not all that were tried. "
            "Load the harness's report or the per-instance file of that run."
        )
    elif "resolved" not in value and all(map(_is_instance, value.values())):
        outcomes, planned = {task: _outcome(each) for task, each in value.items()}, 0
        # The harness keeps logs/run_evaluation/RUN/MODEL/INSTANCE/report.json for MODEL.RUN.json.
        if whole.match("logs/run_evaluation/*/*/*/report.json"):
            whole = whole.parents[5] / f"{whole.parts[-3]}.{whole.parts[-4]}.json"
        elif whole.name == "report.json" and list(value) == [whole.parent.name]:
            # Elsewhere too, as in a leaderboard entry's logs/, a run has a folder per instance.
            run = whole.parents[2 if whole.parents[1].name == "logs" else 1]
            whole = run / "per_instance_details.json"
    else:
        return None
    return [
        Results(
            whole,
            title=str(path),
            task_set="swe-bench" if all(map(_INSTANCE.fullmatch, outcomes)) else None,
            stated=False,
            rows={f"instance {task}": row | {"task_id": task} for task, row in outcomes.items()},
            harness="SWE-bench",
            run=str(whole),
            planned=planned,
        )
    ]


def _is_instance(entry: Any) -> bool:
    """An entry that names its own task or system is a row of an ordinary table."""
    if not isinstance(entry, dict) or "resolved" not in entry:
        return False
    return not attempt_fields(entry) & {"system", "task_id"}


def _outcome(entry: Mapping[str, Any]) -> Row:
    empty = entry.get("patch_is_None") or dig(entry, "patch_exists") is False
    broken = entry.get("infra_failure") and not entry["resolved"]
    cost = next((entry[key] for key in entry if attempt_fields([key]) == {"cost_usd"}), None)
    others = {
        key: cell
        for key, cell in entry.items()
        if not (isinstance(cell, dict | list) or key.startswith(("patch_", "infra_")))
        and not attempt_fields([key]) & {"passed", "cost_usd", "status"}
    }
    return others | {
        "status": "failed" if empty else "error" if broken else "ok",
        "passed": None if broken else entry["resolved"],
        # A run that made no call writes no patch, so a cost of 0 beside one is a missing price.
        "cost_usd": cost or None,
    }
