"""The figures of a report's first screen can be read without the tables below them."""

import pandas as pd
import pytest

import swarmeval as se
from swarmeval import views


def study(solved, **costs):
    """Each system solves its first so many of 40 tasks. `costs` are for each system in turn."""
    rows = []
    for number, (system, count) in enumerate(solved.items()):
        own_costs = {column: values[number] for column, values in costs.items()}
        for task in range(40):
            row = {"system": system, "task_id": f"set{task % 2}/{task}", "passed": task < count}
            rows.append(row | own_costs)
    return pd.DataFrame(rows)


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_without_dollars_the_gains_show_the_ratio_of_tokens():
    result = se.assess(study({"swarm": 30, "single": 20}, total_tokens=[900, 300]))
    gains = next(block for block in views.answer(result) if isinstance(block, views.Plot))
    assert {"Gain", "Token\nratio", "3.0×"} <= set(texts(gains.ax))


def test_the_figure_beside_a_crowded_frontier_is_the_key_to_its_numbers():
    solved = {"swarm": 39, "first": 30, "second": 30} | {f"other{n}": n for n in range(15)}
    attempts = study(solved, cost_usd=range(1, 19))
    rows = views.Plot(views.plot_gains, se.assess(attempts)).ax.get_yticklabels()
    assert [row.get_text() for row in rows[:3]] == ["2a. first", "2b. second", "4. other14"]
    assert {"2a", "2b"} <= set(texts(views.Plot(views.plot_ranks, se.rank(attempts)).ax))


def test_a_table_offers_only_columns_that_could_name_benchmarks():
    with pytest.raises(se.InputError, match="Choose from: 'task_prefix'") as error:
        views.paper_table(study({"swarm": 30, "single": 20}), by="suite")
    assert "score" not in str(error.value)


def test_a_caption_with_no_full_stop_does_not_run_into_ours():
    table = views.paper_table(study({"swarm": 30, "single": 20}), caption="Main results")
    assert table.caption.startswith("Main results. Quality")


def test_a_contract_that_disagrees_is_explained_in_its_own_section():
    result = se.assess(study({"swarm": 21, "single": 20}, cost_usd=[1, 1], n_agent=[1, 1]))
    contract = se.contract_of(result, 100)
    first_screen = views.answer(result, contract=contract).to_text()
    assert "disagrees" in first_screen and "positive gain" not in first_screen
    assert "any positive gain" in views.contract_section(contract).to_text()


def test_a_tie_under_a_wide_margin_names_the_margin():
    result = se.assess(study({"swarm": 22, "single": 20}), margin=50)
    assert "ties with single, within the margin of 50 points" in views.headline(result)
