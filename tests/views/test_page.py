"""Whatever the study, every section has something to say, and says it in a reader's words."""

import json
import re

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import swarmeval as se
from swarmeval import views
from swarmeval.views.sections.worth.section import best_buy_at
from tests.views.studies import counted, page, simulated

RAW = re.compile(r"\b(nan|NaN|inf|None(?! of)|NaT)\b|<NA>|\$unknown|unknown×")


def _text(section):
    return views.Section(
        *(block for block in section if not isinstance(block, views.Plot))
    ).to_text()


@st.composite
def messy_studies(draw):
    names = ["swarm", "a", "b"][: draw(st.integers(1, 3))]
    attempts = simulated(names, draw(st.integers(1, 12)), draw(st.integers(1, 3)))
    rng = np.random.default_rng(draw(st.integers(0, 99)))

    def some_rows():
        whose = attempts["system"].isin(draw(st.sets(st.sampled_from(names))))
        return whose & (rng.random(len(attempts)) < draw(st.sampled_from([0.3, 1])))

    attempts["passed"] = (
        attempts["passed"].astype(float).mask(some_rows(), draw(st.sampled_from([0, 1])))
    )
    attempts["passed"] = attempts["passed"].mask(some_rows())
    attempts["cost_usd"] = attempts["cost_usd"].mask(
        some_rows(), draw(st.sampled_from([0, np.nan]))
    )
    attempts["cost_basis"] = np.where(some_rows(), "lower_bound", "exact")
    return attempts[~some_rows() | attempts["task_id"].eq("0")]


@settings(max_examples=30, phases=[Phase.generate])  # Shrinking a page takes minutes.
@given(messy_studies())
def test_a_messy_study_gives_a_page_with_no_raw_values(attempts):
    section = page(se.assess(attempts, resamples=100))
    assert not RAW.search(_text(section))
    json.dumps(section.summary, allow_nan=False)


@settings(max_examples=5, phases=[Phase.generate])
@given(messy_studies())
def test_each_figure_of_a_messy_study_states_a_finding(attempts):
    plots = [b for b in page(se.assess(attempts, resamples=100)) if isinstance(b, views.Plot)]
    assert not RAW.search(" ".join(plot.to_text() for plot in plots))


def test_names_stay_text_in_html():
    name = "<b>$a_$b</b>"
    section = page(se.assess(simulated([name, f"{name}2"], scenarios=[name, "x"]), name))
    html = "".join(block._repr_html_() or "" for block in section)
    assert "<b>" not in html
    assert "&lt;b&gt;$a_$b&lt;/b&gt;" in html


@pytest.mark.parametrize(
    ("section", "column"),
    [
        (views.worth_section, "cost_usd"),
        (lambda result: views.alternatives_section(se.alternatives(result)), "cost_usd"),
        (views.slices_section, "scenario"),
        (lambda result: views.reliability_section(se.reliability(result)), "repeat"),
    ],
)
def test_a_section_without_data_is_one_line_that_names_the_column(section, column):
    [line] = section(se.assess(counted(20, swarm=(9, 1), single=(5, 1)).drop(columns="cost_usd")))
    assert column in line.to_text()


def test_a_bad_value_is_refused_even_with_no_costs():
    result = se.assess(counted(20, swarm=(9, 1), single=(5, 1)).drop(columns="cost_usd"))
    with pytest.raises(se.InputError, match="value"):
        views.worth_section(result, "abc")


def test_where_every_system_is_free_tokens_are_the_cost_axis():
    attempts = counted(50, swarm=(40, 600), single=(10, 200))
    attempts = attempts.assign(total_tokens=attempts["cost_usd"], cost_usd=0, cost_basis="exact")
    text = _text(views.worth_section(se.assess(attempts)))
    assert "This section counts tokens" in text
    assert "3.0×" in text


def test_without_prices_time_is_the_cost_axis():
    attempts = counted(50, swarm=(40, 6), single=(10, 2)).rename(columns={"cost_usd": "time_s"})
    text = _text(views.worth_section(se.assess(attempts)))
    assert "This section counts time" in text
    assert "3.0×" in text


def test_a_judges_labels_and_cost_are_declared():
    attempts = counted(10, swarm=(5, 1), single=(4, 1))
    attempts = attempts.assign(code_review_by="model-labelled by m", judge_cost_usd=0.25)
    text = views.data_section(se.assess(attempts)).to_text()
    assert "Code review scores are model-labelled by m." in text
    assert "$5.00 for the judge" in text


def test_a_best_buy_names_the_system_that_it_leaves_out():
    table = counted(20, swarm=(15, 1), single=(5, 1), strong=(18, 1))
    table.loc[table["system"] == "strong", "cost_usd"] = None
    assert "leaves out strong" in best_buy_at(se.worth(se.assess(table)), 10)
