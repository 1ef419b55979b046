"""Write attempts.csv, calls.csv and records.json into simulated/. No real system made them."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import swarmeval as se
from swarmeval.loaders.formats.table.write import write_table

TASKS, REPEATS = 30, 3

#: Agents, ability in log-odds, typical tokens a task, dollars a million tokens, typical seconds.
SYSTEMS = {
    "swarm": (5, 1.25, 95_000, 4.0, 150),
    "single": (1, -0.45, 11_000, 4.0, 60),
    "chain": (3, -0.15, 34_000, 4.0, 170),
    "sub": (3, 0.25, 48_000, 4.0, 140),
    "strong": (1, 0.65, 12_000, 11.0, 80),
}
#: How much working in parallel helps the swarm, in log-odds.
SCENARIOS = {"coding": 0.1, "refactoring": 0.4, "architecture": 2.2, "devops": 0.0, "bugfix": -0.5}

#: Dollars a million tokens.
MODELS = {"sim-small": 1.0, "sim-medium": 4.0, "sim-large": 11.0}
#: Each system's steps, in order. The agents of one step run at once.
STEPS = {
    "swarm": [["planner"], ["coder-1", "coder-2", "tester"], ["reviewer"]],
    "single": [["solver"], ["solver"]],
    "chain": [["planner"], ["coder"], ["reviewer"]],
    "sub": [["lead"], ["worker-1", "worker-2"]],
    "strong": [["solver"], ["solver"]],
}
#: The made-up labels of the swarm's failures, with their chances.
LABELS = {"reviewer undid a right fix": 0.4, "misread the task": 0.35, "edits conflict": 0.25}


def simulate_attempts(rng: np.random.Generator) -> pd.DataFrame:
    rows = []
    for scenario, help_from_peers in SCENARIOS.items():
        for task, hardness in enumerate(rng.normal(0, 1.5, TASKS), start=1):
            for system, (agents, ability, tokens, price, seconds) in SYSTEMS.items():
                odds = (
                    ability + help_from_peers * (system == "swarm") - hardness + rng.normal(0, 0.4)
                )
                for repeat in range(1, REPEATS + 1):
                    passed = rng.random() < expit(odds)
                    effort = rng.lognormal(0.15 * hardness, 0.35)
                    used, failures = round(tokens * effort), rng.poisson(0.06 * agents)
                    rows.append(
                        {
                            "system": system,
                            "scenario": scenario,
                            "task_set_id": f"simulated-{scenario}",
                            "task_id": f"{scenario}-{task:02}",
                            "difficulty": "hard" if hardness > 0 else "easy",
                            "repeat": repeat,
                            "passed": int(passed),
                            "status": "failed" if not passed and rng.random() < 0.15 else "ok",
                            "answer": "A" if passed else rng.choice(list("BBCD")),
                            "cost_usd": round(used * price / 1e6, 4),
                            "input_tokens": used - used // 8,
                            "output_tokens": used // 8,
                            "time_s": round(seconds * effort, 1),
                            "n_agent": agents,
                            "total_failures": failures,
                            "recovered_failures": rng.binomial(failures, 0.7),
                            "simulated": True,
                        }
                    )
    return pd.DataFrame(rows)


def simulate_records(attempts: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The same study as records, with made-up review and acceptance scores."""
    records = se.to_records(attempts, budget_usd=10, target_time_s=3_600)
    for name in ("code_review_score", "user_acceptance"):
        records[name] = (
            25 + 0.65 * records["test_pass_rate"] + rng.normal(0, 3, len(records))
        ).round()
    return records[[*se.BenchmarkRunRecord.model_fields, "simulated"]].round(3)


def with_outcomes(attempts: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Add how the swarm's failures ended, and whether one of its agents had the right answer."""
    swarm = attempts["system"] == "swarm"
    failed = swarm & (attempts["passed"] == 0)
    labels = pd.Series(rng.choice(list(LABELS), len(attempts), p=list(LABELS.values())))
    was_right = (attempts["passed"] == 1) | (labels == "reviewer undid a right fix")
    stopped = attempts["status"] == "failed"
    return attempts.assign(
        limit=np.where(stopped, "messages", None),
        failure_label=labels.where(failed & ~stopped),
        any_agent_passed=(was_right & ~stopped).astype("Int64").where(swarm),
    )


def simulate_calls(attempt: dict[str, Any], rng: np.random.Generator) -> pd.DataFrame:
    """Calls whose tokens and costs add up to the attempt's.

    The swarm's reviewer goes round again more often on failures, at times with the same request.
    """
    steps = list(STEPS[attempt["system"]])
    extra_reviews = 0
    if attempt["system"] == "swarm":
        extra_reviews = rng.poisson(0.3 if attempt["passed"] else 2.0)
        steps += [["reviewer"]] * extra_reviews
    agents = [agent for step in steps for agent in step]
    sizes = rng.dirichlet(np.full(len(agents), 20.0))
    models = ["sim-large" if attempt["system"] == "strong" else "sim-medium"] * len(sizes)
    if attempt["system"] == "sub":  # This split gives the system's mean price.
        models = ["sim-large", "sim-small", "sim-small"]
        sizes = np.array([0.3, *(0.7 * sizes[1:] / sizes[1:].sum())])

    starts, ends = simulate_times(steps, sizes, attempt["time_s"])
    inputs = split(attempt["input_tokens"], sizes)
    outputs = rng.multinomial(attempt["output_tokens"], sizes)
    costs = (inputs + outputs) * [MODELS[model] for model in models]
    requests = list(range(1, len(agents) + 1))
    if extra_reviews > 1 and rng.random() < 0.7:
        requests[-1] = requests[-2]
    return pd.DataFrame(
        {
            **{name: attempt[name] for name in ("system", "task_id", "repeat")},
            "agent": agents,
            "model": models,
            "start": starts,
            "end": ends,
            "input_tokens": inputs,
            "output_tokens": outputs,
            "cost_usd": split(round(attempt["cost_usd"] * 1e6), costs) / 1e6,
            "request": requests,
            "simulated": 1,
        }
    )


def simulate_times(steps: list[list[str]], sizes: np.ndarray, seconds: float) -> np.ndarray:
    """The starts and the ends of calls that take time in proportion to their sizes."""
    starts, ends = [], []
    for step in steps:
        begin = max(ends, default=0) + 0.03  # Tools run between the steps.
        for _ in step:
            starts.append(begin)
            ends.append(begin + sizes[len(ends)])
    return (np.array([starts, ends]) * seconds / (max(ends) + 0.03)).astype(int)


def split(total: int, sizes: np.ndarray) -> np.ndarray:
    """Whole numbers in proportion to the sizes, which add up to the total."""
    return np.diff(np.round(total * sizes.cumsum() / sizes.sum()), prepend=0).astype(int)


def main(folder: Path) -> None:
    rng = np.random.default_rng(2)
    attempts = simulate_attempts(rng)
    write_table(simulate_records(attempts, rng), folder / "records.json")
    attempts = with_outcomes(attempts, rng)
    attempts.to_csv(folder / "attempts.csv", index=False, lineterminator="\n")
    calls = pd.concat(simulate_calls(attempt, rng) for attempt in attempts.to_dict("records"))
    calls.to_csv(folder / "calls.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "simulated")
