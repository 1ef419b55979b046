"""The files of a study: `attempts.jsonl`, `records.json` and a `metrics.json` per attempt."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from swarmeval.contracts.attempts import TASK_KEY, TOKEN_COLUMNS
from swarmeval.contracts.metrics import FILE_NAME, RunMetrics
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Floats, floats
from swarmeval.formulas.measured import Call, build_metrics, run_name
from swarmeval.loaders.formats.table.read import VERSION_COLUMN
from swarmeval.loaders.formats.table.write import write_table
from swarmeval.tables.attempts import as_attempts
from swarmeval.tables.rollup import to_records

#: An attempt's status, in the run contract's words.
_RUN_STATUS = {"ok": "done", "failed": "failed", "error": "error"}

#: One value for every record, or values by scenario or by (system, scenario).
Planned = float | Mapping[Any, float] | None


@dataclass(frozen=True)
class Attempt:
    """One try of one system at one task.

    `row` holds its columns of the attempts table. Cost and tokens come from `calls` unless `row`
    has them; `estimated` marks that cost ≈. The other fields are those of `build_metrics`.
    """

    row: Mapping[str, Any]
    started: datetime
    calls: Sequence[Call] = ()
    estimated: bool = False
    cut_short: bool = False
    steps: Mapping[str, float] = field(default_factory=dict)
    time_to_first_result_s: float | None = None
    incidents: Mapping[str, int] | None = None
    components: Mapping[str, float | None] = field(default_factory=dict)
    abstained: bool = False


def write_study(
    folder: str | Path,
    attempts: Iterable[Attempt],
    *,
    budget_usd: Planned = None,
    target_time_s: Planned = None,
) -> pd.DataFrame:
    """Write every file whole or not at all, and return the attempts table.

    A second call replaces what the first wrote. Records need each system's `n_agent`.
    """
    folder = Path(folder)
    runs: dict[str, RunMetrics] = {}
    rows = []
    for attempt in attempts:
        metrics = _metrics(attempt, taken=runs)
        runs[metrics.run] = metrics
        rows.append(_row(attempt, metrics))
    table = as_attempts(pd.DataFrame(rows))

    earlier = written_rows(folder)
    stale = {_metrics_path(folder, row) for row in earlier}
    for row in rows:
        path = _metrics_path(folder, row)
        _replace(path, runs[row["run"]].model_dump_json(indent=2).encode() + b"\n")
        stale.discard(path)
    for path in stale:  # No other file is ever removed.
        with suppress(OSError):
            path.unlink()
            path.parent.rmdir()
    write_table(table, folder / "attempts.jsonl")

    graded = table.get("test_pass_rate", table["score"]).notna().any()
    if graded and not uncounted(table):
        records = to_records(table)
        records["budget_usd"] = _planned(records, budget_usd)
        records["target_time_s"] = _planned(records, target_time_s)
        write_table(records, folder / "records.json")
    elif earlier:
        (folder / "records.json").unlink(missing_ok=True)  # It would be out of date.
    return table


def uncounted(attempts: pd.DataFrame) -> list[str]:
    """The systems that lack the number of agents, in some task set and repeat."""
    table = attempts.reindex(columns=["system", "scenario", "task_set_id", "repeat", "n_agent"])
    most = table.groupby(list(table.columns[:-1]), dropna=False)["n_agent"].max()
    return list(most[most.isna()].index.unique("system"))


def _planned(records: pd.DataFrame, plan: Planned) -> Floats:
    keys = zip(records["system"], records["scenario"], strict=True)
    return floats(
        [plan.get(key, plan.get(key[1])) if isinstance(plan, Mapping) else plan for key in keys]
    )


def written_rows(folder: Path) -> list[dict[str, Any]]:
    """The attempts that `write_study` left in a folder. Anyone else's files are an error."""
    path, records = folder / "attempts.jsonl", folder / "records.json"
    if not path.exists():
        if records.exists() and VERSION_COLUMN.encode() not in records.read_bytes():
            raise not_ours(records)
        return []
    with suppress(ValueError, AttributeError):
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        if all(row.keys() >= {VERSION_COLUMN, "system", "run"} for row in rows):
            return rows
    raise not_ours(path)


def not_ours(path: Path, how: str = "by a study") -> InputError:
    """The error for a file that must not be replaced."""
    return InputError(
        f"{path} was not written {how}, and would be replaced. Move it, or choose another folder."
    )


def _metrics(attempt: Attempt, taken: Mapping[str, object]) -> RunMetrics:
    row = attempt.row
    key = repr([row.get(name) for name in ("system", *TASK_KEY, "repeat")])
    names = (run_name(attempt.started, f"{key}{salt}") for salt in itertools.count())
    return build_metrics(
        next(name for name in names if name not in taken),
        str(row.get("scenario") or "task"),
        "blocked" if attempt.abstained else _RUN_STATUS[row.get("status", "ok")],
        calls=attempt.calls,
        cut_short=attempt.cut_short,
        seconds=row.get("time_s"),
        steps=attempt.steps,
        time_to_first_result_s=attempt.time_to_first_result_s,
        incidents=attempt.incidents,
        components=attempt.components,
        abstained=attempt.abstained,
    ).model_copy(update={"simulated": row.get("simulated")})


def _row(attempt: Attempt, metrics: RunMetrics) -> dict[str, Any]:
    cost = metrics.cost
    basis = "lower_bound" if cost.cost_partial else "estimate" if attempt.estimated else "exact"
    counted = all(None not in (call.input_tokens, call.output_tokens) for call in attempt.calls)
    counted &= not attempt.cut_short
    measured = {
        "cost_usd": cost.usd,
        "cost_basis": "unknown" if cost.usd is None else basis,
        **{name: getattr(cost, name) if counted else None for name in TOKEN_COLUMNS},
    }
    return {**attempt.row, **measured, **attempt.row, "run": metrics.run}


def _metrics_path(folder: Path, row: Mapping[str, Any]) -> Path:
    system, run = (_folder_name(str(row[name])) for name in ("system", "run"))
    return folder / "runs" / system / run / FILE_NAME


def _folder_name(name: str) -> str:
    """The name itself where every file system takes it, else a safe one that is as distinct."""
    safe = re.sub(r"[^\w-]+", "-", name)[:60]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _replace(path: Path, data: bytes) -> None:
    if path.exists() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}")
    draft.write_bytes(data)
    draft.replace(path)
