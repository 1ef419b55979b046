"""Reports, beside `papermill` followed by `jupyter nbconvert` on the same notebook and input."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from harness import PYTHON, SWARMEVAL, case

from swarmeval.bundled import EXAMPLES, NOTEBOOKS

BIN = Path(PYTHON).parent
BESIDE = "`papermill`, then `nbconvert`"


def plain(notebook, paths, seeds=(None,)):
    """The two usual commands for each seed, as one shell command."""
    seed = [] if seeds == (None,) else ["-p", "seed", "{}"]
    run = [BIN / "papermill", NOTEBOOKS / f"{notebook}.ipynb", "{}.ipynb", "-r", "paths", paths]
    convert = [BIN / "jupyter", "nbconvert", "--to", "html", "{}.ipynb"]
    both = " && ".join(shlex.join(map(str, words)) for words in (run + seed, convert))
    each = f"xargs -I{{}} sh -c {shlex.quote(both)}"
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
    rng = np.random.default_rng(0)
    systems = ["swarm", *(f"system {number}" for number in range(39))]
    table = pd.MultiIndex.from_product([systems, range(600)], names=["system", "task_id"])
    table = table.to_frame(index=False)
    table["passed"] = rng.random(len(table)) < rng.uniform(0.2, 0.7, 40).repeat(600)
    table["cost_usd"] = rng.lognormal(rng.uniform(-6, -2, 40).repeat(600))
    table.to_csv("many.csv", index=False)
    return [SWARMEVAL, "report", "many.csv"], plain("comparison", "many.csv")


@case("A batch of 20 reports", beside=BESIDE, target=5, rounds=1)
def _(folder):
    paths = EXAMPLES / "attempts.csv"
    tables = [f'[[report]]\nname = "seed {seed}"\nseed = {seed}\n' for seed in range(20)]
    Path("b.toml").write_text(f"[defaults]\npaths = {json.dumps(str(paths))}\n" + "".join(tables))
    return [SWARMEVAL, "batch", "b.toml"], plain("comparison", paths, range(20))
