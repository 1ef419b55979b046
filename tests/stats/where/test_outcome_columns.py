"""A column that records how attempts went is no slice, whatever it is called."""

import numpy as np
import pandas as pd
import pytest

import swarmeval as se
from swarmeval.caller import called_from
from swarmeval.stats.where.slices import assess_slice, slice_columns
from tests.stats.studies import assess, tries

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

N = 120
RNG = np.random.default_rng(0)
TIER = RNG.integers(0, 3, N)
OURS, THEIRS = RNG.random((2, N)) < np.array([0.9, 0.55, 0.2])[TIER]
LABEL, COIN = RNG.choice(["loop", "bad handoff"], N), RNG.random(N)
BLANK = [None] * N


def study(ours, theirs, name="note"):
    return assess(
        tries("swarm", OURS.astype(int).tolist(), **{name: list(ours)}),
        tries("single", THEIRS.astype(int).tolist(), **{name: list(theirs)}),
    )


OUTCOMES = {
    "labels on its failures": (np.where(OURS, None, LABEL), BLANK),
    "labels on both sides' failures": (np.where(OURS, None, LABEL), np.where(THEIRS, None, LABEL)),
    "labels on some failures": (np.where(OURS | (COIN < 0.6), None, LABEL), BLANK),
    "a word for no failure": (np.where(OURS, "fine", LABEL), BLANK),
    "a word on both sides": (np.where(OURS, "fine", LABEL), np.where(THEIRS, "fine", LABEL)),
    "a limit that few survive": (np.where(np.where(OURS, 0.1, 0.8) > COIN, "tokens", None), BLANK),
    "steps that failures use up": (np.where(np.where(OURS, 0.15, 0.85) > COIN, 9, 3), BLANK),
    "labels joined to every row": [np.where(OURS, None, LABEL)] * 2,
    "some labels joined to every row": [np.where(OURS | (COIN < 0.4), None, LABEL)] * 2,
    "who won": [2 * OURS + (COIN < 0.5)] * 2,
}
HONEST = {
    "on every row": (TIER, TIER),
    "in one file": (TIER, BLANK),
    "blank for some tasks": [np.where(COIN < 0.3, None, TIER)] * 2,
    "blank on some rows": (np.where(COIN < 0.1, None, TIER), TIER),
    "tasks that nobody solves": [np.where(OURS | THEIRS, TIER, 9)] * 2,
}


@pytest.mark.parametrize("kind", OUTCOMES)
def test_an_outcome_is_refused(kind):
    result = study(*OUTCOMES[kind])
    assert slice_columns(result) == []
    with pytest.raises(se.InputError, match="note describes the outcome"):
        se.slices(result, "note")


@pytest.mark.parametrize("kind", HONEST)
def test_a_task_column_is_not(kind):
    result = study(*HONEST[kind])
    assert slice_columns(result) == ["note"]
    assert se.slices(result, "note").verdicts["n_tasks"].sum() == N


def test_the_user_can_vouch_for_a_column_but_not_for_a_grade():
    result = study(*OUTCOMES["a word for no failure"])
    assert len(se.slices(result, "note", known_before=True).verdicts) == 3
    with pytest.raises(se.InputError, match="describes the outcome"):
        se.slices(result, "score", known_before=True)


def test_a_limit_is_an_outcome_by_its_name():
    assert slice_columns(study(TIER, TIER, name="limit")) == []


def test_the_file_of_failure_labels(real_data):
    rows = pd.read_csv(real_data / "faults" / "failure-labels.csv")
    result = se.assess(rows.rename(columns={"failure_mode": "topic"}))
    with pytest.raises(se.InputError, match="describes the outcome"):
        se.slices(result, "topic")


@pytest.mark.parametrize("tasks", ["all", "shared"])
def test_a_slice_keeps_the_baselines_that_lack_it(tasks):
    about = {"scenario": ["x"] * 30 + ["y"] * 30, "cost_usd": 1}
    result = assess(
        tries("swarm", [1] * 60, **about),
        tries("weak", [0] * 60, **about),
        tries("strong", [1] * 30, **about),
        tasks=tasks,
    )
    part = assess_slice(result, "scenario", "y")
    assert part.gains["verdict"].to_dict() == {"strong": "inconclusive", "weak": "better"}
    assert part.verdict == "inconclusive" == se.slices(result).verdicts.loc["y", "verdict"]
    assert len(part.data) == 60 and part.but(margin=5).verdict == "inconclusive"
    for section in (se.views.answer, se.views.alternatives_section, se.views.reliability_section):
        assert section(part).to_text()
    with pytest.raises(se.InputError, match="strong has no attempts in this slice"):
        assess_slice(result.but(candidate="strong"), "scenario", "y")


@pytest.mark.parametrize(
    ("caller", "advice"),
    [
        ("python", "known_before=True"),
        ("command", "-p known_before true"),
        ("toml", "known_before = true"),
    ],
)
def test_every_caller_is_told_how_to_vouch_for_a_column(caller, advice):
    result = study(*OUTCOMES["a word for no failure"])
    with called_from(caller), pytest.raises(se.InputError, match=f"set {advice}"):
        se.views.slices_section(result, "note")
    section = se.views.slices_section(result, "note", known_before=True)
    assert len(section.summary["slices"]["rows"]) == 3
