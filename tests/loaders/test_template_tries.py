"""What a placeholder in a path means is the same for tables and for the files of a harness."""

import json

import pytest

import swarmeval as se


def table(path, passed):
    path.with_suffix(".csv").write_text(f"task,passed\nq1,{passed}\nq2,1\n")


def per_instance(path, passed):
    results = {"a__a-1": {"resolved": bool(passed)}, "a__a-2": {"resolved": True}}
    path.with_suffix(".json").write_text(json.dumps(results))


def trial(path, passed):
    result = {
        "trial_name": "q1__a",
        "task_name": "bench/q1",
        "agent_info": {"name": "swarm"},
        "verifier_result": {"rewards": {"reward": passed}},
    }
    path.with_suffix(".json").write_text(json.dumps(result))


@pytest.fixture(params=[table, per_instance, trial])
def load(request, tmp_path):
    """Write a file for each value of the placeholder, and return the first task's attempts."""

    def write_and_load(template, passes, **options):
        for value, passed in passes.items():
            path = tmp_path / template.format(repeat=value, seed=value, k=value, benchmark=value)
            path.parent.mkdir(parents=True, exist_ok=True)
            request.param(path, passed)
        attempts = se.load_attempts(f"{tmp_path}/{template}.*", **options)
        return attempts[attempts["task_id"] == attempts["task_id"].min()]

    return write_and_load


TRIES = ["swarm/{repeat}/results", "swarm/{seed}/results", "swarm_{seed}", "swarm/seed{seed}"]


@pytest.mark.parametrize("template", TRIES)
def test_tries_are_of_one_system_and_in_the_order_of_their_numbers(load, template):
    rows = load(template, {2: 0, 10: 1, 11: 1}).sort_values("repeat")
    assert rows[["system", "score"]].to_numpy().tolist() == [["swarm", n] for n in (0, 1, 1)]


def test_a_benchmark_in_the_path_is_no_system(load):
    rows = load("swarm/{benchmark}", {"one": 0, "two": 1})
    assert rows[["system", "task_set_id"]].to_numpy().tolist() == [
        ["swarm", "one"],
        ["swarm", "two"],
    ]


def in_folders(load, tmp_path, **options):
    """Load files that differ in `{k}` alone, under one name."""
    load("swarm/{k}/results", {3: 1, 5: 1}, columns={"k": "setting"})
    return se.load_attempts(f"swarm={tmp_path}/swarm/{{k}}/results.*", **options)


def test_an_unknown_placeholder_is_not_taken_for_a_repeat(load, tmp_path):
    with pytest.raises(se.InputError, match=r"columns=\{'k': 'setting'\}"):
        in_folders(load, tmp_path)


@pytest.mark.parametrize(
    ("meaning", "systems"), [("setting", {"swarm (k=3)", "swarm (k=5)"}), ("repeat", {"swarm"})]
)
def test_the_user_says_what_it_is(load, tmp_path, meaning, systems):
    attempts = in_folders(load, tmp_path, columns={"k": meaning})
    assert set(attempts["system"]) == systems
    assert set(attempts["task_id"].value_counts()) == {2}
