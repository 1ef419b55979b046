"""The user can say that a column describes the system, or that further rows are repeats."""

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.tables.attempts import as_attempts


def rows(**columns):
    return pd.DataFrame({"system": "swarm", "task_id": list("uvwxyz"), "passed": 1} | columns)


def sizes(attempts):
    return attempts.groupby("system").size().to_dict()


def test_the_error_names_the_columns_that_tell_rows_apart():
    grid = [(3, 0), (3, 5), (5, 0), (5, 5)]
    frame = pd.concat([rows(k=k, t=t) for k, t in grid]).assign(steps_taken=range(24))
    with pytest.raises(se.InputError, match=r"columns=\{'k': 'setting', 't': 'setting'\}"):
        se.load_attempts(frame)
    attempts = se.load_attempts(frame, columns={"k": "setting", "t": "setting"})
    assert sizes(attempts) == {f"swarm (k={k}, t={t})": 6 for k, t in grid}
    assert attempts["k"].tolist() == frame["k"].tolist()
    assert sizes(as_attempts(attempts)) == sizes(attempts)


def test_a_setting_that_only_one_file_has(tmp_path):
    rows(trial=1).to_csv(tmp_path / "1.csv", index=False)
    rows(trial=2, Critic="on").to_csv(tmp_path / "2.csv", index=False)
    attempts = se.load_attempts(tmp_path, columns={"critic": "setting"})
    assert sizes(attempts) == {"swarm": 6, "swarm (Critic=on)": 6}
    with pytest.raises(se.InputError, match="Unknown column 'critc'"):
        se.load_attempts(tmp_path, columns={"critc": "setting"})


def test_a_setting_splits_files_of_every_shape_alike(tmp_path):
    both = pd.concat([rows(n_agents=2, seed=0), rows(n_agents=8, seed=0)])
    both.to_csv(tmp_path / "1.csv", index=False)
    rows(n_agents=8, seed=1, cost=1).to_csv(tmp_path / "2.csv", index=False)
    attempts = se.load_attempts(tmp_path)
    assert sizes(attempts) == {"swarm (n_agent=2)": 6, "swarm (n_agent=8)": 12}
    assert "columns={'n_agents': 'remark'}" in " ".join(attempts.attrs["notes"])


def test_a_seed_in_a_label_is_no_setting():
    runs = [rows(seed=n, experiment=f"{kind}-seed{n}") for n, kind in enumerate("aabb")]
    attempts = se.load_attempts(pd.concat(runs))
    assert sizes(attempts) == {"swarm (experiment=a)": 12, "swarm (experiment=b)": 12}


def test_rows_as_repeats_keeps_identical_rows(tmp_path):
    pd.concat([rows(), rows()]).to_csv(tmp_path / "2025-03-01.csv", index=False)
    rows(passed=0, cost=1).to_csv(tmp_path / "2025-03-02.csv", index=False)
    with pytest.raises(se.InputError, match="row_order"):
        se.load_attempts(tmp_path)
    attempts = se.load_attempts(tmp_path, columns={"row_order": "repeat"})
    assert attempts.groupby("repeat")["score"].sum().to_dict() == {1: 6, 2: 6, 3: 0}


@pytest.mark.parametrize("column", ["seed", "run_id"])
def test_a_seed_does_not_prove_that_unlike_files_are_repeats(tmp_path, column):
    for number, name in enumerate(["rivers", "capitals"]):
        rows(**{column: number}).to_csv(tmp_path / f"{name}.csv", index=False)
    rows(task_id=range(6), **{column: 2}).to_csv(tmp_path / "other.csv", index=False)
    with pytest.raises(se.InputError, match="names differ"):
        se.load_attempts(tmp_path)


def test_unlike_files_that_a_column_tells_apart(tmp_path):
    for number, name in enumerate(["cold", "hot"]):
        rows(seed=number, temperature=number).to_csv(tmp_path / f"{name}.csv", index=False)
    assert len(sizes(se.load_attempts(tmp_path))) == 2


def test_a_published_ablation(real_data):
    path = real_data / "attempts" / "mapcoder-ablation.csv"
    attempts = se.load_attempts(path, columns={"k": "setting", "t": "setting"})
    assert attempts.groupby("system")["score"].sum().tolist() == [103, 126, 132, 108, 131, 132]
