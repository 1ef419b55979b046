"""Mixes, retries, votes and cascades, against playing out every order of the tries."""

from collections import Counter
from itertools import combinations, permutations
from statistics import mean

import numpy as np
import pytest
from pytest import approx

import swarmeval as se
from tests.stats.studies import assess, tries

RNG = np.random.default_rng(0)
SCORES = [RNG.choice([0, 0.4, 1], n).tolist() for n in (4, 4, 4, 3, 2, 1, 4, 4)]
COSTS = [RNG.uniform(0.5, 1.5, len(each)).tolist() for each in SCORES]
OURS = [1, 0, 1, 0.5, 1, 1, 0, 1]


def options(*parts, **given):
    return se.alternatives(assess(*parts, **given)).table.set_index("strategy")


def retried(k):
    """The mean score and cost of up to k tries."""

    def play(order):
        stop = next((i for i, (score, _) in enumerate(order[:k]) if score == 1), len(order[:k]) - 1)
        return order[stop][0], sum(cost for _, cost in order[: stop + 1])

    tasks = [list(zip(*each, strict=True)) for each in zip(SCORES, COSTS, strict=True)]
    return np.mean([np.mean(list(map(play, permutations(t))), axis=0) for t in tasks], axis=0)


@pytest.mark.parametrize("k", [2, 3, 4])
def test_retries_use_the_most_tries_that_the_spend_and_the_data_allow(k):
    score, cost = retried(k)
    swarm = tries("swarm", OURS, cost_usd=cost + (100 if k == 4 else 1e-6))
    row = options(swarm, tries("single", SCORES, cost_usd=COSTS)).loc["retry"]
    assert row[["tries", "needs_checker", "out_of_repeats"]].tolist() == [k, True, k == 4]
    assert row[["quality", "cost"]].tolist() == approx([100 * score, cost])
    assert row["gain"] == approx(100 * (mean(OURS) - score))


def test_a_win_on_twice_the_calls_stands_beside_the_same_spend():
    swarm = tries("swarm", [1] * 45 + [0] * 15, cost_usd=6)
    single = tries("single", [[0, 1]] * 45 + [[0, 0]] * 15, cost_usd=3)
    assert assess(swarm, single).verdict == "better"
    assert options(swarm, single).loc["retry", ["gain", "verdict"]].tolist() == [0, "inconclusive"]


@pytest.mark.parametrize("k", [3, 4, 5])
def test_votes(k):
    answers = [list(each) for each in ("AABBC", "ABCDE", "BBBAA", "AAAAB", "ABB", "A")]
    answers.append([None, None, None, "A", "B"])

    def won(panel):
        counts = Counter(filter(None, panel))
        winners = [answer for answer, n in counts.items() if n == max(counts.values())]
        return ("A" in winners) / max(len(winners), 1)

    expected = mean(mean(map(won, combinations(each, min(k, len(each))))) for each in answers)
    spend = mean(min(k, len(each)) for each in answers)
    scores = [[int(answer == "A") for answer in each] for each in answers]
    single = tries("single", scores, cost_usd=1, answer=answers)
    row = options(tries("swarm", [1] * 7, cost_usd=spend), single).loc["vote"]
    assert row[["tries", "quality", "cost"]].tolist() == approx([k, 100 * expected, spend])
    assert not row["needs_checker"]


def test_a_cascade_calls_the_candidate_after_a_failure():
    found = options(tries("swarm", OURS, cost_usd=10), tries("single", SCORES, cost_usd=COSTS))
    played = [
        np.mean([(1, c) if s == 1 else (ours, c + 10) for s, c in zip(*each, strict=True)], axis=0)
        for ours, *each in zip(OURS, SCORES, COSTS, strict=True)
    ]
    expected = np.mean(played, axis=0) * [100, 1]
    assert found.loc["cascade", ["quality", "cost"]].tolist() == approx(expected)


def test_the_mix_spends_what_the_candidate_does():
    result = assess(
        tries("swarm", [1, 1, 0, 0], cost_usd=2),
        tries("cheap", [1, 0, 0, 0], cost_usd=1),
        tries("poor", [1, 0, 0, 0], cost_usd=2),
        tries("dear", [1, 1, 1, 1], cost_usd=5),
    )
    found = se.alternatives(result)
    assert found.mix == approx({"cheap": 0.75, "dear": 0.25})
    row = found.table.set_index("strategy").loc["mix"]
    assert row[["quality", "cost", "gain"]].tolist() == approx([43.75, 2, 6.25])
    # One try each, so there are no retries. A cascade from cheap costs 1 + 0.75 × 2.
    assert set(found.table["strategy"]) == {"mix"} and found.costly_cascades == ["cheap"]


