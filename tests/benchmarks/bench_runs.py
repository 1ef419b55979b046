"""Loading, summarising and recording runs."""

import json
import logging
import os
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
from harness import SWARMEVAL, case

import swarmeval as se
from swarmeval.bundled import EXAMPLES

NORMALIZE = "`json.load`, `json_normalize`"


def write_runs(count, names=None):
    """Copies of the simulated runs, over 90 days. With `names`, steps and roles vary that much."""
    lines = (EXAMPLES / "runs.jsonl").read_text().splitlines()
    for n in range(count):
        run = json.loads(lines[n % len(lines)])
        started = datetime(2026, 6, 1) + timedelta(days=90 * n / count)
        run["run"] = f"run-{started:%Y%m%d-%H%M%S}-{n:06x}"
        for block, key in [("cost", "by_role"), ("timings", "steps")] if names else []:
            run[block][key] = {f"{k} {n % names}": v for k, v in run[block][key].items()}
        Path("runs", run["run"]).mkdir(parents=True)
        Path("runs", run["run"], "metrics.json").write_text(json.dumps(run, indent=2))
    return se.load_runs  # Imported now, so that no side pays for it.


def read_each(read):
    found = []
    for folder in os.scandir("runs"):
        with open(f"{folder.path}/metrics.json", "rb") as file:  # noqa: PTH123  (Path is slower)
            found.append(read(file))
    return found


def loading(name, count, names=None, target=2):
    @case(f"`load_runs`, {name}", beside=NORMALIZE, target=target)
    def _(folder):
        load = write_runs(count, names)
        return lambda: load("runs"), lambda: pd.json_normalize(read_each(json.load))


loading("30,000 run folders", 30_000, target=4)
loading("3,000 folders, thousands of step and role names", 3_000, names=300)
loading("700 run folders", 700)


@case("`load_runs`, 30,000 run folders", beside="reading the bytes alone")
def _(folder):
    load = write_runs(30_000)
    return lambda: load("runs"), lambda: read_each(lambda file: file.read())


@case("The runs dashboard, 30,000 run folders", beside="the same on 3,000", rounds=1)
def _(folder):
    write_runs(3_000)
    Path("runs").rename("few")
    write_runs(30_000, names=1_000)
    return [SWARMEVAL, "report", "runs"], [SWARMEVAL, "report", "few"]


@case("`Recorder`, 10,000 calls", beside="`logging` to a file, unchecked and unpriced")
def _(folder):
    usage = {"role": "lead", "model": "m", "input_tokens": 900, "output_tokens": 100}
    attempt = se.Recorder("out", prices={"m": {"input": 1, "output": 2}}).attempt("task")
    log = logging.Logger("calls")
    log.addHandler(logging.FileHandler("calls.log"))
    return (
        lambda: [attempt.call(**usage) for _ in range(10_000)],
        lambda: [log.info(json.dumps(usage)) for _ in range(10_000)],
    )
