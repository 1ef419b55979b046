"""The files of a study: `attempts.jsonl`, `records.json` and a `metrics.json` per attempt."""

import hashlib
import itertools
import json
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

import swarmeval as se
from swarmeval.contracts.attempts import TASK_KEY, TOKEN_COLUMNS
from swarmeval.contracts.metrics import FILE_NAME, RunMetrics
from swarmeval.formulas.measured import Call, build_metrics, run_name
from swarmeval.tables.attempts import as_attempts

FORMAT_VERSION = 1

#: An attempt's status, in the run contract's words.
_RUN_STATUS = {"ok": "done", "failed": "failed", "error": "error"}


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
    steps: Mapping[str, float] = field(default_factory=dict)
    time_to_first_result_s: float | None = None
    incidents: Mapping[str, int] | None = None
    components: Mapping[str, float | None] = field(default_factory=dict)
    abstained: bool = False
    signals: Mapping[str, int] = field(default_factory=dict)


def write_study(
    folder: str | Path,
    attempts: Iterable[Attempt],
    *,
    budget_usd: float | None = None,
    target_time_s: float | None = None,
) -> pd.DataFrame:
    """Write every file whole or not at all, and return the attempts table.

    A second call replaces what the first wrote. The two options are those of `to_records`.
    """
    folder = Path(folder)
    runs: dict[str, RunMetrics] = {}
    rows = []
    for attempt in attempts:
        metrics = _metrics(attempt, taken=runs)
        runs[metrics.run] = metrics
        rows.append(_row(attempt, metrics))
    table = as_attempts(pd.DataFrame(rows))

    stale = _listed_runs(folder)
    for row in rows:
        path = _metrics_path(folder, row)
        _replace(path, runs[row["run"]].model_dump_json(indent=2))
        stale.discard(path)
    for path in stale:
        with suppress(OSError):
            path.unlink()
            path.parent.rmdir()
    _replace(folder / "attempts.jsonl", "\n".join(map(_json, _plain_rows(table))))
    records = se.to_records(table, budget_usd=budget_usd, target_time_s=target_time_s)
    _replace(folder / "records.json", _json(_plain_rows(records), indent=2))
    return table


def _metrics(attempt: Attempt, taken: Mapping[str, object]) -> RunMetrics:
    row = attempt.row
    key = repr([row.get(name) for name in ("system", *TASK_KEY, "repeat")])
    names = (run_name(attempt.started, f"{key}{salt}") for salt in itertools.count())
    return build_metrics(
        next(name for name in names if name not in taken),
        str(row.get("scenario") or "task"),
        "blocked" if attempt.abstained else _RUN_STATUS[row.get("status", "ok")],
        calls=attempt.calls,
        seconds=row.get("time_s"),
        steps=attempt.steps,
        time_to_first_result_s=attempt.time_to_first_result_s,
        incidents=attempt.incidents,
        components=attempt.components,
        abstained=attempt.abstained,
        signals=attempt.signals,
    ).model_copy(update={"simulated": row.get("simulated")})


def _row(attempt: Attempt, metrics: RunMetrics) -> dict[str, Any]:
    cost = metrics.cost
    basis = "lower_bound" if cost.cost_partial else "estimate" if attempt.estimated else "exact"
    measured = {
        "cost_usd": cost.usd,
        "cost_basis": "unknown" if cost.usd is None else basis,
        **{name: getattr(cost, name) for name in TOKEN_COLUMNS},
    }
    return {**attempt.row, **measured, **attempt.row, "run": metrics.run}


def _metrics_path(folder: Path, row: Mapping[str, Any]) -> Path:
    return folder / "runs" / _folder_name(str(row["system"])) / _folder_name(row["run"]) / FILE_NAME


def _folder_name(name: str) -> str:
    """The name itself where every file system takes it, else a safe one that is as distinct."""
    safe = re.sub(r"[^\w-]+", "-", name)[:60]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _listed_runs(folder: Path) -> set[Path]:
    """The `metrics.json` files that an earlier call wrote. No other file is ever removed."""
    try:
        lines = (folder / "attempts.jsonl").read_bytes().splitlines()
        return {_metrics_path(folder, json.loads(line)) for line in lines}
    except FileNotFoundError:
        return set()
    except (ValueError, KeyError, TypeError) as error:
        raise se.InputError(
            f"{folder / 'attempts.jsonl'} was not written by swarmeval, and would be replaced. "
            "Move it, or choose another folder."
        ) from error


def _plain_rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    cells = table.astype(object).where(table.notna(), None)
    return cells.assign(format_version=FORMAT_VERSION).to_dict("records")


def _json(data: object, indent: int | None = None) -> str:
    return json.dumps(data, ensure_ascii=False, indent=indent, default=str)


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_text(text + "\n", encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
