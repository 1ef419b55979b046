"""vote, debate, refine and variants, on questions."""

import json
from collections import Counter

import pytest

import swarmeval as se
from swarmeval.runner.config.study import read_study
from swarmeval.runner.systems.majority import majority
from swarmeval.runner.tasks.questions.numbers import read_number
from tests.runner.asked import adds, right_sum, write_sums
from tests.runner.scripted import Reply, Server
from tests.runner.studies import Study

VARIANTS = """
[variants.outvoted]
kind = "vote"
models = { voter-2 = "strong" }
temperature = 0.9
[variants.debate]
models = { debater-1 = "strong" }
[variants.crowd]
kind = "vote"
agents = 55
[variants.swarm2]
kind = "swarm"
agents = 2
rounds = 3
"""
SYSTEMS = "single chain sub swarm refine outvoted debate crowd swarm2"


def follower(request):
    """The large model is right. The small one is off by one, until it reads the right answer."""
    last = request.body["messages"][-1]["content"]
    if "ASSIGN" in last:
        return Reply("DONE" if request.turn else "ASSIGN: add\nASSIGN: check")
    if "Criticise" in last:
        return Reply("It should be 7,301." if request.turn == 1 else "**No faults.**")
    if request.model == "large" or "7,301" in request.text:
        return adds(request)
    return Reply(f"\\boxed{{{right_sum(request) + 1}}}")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with Server(follower) as server:
        study = Study(tmp_path_factory.mktemp("baselines"), server.url)
        write_sums(study, f"systems = {SYSTEMS.split()}", VARIANTS, rows=1)
        assert study.run() == 0
    return study, server


def test_rows_tell_the_variants_apart(finished):
    rows = finished[0].attempts().set_index("system")[["method", "n_agent", "rounds", "calls"]]
    assert {name: list(row) for name, row in rows.iterrows()} == {
        "single": ["single", 1, 1, 1],
        "chain": ["chain", 3, 1, 3],
        "sub": ["sub", 3, 2, 5],
        "swarm": ["swarm", 3, 2, 6],
        "refine": ["refine", 1, 2, 4],
        "outvoted": ["vote", 3, 1, 3],
        "debate": ["debate", 3, 2, 6],
        "crowd": ["vote", 55, 1, 55],
        "swarm2": ["swarm", 2, 3, 6],
    }


@pytest.mark.parametrize("place", ["", "logs"])
def test_the_results_load_under_the_same_names(finished, place):
    loaded = se.load_attempts(finished[0].output / place)
    assert sorted(loaded["system"]) == sorted(SYSTEMS.split())


def test_a_right_answer_that_is_outvoted_is_recorded(finished):
    row = finished[0].attempt("outvoted")
    assert (row["answer"], row["passed"], row["any_agent_passed"]) == ("7302", False, True)
    answers = {"voter-1": ["7302"], "voter-2": ["7301"], "voter-3": ["7302"]}
    assert json.loads(row["agent_answers"]) == answers
    assert not finished[0].attempt("crowd")["any_agent_passed"]


def test_every_answer_of_a_large_vote_is_kept(finished):
    assert len(json.loads(finished[0].attempt("crowd")["agent_answers"])) == 55


def test_debaters_read_each_other_and_a_critic_mends_its_own_work(finished):
    debate, refine = map(finished[0].attempt, ["debate", "refine"])
    assert json.loads(debate["agent_answers"])["debater-3"] == ["7302", "7301"]
    assert json.loads(refine["agent_answers"]) == {"agent": ["7302", "7301"]}
    assert debate["passed"] and refine["passed"]


def test_each_role_has_its_model_and_voters_get_the_prompt_of_single(finished):
    study, server = finished
    ledger = study.ledger()
    large = ledger[ledger["model"].str.endswith("large")]
    assert Counter(large["role"]) == {"voter-2": 1, "debater-1": 2}
    assert ledger["usd"].sum() == pytest.approx(server.billed())
    assert sum(each.body.get("temperature") == 0.9 for each in server.seen) == 3
    # single, refine, 3 + 55 voters and 3 debaters
    assert Counter(each.text for each in server.seen).most_common(1)[0][1] == 63


def test_no_prompt_for_a_question_speaks_of_code(finished):
    said = " ".join(each.text for each in finished[1].seen)
    assert not [word for word in ("code", "file", "folder", "engineer") if word in said]


def test_a_system_at_its_limit_hands_in_its_latest_answer(study, server):
    server.script = adds
    assert write_sums(study, 'systems = "refine"', "[limits]\ncalls = 1", rows=1).run() == 0
    row = study.attempt("refine")
    assert (row["limit"], row["passed"]) == ("calls", True)


@pytest.mark.parametrize(
    ("replies", "winner"),
    [
        (["7", "1,000", "$1000.00"], "1,000"),
        (["9", "2", "2", "9"], "9"),
        (["Unsure.", "Unsure.", "4"], "4"),
        (["Unsure."], "Unsure."),
    ],
)
def test_the_majority(replies, winner):
    assert majority(replies, read_number) == winner


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('systems = "vote"\nmodel.temperature = 0', r"under \[variants.vote\]"),
        ('variants.v = { kind = "vote", agents = 61 }', "v makes 61 calls"),
        ("variants.v = { agents = 2 }", "v needs a kind"),
        ('variants.v = { kind = "voet" }', "Did you mean 'vote'"),
        ('variants.v = { kind = "vote", rounds = 2 }', "v: Unknown setting 'rounds'"),
        ('variants.v = { kind = "chain", agents = 4 }', "v: agents is 4"),
        ('variants.v = { kind = "sub", models.worker-3 = "strong" }', "Unknown role 'worker-3'"),
        ('variants.v = { kind = "sub", models.lead = "big" }', "Unknown model for v: 'big'"),
        ('variants.vote = { kind = "debate" }', "name of another built-in"),
    ],
)
def test_a_mistake_in_a_variant_is_named(tmp_path, text, message):
    start = 'budget_usd = 1\ntasks = "puzzles"\nmodel.name = "a/b"\nstrong_model = "a/c"\n'
    (tmp_path / "s.toml").write_text(start + text)
    with pytest.raises(se.InputError, match=message):
        read_study(tmp_path / "s.toml")


def test_a_vote_on_code_is_refused_with_the_reason(study, capsys):
    assert study.write('systems = ["single", "vote"]').run("--dry-run") == 2
    assert "one shared folder" in capsys.readouterr().err


def test_a_variant_cannot_change_its_kind_within_a_study(study, server, capsys):
    server.script = adds
    write_sums(study, 'systems = "mine"', '[variants.mine]\nkind = "debate"', rows=1)
    assert study.run() == 0
    assert study.edit('"debate"', '"swarm"').run() == 2
    assert "variants.mine.kind" in capsys.readouterr().err
