"""Harbor, Terminal-Bench, SWE-bench and tau: what their sources allow and real samples lack."""

import pytest
from pytest import approx

import swarmeval as se
from swarmeval.tables.left_out import left_out_of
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


def test_harbor_agents_that_differ_by_a_variable_are_two_systems(tmp_path):
    harbor_trial(tmp_path / "a", "fix-git", "a", agent={"env": {"OPENAI_API_KEY": "a"}})
    harbor_trial(
        tmp_path / "b", "fix-git", "b", agent={"env": {"OPENAI_API_KEY": "b", "TEAM": "1"}}
    )
    names = ["codex (gpt-4o, TEAM=default)", "codex (gpt-4o, TEAM=1)"]
    assert column(se.load_attempts(tmp_path), "system") == names


@pytest.mark.parametrize(("second", "expected"), [(1, 1), (None, 0)])
def test_a_regraded_harbor_trial_counts_once(tmp_path, second, expected):
    harbor_trial(tmp_path / "old", "fix-git", "a", 0, id="first", started_at="2026-01-01")
    config = {"job_id": "new", "source_trial": {"action": "regrade", "trial_id": "first"}}
    harbor_trial(tmp_path / "new", "fix-git", "b", second, config=config, started_at="2026-01-02")
    assert outcomes(se.load_attempts(tmp_path)) == [("ok", expected)]


@pytest.mark.parametrize(("checksum", "sets"), [("same", 1), ("other", 2)])
def test_a_copy_of_a_harbor_dataset_pairs_by_checksums(tmp_path, checksum, sets):
    harbor_trial(tmp_path / "a", "fix-git", "a", task_checksum="same")
    harbor_trial(tmp_path / "b", "fix-git", "b", task_checksum=checksum, source="my-tasks")
    assert se.load_attempts(tmp_path)["task_set_id"].nunique() == sets


def test_what_an_agent_wrote_in_an_unfinished_trial_is_no_result(tmp_path):
    harbor_trial(tmp_path, "fix-git", "a")
    for name in ("trial.log", "config.json", "agent/scores.csv"):
        write(tmp_path / "sort__b" / name, "task_id,passed\n1,1\n")
    assert column(se.load_attempts(tmp_path), "task_id") == ["fix-git"]


def test_terminal_bench_keeps_an_agents_arguments_in_its_lock(tmp_path):
    trial = {"trial_name": "fix-git.1-of-1.r", "task_id": "fix-git", "is_resolved": True}
    for agents, dataset in ((1, {"dataset_name": "usaco"}), (4, {"dataset_path": "/data/tasks"})):
        run = tmp_path / str(agents)
        write(run / "results.json", {"results": [trial]})
        write(run / "run_metadata.json", {"agent_name": "team"} | dataset)
        write(run / "tb.lock", {"agent": {"extra_kwargs": {"model_name": "o3", "agents": agents}}})
    table = se.load_attempts(tmp_path)
    assert column(table, "system") == ["team (o3, agents=1)", "team (o3, agents=4)"]
    assert column(table, "task_set_id") == ["usaco", "usaco"]


def test_a_broken_swebench_environment_is_no_grade(tmp_path):
    ids = {"resolved_ids": [], "unresolved_ids": ["a", "b"], "infra_failure_ids": ["b"]}
    each = {task: {"resolved": False, "infra_failure": task == "b"} for task in "ab"}
    for content in ({"total_instances": 2} | ids, each):
        table = se.load_attempts(write(tmp_path / "a.json", content))
        assert outcomes(table) == [("ok", 0), ("error", None)]


