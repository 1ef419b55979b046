import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import swarmeval as se
from swarmeval.stats.where.slices import slice_columns
from tests.stats.studies import assess, table, tries


@pytest.mark.parametrize("tasks", [10, 40, 80])
def test_at_most_one_study_in_twenty_shows_a_false_slice(tasks):
    """Exactly: a slice for each count of wins and losses, weighted by its chance."""
    counts = np.arange(tasks + 1)
    wins, losses = np.nonzero(np.add.outer(counts, counts) <= tasks)
    chance = stats.multinomial.pmf(
        np.c_[wins, losses, tasks - wins - losses], tasks, [0.35, 0.35, 0.3]
    )
    likely = chance > 1e-7
    wins, losses, place = wins[likely, None], losses[likely, None], np.arange(tasks)
    ours = (place < wins) | ((place >= wins + losses) & (place % 2 == 0))
    theirs = ours ^ (place < wins + losses)
    ids = {"task_id": np.arange(ours.size), "part": np.arange(len(ours)).repeat(tasks)}
    parts = [
        pd.DataFrame(ids | {"system": name, "passed": passed.ravel()})
        for name, passed in (("swarm", ours), ("single", theirs))
    ]
    shown = np.zeros(len(ours), bool)
    for start in range(0, len(ours), 150):
        rows = [part[part["part"].between(start, start + 149)] for part in parts]
        number = rows[0]["part"].nunique()
        level = 0.95 ** (number / 12)  # Each slice gets the share that one of 12 has at 95%.
        verdicts = se.slices(assess(*rows, confidence=level), "part").verdicts
        shown[verdicts.index] = verdicts["verdict"].isin(["better", "worse"])
    false = chance[likely] @ shown + chance[~likely].sum()
    assert 0 < 1 - (1 - false) ** 12 <= 0.05


def test_a_slice_is_the_study_of_its_tasks_at_the_corrected_level():
    rng = np.random.default_rng(0)
    about = {
        "scenario": [*"xzxy" * 9, *"yy", None, None],
        "group": [str(t // 5) for t in range(40)],
    }
    scores = np.where(rng.random((3, 40, 2)) < 0.1, np.nan, rng.random((3, 40, 2))).tolist()
    rows = table(
        *(
            tries(name, each[: 40 - len(name)] + each[-2:], cost_usd=list(rng.random(41)), **about)
            for name, each in zip(["swarm", "abc", "defg"], scores, strict=True)
        ),
        *(
            tries(name, [[]] * 38 + [1, 0], cost_usd=1, **about)
            for name in ("swarm", "abc", "defg")
        ),
    ).drop_duplicates(["system", "task_id", "repeat"])
    found = se.slices(assess(rows))
    assert list(found.verdicts.index) == ["x", "y", "z", "(no value)"]
    alpha = 1 - 0.95 ** (1 / 8)  # Four slices and two baselines.
    for value in "xyz":
        alone = assess(rows[rows["scenario"] == value], confidence=(1 - 0.8 * alpha) ** 2)
        columns = [*alone.gains.loc[:, :"best_high"], "cost_ratio", "extra_cost"]
        pd.testing.assert_frame_equal(found.gains_in(value)[columns], alone.gains[columns])
        assert found.systems.loc[value, "quality"].tolist() == approx(list(alone.systems.quality))


def test_a_column_that_varies_within_a_task_parts_its_tries():
    heat = [["cold", "hot"], ["hot", "cold"]] * 15
    swarm = tries("swarm", [[1, 0], [0, 1]] * 15, heat=heat)
    result = assess(swarm, tries("single", [[0, 1], [1, 0]] * 15, heat=heat))
    found = se.slices(result, "heat").verdicts
    assert found["verdict"].to_dict() == {"cold": "better", "hot": "worse"}


@pytest.mark.parametrize("by", ["score", "total_failures", "nothing"])
def test_outcomes_are_not_slices(by):
    swarm = tries("swarm", [1, 0], total_failures=[0, 3], tags=[("a",), ("b",)])
    result = assess(swarm, tries("single", [0, 0]))
    assert slice_columns(result) == ["tags"]
    with pytest.raises(se.InputError, match="tags"):
        se.slices(result, by)
