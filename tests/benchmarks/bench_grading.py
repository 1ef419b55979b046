"""Grading in a sandbox, beside HumanEval's own checker, which has none."""

import asyncio

from harness import case


@case(
    "Grade 40 HumanEval solutions, each in a new sandbox",
    beside="human-eval, with no sandbox",
    target=1 / 2,
)
def _(folder):
    from human_eval.data import read_problems
    from human_eval.execution import check_correctness

    from swarmeval.runner.grading import grade
    from swarmeval.runner.sandbox.bubblewrap import BubblewrapSandbox
    from swarmeval.runner.sandbox.jail import Jail
    from swarmeval.runner.tasks import load_task_set

    tasks, problems = load_task_set("humaneval", limit=40).tasks, read_problems()

    async def ours():
        for task in tasks:
            box = BubblewrapSandbox(Jail())
            assert (await grade(task, task.solution, box)).solved
            await box.close()

    def theirs():
        for problem in (problems[task.id] for task in tasks):
            assert check_correctness(problem, problem["canonical_solution"], 10)["passed"]

    return lambda: asyncio.run(ours()), theirs
