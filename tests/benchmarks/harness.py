"""Time swarmeval beside its best alternative, and print one Markdown table.

Each `bench_<area>.py` in this folder declares cases:

    from harness import PYTHON, SWARMEVAL, case

    @case("load_attempts, 1,000,000 rows", beside="pandas.read_csv", target=1 / 1.5)
    def _(folder):
        path = write_rows(folder)  # Set-up is not timed; the folder is temporary.
        return lambda: se.load_attempts(path), lambda: pd.read_csv(path)

A side is a function, or a command as a list of words, which runs in the folder. `target` is the
least speed-up: the alternative's time over ours. `make bench ONLY=word` runs the matching cases.
"""

import multiprocessing
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

PYTHON = sys.executable
SWARMEVAL = str(Path(PYTHON).with_name("swarmeval"))
CASES = []


@dataclass(frozen=True)
class Case:
    name: str
    beside: str
    target: float | None
    rounds: int
    exits: tuple[int, ...]
    prepare: Callable


def case(name, *, beside, target=None, rounds=3, exits=(0,)):
    """Declare a case. The best of `rounds` counts; `exits` are a command's good exit codes."""

    def declare(prepare):
        CASES.append(Case(name, beside, target, rounds, exits, prepare))
        return prepare

    return declare


def write_attempts(n_systems, n_tasks):
    """Write a simulated study with costs into the current folder. Returns the file's name."""
    rng = np.random.default_rng(0)
    systems = ["swarm", *(f"system {number}" for number in range(1, n_systems))]
    pairs = pd.MultiIndex.from_product([systems, range(n_tasks)], names=["system", "task_id"])
    table = pairs.to_frame(index=False)
    table["passed"] = rng.random(len(table)) < rng.uniform(0.2, 0.7, n_systems).repeat(n_tasks)
    table["cost_usd"] = rng.lognormal(rng.uniform(-6, -2, n_systems).repeat(n_tasks))
    table.to_csv("attempts.csv", index=False)
    return "attempts.csv"


def _time(side, case, results):
    def command():
        done = subprocess.run([str(word) for word in side], capture_output=True, text=True)
        if done.returncode not in case.exits:
            raise RuntimeError(f"{side} exited with {done.returncode}:\n{done.stderr}")

    before = psutil.Process().memory_info().rss
    times = []
    for _ in range(case.rounds):
        start = time.perf_counter()
        (side if callable(side) else command)()
        times.append(time.perf_counter() - start)
    unit = 1 if sys.platform == "darwin" else 1024
    results.put((min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit - before))


def measure(side, case):
    """Seconds, and peak bytes: what the side adds to a fresh fork, plus the processes it starts."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    worker = context.Process(target=_time, args=(side, case, results))
    worker.start()
    started = 0
    while worker.is_alive():
        with suppress(psutil.Error):
            children = psutil.Process(worker.pid).children(recursive=True)
            started = max(started, sum(child.memory_info().rss for child in children))
        worker.join(0.05)
    if worker.exitcode:
        raise SystemExit(f"The case {case.name!r} failed.")
    seconds, added = results.get()
    return seconds, max(added, 0) + started


def _row(case):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        ours, theirs = (measure(side, case) for side in case.prepare(Path(folder)))
    ratio = theirs[0] / ours[0]
    missed = case.target is not None and ratio < case.target
    target = "" if case.target is None else f"{case.target:.3g}×" + " **missed**" * missed
    times = [f"{seconds:.3g} s" for seconds, _ in (ours, theirs)]
    peaks = [f"{peak / 1e6:,.0f} MB" for _, peak in (ours, theirs)]
    return " | ".join([case.name, case.beside, *times, f"{ratio:.3g}×", target, *peaks])


def main(words):
    """Run the cases whose name or file holds any of `words`, or all of them."""
    print("| Work | Beside | Ours | Theirs | Speed-up | Target | Our memory | Their memory |")
    print("| --- | --- |" + " ---: |" * 6, flush=True)
    for path in sorted(Path(__file__).resolve().parent.glob("bench_*.py")):
        CASES.clear()
        runpy.run_path(str(path))
        for declared in CASES:
            if any(
                word.lower() in f"{path.stem} {declared.name}".lower() for word in words or [""]
            ):
                print(f"| {_row(declared)} |", flush=True)


if __name__ == "__main__":
    import harness  # The cases register with the imported module, not with this script.

    harness.main(sys.argv[1:])
