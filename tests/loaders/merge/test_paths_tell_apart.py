"""Files that only their paths tell apart: other benchmarks, other sizes, and true repeats."""

import pandas as pd
import pytest

import swarmeval as se
from tests.loaders.builders import inspect_log, notes, sample, write


def table(path, tasks=range(4), passed=1, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = pd.DataFrame({"task_id": list(tasks), "passed": passed, **columns})
    rows.to_csv(path, index=False)
    return path


def tasks_by_set(attempts):
    """The number of tasks in each set, where each system must have tried each task."""
    tried = attempts.groupby(["task_set_id", "task_id"])["system"].nunique()
    assert set(tried) == {attempts["system"].nunique()}
    return tried.groupby("task_set_id").size().to_dict()


def tries(attempts):
    """The most tries of each system at one task."""
    key = [name for name in ("system", "task_set_id", "task_id") if name in attempts]
    return attempts.groupby(key, dropna=False).size().groupby("system").max().to_dict()


def test_five_real_benchmarks_that_share_ids(real_data):
    folder = real_data / "openhands"
    attempts = se.load_attempts(f"sub={folder}/sub", f"single={folder}/single")
    assert tasks_by_set(attempts) == {
        "commit0": 16,
        "gaia": 165,
        "swe-bench": 500,
        "swe-bench-multimodal": 102,
        "swt-bench": 433,
    }
    assert attempts.groupby("system")["score"].sum().to_dict() == {"single": 895, "sub": 905}


@pytest.mark.parametrize("names", [("gsm8k", "math"), ("rivers", "capitals"), ("set-a", "set-b")])
@pytest.mark.parametrize("sizes", [(4, 4), (5, 3)])
@pytest.mark.parametrize(
    ("layout", "column"),
    [
        ("{system}/{name}.csv", None),
        ("{system}/{name}.csv", "seed"),
        ("{name}/{system}.csv", "run_id"),
        ("{system}/{name}/results.csv", "repeat"),
        ("{system}_{name}_2026-01-0{number}.csv", None),
        ("{name}/seed0/{system}-results.csv", None),
    ],
)
def test_benchmarks_that_share_ids_are_not_repeats(tmp_path, layout, column, sizes, names):
    paths = {"swarm": [], "single": []}
    for system, own in paths.items():
        for number, (name, size) in enumerate(zip(names, sizes, strict=True), 1):
            path = tmp_path / layout.format(system=system, name=name, number=number)
            extra = {column: system + name if column == "run_id" else 1} if column else {}
            own.append(table(path, range(size), number % 2, **extra))
    attempts = se.load_attempts(paths)
    assert tasks_by_set(attempts) == dict(zip(names, sizes, strict=True))
    assert tries(attempts) == {"single": 1, "swarm": 1}
    assert "task_set option" in notes(attempts)


def test_benchmarks_keep_their_own_repeats(tmp_path):
    for system in ("swarm", "single"):
        for name in ("gsm8k", "math"):
            for seed in range(3):
                table(tmp_path / f"{system}_{name}_seed{seed}.csv", system=system)
    attempts = se.load_attempts(tmp_path)
    assert tasks_by_set(attempts) == {"gsm8k": 4, "math": 4}
    assert tries(attempts) == {"single": 3, "swarm": 3}
    assert "do not pair" not in notes(attempts)


def test_per_instance_files_of_two_benchmarks(tmp_path):
    for system in ("swarm", "single"):
        for name, size in (("fixing", 3), ("testing", 2)):
            rows = {f"org__repo-{n}": {"resolved": True} for n in range(size)}
            write(tmp_path / system / f"{name}.json", rows)
    attempts = se.load_attempts({name: tmp_path / name for name in ("swarm", "single")})
    assert tasks_by_set(attempts) == {"fixing": 3, "testing": 2}


@pytest.mark.parametrize("column", ["system", "model"])
def test_a_file_or_sheet_for_each_benchmark(tmp_path, column):
    rows = pd.DataFrame({column: ["a", "b"], "task_id": 1, "passed": [1, 0]})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name in ("GSM8K", "MATH"):
            rows.assign(run_id=name).to_excel(book, sheet_name=name, index=False)
            rows.assign(run_id=name).to_csv(tmp_path / f"{name}.csv", index=False)
    for pattern in ("*.xlsx", "*.csv"):
        assert tasks_by_set(se.load_attempts(tmp_path / pattern)) == {"gsm8k": 1, "math": 1}


def test_a_system_that_ran_one_of_the_benchmarks_pairs_on_that_one(tmp_path):
    swarm = [table(tmp_path / "swarm" / f"{name}.csv") for name in ("SWE-bench", "swt-bench")]
    single = table(tmp_path / "other" / "swebench_baseline.csv")
    attempts = se.load_attempts({"swarm": swarm, "single": single})
    assert set(attempts.query("system == 'single'")["task_set_id"]) == {"swe-bench"}


@pytest.mark.parametrize(
    ("names", "count"),
    [
        (["swarm_gsm8k", "single_math"], 2),
        (["humaneval/a", "humaneval/b", "humaneval-plus/a", "humaneval-plus/b"], 2),
        (["swarm_swebench", "single_swe-bench-verified"], 0),
        (["swarm_bench", "single_bench"], 0),
        (["math_agent", "single"], 0),
        (["old/swarm", "old/single", "new/swarm", "new/single"], 0),
    ],
)
def test_other_systems_pair_unless_their_files_name_other_benchmarks(tmp_path, names, count):
    attempts = se.load_attempts([table(tmp_path / f"{name}.csv") for name in names])
    assert len(set(attempts.get("task_set_id", []))) == count


def test_sets_that_may_be_repeats_add_no_certainty(tmp_path):
    for runner in ("alice", "bob"):
        table(tmp_path / "swarm" / f"{runner}.csv", range(12), [1] * 8 + [0] * 4, run_id=runner)
        table(tmp_path / "single" / f"{runner}.csv", range(12), [1] * 4 + [0] * 8, run_id=runner)

    def load(pattern):
        return se.load_attempts({name: tmp_path / name / pattern for name in ("swarm", "single")})

    def width(attempts):
        gains = se.assess(attempts, candidate="swarm").gains
        return (gains["high"] - gains["low"]).item()

    both, one = load("*.csv"), load("alice.csv")
    assert width(both) == pytest.approx(width(one), rel=0.05)
    assert width(both.drop(columns="group")) < 0.8 * width(one)


def test_a_declared_set_makes_them_repeats(tmp_path):
    files = [table(tmp_path / f"{name}.csv", run_id=name) for name in ("gsm8k", "math")]
    assert tries(se.load_attempts({"swarm": files}, task_set="all")) == {"swarm": 2}


@pytest.mark.parametrize("column", [None, "seed", "run_id"])
@pytest.mark.parametrize(
    ("one", "other", "details"),
    [
        ("swarm_3agents_seed0", "swarm_5agents_seed0", ["3agents", "5agents"]),
        ("swarm_1agent_seed0", "swarm_2agents_seed1", ["1agent", "2agents"]),
        ("Swarm3Agents", "Swarm5Agents", ["3agents", "5agents"]),
        ("n_agents=3/results", "n_agents=5/results", ["n_agents=3", "n_agents=5"]),
        ("swarm_n1", "swarm_n2", ["n1", "n2"]),
        ("swarm_3", "swarm_5", ["3", "5"]),
        ("swarm_1_run7", "swarm_2_run7", ["1", "2"]),
        ("swarm-7b", "swarm-70b", ["70b", "7b"]),
        ("swarm_temp0.2", "swarm_temp0.7", ["temp0.2", "temp0.7"]),
        ("swarm_gpt-4o", "swarm_o3-mini", ["gpt-4o", "o3-mini"]),
        ("swarm_debate_seed0", "swarm_vote_seed0", ["debate", "vote"]),
    ],
)
def test_runs_of_other_sizes_are_other_systems(tmp_path, one, other, details, column):
    for number, name in enumerate([one, other], 10):
        extra = {column: number} if column else {}
        table(tmp_path / f"{name}.csv", passed=number % 2, system="swarm", **extra)
    for paths in (tmp_path, {"swarm": tmp_path}):
        attempts = se.load_attempts(paths)
        assert tries(attempts) == {f"swarm ({detail})": 1 for detail in details}
        assert "different systems" in notes(attempts)


def test_sizes_seeds_and_benchmarks_together(tmp_path):
    for system, sizes in (("swarm", ["_3agents", "_5agents"]), ("single", [""])):
        for size in sizes:
            for name in ("gsm8k", "math"):
                for seed in range(2):
                    table(tmp_path / name / f"{system}{size}_seed{seed}.csv", system=system)
    attempts = se.load_attempts(tmp_path)
    assert tries(attempts) == {"single": 2, "swarm (3agents)": 2, "swarm (5agents)": 2}
    assert tasks_by_set(attempts) == {"gsm8k": 4, "math": 4}


def test_a_grid_of_two_sizes(tmp_path):
    for agents in (3, 5):
        for rounds in (1, 2):
            table(tmp_path / f"agents_{agents}_rounds_{rounds}.csv", system="swarm")
    assert "swarm (agents_5, rounds_1)" in tries(se.load_attempts(tmp_path))


def test_a_size_that_is_in_a_column_too_is_named_once(tmp_path):
    for size in (3, 5):
        table(tmp_path / f"swarm_{size}agents.csv", system="swarm", n_agent=size, run_id=size)
    assert tries(se.load_attempts(tmp_path)) == {"swarm (n_agent=3)": 1, "swarm (n_agent=5)": 1}


def test_logs_whose_size_is_only_in_their_folder(tmp_path):
    for size in ("3agents", "5agents"):
        inspect_log(tmp_path / size / "log.eval", [sample(1)], task_id=size)
    assert set(tries(se.load_attempts(tmp_path))) == {
        "react (gpt-4o, 3agents)",
        "react (gpt-4o, 5agents)",
    }


def test_a_system_may_have_its_own_size_on_each_benchmark(tmp_path):
    for name in ("gsm8k_3agents_n100", "math_5agents_n200"):
        table(tmp_path / f"{name}.csv", system="swarm")
    assert tries(se.load_attempts(tmp_path)) == {"swarm": 1}


@pytest.mark.parametrize(
    ("one", "other", "column", "values"),
    [
        ("seed0", "seed1", None, None),
        ("3agents_run1", "3agents_run2", None, None),
        ("1", "2", "run_id", ("x", "y")),
        ("exp1", "exp2", "run_id", ("x", "y")),
        ("results_42", "results_123", "seed", (42, 123)),
        ("2026-01-04_10-30", "2026-02-11_09-15", "run_id", ("x", "y")),
        ("20260104", "20260211", "run_id", ("x", "y")),
        ("job_3f9a1c", "job_b7e204", "run_id", ("x", "y")),
        ("monday", "tuesday", "run_id", ("x", "y")),
        ("a", "b", "seed", (1, 2)),
        ("v1", "v2", "repeat", (1, 2)),
    ],
)
def test_true_repeats_stay_repeats(tmp_path, one, other, column, values):
    for system in ("swarm", "single"):
        for at, name in enumerate([one, other]):
            extra = {column: values[at]} if column else {}
            table(tmp_path / system / f"{name}.csv", passed=at, system=system, **extra)
    attempts = se.load_attempts(tmp_path)
    assert tries(attempts) == {"single": 2, "swarm": 2}
    assert "task_set_id" not in attempts


def test_exports_and_checkpoints_are_copies(tmp_path):
    for system in ("swarm", "single"):
        for name, size in (("graded", 4), ("export", 4), ("half", 2), ("step_v2", 3)):
            table(tmp_path / system / f"{name}.csv", range(size))
    attempts = se.load_attempts({name: tmp_path / name for name in ("swarm", "single")})
    assert tries(attempts) == {"single": 1, "swarm": 1}
    assert (len(attempts), len(attempts.attrs["left_out"])) == (8, 18)


def test_a_rerun_of_failures_is_no_benchmark(tmp_path):
    for system in ("swarm", "single"):
        table(tmp_path / system / "night.csv", passed=0, run_id="a")
        table(tmp_path / system / "night_failed_only.csv", range(2), run_id="b")
    attempts = se.load_attempts({name: tmp_path / name for name in ("swarm", "single")})
    assert tries(attempts) == {"single": 2, "swarm": 2}


def test_repeats_under_unlike_names_must_be_declared(tmp_path):
    for name in ("laptop", "cluster"):
        table(tmp_path / f"{name}.csv", system="swarm", run_id=name)
    with pytest.raises(se.InputError, match=r"cluster\.csv and .*laptop\.csv.*run_id"):
        se.load_attempts(tmp_path)
    for counter in ("run_id", "row_order"):
        assert tries(se.load_attempts(tmp_path, columns={counter: "repeat"})) == {"swarm": 2}


def test_a_numbered_file_for_each_attempt_is_one_system(tmp_path):
    for number, task in ((3, "a"), (8, "a"), (20, "b"), (21, "b")):
        table(tmp_path / f"{number}.csv", [task], system="swarm", run_id=f"r{number + 1}")
    assert tries(se.load_attempts(tmp_path)) == {"swarm": 2}
