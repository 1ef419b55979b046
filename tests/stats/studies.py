"""Small attempts tables and records, written out by hand or drawn by Hypothesis."""

import pandas as pd
from hypothesis import strategies as st

import swarmeval as se

#: The contract's example.
SUB = {
    "system": "sub",
    "scenario": "coding",
    "task_set_id": "set-1",
    "n_agent": 3,
    "completed_tasks": 9,
    "total_tasks": 10,
    "test_pass_rate": 70,
    "code_review_score": 60,
    "user_acceptance": 65,
    "budget_usd": 10,
    "actual_cost_usd": 6,
    "model_tokens": 1000,
    "target_time_s": 600,
    "actual_time_s": 720,
    "recovered_failures": 1,
    "total_failures": 2,
}
SWARM = SUB | {
    "system": "swarm",
    "n_agent": 5,
    "test_pass_rate": 80,
    "code_review_score": 70,
    "user_acceptance": 75,
}


def record(base=SUB, **changes):
    return se.BenchmarkRunRecord(**base | changes)


def tries(system, scores, **columns):
    """A score or a list of repeats for each task. None is an error, and [] a task not run.

    Any other column is one value, or a list with a value or a list of repeats for each task.
    """

    def at(values, *places):
        for place in places:
            values = values[place] if isinstance(values, list) else values
        return values

    return pd.DataFrame(
        {"system": system, "task_id": f"t{task:03}", "repeat": repeat, "score": score}
        | {name: at(values, task, repeat) for name, values in columns.items()}
        for task, repeats in enumerate(scores)
        for repeat, score in enumerate(repeats if isinstance(repeats, list) else [repeats])
    )


def table(*parts):
    return pd.concat(parts, ignore_index=True)


def assess(*parts, **options):
    return se.assess(table(*parts), **{"resamples": 500} | options)


def gain(*parts, **options):
    """The first baseline's row of gains."""
    return assess(*parts, **options).gains.iloc[0]


@st.composite
def messy(draw, systems=("swarm", "a", "b")):
    """Errors, failures, missing tasks, unequal repeats, groups, reviews and gaps in the costs."""
    rng = draw(st.randoms(use_true_random=True))
    n = draw(st.sampled_from([1, 2, 5, 12, 40]))
    gaps, grouped, reviewed = (draw(st.booleans()) for _ in range(3))
    rows = []
    for system in systems:
        skill, price = rng.random(), rng.choice([0, 0.1, 1, 5, None])
        reviews, most = reviewed and rng.random() < 0.5, rng.choice([1, 4])
        for task in range(n):
            for repeat in range(rng.randint(int(not (gaps and task)), most)):
                score = rng.choice([1, 1, 1, 0.5]) * (rng.random() < skill)
                unpriced = price is None or (gaps and rng.random() < 0.02)
                rows.append(
                    {
                        "system": system,
                        "task_id": f"t{task}",
                        "repeat": repeat,
                        "scenario": "xyz"[task % 3],
                        "group": f"g{task // 4}" if grouped else None,
                        "status": rng.choice(["ok"] * 8 + ["failed", "error" if gaps else "ok"]),
                        "cost_usd": None if unpriced else price * rng.lognormvariate(0, 1),
                        "answer": "right" if score else rng.choice("pq"),
                    }
                    | ({"test_pass_rate": 100 * score} if reviewed else {"score": score})
                    | ({"code_review_score": rng.uniform(0, 100)} if reviews else {})
                )
    return pd.DataFrame(rows)
