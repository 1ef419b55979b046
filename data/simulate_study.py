"""Write simulated/attempts.csv and simulated/records.json. No real system produced them."""

import sys
from pathlib import Path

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


def main(folder: Path) -> None:
    rng = np.random.default_rng(2)
    attempts = simulate_attempts(rng)
    attempts.to_csv(folder / "attempts.csv", index=False, lineterminator="\n")
    write_table(simulate_records(attempts, rng), folder / "records.json")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "simulated")
