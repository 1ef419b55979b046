"""The report, the explorer and `check` all tell the reader what lies behind the verdict."""

import inspect
import json

import pandas as pd
import pytest
from matplotlib.axes import Axes

import swarmeval as se
from swarmeval import views
from swarmeval.cli import main
from swarmeval.tables.left_out import add_left_out
from swarmeval.tables.notes import add_notes
from swarmeval.views.blocks import Block
from tests.views.studies import counted, simulated

#: These take a figure, a style, a diagnosis or calls.
OTHERS = ("save_figure", "figure_style", "why_section", "plot_why", "plot_timeline")
#: These take the result of `scaling` or `across`.
OTHERS += ("plot_across", "plot_scaling", "plot_scaling_cost", "scaling_section", "steps_table")
VIEWS = [
    name
    for name in views.__all__
    if inspect.isfunction(getattr(views, name)) and name not in OTHERS
]


def text(section):
    words = views.Section(*(block for block in section if not isinstance(block, views.Plot)))
    return words.to_text().replace("\N{NO-BREAK SPACE}", " ")


@pytest.fixture
def check(tmp_path, capsys):
    def run(attempts, *flags):
        attempts.to_csv(tmp_path / "attempts.csv", index=False)
        main(["check", str(tmp_path / "attempts.csv"), *flags])
        return capsys.readouterr().out.replace("\N{NO-BREAK SPACE}", " ")

    return run


@pytest.fixture(scope="module")
def result():
    return se.assess(simulated(["swarm", "single"], tasks=20), resamples=100)


@pytest.mark.parametrize("name", VIEWS)
def test_every_view_takes_the_assessment(name, result):
    view = getattr(views, name)
    budget = {"budget_usd": 10} if "budget_usd" in inspect.signature(view).parameters else {}
    shown = view(result, **budget)
    assert isinstance(shown, Block | Axes | str)
    assert shown.get_label() if isinstance(shown, Axes) else str(shown)


def test_the_report_and_the_explorer_show_notes_and_what_was_left_out():
    attempts = se.load_attempts(counted(20, swarm=(15, 1), single=(5, 1)))
    add_notes(attempts, ["A note of the loader."])
    add_left_out(attempts, [{"source": "a.csv", "place": "row 9", "reason": "a test's reason"}])
    result = se.assess(attempts)

    assert "1 item of the input was left out." in text(views.answer(result))
    assert views.answer(result).summary["left_out"]["count"] == 1
    for page in (views.data_section(result).to_html(), views.Explorer(attempts).notes.value):
        assert "A note of the loader." in page
        assert "(a.csv, row 9)" in page


def test_check_shows_what_was_left_out_in_each_form(check):
    attempts = counted(20, swarm=(15, 1), single=(5, 1)).assign(repeat=0, attempt_id=range(40))
    twice = pd.concat([attempts, attempts[:2]])
    assert "2 items of the input were left out." in check(twice)
    assert "- 2 items: " in check(twice, "--markdown")
    assert json.loads(check(twice, "--json"))["left_out"]["count"] == 2


def test_what_replaced_tries_spent_is_shown_for_each_system(check):
    attempts = counted(10, swarm=(8, 1), single=(2, 1))
    attempts.loc[[0, 1], ["reruns", "rerun_cost_usd"]] = [[2, 3.0], [1, 1.5]]
    attempts.loc[10, "reruns"] = 1
    attempts.loc[11, ["interrupted_cost_usd", "interrupted_unpriced_calls"]] = [0.75, 1]

    for page in (text(views.data_section(se.assess(attempts))), check(attempts)):
        assert "≈ $4.50 for 3 tries of swarm and an unknown amount for 1 try of single." in page
        assert "≥ $0.75 for 1 attempt of single." in page
    rows = json.loads(check(attempts, "--json"))["spend_set_apart"]
    assert [row["cost_usd"] for row in rows] == [None, 4.5, 0.75]


def test_the_money_of_a_system_that_is_not_compared_is_not_shown():
    attempts = counted(10, swarm=(8, 1), single=(2, 1), other=(5, 1)).assign(judge_cost_usd=0.5)
    page = text(views.data_section(se.assess(attempts, baselines="single")))
    assert "≈ $10.00 for the judge" in page


def test_a_cost_says_how_many_tasks_it_rests_on(check):
    attempts = counted(20, swarm=(15, 2.0), single=(5, 1.0))
    attempts.loc[[0, 1], "cost_usd"] = None
    result = se.assess(attempts)

    assert views.gains_table(result).columns["Cost ratio"] == ["2.0× on 18 tasks"]
    assert views.systems_table(result).columns["Cost per task"] == ["$2.00 on 18 tasks", "$1.00"]
    page = check(attempts, "--max-cost", "2", "--max-cost-ratio", "2")
    assert "(measured: $2.00 on 18 tasks; with the incomplete ones: $1.80 to $2.00)" in page
    assert "(with the incomplete cost data: up to 2.0×)" in page


def test_the_table_of_gains_has_the_least_favourable_gain():
    attempts = counted(100, swarm=(80, 1), single=(40, 1)).astype({"passed": float})
    attempts.loc[90:99, "passed"] = None  # swarm is at 80 to 90 points.
    assert views.gains_table(se.assess(attempts)).columns["Worst to best"] == ["+40.0 to +50.0"]


def test_the_table_has_both_places_that_the_figure_gives_a_system():
    # single ran only the 50 tasks that swarm always solves, and trails there by 60 points.
    attempts = counted(100, swarm=(70, 2), single=(20, 1))[:150]
    table = views.systems_table(se.assess(attempts, tasks="shared")).columns
    assert (table["Quality"], table["Adjusted quality"]) == (["70.0", "40.0"], ["—", "10.0"])


def test_each_row_of_the_gains_figure_has_its_cost_ratio():
    ax = views.plot_gains(se.assess(counted(50, swarm=(40, 7), a=(30, 2), b=(10, 0.05))))
    rows = {each.get_text(): each.get_position()[1] for each in ax.texts}
    assert (rows["3.5×"], rows["140×"]) == (0, 1)


def test_reruns_of_failures_are_declared():
    first = counted(100, swarm=(50, 1), single=(50, 1)).assign(repeat=0)
    again = first[50:100].assign(repeat=1, passed=True)
    result = se.assess(pd.concat([first, again]))

    assert "only first tries are scored" in text(views.data_section(result))
    assert views.systems_table(result).columns["Cost per task"] == ["$1.50", "$1.00"]
    summary = json.loads(json.dumps(views.answer(result).summary))
    assert [(each["system"], each["n_tasks"]) for each in summary["reruns"]] == [("swarm", 50)]


@pytest.mark.parametrize("made_up", [True, False])
def test_the_summary_says_whether_the_data_is_simulated(made_up):
    section = views.answer(se.assess(counted(5, swarm=(3, 1)).assign(simulated=made_up)))
    assert section.summary["simulated"] is made_up
    assert ("Simulated data" in text(section)) is made_up
