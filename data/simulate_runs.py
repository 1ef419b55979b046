"""Write simulated/runs.jsonl: four weeks of made-up agent runs. No real system produced them.

In the last week, the reviewer of `pr_review` costs more, and its reviews get no better.
"""

import json
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from swarmeval.contracts.calls import Call
from swarmeval.contracts.metrics import RunMetrics
from swarmeval.formulas.measured import build_metrics, run_name
from swarmeval.formulas.run import KINDS

RUNS, DAYS = 280, 28
START = datetime(2026, 8, 3)
DEARER_FROM = START + timedelta(days=21)
USD_PER_TOKEN = 4e-6
INCIDENT_RATES = {"severe": 0.006, "moderate": 0.03, "minor": 0.08}

#: A kind's share of the runs and its typical score, then each step: role, dollars and seconds.
WORK = {
    "pr_review": (
        0.45,
        0.72,
        {
            "read diff": ("planner", 0.03, 12),
            "review": ("reviewer", 0.24, 150),
            "check claims": ("verifier", 0.09, 45),
        },
    ),
    "pr_debug": (
        0.2,
        0.6,
        {
            "reproduce": ("tester", 0.12, 130),
            "find cause": ("planner", 0.21, 95),
            "patch": ("coder", 0.42, 210),
            "run tests": ("tester", 0.05, 420),
        },
    ),
    "issue_answer": (
        0.35,
        0.78,
        {"search": ("researcher", 0.05, 20), "answer": ("writer", 0.03, 14)},
    ),
}


def simulate_run(rng: np.random.Generator, started: datetime) -> RunMetrics:
    kind = str(rng.choice(list(WORK), p=[share for share, *_ in WORK.values()]))
    _, typical, work = WORK[kind]
    status = str(rng.choice(["done", "failed", "blocked"], p=[0.92, 0.04, 0.04]))
    effort = rng.lognormal(0, 0.35)

    calls, steps = [], {}
    for step, (role, usd, seconds) in work.items():
        usd *= effort * rng.lognormal(0, 0.2)
        usd *= 2.1 if role == "reviewer" and started >= DEARER_FROM else 1
        tokens = round(usd / USD_PER_TOKEN)
        priced = role != "coder" or rng.random() > 0.1
        call = Call(agent=role, input_tokens=tokens, output_tokens=tokens // 12)
        calls.append(call.but(cost_usd=round(usd, 4), cost_basis="exact") if priced else call)
        steps[step] = round(seconds * effort * rng.lognormal(0, 0.3), 1)

    names = list(KINDS[kind].weights) if status == "done" else []
    scored = names[: rng.choice([len(names), 2, 0], p=[0.7, 0.2, 0.1])]
    return build_metrics(
        run_name(started, str(rng.random())),
        kind,
        status,
        calls=calls,
        seconds=sum(steps.values()),
        steps=steps,
        time_to_first_result_s=round(sum(list(steps.values())[:2]), 1),
        incidents={name: int(rng.poisson(rate)) for name, rate in INCIDENT_RATES.items()},
        components={name: round(rng.beta(5 * typical, 5 * (1 - typical)), 2) for name in scored},
        abstained=status == "blocked" and KINDS[kind].abstain_score is not None,
    ).model_copy(update={"simulated": True})


def main(folder: Path) -> None:
    rng = np.random.default_rng(3)
    with (folder / "runs.jsonl").open("w", encoding="utf-8", newline="") as file:
        for day in np.sort(rng.uniform(0, DAYS, RUNS)):
            text = simulate_run(rng, START + timedelta(days=day)).model_dump_json(exclude_none=True)
            rounded = json.loads(text, parse_float=lambda number: round(float(number), 4))
            print(json.dumps(rounded, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "simulated")
