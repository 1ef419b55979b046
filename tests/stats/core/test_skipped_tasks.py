"""Under a plan, an attempt that left no row is missing. It is not still to come."""

import numpy as np
import pandas as pd
import pytest

import swarmeval as se


def tie(n=200):
    """Simulated: each system alone solves one task in five. Rows are in the order of running."""
    turn = np.arange(n)
    ids = np.random.default_rng(0).permutation(10 * n)[:n]
    return pd.concat(
        pd.DataFrame({"system": name, "task_id": ids, "turn": turn, "passed": turn % 5 != fails})
        for name, fails in {"swarm": 0, "single": 1}.items()
    )


def crashed(table, system):
    """The table without the rows of that system's failures."""
    return table[(table["system"] != system) | table["passed"]]


def assess(table, planned=500, **options):
    return se.assess(table, planned_tasks=planned, resamples=100, **options)


@pytest.mark.parametrize(("system", "looks"), [("swarm", "better"), ("single", "worse")])
def test_failures_with_no_row_earn_no_verdict(system, looks):
    table = crashed(tie(), system)
    result = assess(table)
    assert (result.verdict, result.gains["n_missing"].item()) == ("inconclusive", 40)
    assert f"Run {system} on the 40 tasks that it lacks" in result.gains["reason"].item()
    assert assess(table, tasks="shared").verdict == looks
    assert se.rank(table, planned_tasks=500).pairs["verdict"].eq("inconclusive").all()


def test_the_tasks_after_the_last_result_are_still_to_come():
    table = crashed(tie(), "swarm").query("system == 'single' or turn < 100")
    assert assess(table).gains["n_missing"].item() == 20


def test_a_declared_order_shows_any_number_of_gaps_in_sorted_rows():
    table = tie().query("system == 'single' or turn % 2 == 1").sort_values("task_id")
    declared = table.assign(shuffled_position=table["turn"] + 1)
    assert assess(declared).gains["n_missing"].item() == 100


def test_a_declared_order_keeps_a_dropped_baseline_whole_in_sorted_rows():
    table = tie().query("system == 'swarm' or turn < 180").sort_values("task_id")
    declared = table.assign(shuffled_position=table["turn"] + 1)
    assert assess(declared).gains["n_missing"].item() == 0


def test_a_finished_baseline_in_another_order_leaves_no_gaps():
    table = tie().query("system == 'single' or turn < 100").sort_values("task_id")
    assert assess(table, planned=200).gains["n_missing"].item() == 0


def test_a_study_with_gaps_still_reaches_its_end():
    assert assess(crashed(tie(), "swarm"), planned=200).stop == "complete"
