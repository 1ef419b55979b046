"""Harbor, Terminal-Bench, SWE-bench and tau: what their sources allow and real samples lack."""

import pytest
from pytest import approx

import swarmeval as se
from tests.loaders.builders import column, harbor_trial, notes, write


def outcomes(table):
    return list(zip(table["status"], column(table, "score"), strict=True))


@pytest.mark.parametrize(
    ("reward", "fault", "others", "expected"),
    [
        (1, "AgentTimeoutError", {}, ("ok", 1)),
        (0, "AgentTimeoutError", {}, ("ok", 0)),
        (None, "AgentTimeoutError", {}, ("failed", 0)),
        (0, "NonZeroAgentExitCodeError", {}, ("ok", 0)),
        (0, "ApiRateLimitError", {}, ("error", None)),
        (1, "ApiRateLimitError", {}, ("ok", 1)),
        (0, "ApiRateLimitError", {"reward_valid": True}, ("ok", 0)),
        (0, "BadRequestError", {"reward_valid": False}, ("error", None)),
        (None, "VerifierTimeoutError", {}, ("error", None)),
    ],
)
def test_harbor_faults(tmp_path, reward, fault, others, expected):
    harbor_trial(tmp_path, "fix-git", "a", reward, fault, **others)
    assert outcomes(se.load_attempts(tmp_path)) == [expected]


def test_harbor_input_includes_the_cache_and_steps_add_up(tmp_path):
    spent = {"n_input_tokens": 35_000, "n_cache_tokens": 34_500, "n_output_tokens": 0}
    harbor_trial(tmp_path, "fix-git", "a", step_results=[{"agent_result": spent}] * 2)
    row = se.load_attempts(tmp_path).iloc[0]
    assert (row.input_tokens, row.cache_read_tokens) == (1_000, 69_000)
    assert row.cost_usd == approx((1_000 * 2.5 + 69_000 * 1.25) / 1e6)  # gpt-4o's list prices.


def test_a_harbor_job_has_repeats_several_systems_and_a_plan(tmp_path):
    for key in "ab":
        harbor_trial(tmp_path, "fix-git", key)
    unknown = {"name": "codex", "version": "unknown"}
    harbor_trial(tmp_path, "fix-git", "c", None, "AgentSetupTimeoutError", agent_info=unknown)
    harbor_trial(tmp_path, "fix-git", "d", agent={"kwargs": {"effort": "high"}})
    write(tmp_path / "fix-git__a/agent/result.json", [{"task_id": 1, "passed": 1}])
    write(tmp_path / "fix-git__a/trial.log", "")
    job = write(tmp_path / "result.json", {"id": tmp_path.name, "n_total_trials": 6})
    for path in (job, tmp_path):
        table = se.load_attempts(path)
        assert table.groupby("system")["repeat"].agg(list).to_dict() == {
            "codex (gpt-4o, effort=default)": [1, 2, 3],
            "codex (gpt-4o, effort=high)": [1],
        }
        assert "4 of 6 planned" in notes(table)


def test_terminal_bench_with_its_metadata(tmp_path):
    cases = [
        (True, "agent_timeout", ("ok", 1)),
        (None, "context_length_exceeded", ("failed", 0)),
        (None, "parse_error", ("error", None)),
        (False, "agent_installation_failed", ("error", None)),
    ]
    trials = [
        {"trial_name": f"a.{n}-of-4.r", "task_id": "a", "is_resolved": passed, "failure_mode": mode}
        | {"total_input_tokens": 1_000_000 * (n == 1), "total_output_tokens": 0}
        for n, (passed, mode, _) in enumerate(cases, 1)
    ]
    write(tmp_path / "results.json", {"results": trials})
    write(tmp_path / "a/a.1-of-4.r/results.json", trials[0])
    write(tmp_path / "run_metadata.json", {"agent_name": "terminus", "model_name": "openai/gpt-4o"})
    for path in (tmp_path, tmp_path / "**/results.json"):
        table = se.load_attempts(path).sort_values("repeat")
        assert outcomes(table) == [case[2] for case in cases]
        assert set(table["system"]) == {"terminus (gpt-4o)"}
        assert column(table, "cost_usd") == [2.5, None, None, None]


def test_a_swebench_report_and_its_instance_files_are_one_run(tmp_path):
    ids = {"resolved_ids": ["a__a-1"], "empty_patch_ids": ["a__a-2"], "incomplete_ids": ["a__a-3"]}
    write(tmp_path / "agent.r1.json", {"total_instances": 3} | ids)
    own = {"a__a-1": {"patch_exists": True, "resolved": True, "tests_status": {}}}
    write(tmp_path / "logs/run_evaluation/r1/agent/a__a-1/report.json", own)
    table = se.load_attempts(tmp_path).sort_values("task_id")
    assert (set(table["system"]), outcomes(table)) == ({"agent.r1"}, [("ok", 1), ("failed", 0)])
    assert "2 of 3 planned" in notes(table)


def test_per_instance_blanks_and_zero_costs_are_unknown(tmp_path):
    instances = {"a": {"resolved": None, "cost": 1.5}, "b": {"resolved": False, "cost": 0}}
    table = se.load_attempts(write(tmp_path / "a.json", instances))
    assert outcomes(table) == [("error", None), ("ok", 0)]
    assert column(table, "cost_usd") == [1.5, None]


def test_a_list_of_successes_alone_is_refused(tmp_path):
    with pytest.raises(se.InputError, match="not all that were tried"):
        se.load_attempts(write(tmp_path / "a.json", {"no_generation": [], "resolved": ["a"]}))


def test_an_exception_in_tau_is_no_grade(tmp_path):
    runs = [{"task_id": 0, "reward": 0.0, "info": {"error": "429"}, "traj": [], "trial": 0}]
    assert outcomes(se.load_attempts(write(tmp_path / "a.json", runs))) == [("error", None)]


def test_tau2_endings(tmp_path):
    ends = {"user_stop": "ok", "max_steps": "failed", "infrastructure_error": "error"}
    runs = [
        {"id": end, "task_id": end, "termination_reason": end, "reward_info": {"reward": 0}}
        for end in ends
    ]
    results = {"info": {"agent_info": {"llm": "m"}}, "simulations": runs}
    table = se.load_attempts(write(tmp_path / "a.json", results))
    assert column(table, "status") == list(ends.values())