def test_swebench_leaderboard_entries_are_one_system_each(tmp_path):
    tasks = ["a__a-1", "a__a-2"]
    for entry in (tmp_path / "single", tmp_path / "swarm"):
        write(entry / "results/results.json", {"no_generation": [], "resolved": tasks})
        for task in tasks:
            write(entry / "logs" / task / "report.json", {task: {"resolved": True}})
    write(entry / "per_instance_details.json", {t: {"resolved": True, "cost": 2} for t in tasks})
    table = se.load_attempts(tmp_path)
    assert column(table, "system") == ["single", "single", "swarm", "swarm"]
    assert column(table, "cost_usd") == [None, None, 2, 2]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["gpt-4o-airline", "gpt-4o-retail"], {"gpt-4o"}),
        (["old/a-airline", "new/a-airline"], {"old/a", "new/a"}),
        (
            [f"react-o3-0.0_range_{r}_user-gpt-4o-llm_0101000000" for r in ("0-1", "1--1")],
            {"react (o3)"},
        ),
        (
            [f"{side}/tool-calling-gpt-4o-0.0_range_0--1_user-o3-llm_0101000000" for side in "ab"],
            {"tool-calling (gpt-4o, folder=a)", "tool-calling (gpt-4o, folder=b)"},
        ),
    ],
)
def test_tau_systems_span_domains_and_ranges(tmp_path, monkeypatch, files, names):
    monkeypatch.chdir(tmp_path)
    for name in files:
        policy = {"content": f"# {'Retail' if 'retail' in name else 'Airline'} agent policy"}
        run = {"task_id": 0, "reward": 1.0, "info": {}, "traj": [policy]}
        write(tmp_path / f"{name}.json", [run])
    table = se.load_attempts(tmp_path)
    assert (set(table["system"]), len(table)) == (names, 2)


def test_tau2_saved_as_a_folder(tmp_path):
    run = {"task_id": "1", "termination_reason": "user_stop", "agent_cost": 0.5}
    index = [run | {"id": key, "trial": n, "reward": n} for n, key in enumerate("ab")]
    about = {"info": {"agent_info": {"llm": "m"}}, "simulation_index": index}
    whole = {"id": "b", "trial": 1, "reward_info": {"reward": 1}, "user_cost": 0.25}
    write(tmp_path / "simulations/b.json", run | whole)
    for path in (write(tmp_path / "results.json", about), tmp_path):
        table = se.load_attempts(path)
        assert outcomes(table) == [("ok", 0), ("ok", 1)]
        assert column(table, "cost_usd") == [0.5, 0.5]
        assert column(table, "simulator_cost_usd") == [None, 0.25]


def test_the_two_generations_of_terminal_bench_do_not_pair(tmp_path):
    harbor_trial(tmp_path, "fix-git", "a", task_checksum="abc")
    trial = {"trial_name": "t", "task_id": "fix-git", "instruction": "Fix it.", "is_resolved": True}
    write(tmp_path / "old.json", {"results": [trial]})
    assert se.load_attempts(tmp_path)["task_set_id"].nunique() == 2


@pytest.mark.parametrize(
    ("reward", "fault", "expected"),
    [
        (0, "MissingModelCredentialError", ("error", None)),
        (0, "RetryError", ("error", None)),
        (0.5, "ApiOverloadedError", ("error", None)),
        (0, "FileNotFoundError", ("ok", 0)),
    ],
)
def test_only_full_marks_stand_after_an_outage_in_harbor(tmp_path, reward, fault, expected):
    harbor_trial(tmp_path, "fix-git", "a", reward, fault)
    assert outcomes(se.load_attempts(tmp_path)) == [expected]


def test_zero_dollars_from_a_harbor_agent_is_an_unknown_cost(tmp_path):
    harbor_trial(tmp_path, "fix-git", "a", agent_result={"cost_usd": 0, "n_input_tokens": 0})
    assert column(se.load_attempts(tmp_path), "cost_basis") == ["unknown"]


def test_terminal_bench_runs_the_tests_after_an_outage(tmp_path):
    crash = {"task_id": "a", "failure_mode": "unknown_agent_error"}
    trials = [crash | {"trial_name": f"a.{n}-of-3", "is_resolved": n == 2} for n in (1, 2)]
    write(tmp_path / "results.json", {"results": trials})
    write(tmp_path / "run_metadata.json", {"task_ids": ["a"], "n_attempts": 3})
    table = se.load_attempts(tmp_path)
    assert outcomes(table) == [("error", None), ("ok", 1)]
    assert [entry["place"] for entry in left_out_of(table)] == ["task a, try 3"]


def test_an_unfinished_harbor_trial_is_listed(tmp_path):
    harbor_trial(tmp_path, "fix-git", "a")
    for name in ("trial.log", "config.json"):
        write(tmp_path / "sort__b" / name, "{}")
    job = write(tmp_path / "result.json", {"id": tmp_path.name, "n_total_trials": 2})
    for path in (job, tmp_path):
        (entry,) = left_out_of(se.load_attempts(path))
        assert "sort__b" in entry["source"]
