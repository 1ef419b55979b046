"""A pass that is copied to later trials, and tries that have no row, must not make a win."""

import numpy as np
import pandas as pd
from pytest import approx

import swarmeval as se
from swarmeval.stats.core.reruns.try_order import chance_of_never_falling


def rows(system, scores):
    """Attempts from an array of (tasks, tries)."""
    task, repeat = np.indices(np.shape(scores)).reshape(2, -1)
    return pd.DataFrame(
        {"system": system, "task_id": task, "repeat": repeat, "score": np.ravel(scores)}
    )


def assess(*tables, **options):
    return se.assess(pd.concat(tables, ignore_index=True), resamples=200, **options)


def tie(rng, tasks=80):
    """Three simulated tries of each of two equal systems."""
    return (rng.random((2, tasks, 3)) < rng.beta(2, 2, (tasks, 1))).astype(float)


def test_the_chance_is_the_share_of_orders_that_never_fall():
    ours = rows("swarm", [[0, 1, 1], [0, 0.5, 1], [1, 1, 1]])
    theirs = rows("single", [[0, 1, 1], [0, 1, 0], [1, 1, 1]])
    indexed = assess(ours, theirs, repeats="all").indexed
    assert chance_of_never_falling(indexed) == approx([1 / 3 * 1 / 6, 1])


def test_a_pass_that_is_carried_on_counts_once():
    ours, theirs = tie(np.random.default_rng(0))
    tables = rows("swarm", np.maximum.accumulate(ours, axis=1)), rows("single", theirs)
    result = assess(*tables)
    assert result.gains["gain"].item() == approx(100 * (ours[:, 0].mean() - theirs.mean()))
    assert [(each.system, each.pattern) for each in result.reruns] == [("swarm", "best so far")]
    assert "load only the last trial" in se.views.headline(result)
    assert assess(*tables, repeats="all").verdict == "better"


def test_a_first_run_with_no_pass_is_not_taken_for_the_whole():
    result = assess(rows("swarm", [[0, 1]] * 30), rows("single", [[1, 0], [0, 1]] * 15))
    assert result.gains["gain"].item() == 0


def test_neither_pattern_turns_a_tie_into_a_win():
    rng, carried, lost = np.random.default_rng(1), 0, 0
    for tasks in [15, 80] * 15:
        ours, theirs = tie(rng, tasks)
        best = rows("swarm", np.maximum.accumulate(ours, axis=1))
        carried += assess(best, rows("single", theirs)).verdict == "better"
        kept = (ours.ravel() == 1) | (rng.random(ours.size) < 0.5)
        lost += assess(rows("swarm", ours)[kept], rows("single", theirs)).verdict == "better"
    assert max(carried, lost) <= 1


def test_lost_tries_are_counted_and_hold_back_only_a_win_that_they_could_explain():
    ours = rows("swarm", np.ones((60, 2)))
    gaps = ours[(ours["task_id"] < 20) | (ours["task_id"] % 2 == ours["repeat"])]
    theirs = rows("single", [[1], [1], [0]] * 20)
    result = assess(gaps, theirs)
    assert result.verdict == "inconclusive"
    assert "no row for 40 attempts of swarm" in se.views.headline(result)
    assert assess(gaps, theirs, repeats="all").verdict == "better"
    assert assess(ours.drop([0, 7]), theirs).verdict == "better"
