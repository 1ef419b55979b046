"""Reports, beside `papermill` followed by `jupyter nbconvert` on the same notebook and input."""

import json
import os
import shlex
from pathlib import Path

from harness import PYTHON, SWARMEVAL, case, write_attempts

from swarmeval.bundled import EXAMPLES, NOTEBOOKS

BIN = Path(PYTHON).parent
BESIDE = "`papermill`, then `nbconvert`"


def plain(notebook, paths, seeds=(None,), at_once=1):
    """The two usual commands for each seed, as one shell command."""
    seed = [] if seeds == (None,) else ["-p", "seed", "{}"]
    run = [BIN / "papermill", NOTEBOOKS / f"{notebook}.ipynb", "{}.ipynb", "-r", "paths", paths]
    convert = [BIN / "jupyter", "nbconvert", "--to", "html", "{}.ipynb"]
    both = " && ".join(shlex.join(map(str, words)) for words in (run + seed, convert))
    each = f"xargs -P {at_once} -I{{}} sh -c {shlex.quote(both)}"
    return ["sh", "-c", f"printf '%s\\n' {' '.join(map(str, seeds))} | {each}"]


def one_report(notebook, example):
    @case(f"One report, {example}", beside=BESIDE, target=2)
    def _(folder):
        return [SWARMEVAL, "report", EXAMPLES / example], plain(notebook, EXAMPLES / example)


one_report("comparison", "attempts.csv")
one_report("records", "records.json")
one_report("runs", "runs.jsonl")


@case("One report, 40 systems × 600 tasks", beside=BESIDE, target=2)
def _(folder):
    path = write_attempts(40, 600)
    return [SWARMEVAL, "report", path], plain("comparison", path)


def batch(beside, target, at_once):
    @case("A batch of 20 reports", beside=beside, target=target, rounds=1)
    def _(folder):
        paths = EXAMPLES / "attempts.csv"
        tables = [f'[[report]]\nname = "seed {seed}"\nseed = {seed}\n' for seed in range(20)]
        defaults = f"[defaults]\npaths = {json.dumps(str(paths))}\n"
        Path("b.toml").write_text(defaults + "".join(tables))
        return [SWARMEVAL, "batch", "b.toml"], plain("comparison", paths, range(20), at_once)


batch(BESIDE, target=5, at_once=1)
batch(f"{BESIDE}, on all cores", target=None, at_once=os.cpu_count())
