"""Rows are repeats, or of one task, only if nothing that describes them differs."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import swarmeval as se
from swarmeval.contracts.attempts import COLUMNS
from swarmeval.tables.attempts import as_attempts
from swarmeval.tables.columns import describes, plain


def runs(*settings, tasks=6):
    """One run of `swarm` over the same tasks for each dict of column values."""
    rows = [
        {"system": "swarm", "task_id": f"t{task}", "passed": task % 2, **setting}
        for setting in settings
        for task in range(tasks)
    ]
    return pd.DataFrame(rows)


def systems(frame, **options):
    table = se.load_attempts(frame, **options)
    assert_frame_equal(as_attempts(table), table)
    return sorted(table["system"].unique())


@pytest.mark.parametrize("label", ["run_id", "seed", "repeat", "attempt", None])
@pytest.mark.parametrize("labels", [(1, 2), (1, 1)])
@pytest.mark.parametrize(("header", "name"), [("n_agents", "n_agent"), ("rounds", "rounds")])
def test_runs_that_differ_in_a_setting_are_two_systems(label, labels, header, name):
    frame = runs({header: 2, label: labels[0]}, {header: 8, label: labels[1]})
    frame = frame.drop(columns=[None], errors="ignore")
    assert systems(frame) == [f"swarm ({name}=2)", f"swarm ({name}=8)"]


def test_an_id_for_every_row_hides_no_team_size():
    frame = runs({"n_agent": 2}, {"n_agent": 8}, tasks=1).assign(run_id=["x", "y"])
    assert len(systems(frame)) == 2


def test_each_setting_keeps_its_own_repeats():
    settings = [
        {"model": model, "n_agent": size, "seed": 10 * size + seed + len(model)}
        for model in ("a", "bbb")
        for size in (2, 4)
        for seed in (0, 1)
    ]
    table = as_attempts(runs(*settings))
    assert table.groupby("system")["repeat"].max().to_dict() == {
        f"swarm ({model}, n_agent={size})": 2 for model in ("a", "bbb") for size in (2, 4)
    }


def test_an_unknown_column_that_is_fixed_in_each_run_is_a_setting_unless_it_is_a_remark():
    frame = runs({"k": 3, "j": 1, "run_id": "a"}, {"k": 5, "j": 2, "run_id": "b"})
    assert systems(frame.drop(columns="j")) == ["swarm (k=3)", "swarm (k=5)"]
    assert systems(frame, columns={"k": "remark", "j": "remark"}) == ["swarm"]


@pytest.mark.parametrize(
    "column",
    [{"when": ("2026-01-02", "2026-01-03")}, {"log_file": ("a", "b")}, {"notes": ("x", "y")}],
)
def test_what_only_labels_a_run_is_no_setting(column):
    ((name, values),) = column.items()
    assert systems(runs({name: values[0], "seed": 1}, {name: values[1], "seed": 2})) == ["swarm"]


@pytest.mark.parametrize("name", ["n_agent", "rounds", "steps_used"])
def test_a_system_that_chooses_for_each_attempt_stays_whole(name):
    frame = runs({"seed": 1}, {"seed": 2}, {"seed": 3}, tasks=20)
    frame[name] = np.random.default_rng(0).integers(1, 4, len(frame))
    assert systems(frame) == ["swarm"]


def test_a_setting_may_differ_between_benchmarks():
    frame = runs({"n_agent": 2, "benchmark": "a"}, {"n_agent": 8, "benchmark": "b"})
    assert systems(frame) == ["swarm"]


def test_a_name_shows_no_secret():
    key = "sk-" + "a1" * 15
    frame = runs({"config": key, "seed": 1}, {"config": "plain", "seed": 2})
    assert len(names := systems(frame)) == 2
    assert not any(key in name for name in names)


@pytest.mark.parametrize("name", ["split", "subject", "question", "level"])
def test_an_id_that_stands_for_two_tasks_is_two_tasks(name):
    table = as_attempts(runs({name: "one", "run_id": 1}, {name: "two", "run_id": 2}))
    assert table["task_id"].nunique() == 12
    assert "repeat" not in table
    assert_frame_equal(as_attempts(table), table)


def test_systems_pair_only_on_the_same_question():
    frame = runs({}, {"system": "single"}, tasks=2)
    frame["question"] = ["What is 2 + 2?", "Name a prime.", "what is  2 + 2?", "Name a river."]
    assert as_attempts(frame)["task_id"].value_counts().tolist() == [2, 1, 1]


def test_a_difficulty_that_each_system_rates_splits_no_task():
    frame = runs({"difficulty": "easy"}, {"system": "single", "difficulty": "hard"})
    assert as_attempts(frame)["task_id"].nunique() == 6


def test_attempt_10_comes_after_attempt_2():
    table = as_attempts(runs({"attempt": "10"}, {"attempt": "2"}, tasks=1))
    assert table["repeat"].tolist() == [2, 1]


def test_no_two_columns_share_a_header():
    headers = [plain(header) for column in COLUMNS.values() for header in column.headers]
    assert {header for header in headers if headers.count(header) > 1} == {"problem"}
    assert [describes(name) for name in ("Exception", "problem", "N agents", "mine")] == [
        "outcome",
        "outcome",
        "system",
        None,
    ]


def test_agent_counts(real_data):
    table = se.load_attempts(real_data / "faults" / "agent-counts.csv")
    assert table["system"].nunique() == 2
