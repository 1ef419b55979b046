"""From what was measured during a run to its `RunMetrics`."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import Call, roll_up
from swarmeval.contracts.metrics import SEVERITIES, RunMetrics
from swarmeval.contracts.money import PRICED
from swarmeval.formulas import run as formulas
from swarmeval.formulas.arrays import known


def run_name(started: datetime, key: str) -> str:
    """`run-<YYYYMMDD-HHMMSS>-<6 hex>`. The same start and key give the same name."""
    return f"run-{started:%Y%m%d-%H%M%S}-{hashlib.sha256(key.encode()).hexdigest()[:6]}"


def build_metrics(
    run: str,
    task_kind: str,
    status: str,
    *,
    calls: Sequence[Call] = (),
    cut_short: bool = False,
    seconds: float | None = None,
    steps: Mapping[str, float] | None = None,
    time_to_first_result_s: float | None = None,
    incidents: Mapping[str, int] | None = None,
    components: Mapping[str, float | None] | None = None,
    abstained: bool = False,
) -> RunMetrics:
    """Apply the contract's formulas. `calls` are the system's own, with their prices.

    `incidents` counts by severity: `{}` says that there were none, and None that nobody looked.
    A run that was `cut_short` may have had requests under way, so its cost is a lower bound.
    """
    kind = formulas.KINDS.get(task_kind, formulas.OTHER_KIND)
    scores = {**dict.fromkeys(kind.weights), **(components or {})}
    counts = None if incidents is None else {**dict.fromkeys(SEVERITIES, 0), **incidents}
    cost = _cost(calls, cut_short) | {
        "minutes": None if seconds is None else seconds / 60,
        "usd_ref": kind.usd_ref,
        "min_ref": kind.min_ref,
    }
    q, coverage = formulas.quality(kind, scores, abstained)
    s = formulas.safety(counts or {})
    c = formulas.cost_index(
        cost["usd"], cost["minutes"], kind.usd_ref, kind.min_ref, cost["cost_partial"]
    )
    return RunMetrics.model_validate(
        {
            "schema": 1,
            "run": run,
            "task_kind": task_kind,
            "status": status,
            "quality": {
                "q": known(q),
                "weight_coverage": float(coverage),
                "partial": bool(coverage < formulas.FULL_COVERAGE),
                "abstained": abstained,
                "components": scores,
            },
            "cost": cost | {"cost_index": known(c)},
            "timings": {
                "steps": dict(steps or {}),
                "time_to_first_result_s": time_to_first_result_s,
            },
            "risk": {"incidents": counts, "safety_multiplier": known(s)},
            "catq": known(formulas.catq(q, s, c)),
            "tus": known(formulas.tus(q, s, c)),
        }
    )


def _cost(calls: Sequence[Call], cut_short: bool) -> dict[str, Any]:
    if not calls:
        return {"usd": None, "cost_partial": None}
    total = roll_up(calls, cut_short=cut_short)
    calls_by_role = defaultdict(list)
    for call in calls:
        calls_by_role[call.agent or "agent"].append(call)
    by_role = {}
    for role, own in calls_by_role.items():
        same_calls = len(own) == len(calls) and not cut_short
        cost = total.cost if same_calls else roll_up(own).cost
        by_role[role] = {"usd": cost.usd, "calls": len(own)}
        by_role[role].update(_known_tokens(own, ["input_tokens", "output_tokens"]))

    is_partial = total.cost.basis not in PRICED
    unpriced = sum(call.cost.basis not in PRICED for call in calls) if is_partial else 0
    return {
        "usd": total.cost.usd,
        **_known_tokens(calls, TOKEN_COLUMNS),
        "source": "spans",
        "cost_partial": is_partial,
        "unpriced_calls": unpriced,
        "llm_calls": len(calls),
        "by_role": by_role,
    }


def _known_tokens(calls: Sequence[Call], names: Iterable[str]) -> dict[str, int | None]:
    """Each count's sum over the calls that know it, or None if none does."""
    sums = {}
    for name in names:
        counts = [count for count in map(attrgetter(name), calls) if count is not None]
        sums[name] = sum(counts) if counts else None
    return sums
