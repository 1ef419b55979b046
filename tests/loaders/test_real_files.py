"""Other people's files give the values that their authors or harnesses report."""

import json
from math import comb

import pytest
from pytest import approx

import swarmeval as se
from swarmeval.cli import main
from swarmeval.contracts.attempts import TOKEN_COLUMNS
from tests.loaders.builders import notes

#: Passes, graded fails, `failed`, `error`; tokens; dollars.
FILES = {
    "inspect/log_streaming.eval": ((3, 1, 0, 0), 258, None),
    "inspect/log_read_sample.json": ((1, 0, 0, 0), 69, None),
    "inspect/popularity_2025-02_b.eval": ((8, 2, 0, 0), 640, (620 * 0.15 + 20 * 0.6) / 1e6),
    "inspect/arc_sonnet.json": ((5, 0, 0, 0), 1380, ...),
    "inspect/smol-single.eval": ((1, 9, 0, 0), ..., 0.0077276),
    "inspect/smol-chain.eval": ((3, 1, 0, 0), 1222, 0.0021006),
    "inspect/errors.eval": ((8, 4, 0, 6), 4500, 0.00942),
    "inspect/killed.eval": ((9, 2, 0, 0), ..., ...),
    "harbor/job-0.24": ((1, 0, 0, 0), 183_407 + 2530, 0.00642797),
    "harbor/job-0.24/result.json": ((1, 0, 0, 0), ..., 0.00642797),
    "harbor/job-2025-12": ((0, 1, 0, 0), 4_928_137 + 4456, ...),
    "swebench/report-with-errors.json": ((52, 33, 7, 9), ..., None),
    "swebench/report-old.json": ((1, 0, 0, 0), ..., None),
    "swebench/per-instance.json": ((384, 116, 0, 0), ..., approx(500 * 0.77195, abs=0.003)),
    "tau/tau-airline.json": ((84, 111, 5, 0), ..., None),
    "tau/tau2-airline.json": ((12, 8, 0, 0), ..., approx(0.2065, abs=5e-5)),
    "terminal-bench/orchestrator.json": ((144, 227, 0, 29), ..., None),
    "terminal-bench/openhands.json": ((32, 45, 0, 3), ..., None),
}


@pytest.mark.parametrize("name", FILES)
def test_each_file_gives_its_values(real_data, name, capsys):
    outcomes, tokens, usd = FILES[name]
    table = se.load_attempts(real_data / name)
    status, score = table["status"], table["score"]
    kinds = score == 1, (score == 0) & (status == "ok"), status == "failed", status == "error"
    assert tuple(kind.sum() for kind in kinds) == outcomes
    assert len(table) == sum(outcomes)
    assert tokens is ... or table[list(TOKEN_COLUMNS)].sum().sum() == tokens
    if usd is None:
        assert table["cost_usd"].isna().all()
    elif usd is not ...:
        assert table["cost_usd"].sum() == (approx(usd) if isinstance(usd, float) else usd)

    assert main(["check", f"mine={real_data / name}", "--candidate", "mine", "--json"]) == 1
    (system,) = json.loads(capsys.readouterr().out)["systems"]
    assert system["quality_min"] == approx(100 * outcomes[0] / sum(outcomes))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("popularity_2025-02_a.eval", "never scored"), ("no-samples.json", "no samples")],
)
def test_a_log_with_nothing_to_grade_says_why(real_data, name, cause):
    with pytest.raises(se.InputError, match=cause):
        se.load_attempts(real_data / "inspect" / name)
    assert cause in notes(se.load_attempts(real_data / "inspect"))


def test_a_killed_log_is_known_to_be_incomplete(real_data):
    assert "11 of 30 planned" in notes(se.load_attempts(real_data / "inspect/killed.eval"))


def test_tau_gives_the_papers_pass_hat_k(real_data):
    passes = se.load_attempts(real_data / "tau/tau-airline.json").groupby("task_id")["score"].sum()
    found = [sum(comb(int(n), k) / comb(4, k) for n in passes) / len(passes) for k in (1, 2, 3, 4)]
    assert found == approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)


def test_the_simulators_cost_is_apart(real_data):
    table = se.load_attempts(real_data / "tau/tau2-airline.json")
    assert table["simulator_cost_usd"].sum() == approx(0.0729, abs=5e-5)


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("inspect/smol-single.eval", "inspect/killed.eval", 10),
        ("inspect/log_streaming.eval", "inspect/popularity_2025-02_b.eval", 2),
        ("inspect/log_read_sample.json", "inspect/popularity_2025-02_b.eval", 1),
        ("terminal-bench/orchestrator.json", "terminal-bench/openhands.json", 80),
        ("inspect/smol-chain.eval", "attempts/humaneval.csv", 2),
        ("swebench/report-with-errors.json", "swebench/per-instance.json", 101),
        ("inspect/arc_sonnet.json", "inspect/popularity_2025-02_b.eval", 0),
        ("tau/tau-airline.json", "tau/tau2-airline.json", 0),
        ("tau/tau-airline.json", "inspect/arc_sonnet.json", 0),
    ],
)
def test_only_files_of_one_benchmark_pair(real_data, one, other, shared):
    table = se.load_attempts({"one": real_data / one}, real_data / other)
    sides = table.groupby(table["system"] == "one")
    first, second = (set(zip(rows.task_set_id, rows.task_id, strict=True)) for _, rows in sides)
    assert len(first & second) == shared


@pytest.mark.parametrize(
    ("name", "system", "quality", "usd"),
    [
        ("medagents.csv", "MedAgents (gpt-4o)", 24.747, 0.092081),
        ("medagents-40-systems.csv", "CoT (gpt-4o)", 28.956, 0.004684),
        ("humaneval.csv", "LDB (GPT-4)", 93.293, 6.355 / 164),
    ],
)
def test_published_tables(real_data, name, system, quality, usd):
    rows = se.load_attempts(real_data / "attempts" / name).groupby("system").get_group(system)
    assert 100 * rows["score"].mean() == approx(quality, abs=5e-4)
    assert rows["cost_usd"].mean() == approx(usd, rel=2e-4)
