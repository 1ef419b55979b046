"""What stopping early saves on published studies, beside evalsig's confidence sequence.

    python tests/benchmarks/savings.py [--draws N] [--seed N] [FILE ...]

Each draw takes 2 or 5 systems at random, with the most expensive as the candidate, and a random
order of the tasks. Both methods look after every 5% of the tasks, share the error rate among the
baselines in the same way, and drop a baseline once it is settled. evalsig is in the `bench` extra.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd
from evalsig.inference.sequential import confidence_sequence

import swarmeval as se
from swarmeval.stats.core.comparison import paired, verdicts
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.stopping.outlook import Outlook
from swarmeval.stats.planning.looks import look_sizes
from swarmeval.stats.planning.replay import spent_by_task, stop_in_order
from swarmeval.stats.ranking.all_pairs import of_systems

#: Other people's results, which the project does not hold.
FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data" / "attempts"
FILES = [FOLDER / "medagents-40-systems.csv", FOLDER / "swebench-34-systems.csv"]
LOOKS, OPTIONS = 20, Options()
EVALSIG_LEAST_TASKS = 30  # The default of its `sequential_gate`.


def priced_systems(path):
    """The matrix of the systems that have costs, on the tasks that all of them ran."""
    attempts = se.load_attempts(path)
    attempts = attempts[attempts.groupby("system")["cost_usd"].transform("sum") > 0]
    n_systems = attempts.groupby("task_id")["system"].transform("nunique")
    attempts = attempts[n_systems == attempts["system"].nunique()]
    return se.assess(attempts, attempts["system"].iloc[0], resamples=100).matrix


def with_evalsig(gaps, alpha):
    """Each baseline's verdict, and the tasks that it ran."""
    found, sizes = ["inconclusive"] * len(gaps), np.zeros(len(gaps), int)
    for size in look_sizes(gaps.shape[1], LOOKS):
        for row in np.flatnonzero(np.array(found) == "inconclusive"):
            sizes[row] = size
            if size >= EVALSIG_LEAST_TASKS:
                low, high = confidence_sequence(100 * gaps[row, :size], alpha=alpha).ci
                found[row] = verdicts.read(low, high, OPTIONS.margin)
        if "worse" in found:
            break
    return found, sizes


def draw(everyone, costs, n_baselines, rng):
    """One random study: its verdict, and each method's verdict and share of the spend."""
    rows = rng.choice(len(costs), n_baselines + 1, replace=False)
    rows = rows[np.argsort(-costs[rows].sum(axis=1))]
    matrix, spent = of_systems(everyone, rows), costs[rows]
    places = rng.permutation(spent.shape[1])
    alpha = OPTIONS.alpha(n_baselines)
    full = paired.measure_gains(matrix, OPTIONS, alpha)
    ends = zip(full["worst_low"], full["best_high"], strict=True)
    row = {"full": verdicts.overall(verdicts.read(*each, OPTIONS.margin) for each in ends)}

    ending = stop_in_order(matrix, OPTIONS, places[None], LOOKS)
    ours = {name: values[:, 0] for name, values in ending.items() if name != "stop"}
    gaps = (matrix.score[0] - matrix.score[1:])[:, np.argsort(places)]
    methods = {"ours": (ours["verdict"], ours["size"]), "evalsig": with_evalsig(gaps, alpha)}
    for name, (found, sizes) in methods.items():
        was_run = places < np.append(sizes.max(), sizes)[:, None]
        row |= {name: verdicts.overall(found), f"{name} spend": spent[was_run].sum() / spent.sum()}

    shares = ours["size"] / len(places)
    at = verdicts.deciding(list(ours["verdict"]), list(ours["gain"]))
    if row["ours"] in ("better", "worse") and shares[at] < 1:
        row["gap"] = abs(ours["gain"][at])
        row["excess"] = (ours["gain"][at] - full["gain"][at]) * np.sign(ours["gain"][at])
        row["stated"] = Outlook.of(ours, shares, alpha, OPTIONS.margin).overstatement()[at]
    return row


def summary(draws):
    decided = draws[draws["full"].isin(["better", "worse"])]
    cells = {}
    for name in ("ours", "evalsig"):
        cells[f"Spend, {name}"] = f"{draws[f'{name} spend'].mean():.1%}"
        cells[f"Kept, {name}"] = f"{(decided[name] == decided['full']).mean():.1%}"
    is_new = draws["ours"].isin(["better", "worse"]) & (draws["ours"] != draws["full"])
    return cells | {
        "Other verdict, ours": f"{is_new.mean():.1%}",
        "Gap at the stop": f"{draws['gap'].mean():.1f}",
        "Overstated by": f"{draws['excess'].mean():.1f}",
        "The report says": f"{draws['stated'].mean():.1f}",
    }


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=FILES)
    parser.add_argument("--draws", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=3)
    args = parser.parse_args()
    if not all(path.exists() for path in args.files):
        print("No table of savings: the published results are not on this machine.")
        return
    rng, tables = np.random.default_rng(args.seed), {}
    for path in args.files:
        everyone = priced_systems(path)
        costs = spent_by_task(everyone)[0]
        for n_baselines in (1, 4):
            draws = [draw(everyone, costs, n_baselines, rng) for _ in range(args.draws)]
            tables[f"{path.stem}, {n_baselines}"] = pd.DataFrame(draws)
    tables["All (target: at most 50%, at least 90%)"] = pd.concat(tables.values())
    rows = {name: summary(draws) for name, draws in tables.items()}
    headers = ["Study, baselines", *next(iter(rows.values()))]
    print(f"\n| {' | '.join(headers)} |\n|{' --- |' * len(headers)}")
    for name, cells in rows.items():
        print(f"| {' | '.join([name, *cells.values()])} |")


if __name__ == "__main__":
    main()
