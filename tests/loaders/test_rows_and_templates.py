"""The two options for files of no known format: `rows`, and placeholders in a path."""

import json
import re

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.cli import main

CASES = [{"id": "a", "passed": True}, {"id": "b", "passed": False}]
BY_ID = {"a": {"resolved": True}, "b": {"resolved": False}}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))
    return path


def scores(attempts):
    return attempts.set_index(["system", "task_id"])["score"].to_dict()


@pytest.mark.parametrize(
    ("value", "rows"),
    [
        ({"run": {"cases": CASES, "passed": 1}}, "run.cases"),
        ({"run": {"details": BY_ID}}, "run.details"),
        ({"gpt-4.1": {"all": {"cases": CASES}}}, "gpt-4.1.all.cases"),
        ({"runs": [{"resolved": 50, "details": BY_ID}]}, "runs.details"),
    ],
)
def test_the_error_suggests_the_rows_that_work(tmp_path, value, rows):
    path = write(tmp_path / "swarm.json", value)
    with pytest.raises(se.InputError, match=re.escape(f"rows={rows!r}")):
        se.load_attempts(path)

    assert scores(se.load_attempts(path, rows=rows)) == {("swarm", "a"): 1, ("swarm", "b"): 0}


def test_keys_and_outer_fields_become_columns_and_an_empty_branch_is_listed(tmp_path):
    by_key = write(tmp_path / "keys.json", {"x": {"a": 1, "b": 0}, "y": {"a": 0}})
    runs = [{"label": "x", "cases": CASES}, {"label": "y", "cases": CASES[:1]}, {"label": "z"}]
    listed = write(tmp_path / "list.json", {"runs": runs})

    assert scores(se.load_attempts(by_key, rows="{system}")) == {
        ("x", "a"): 1,
        ("x", "b"): 0,
        ("y", "a"): 0,
    }
    attempts = se.load_attempts(listed, rows="runs.cases", columns={"runs.label": "system"})
    assert scores(attempts) == {("x", "a"): 1, ("x", "b"): 0, ("y", "a"): 1}
    assert [entry["place"] for entry in attempts.attrs["left_out"]] == ["runs.2"]
    assert len(se.load_attempts(listed, rows="runs.1.cases")) == 1


def test_a_mistyped_path_is_refused(tmp_path):
    path = write(tmp_path / "swarm.json", {"run": {"cases": CASES}})
    with pytest.raises(se.InputError, match=re.escape("rows='run.cases'")):
        se.load_attempts(path, rows="run.case")


@pytest.mark.parametrize("content", [CASES, BY_ID], ids=["a table", "a harness"])
@pytest.mark.parametrize("column", ["system", "model"])
def test_a_template_names_systems_and_task_sets(tmp_path, content, column):
    for system in ("gpt-4.1", "two [agents]"):
        for task_set in ("red", "blue"):
            write(tmp_path / "runs" / system / f"{task_set}.json", content)

    attempts = se.load_attempts(f"runs/{{{column}}}/{{task_set_id}}.json")

    assert attempts.groupby(["system", "task_set_id"]).size().to_dict() == {
        (system, task_set): 2
        for system in ("gpt-4.1", "two [agents]")
        for task_set in ("red", "blue")
    }


def test_a_template_can_give_the_task_the_seed_and_a_setting(tmp_path):
    for agents in (2, 4):
        for seed in (0, 1):
            write(tmp_path / f"swarm/n{agents}/s{seed}/007.json", {"passed": seed == 1})

    assert main(["convert", "{system}/n{n_agent}/s{seed}/{task_id}.json", "-o", "all.csv"]) == 0

    attempts = se.load_attempts("all.csv")
    assert set(attempts["task_id"]) == {"007"}
    assert attempts.groupby("n_agent")["system"].first().is_unique
    assert attempts.groupby("system")["score"].mean().tolist() == [0.5, 0.5]


def test_a_path_that_fits_in_two_ways_is_refused(tmp_path):
    write(tmp_path / "gpt_4_gsm8k.json", CASES)
    with pytest.raises(se.InputError, match="in two ways"):
        se.load_attempts("{system}_{task_set_id}.json")


def test_real_files_by_template(real_data):
    attempts = se.load_attempts(f"{real_data}/openhands/{{system}}/{{task_set_id}}.json")
    assert attempts.groupby("system")["score"].sum().to_dict() == {"single": 895, "sub": 905}


@pytest.mark.parametrize("form", ["{}/{}", "{}-{}"])
def test_ids_of_one_form_are_sliced_by_their_prefix(form):
    rows = [
        {"system": system, "task_id": form.format(prefix, n), "passed": n % 3 > (system == "base")}
        for system in ("swarm", "base")
        for prefix in ("med-qa", "law")
        for n in range(12)
    ]
    result = se.assess(pd.DataFrame(rows))

    found = se.slices(result, by="task_prefix")

    assert found.verdicts["n_tasks"].to_dict() == {"law": 12, "med-qa": 12}
    assert "med-qa" in se.views.slices_section(result).to_text()


def test_a_folder_for_each_system_gets_a_note_with_its_template(tmp_path):
    for system in ("swarm", "single"):
        (tmp_path / system / "graded").mkdir(parents=True)
        for name in ("gaia", "gsm8k"):
            (tmp_path / system / "graded" / f"{name}.csv").write_text(f"id,passed\n{name}-a,1\n")
    template = str(tmp_path / "{system}" / "graded" / "{task_set_id}.csv")
    assert any(template in note for note in se.load_attempts(tmp_path).attrs["notes"])
    assert set(se.load_attempts(template)["system"]) == {"swarm", "single"}
