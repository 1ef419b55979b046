"""What `check` prints agrees with its exit code."""

import pytest

from swarmeval.cli import main
from tests.stats.core.test_stopping import study


@pytest.fixture
def check(tmp_path, capsys):
    def run(table, *flags):
        table.to_csv(tmp_path / "a.csv", index=False)
        code = main(["check", str(tmp_path / "a.csv"), "--resamples", "200", *flags])
        return code, capsys.readouterr().out

    return run


def test_a_rule_that_is_answered_does_not_say_to_go_on(check):
    same = study(swarm=1, single=1).query("turn < 120").assign(planned_tasks=200)
    same.loc[same["system"].eq("single") & same["turn"].lt(5), "score"] = 0
    assert check(same)[0] == 3
    code, text = check(same, "--rule", "no-worse", "--margin", "5")
    assert code == 0
    assert "go on" not in text.lower()
    assert "120 of 200 planned tasks" in text


def test_nothing_has_passed_while_the_study_goes_on(check):
    early = study(swarm=0.3, single=0.8).query("turn < 6").assign(planned_tasks=200)
    code, text = check(early, "--rule", "regression")
    assert code == 3
    assert "passed" not in text.lower()


def test_a_regression_is_named(check):
    code, text = check(study(swarm=0.3, single=0.8), "--rule", "regression")
    assert code == 1
    failure = "there is no regression (swarm is shown to be worse than single)"
    assert f"Not passed: the check that {failure}." in text


def test_replacing_the_stored_plan_gets_a_warning(check):
    table = study(swarm=0.8, single=0.3).query("turn < 80").assign(planned_tasks=200)
    warning = "The results say that 200 tasks were planned"
    assert warning in check(table, "--planned-tasks", "80")[1]
    assert warning not in check(table, "--planned-tasks", "200")[1]


def test_a_finished_study_that_errors_leave_open_asks_for_reruns_alone(check):
    table = study(swarm=0.6, single=0.5).query("turn < 60").assign(planned_tasks=60, status="ok")
    table.loc[table["turn"].lt(15), ["status", "score"]] = ["error", None]
    _, text = check(table)
    assert "Rerun the 15 attempts" in text
    assert "not needed" not in text
    assert "Only the reruns" in text
