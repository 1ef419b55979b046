import json

import mistune
import pytest
from pytest import approx

from swarmeval.cli import main
from tests.stats.studies import SUB, SWARM, table, tries

STRONG, WEAK = [1] * 45 + [0] * 15, [1] * 15 + [0] * 45


@pytest.fixture
def check(tmp_path, capsys):
    """Run the command on a list of records or of attempts tables, for its exit code and output."""

    def run(parts, flags=""):
        if isinstance(parts[0], dict):
            (path := tmp_path / "records.json").write_text(json.dumps(parts))
        else:
            table(*parts).to_csv(path := tmp_path / "attempts.csv", index=False)
        code = main(["check", str(path), *flags.split()])
        output = capsys.readouterr()
        return code, output.err if code == 2 else output.out

    return run


def study(ours=STRONG, theirs=WEAK, costs=(3, 1)):
    return [
        tries("swarm", ours, cost_usd=costs[0], n_agent=1),
        tries("single", theirs, cost_usd=costs[1], n_agent=1),
    ]


@pytest.mark.parametrize(
    ("parts", "flags", "code"),
    [
        (study(), "", 0),
        ([each | {"completed_tasks": 900, "total_tasks": 900} for each in (SWARM, SUB)], "", 0),
        (study(), "--candidate single", 1),
        (study(WEAK), "", 1),
        (study()[:1], "", 1),
        (study()[:1], "--rule no-worse", 1),
        (study(WEAK), "--rule no-worse", 1),
        (study(WEAK), "--rule no-worse --margin 10", 0),
        (study([None] * 10 + WEAK[10:]), "--rule no-worse --margin 10", 1),
        (study(STRONG[:20], [0] * 20 + [1] * 40), "", 1),
        (study(STRONG[:20], [0] * 20 + [1] * 40), "--tasks shared", 0),
        (study(theirs=[None] * 60), "", 1),
        (study(theirs=[None] * 60), "--errors fail", 0),
        (study(), "--max-cost 3 --max-cost-ratio 3", 0),
        (study(), "--max-cost 2.99", 1),
        (study(), "--max-cost-ratio 2.99", 1),
        (study(costs=(None, 1)), "--max-cost 100", 1),
        (study(costs=(3, None)), "--max-cost-ratio 100", 1),
        (study(costs=(3, 0)), "--max-cost-ratio 100", 1),
        (study(), "--rule contract --budget-usd 100", 0),
        ([SWARM | {"actual_cost_usd": 20}, SUB], "", 1),
        ([SWARM | {"actual_cost_usd": 20}, SUB], "--rule contract", 0),
        ([SWARM | {"actual_cost_usd": 20}, SUB], "--rule contract --asymmetric-cost", 1),
        ([SWARM | {"actual_cost_usd": 2}, SUB], "--rule contract", 1),
        ([SWARM | {"actual_cost_usd": None}, SUB], "--rule contract", 1),
    ],
)
def test_only_what_is_shown_passes(check, parts, flags, code):
    found, text = check(parts, flags)
    assert (found, "Not passed:" in text) == (code, code == 1)


@pytest.mark.parametrize(
    ("parts", "flags", "message"),
    [
        (study(), "--candidate swarn", "Did you mean 'swarm'"),
        (study([7]), "", "--score-max"),
        (study(), "--rule contract", "--budget-usd"),
        (study(), "--max-cost -1", "max_cost is -1"),
        (study(), "--max-cost-ratio nan", "max_cost_ratio is nan"),
        (study(), "--confidence 95", "confidence is 95"),
        ([SWARM, SUB], "--budget-usd 5", "Each record has its own"),
        ([SWARM, SUB], "--score-max 5", "--score-max is for attempts"),
        ([SWARM, SUB | {"task_set_id": "other"}], "", "'other'"),
    ],
)
def test_bad_input_exits_with_2(check, parts, flags, message):
    code, text = check(parts, flags)
    assert code == 2 and message in text


def test_the_json_is_strict_and_versioned(check):
    code, text = check(study(costs=(3, 0)), "--json --max-cost 1")
    found = json.loads(text, parse_constant=pytest.fail)
    assert (found["format"], found["format_version"]) == ("swarmeval-check", 1)
    assert (code, found["passed"], found["verdict"]) == (1, False, "better")
    assert [each["passed"] for each in found["checks"]] == [True, False]
    assert (found["gains"][0]["gain"], found["gains"][0]["cost_ratio"]) == (approx(50), None)


def test_the_contract_stands_beside_the_evidence(check):
    records = [SWARM | {"actual_cost_usd": 20}, SUB]
    found = json.loads(check(records, "--json")[1])
    assert (found["verdict"], found["swarm_valid"]) == ("inconclusive", True)
    assert found["contract"]["gains"][0]["g_e_c"] == approx(5.0231, abs=5e-5)
    assert "rewards spending" in " ".join(check(records)[1].split())
    code, text = check([*records, SUB | {"system": "far", "task_set_id": "x"}], "--rule contract")
    assert code == 1 and "in common with far" in " ".join(text.split())


def test_a_win_stands_beside_what_the_same_money_buys(check):
    text = " ".join(check(study())[1].split())
    assert "single alone scores 50.0 points less than swarm" in text


def test_names_stay_text_in_markdown(check):
    text = check([tries("swarm", STRONG), tries("a|*b*<i>", WEAK)], "--markdown")[1]
    page = mistune.html(text)
    assert "a|*b*&lt;i&gt;</td>" in page and "+50.0</td>" in page
    assert "<i>" not in page


SAME = [1] * 20 + [0] * 10


@pytest.mark.parametrize(
    ("ours", "code", "remark"),
    [
        (SAME, 0, "points could go unseen"),
        ([None, *SAME[1:]], 0, "points could go unseen"),
        ([0] * 12 + SAME[12:], 1, "shown to be worse than single"),
        ([None] * 12 + SAME[12:], 1, "missing results could hide"),
    ],
    ids=["identical", "one error", "twelve new failures", "twelve errors in their place"],
)
def test_the_regression_rule_fails_only_on_a_drop_that_is_shown_or_hidden(
    check, ours, code, remark
):
    found, output = check(study(ours, SAME), "--rule regression")
    assert found == code
    assert remark in output


def test_the_checks_follow_the_headline_and_a_failed_one_does_not_read_as_a_finding(check):
    _, text = check(study(WEAK, STRONG), "--markdown")
    outcome = text.split("\n\n")[1]
    assert outcome == "- Not passed: the check that swarm is better than every baseline."


@pytest.mark.parametrize("typed", ["SWARM", "sw"])
def test_a_name_in_another_case_or_cut_short_is_suggested(check, typed):
    assert "Did you mean 'swarm'?" in check(study(), f"--candidate {typed}")[1]
