"""A folder with a file for each attempt, however the files are named."""

import json

import pytest

import swarmeval as se

TASKS = {"HumanEval/7": "HumanEval_7", "8": "task-008", "Qé 9": "qé.9", "10": "Task10"}


def write(folder, pattern, systems, *, named):
    """Each system passes only the first task. Returns the rows that loading must give."""
    expected = []
    for system in systems:
        for task, spelling in TASKS.items():
            row = {"task_id": task, "passed": task == "HumanEval/7"}
            if named:
                row["system"] = "swarm" if system.startswith("swarm") else system
            serial = 100_000 + len(expected)
            path = folder / pattern.format(system=system, task=spelling, serial=serial)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(row))
            expected.append((system, task, float(row["passed"])))
    return sorted(expected)


def loaded(folder):
    table = se.load_attempts(folder)
    return sorted(table[["system", "task_id", "score"]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "pattern", ["{system}/{task}.json", "{system}_{task}.json", "{system}/{task}/result.json"]
)
def test_a_system_is_named_after_the_path_without_the_task(tmp_path, pattern):
    expected = write(tmp_path, pattern, ["single", "team"], named=False)
    assert loaded(tmp_path) == expected


@pytest.mark.parametrize(
    "pattern", ["{system}/{task}_20260101-{serial}.json", "{system}/ab{serial}/result.json"]
)
def test_a_time_or_an_id_in_the_path_hides_no_setting(tmp_path, pattern):
    write(tmp_path, pattern, ["swarm_3agents", "swarm_5agents"], named=True)
    rows = loaded(tmp_path)
    assert len(rows) == 8
    assert {system for system, _, _ in rows} == {"swarm (3agents)", "swarm (5agents)"}


def test_a_number_with_decimals_is_not_the_task(tmp_path):
    for task in ("3", "4"):
        row = {"task_id": task, "passed": True}
        (tmp_path / f"gpt-{task}.5.json").write_text(json.dumps(row))
    assert loaded(tmp_path) == [("gpt-3.5", "3", 1.0), ("gpt-4.5", "4", 1.0)]
