"""Small studies on made-up tasks, against the scripted server."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from swarmeval.cli import main
from tests.runner.scripted import PRICES, Reply

KEY = "sk-test-5f0c9a7e41b2"
TASK = """
=== prompt.md ===
Write `add(x)` in add.py, which adds {n}.
=== starter/add.py ===
def add(x):
    raise NotImplementedError
=== visible.txt ===
>>> from add import add
>>> add(0)
{n}
=== hidden.txt ===
>>> from add import add
## zero
>>> add(0)
{n}
## a secret number
>>> add(7300)
{more}
"""
MARKS = "correctness: 4\nclarity: 3\ndesign: 2\nscope: 3"


#: The two systems of a study that needs no more.
PAIR = 'systems = ["single", "strong"]\ncandidate = "strong"'


def solution(request, slip=False):
    """With `slip`, the solution of the second task passes one hidden test of its two."""
    n = re.search(r"which adds ([0-9]+)", request.text)[1]
    return f"def add(x):\n    return x + {n}{' - x' * (slip and n == '2')}\n"


def write(content, path="add.py"):
    return Reply(calls=[("write_file", {"path": path, "content": content})])


def competent(request, slip=False):
    """Plays every role well, in either mode."""
    text = request.text
    if request.model == "critic":
        return Reply(MARKS)
    if "You lead" in text:
        return Reply("DONE" if request.turn else "ASSIGN: write it\nASSIGN: check it")
    if "Write a short plan" in text:
        return Reply("Add the number.")
    if "return x +" in text or request.turn:
        return Reply("It is done.")
    if "tools" in request.body:
        return write(solution(request, slip))
    return Reply(f"add.py\n```python\n{solution(request)}```")


@dataclass
class Study:
    """A study file in `folder`, with its tasks."""

    folder: Path
    url: str

    def write(self, settings="", tables="", *, tasks=2, budget=100, judge=False, **requests):
        (self.folder / "sums").mkdir(exist_ok=True)
        for n in range(1, tasks + 1):
            (self.folder / "sums" / f"add-{n}.task").write_text(TASK.format(n=n, more=7300 + n))
        models = {"model": "small", "strong_model": "large"} | (
            {"judge": "critic"} if judge else {}
        )
        lines = [f"budget_usd = {budget}", 'tasks = "sums"', settings]
        for table, name in models.items():
            lines += [
                f"[{table}]",
                f'name = "openai-api/scripted/{name}"',
                f'base_url = "{self.url}"',
                "price = {{ input = {}, output = {} }}".format(*PRICES[name]),
            ]
        requests = {"retry_wait_s": 0.01, **requests}
        lines += ["[requests]", *(f"{name} = {value}" for name, value in requests.items()), tables]
        self.file.write_text("\n".join(lines))
        return self

    def edit(self, old, new):
        assert old in self.file.read_text()
        self.file.write_text(self.file.read_text().replace(old, new))
        return self

    @property
    def file(self):
        return self.folder / "study.toml"

    @property
    def output(self):
        return self.folder / "study-results"

    @property
    def command(self):
        return [str(Path(sys.executable).with_name("swarmeval")), "run", self.file, "--no-report"]

    def run(self, *flags, command="run", report=False):
        with pytest.MonkeyPatch.context() as patch:
            isolate(patch, self.folder)
            flags = [*map(str, flags), *["--no-report"] * (not report)]
            return main([command, str(self.file), *flags])

    def attempts(self):
        return pd.DataFrame(self._lines("attempts.jsonl"))

    def attempt(self, system):
        """The system's one attempt."""
        (row,) = (row for row in self._lines("attempts.jsonl") if row["system"] == system)
        return row

    def ledger(self):
        """The last word on each request."""
        return pd.DataFrame(self._lines("ledger.jsonl")).drop_duplicates("request", keep="last")

    def _lines(self, name):
        return [json.loads(line) for line in (self.output / name).read_text().splitlines()]


def isolate(patch, folder):
    """Give Inspect the test's key, and keep its own files in the test's folder."""
    patch.chdir(folder)
    patch.setenv("SCRIPTED_API_KEY", KEY)
    patch.setenv("XDG_DATA_HOME", str(folder / "inspect-data"))
    patch.setenv("XDG_CACHE_HOME", str(folder / "inspect-cache"))
