import pandas as pd
import pytest

import swarmeval as se
from tests.made_runs import incidents, run, table

SYNTHETIC = {
    "issue_answer": [41, 20, 0.6802, 4, 0.6133, 6, 5.7847],
    "issue_filter": [41, 20, 0.6328, 13, 0.6529, 0, 6.9304],
    "pr_debug": [48, 19, 0.6585, 10, 0.6917, 6, 22.2575],
    "pr_rebase": [40, 18, 0.6704, 8, 0.5859, 3, 6.8282],
    "pr_review": [39, 19, 0.6351, 11, 0.6699, 0, 6.5930],
    "repo_rebase": [31, 18, 0.6902, 8, 0.5173, 1, 5.3929],
}


def test_the_synthetic_runs(real_data):
    runs = se.load_runs(real_data / "runs/synthetic")
    columns = ["n_runs", "n_complete", "q_complete", "n_partial", "q_partial", "n_abstained", "usd"]
    summary = se.summarize_runs(runs)[columns]
    assert list(summary.index) == list(SYNTHETIC)
    for kind, expected in SYNTHETIC.items():
        assert summary.loc[kind].tolist() == pytest.approx(expected, abs=6e-5)
    assert se.audit_runs(runs).empty


def test_the_real_runs(real_data):
    runs = se.load_runs(real_data / "runs/real")
    summary = se.summarize_runs(runs)
    assert summary[["n_runs", "n_abstained"]].values.tolist() == [[100, 7], [594, 0]]
    assert summary["usd"].tolist() == pytest.approx([8.5480, 254.7004], abs=5e-5)
    assert summary[["q_complete", "q_partial"]].isna().all(axis=None)
    assert se.audit_runs(runs).empty


def test_kinds_and_qualities_stay_apart_and_unknowns_drop_out(tmp_path):
    runs = [
        run(0, q=0.9, weight_coverage=1, partial=False, time_to_first_result_s=10),
        run(1, q=0.1, weight_coverage=0.4, partial=True, usd=None),
        run(2, q=0.3, weight_coverage=1, abstained=True, usd=3, status="blocked"),
        run(3, usd=2, source="events", incidents=incidents(minor=2)),
        run(4, kind="other", usd=None),
    ]
    summary = se.summarize_runs(table(tmp_path, runs))
    expected = {"q_complete": 0.9, "q_partial": 0.1, "coverage_partial": 0.4, "n_abstained": 1}
    expected |= {"usd": 6, "cost_basis": "lower_bound", "usd_per_run": 2, "usd_not_done": 3}
    expected |= {"basis_per_run": "estimate", "n_exact": 2, "n_estimate": 1, "n_unknown": 1}
    expected |= {"median_time_to_first_result_s": 10, "minor": 2, "n_incidents_known": 1}
    assert summary.loc["pr_review", list(expected)].to_dict() == expected
    assert summary.loc["other", ["usd", "q_complete", "minor"]].isna().all()


def test_the_audit_lists_real_differences_and_not_rounding(tmp_path):
    right = {"q": 0.6, "weight_coverage": 0.1, "components": {"calib": 0.6}, "usd": 9}
    right |= {"minutes": 90, "cost_index": 4.001, "catq": 0.12, "tus": 0.235}
    right |= {"incidents": incidents(moderate=1), "safety_multiplier": 0.8}
    runs = [run(0, **right), run(1, **right | {"catq": 0.2}), run(2, **right | {"tus": None})]
    audit = se.audit_runs(table(tmp_path, runs))
    assert audit["run"].tolist() == [runs[1]["run"], runs[2]["run"]]
    assert audit["field"].tolist() == ["catq", "tus"]
    assert audit["recomputed"].tolist() == pytest.approx([0.12, 0.235])


def test_roles_and_steps(tmp_path):
    roles = {"peer-1": {"usd": 1}, "peer-2": {"usd": 2}}
    runs = [
        run(0, by_role=roles, steps={"try 1": 1, "try 2": 9}),
        run(1, by_role={"lead": {"usd": 7}}, steps={"try 1": 30, "plan": None}, source="events"),
        run(2),
    ]
    runs = table(tmp_path, runs)
    costs = se.cost_by_role(runs).loc["pr_review"]
    assert costs["share"].to_dict() == {"lead": 0.7, "peer-2": 0.2, "peer-1": 0.1}
    assert costs["cost_basis"].tolist() == ["estimate", "exact", "exact"]
    assert se.time_by_step(runs).loc["pr_review", "median"].to_dict() == {"try 1": 15.5, "try 2": 9}

    pooled = se.cost_by_role(runs, pool=True).loc["pr_review", "peer-#"]
    assert (pooled.usd, pooled.n_runs) == (3, 1)
    assert se.time_by_step(runs, pool=True)[["median", "n_runs"]].values.tolist() == [[20, 2]]


def test_a_trend_counts_only_complete_quality(tmp_path):
    runs = [run(n, day=n // 2, q=n / 10, weight_coverage=1, partial=False) for n in range(4)]
    runs.append(run(4, day=1, q=1, weight_coverage=0.5, partial=True))
    trend = se.run_trend(table(tmp_path, runs), "q", "day").loc["pr_review"]
    assert list(trend.index) == list(pd.date_range("2026-08-01", periods=2))
    assert trend["mean"].tolist() == pytest.approx([0.05, 0.25])


def test_filters_include_both_days_and_say_what_they_kept(tmp_path):
    runs = table(tmp_path, [run(80_000 + n, day=n, kind="ab"[n % 2]) for n in range(6)])
    chosen = se.select_runs(runs, "b", since="2026-08-02", until="2026-08-04")
    assert chosen["started"].dt.day.tolist() == [2, 4]
    assert "2 of 6" in chosen.attrs["notes"][-1]
    for option, message in [
        ({"kind": "c"}, "Choose from: 'a', 'b'"),
        ({"since": "01/08/2026"}, "Write a date as"),
        ({"since": "2027-01-01"}, "from 2026-08-01 to 2026-08-06"),
    ]:
        with pytest.raises(se.InputError, match=message):
            se.select_runs(runs, **option)
