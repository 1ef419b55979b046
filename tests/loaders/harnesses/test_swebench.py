"""SWE-bench's folders, laid out as its harness leaves them."""

import json

import pytest

import swarmeval as se
from swarmeval.tables.left_out import left_out_of
from tests.loaders.builders import column, notes, write

STAMP = "2026-01-01 10:00:00,123 - INFO - "
LOGS = {
    "bad patch": f"{STAMP}>>>>> Patch Apply Failed:\npatch: malformed",
    "endless": f"{STAMP}Traceback\nswebench.harness.utils.EvaluationError: "
    "Error in evaluation for a__a-3: Test timed out after 1800 seconds.",
    "docker": f"{STAMP}Git diff before:\n+print('>>>>> Patch Apply Failed')\nAPIError: 500",
}
ENDS = ["resolved", "unresolved", "bad patch", "endless", "docker", "empty"]
IDS = [f"a__a-{number}" for number in range(len(ENDS))]
STATUSES = ["ok", "ok", "failed", "failed", "error", "failed"]
REPORT = {
    "total_instances": 6,
    "resolved_ids": IDS[:1],
    "unresolved_ids": IDS[1:2],
    "error_ids": IDS[2:5],
    "empty_patch_ids": IDS[5:],
}


def run_folder(folder):
    for task, end in zip(IDS[:5], ENDS, strict=False):
        write(folder / task / "patch.diff", f"diff {task}")
        write(folder / task / "run_instance.log", LOGS.get(end, ""))
        if end not in LOGS:
            write(folder / task / "report.json", {task: {"resolved": end == "resolved"}})
    return folder


def predictions(patch="diff {}"):
    entries = [{"instance_id": task, "model_patch": patch.format(task)} for task in IDS[:5]]
    return [*entries, {"instance_id": IDS[5], "model_patch": ""}]


def statuses(*paths):
    return column(se.load_attempts(*paths).sort_values("task_id"), "status")


def test_instances_with_no_report_are_judged_by_their_logs(tmp_path):
    folder = run_folder(tmp_path / "logs/run_evaluation/r1/agent")
    for path in (tmp_path, folder, tmp_path / "**/report.json"):
        table = se.load_attempts(path).sort_values("task_id")
        assert column(table, "status") == STATUSES[:5]
        assert column(table, "score") == [1, 0, 0, 0, None]
        assert set(table["system"]) == {"agent.r1"}
        assert "patch was empty" in notes(table)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("all_preds.jsonl", "\n".join(map(json.dumps, predictions()))),
        ("predictions/agent.json", predictions()),
        ("preds.json", {entry["instance_id"]: entry for entry in predictions()}),
    ],
)
def test_empty_patches_come_from_the_predictions(tmp_path, name, content):
    folder = run_folder(tmp_path / "logs/run_evaluation/r1/agent")
    write(tmp_path / name, content)
    assert statuses(folder) == statuses(tmp_path) == STATUSES
    assert "patch was empty" not in notes(se.load_attempts(folder))


def test_another_systems_predictions_are_not_used(tmp_path):
    write(tmp_path / "preds.json", predictions("another {}"))
    assert statuses(run_folder(tmp_path / "agent")) == STATUSES[:5]


@pytest.mark.parametrize(
    ("folder", "report"),
    [
        ("logs/run_evaluation/r1/agent", "agent.r1.json"),
        ("r1/agent", "agent.r1.json"),
        ("agent", "agent.json"),
        ("agent", "agent.r1.json"),
        ("agent", "agent/report.json"),
        ("agent/eval_outputs", "agent/report.json"),
    ],
)
def test_a_report_beside_its_folder_counts_once(tmp_path, folder, report):
    run_folder(tmp_path / folder)
    alone = se.load_attempts(write(tmp_path / report, REPORT))
    for paths in ([tmp_path], [tmp_path / folder], [tmp_path / report, tmp_path / folder]):
        assert statuses(*paths) == STATUSES
        assert set(se.load_attempts(*paths)["system"]) == set(alone["system"])


def test_a_report_with_other_outcomes_is_another_run(tmp_path):
    run_folder(tmp_path / "agent")
    write(tmp_path / "agent.r2.json", REPORT | {"resolved_ids": IDS[:2], "unresolved_ids": []})
    table = se.load_attempts(tmp_path)
    assert table["system"].value_counts().to_dict() == {"agent.r2": 6, "agent": 5}


def test_a_report_cut_short_by_a_kill_is_an_error(tmp_path):
    write(run_folder(tmp_path / "agent") / IDS[0] / "report.json", "")
    assert statuses(tmp_path) == ["error", *STATUSES[1:5]]


def test_a_leaderboard_entry_lists_its_empty_patches(tmp_path):
    run_folder(tmp_path / "logs")
    write(tmp_path / "results/results.json", {"no_generation": IDS[5:], "resolved": IDS[:1]})
    assert statuses(tmp_path) == STATUSES


def test_instances_with_no_prediction_are_listed(tmp_path):
    path = write(tmp_path / "a.json", REPORT | {"total_instances": 7, "incomplete_ids": ["b__b-1"]})
    assert [entry["place"] for entry in left_out_of(se.load_attempts(path))] == ["instance b__b-1"]


def test_a_time_out_shows_in_the_tests_output_where_the_log_was_not_kept(tmp_path):
    write(tmp_path / "a__a-1/patch.diff", "diff")
    write(tmp_path / "a__a-1/test_output.txt", "test_a\n\nTimeout error: 1800 seconds exceeded.")
    assert statuses(tmp_path) == ["failed"]
