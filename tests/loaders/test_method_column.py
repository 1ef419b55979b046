"""Where loading adds a model to a system's name, the plain name is kept."""

import pandas as pd

import swarmeval as se
from tests.loaders.builders import inspect_log, sample, used


def test_a_table_keeps_its_methods_through_saving(tmp_path):
    rows = [{"agent": "react", "model": model, "task_id": 1, "passed": True} for model in "ab"]
    pd.DataFrame(rows).to_csv(tmp_path / "first.csv", index=False)
    se.load_attempts(tmp_path / "first.csv").to_csv(tmp_path / "second.csv", index=False)
    table = se.load_attempts(tmp_path / "second.csv")
    assert table[["system", "method", "model"]].to_numpy().tolist() == [
        ["react (a)", "react", "a"],
        ["react (b)", "react", "b"],
    ]


def test_logs_of_two_solvers_on_two_models_compare_within_the_model(tmp_path):
    for solver, grade in (("debate", "C"), ("single", "I")):
        for model in ("small", "large"):
            samples = [sample(task, grade, model_usage={model: used(9, 1)}) for task in range(3)]
            path = tmp_path / f"{solver}-{model}.json"
            inspect_log(path, samples, solver=solver, model=model, eval_id=path.stem)
    result = se.assess(se.load_attempts(tmp_path), "debate", within="model", resamples=100)
    assert result.gains.loc["single", ["gain", "n_tasks"]].tolist() == [100, 6]
