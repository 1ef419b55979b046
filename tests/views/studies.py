"""Simulated studies, and the whole page of a comparison."""

import numpy as np
import pandas as pd

import swarmeval as se
from swarmeval import views


def counted(tasks, **systems):
    """Each system is (tasks passed, dollars a task), and passes the first tasks."""
    return pd.DataFrame(
        {"system": name, "task_id": f"t{task:03}", "passed": task < passes, "cost_usd": cost}
        for name, (passes, cost) in systems.items()
        for task in range(tasks)
    )


def simulated(names, tasks=40, repeats=3, scenarios=("easy", "hard"), seed=0):
    """Each system is weaker and cheaper than the one before."""
    rng = np.random.default_rng(seed)
    rank, task, repeat = (axis.ravel() for axis in np.indices((len(names), tasks, repeats)))
    passed = rng.random(len(rank)) < 0.8 - 0.5 * rank / len(names)
    return pd.DataFrame(
        {
            "system": np.array(names)[rank],
            "task_id": task.astype(str),
            "scenario": np.array(scenarios)[task % len(scenarios)],
            "repeat": repeat,
            "passed": passed,
            "answer": np.where(passed, "right", rng.choice(["b", "c"], len(rank))),
            "cost_usd": rng.lognormal(-5 * rank / len(names), 0.3),
            "n_agent": len(names) - rank,
        }
    )


def page(result):
    """Every section that the comparison notebook shows."""
    elsewhere, plan = se.alternatives(result), se.plan(result)
    contract = se.contract_of(result, 10) if "n_agent" in result.data else None
    sections = [
        views.answer(result, elsewhere, contract, plan),
        views.evidence(result),
        views.worth_section(result, 1),
        views.alternatives_section(elsewhere),
        views.slices_section(result),
        views.tasks_section(se.by_task(result)),
        views.reliability_section(se.reliability(result)),
        views.plan_section(plan),
        views.data_section(result),
        views.contract_section(contract),
        views.method_section(result),
    ]
    return views.Section(
        *sections, summary={k: v for s in sections for k, v in (s.summary or {}).items()}
    )
