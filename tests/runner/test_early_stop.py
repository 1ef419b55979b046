"""`stop = "early"`, against the scripted server."""

import json

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.cli import main
from tests.runner.asked import right_sum, write_sums
from tests.runner.scripted import Reply, Server
from tests.runner.studies import PAIR, Study

THREE = 'systems = ["single", "strong", "near"]\ncandidate = "strong"\nstop = "early"'
NEAR = '[variants.near]\nkind = "single"\ntemperature = 0.3'


def by_skill(request):
    """strong is always right, single never, and near on half the questions. Wrong is quick."""
    total = right_sum(request)
    is_near = request.body.get("temperature") == 0.3
    is_right = request.model == "large" or (is_near and total % 2)
    return Reply(f"ANSWER: {total if is_right else 0}", delay=0.01 * is_right)


def tried(study):
    return study.attempts().groupby("system")["shuffled_position"].apply(sorted).to_dict()


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    with Server(by_skill) as server:
        study = Study(tmp_path_factory.mktemp("stopped"), server.url)
        assert write_sums(study, THREE, NEAR, rows=40).run() == 0
        yield study, server


def test_a_settled_baseline_is_dropped_and_then_the_study_ends(stopped):
    study, server = stopped
    places = tried(study)
    assert len(places["single"]) < len(places["near"]) == len(places["strong"]) < 40
    for each in places.values():
        assert each == list(range(1, len(each) + 1))
        assert len(each) % 5 == 0
    assert len(server.seen) == sum(map(len, places.values()))


@pytest.mark.parametrize("part", ["", "attempts.jsonl", "logs"])
def test_readers_use_the_plan_without_being_told(stopped, part):
    study, _ = stopped
    result = se.assess(se.load_attempts(study.output / part), "strong")
    assert (result.options.planned_tasks, result.stop, result.verdict) == (40, "settled", "better")
    assert result.order_doubt is None
    assert main(["check", str(study.output / part), "--candidate", "strong"]) == 0


def test_running_a_stopped_study_again_runs_nothing(stopped, capsys):
    study, server = stopped
    before = len(server.seen)
    assert study.run() == 0
    assert len(server.seen) == before
    said = capsys.readouterr().out
    assert "0 attempts to run" in said
    assert f"{120 - before} of 120 attempts were not needed" in said


def test_an_interrupted_study_reaches_the_same_decision(stopped, study, server):
    server.script = by_skill
    write_sums(study, THREE, NEAR, rows=40)

    def fails_once_midway(request):
        return Reply(status=401) if request.number > 22 else by_skill(request)

    server.script = fails_once_midway
    assert study.run() == 1
    server.script = by_skill
    assert study.run() == 0
    assert tried(study) == tried(stopped[0])


def test_a_futile_study_exits_0_and_the_rest_can_still_be_run(study, server):
    server.script = lambda request: Reply(f"ANSWER: {right_sum(request)}")
    write_sums(study, f'{PAIR}\nstop = "early"\nrepeats = 2', rows=20)
    assert study.run() == 0
    result = se.assess(se.load_attempts(study.output), "strong")
    assert (result.stop, result.verdict) == ("futile", "inconclusive")
    assert pd.Series(tried(study)["single"]).value_counts().eq(2).all()

    assert study.edit('"early"', '"never"').run() == 0
    assert len(server.seen) == 80
    assert se.assess(se.load_attempts(study.output), "strong").stop == "complete"

    terms = json.loads((study.output / "terms.json").read_text())["terms"]
    assert terms["stop_rules_version"] == 1
    assert study.edit("repeats = 2", "repeats = 2\nseed = 1").run() == 2
