"""HumanEval (Chen et al., 2021; OpenAI, MIT licence), read from the `human-eval` package."""

import gzip
import json
from importlib.util import find_spec
from pathlib import Path

from swarmeval.errors import InputError
from swarmeval.runner.grading.inside.transcript import Step, Test
from swarmeval.runner.tasks.base import TaskSet
from swarmeval.runner.tasks.code.task import CodeTask


def load_humaneval() -> TaskSet:
    """Only the package's data file is read. None of its code runs."""
    path = _data_file()
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        tasks = tuple(_task(**json.loads(line)) for line in lines if line.strip())
    return TaskSet("humaneval", tasks, path.parent)


def _data_file() -> Path:
    spec = find_spec("human_eval")
    if spec and spec.origin:
        package = Path(spec.origin).parent
        # A checkout of OpenAI's repository keeps the data beside the package.
        for folder in (package, package.parent):
            path = folder / "data" / "HumanEval.jsonl.gz"
            if path.is_file():
                return path
    raise InputError("HumanEval comes from its own package. Run `pip install human-eval`.")


def _task(
    task_id: str, prompt: str, entry_point: str, canonical_solution: str, test: str
) -> CodeTask:
    # Some checks call helpers from the prompt, or the function by its own name, or draw inputs.
    check = (
        f"{prompt}\n{test}\nimport random\nrandom.seed(0)\n"
        f"from solution import {entry_point}\ncheck({entry_point})"
    )
    return CodeTask(
        id=task_id,
        scenario="coding",
        prompt=f"Complete the function `{entry_point}` in solution.py, as its docstring says.",
        starter={"solution.py": prompt.encode()},
        reference={"solution.py": (prompt + canonical_solution).encode()},
        hidden=(Test("check", [Step("examine", check, "", 1)]),),
    )
