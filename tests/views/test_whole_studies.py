"""The words and figures for methods across models, and for scaling."""

import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import swarmeval as se
from swarmeval import views
from swarmeval.cli import main
from tests.stats.assessment.test_whole_studies import DIFFERS, WITHIN, grid, two_sets
from tests.stats.scaling.test_scaling import by_agents, scaling


def words(section):
    return views.Section(*(each for each in section if not isinstance(each, views.Plot))).to_text()


def test_the_first_screen_says_what_was_pooled_and_that_the_gain_differs():
    result = se.assess(grid(DIFFERS), **WITHIN)
    text = words(views.answer(result))
    assert "pooled over 2 models" in text
    assert "depends on the model: it is 30.0 points more with a than with b" in text
    assert views.evidence(result).summary["across"]["differs"] == ["single"]
    assert views.plot_across(result).get_label() == "swarm beats single on 1 of 2 models"
    assert "100 independent tasks" in words(views.method_section(result))


def test_the_first_screen_says_that_sets_count_equally():
    result = se.assess(two_sets(), average="sets", resamples=100)
    assert "Each of the 2 task sets counts equally" in words(views.answer(result))
    assert "counts equally" not in words(views.answer(result.but(average="tasks")))


def test_check(tmp_path, capsys):
    grid(DIFFERS).to_csv(tmp_path / "a.csv", index=False)
    command = ["check", str(tmp_path / "a.csv"), "--factor", "method", "--within", "model"]
    assert main([*command, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [row["gain"] for row in found["across"]["gains"]] == pytest.approx([30, 0])
    main(command)
    assert "depends on the model" in capsys.readouterr().out


def test_the_finding_of_a_curve():
    text = words(views.scaling_section(scaling(by_agents({1: 200, 2: 300, 4: 300}))))
    assert text.startswith(
        "More stops paying at 2 agents. From 1 agent to 2 agents the gain is +25"
    )
    assert "pays off if one more solved task is worth over $4.00" in text


def test_the_figures_draw_the_table():
    curve = scaling(by_agents({1: 200, 2: 300, 4: 320}))
    left, right = plt.subplots(1, 2)[1]
    assert views.plot_scaling(curve, left).lines[-1].get_ydata().tolist() == [50, 75, 80]
    assert views.plot_scaling_cost(curve, right).lines[0].get_ydata().tolist() == [1, 2, 4]


def test_curves_with_no_cost_and_odd_names_stay_text():
    models = {"<b>$x^$": 1.0, "b": np.nan}
    table = pd.concat(
        by_agents({1: 200, 2: 300}, model=name).assign(cost_usd=cost)
        for name, cost in models.items()
    )
    page = views.scaling_section(scaling(table)).to_html()
    assert "&lt;b&gt;$x^$" in page
    assert "<b>$" not in page
    assert "not known at both ends" in page
