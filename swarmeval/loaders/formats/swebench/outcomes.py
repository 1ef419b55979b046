"""The two kinds of SWE-bench file: a run's report, and `{instance: {resolved, cost}}`."""

from collections.abc import Mapping
from typing import Any

from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import Row
from swarmeval.tables.columns import attempt_fields

EMPTY_PATCH: Row = {"status": "failed", "passed": False, "problem": "empty patch"}
#: The harness gave no grade, and its report does not say why.
UNGRADED: Row = {"status": "error", "passed": None}
BROKEN_ENVIRONMENT: Row = {"status": "error", "passed": None, "problem": "broken environment"}

#: The lists of a report. An instance may be in two, and then the later one decides.
_LISTS: dict[str, Row] = {
    "error_ids": UNGRADED,
    "empty_patch_ids": EMPTY_PATCH,
    "unresolved_ids": {"status": "ok", "passed": False},
    "infra_failure_ids": BROKEN_ENVIRONMENT,
    "resolved_ids": {"status": "ok", "passed": True},
}


def is_report(value: Any) -> bool:
    """Whether a JSON value is the report that the harness writes at the end of a run."""
    return isinstance(value, dict) and "total_instances" in value and "resolved_ids" in value


def is_per_instance(value: Any) -> bool:
    """Whether a JSON value has an entry with `resolved` for each instance."""
    if not isinstance(value, dict) or not value or "resolved" in value:
        return False
    return all(_is_instance(entry) for entry in value.values())


def is_leaderboard_list(value: Any) -> bool:
    """Whether a JSON value is a leaderboard entry's `results.json`, which omits most failures."""
    return isinstance(dig(value, "resolved"), list) and "no_generation" in value


def outcomes_of(value: Mapping[str, Any]) -> dict[str, Row]:
    """Each instance's outcome, from a report or a per-instance file."""
    if not is_report(value):
        return {instance: _outcome(entry) for instance, entry in value.items()}
    outcomes = {}
    for name, outcome in _LISTS.items():
        outcomes.update(dict.fromkeys(value.get(name) or (), outcome))
    return outcomes


def _is_instance(entry: Any) -> bool:
    """An entry that names its own task or system is a row of an ordinary table."""
    if not isinstance(entry, dict) or "resolved" not in entry:
        return False
    return not attempt_fields(entry) & {"system", "task_id"}


def _outcome(entry: Mapping[str, Any]) -> Row:
    row: Row = {}
    for key, value in entry.items():
        fields = attempt_fields([key])
        if "cost_usd" in fields:
            # A run that made no call writes no patch, so $0 beside one is a missing price.
            row.setdefault("cost_usd", value or None)
        elif fields & {"passed", "status"} or key.startswith(("patch_", "infra_")):
            continue
        elif not isinstance(value, dict | list):
            row[key] = value

    if entry.get("patch_is_None") or entry.get("patch_exists") is False:
        return row | EMPTY_PATCH
    if entry.get("infra_failure") and not entry["resolved"]:
        return row | BROKEN_ENVIRONMENT
    if entry["resolved"] is None:
        return row | UNGRADED
    return row | {"status": "ok", "passed": entry["resolved"]}