def test_a_mix_of_one_baseline_has_the_studys_own_verdict():
    parts = (
        tries("swarm", [1] * 26 + [0] * 14, cost_usd=9),
        tries("single", [1] * 20 + [0] * 20, cost_usd=1),
    )
    columns = ["low", "high", "verdict"]
    expected = assess(*parts).gains.iloc[0][columns].tolist()
    assert options(*parts).loc["mix", columns].tolist() == expected
    assert expected[-1] == "better"


def test_a_baseline_that_never_passes_is_not_retried():
    found = options(
        tries("swarm", [0.9] * 9, cost_usd=9), tries("single", [[0.4, 0.6]] * 9, cost_usd=1)
    )
    assert list(found.index) == ["mix"]


def test_a_baselines_own_inputs_stay_out_of_retries_and_cascades():
    def rows(**review):
        tests = [[100, 50], [50, 20], [100, 100]]
        single = tries("single", [[0, 0]] * 3, test_pass_rate=tests, cost_usd=1, **review)
        swarm = tries("swarm", [0] * 3, test_pass_rate=60, cost_usd=9)
        return options(*(part.drop(columns="score") for part in (swarm, single)))["quality"]

    expected = {"retry": 235 / 3, "cascade": 240 / 3, "mix": 70}
    assert rows().to_dict() == approx(expected)
    assert rows(code_review_score=[[0, 90], [90, 90], [10, 10]]).to_dict() == approx(expected)


def test_an_error_costs_one_attempt_and_not_its_task():
    swarm = tries("swarm", [[1, 1, 1, None]] * 30 + [[1] * 4] * 30, cost_usd=1)
    result = assess(swarm, tries("single", [1, 0] * 30, cost_usd=1))
    columns = ["gain", "low", "high", "worst_low", "best_high", "verdict"]
    found = se.alternatives(result).table.iloc[0][columns]
    assert found.tolist() == approx(result.gains.iloc[0][columns].tolist())
    assert found["verdict"] == "better"


def test_a_retry_that_was_an_error_might_have_passed():
    swarm = tries("swarm", [1] * 60, cost_usd=9)
    single = tries("single", [[0] * 5] + [[0, 0, 0, 0, None]] * 59, cost_usd=1)
    row = options(swarm, single).loc["retry"]
    assert row["low"] > 0 > row["worst_low"] and row["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("scores", "answers", "obstacle"),
    [
        ([[1, 0, 1], [0, 0, 1]] * 5, [["42", "42", "7"]] * 10, "grades disagree"),
        ([[1, 1, 1]] * 8 + [[0, 0, 0]] * 2, "42", "grades disagree"),
        ([[1, 0, 1]] * 10, [["So 42", "It is 7", "42, then"]] * 10, "all differ"),
        ([[1, 0, 1]] * 10, [["42", "7", "42"]] + [None] * 9, "no answers"),
    ],
)
def test_answers_that_are_not_what_was_graded_give_no_vote(scores, answers, obstacle):
    swarm = tries("swarm", [1] * 10, cost_usd=9, answer="42")
    found = se.alternatives(assess(swarm, tries("single", scores, cost_usd=1, answer=answers)))
    assert "vote" not in set(found.table["strategy"])
    assert len(se.views.alternatives_section(found).to_text().split("vote")) == 2
    assert found.no_vote == {"single": obstacle}


def test_a_vote_on_the_outputs_beats_the_debate(real_data):
    rows = se.load_attempts(real_data / "faults" / "gold-answer.csv")
    row = se.alternatives(se.assess(rows, "debate")).table.set_index("strategy").loc["vote"]
    assert row["quality"] == approx(89.5, abs=0.5) and row["gain"] < 0


def test_repeats_of_a_few_tasks_are_not_retries():
    swarm = tries("swarm", [1] * 20, cost_usd=9)
    found = se.alternatives(assess(swarm, tries("single", [[0, 1, 1]] + [1, 0] * 9, cost_usd=1)))
    assert "retry" not in set(found.table["strategy"]) and not found.repeated


def test_one_missing_cost_removes_no_strategy_and_counts_at_its_most():
    def found(spend, last):
        costs = [[1, 1]] * 48 + [[3, 3], [1, last]]
        single = tries("single", [[0, 0]] * 49 + [[0, 1]], cost_usd=costs)
        return set(options(tries("swarm", [1] * 50, cost_usd=spend), single).index)

    # Two tries cost 2.07 a task if the last try cost 1, and 2.11 if it cost 3.
    assert found(2.09, last=1) == found(2.12, last=None) == {"mix", "retry"}
    assert found(2.09, last=None) == {"mix"}


def test_too_many_errors_leave_no_alternative_and_say_what_to_rerun():
    result = assess(tries("swarm", [1] * 3, cost_usd=3), tries("single", [1, 0, None], cost_usd=1))
    section = se.views.alternatives_section(result)
    assert "rerun the attempts of single" in section.to_text()
    assert section.summary == {"alternatives": []}
