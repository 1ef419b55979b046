"""Published studies give their authors' figures."""

import json

import pandas as pd
from pytest import approx

import swarmeval as se


def test_medagents(real_data):
    result = se.assess(se.load_attempts(real_data / "attempts/medagents.csv"), "MedAgents (gpt-4o)")
    expected = {
        "MDAgents (gpt-4o)": (20.875, 0.054461, 3.872),
        "MultiPersona (gpt-4o)": (32.040, 0.035212, -7.251),
        "CoT (gpt-4o)": (28.956, 0.004684, -4.209),
        "Zero-shot (gpt-4o)": (21.717, 0.000659, 3.030),
        "Zero-shot (o3-mini)": (30.303, 0.002998, -5.556),
        "Zero-shot (DeepSeek-R1)": (35.017, 0.011716, -10.269),
    }
    systems = result.systems
    for name, (quality, cost, gain) in expected.items():
        assert systems.loc[name, "quality"] == approx(quality, abs=5e-4)
        assert systems.loc[name, "cost_per_task"] == approx(cost, abs=5e-7)
        assert result.gains.loc[name, "gain"] == approx(gain, abs=5e-4)
    assert systems.iloc[0][["quality", "cost_per_task"]].tolist() == approx(
        [24.747, 0.092081], 3e-5
    )
    assert result.verdict == "worse"
    assert result.gains.loc["Zero-shot (DeepSeek-R1)", "cost_verdict"] == "dominated"
    assert set(systems.index[systems["on_frontier"]]) == {n for n in expected if "Zero" in n}


def test_unpriced_systems_stay_off_the_frontier(real_data):
    attempts = se.load_attempts(real_data / "attempts/medagents-40-systems.csv")
    systems = se.assess(attempts, attempts["system"].iloc[0], resamples=200).systems
    assert systems["on_frontier"][systems["cost_basis"] == "unknown"].tolist() == [False] * 6


def test_humaneval(real_data):
    result = se.assess(se.load_attempts(real_data / "attempts/humaneval.csv"), "LDB (GPT-4)")
    expected = {
        "GPT-3.5": (73.90, 0.055),
        "Escalation": (85.00, 0.273),
        "GPT-4": (89.63, 1.930),
        "Retry (GPT-4)": (91.95, 2.507),
        "Warming (GPT-4)": (93.17, 2.448),
        "LDB (GPT-4)": (93.29, 6.355),
    }
    for name, (quality, cost) in expected.items():
        assert result.systems.loc[name, "quality"] == approx(quality, abs=5e-3)
        assert 164 * result.systems.loc[name, "cost_per_task"] == approx(cost, abs=5e-4)
    row = result.gains.loc["Warming (GPT-4)"]
    assert row[["gain", "cost_ratio"]].tolist() == approx([0.122, 2.596], abs=5e-4)
    assert row["low"] < -2.02 and row["high"] > 2.27
    assert [result.verdict, *row[["verdict", "cost_verdict"]]] == ["inconclusive"] * 2 + [
        "unproven"
    ]


def test_tau_bench(real_data):
    trials = pd.DataFrame(json.loads((real_data / "tau/tau-airline.json").read_bytes()))
    attempts = trials[["task_id"]].assign(system="agent", repeat=trials.trial, score=trials.reward)
    found = se.reliability(se.assess(attempts)).table["pass_hat_k"]
    assert found.tolist() == approx([42.0, 27.3, 22.0, 20.0], abs=0.05)
