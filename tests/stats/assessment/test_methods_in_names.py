"""`within` on tables whose systems are named after both their method and their model."""

import pandas as pd
import pytest

import swarmeval as se

SOLVED = {
    ("debate", "o3"): 36,
    ("debate", "o3-mini"): 24,
    ("cot", "o3"): 30,
    ("cot", "o3-mini"): 10,
}


def attempts(form):
    return pd.DataFrame(
        {"system": form.format(method, model), "model": model, "task_id": n, "passed": n < count}
        for (method, model), count in SOLVED.items()
        for n in range(40)
    )


@pytest.mark.parametrize("form", ["{} ({})", "{}-{}", "{}_{}", "{1}/{0}", "{} + {}"])
def test_the_method_is_the_name_without_its_model(form):
    result = se.assess(attempts(form), "debate", within="model", resamples=100)
    assert result.gains["gain"].to_dict() == {"cot": pytest.approx(100 * (6 + 14) / 80)}


def test_two_systems_of_one_method_and_model_are_not_merged():
    table = pd.concat([attempts("{} ({})"), attempts("{}-{}")])
    with pytest.raises(se.InputError, match="They are not repeats"):
        se.assess(table, "debate", within="model")


def test_but_follows_the_names():
    plain = se.assess(attempts("{} ({})"), "debate (o3)", resamples=100)
    assert list(plain.but(within="model", candidate="debate").gains.index) == ["cot"]


def test_the_published_medagents_study(real_data):
    path = real_data / "attempts" / "medagents-40-systems.csv"
    result = se.assess(se.load_attempts(path), "MedAgents", ["CoT"], within="model", resamples=100)
    means = 100 * pd.read_csv(path).groupby("system")["passed"].mean()
    gain = means.filter(like="MedAgents (").mean() - means.filter(like="CoT (").mean()
    assert result.gains.loc["CoT", "gain"] == pytest.approx(gain)


def test_a_model_that_only_a_baseline_ran_is_not_counted_as_pooled():
    table = attempts("{} ({})").assign(cost_usd=1.0)
    extra = table[table["system"] == "cot (o3)"].assign(system="cot (r1)", model="r1")
    result = se.assess(pd.concat([table, extra]), "debate", within="model", resamples=100)
    text = se.views.answer(result).to_text()
    assert "pooled over 2 models" in text
    assert "it lacks tasks that others ran" in text
