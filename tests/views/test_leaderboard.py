"""What a leaderboard says and draws."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.text import Text

import swarmeval as se
from swarmeval import views
from swarmeval.views.kit.theme import theme
from tests.stats.ranking.test_ranking import study
from tests.views.studies import simulated

SECTIONS = [
    views.leaderboard,
    views.leader_section,
    views.budget_section,
    views.ranking_table,
    views.benchmarks_section,
    views.ranking_method,
    views.paper_table,
]


def test_the_answer_names_the_leader_its_rivals_and_the_best_within_a_cost():
    ranking = se.rank(study(a=(90, 3), b=(88, 1), c=(50, 0.5), d=(49, 0.4)))
    section = views.leaderboard(ranking, max_cost=0.5)
    assert section.summary["headline"] == (
        "a has the best score of 4 systems, 90.0 points, but b could also be first "
        "(95% confidence)."
    )
    remark = section.blocks[1].text
    assert "the best is c, with 50.0 points. It is not shown to beat d" in remark
    assert "the cheapest is b at $1.00" in remark
    alone = views.leaderboard(se.rank(study(a=(90, 3), c=(50, 1)))).summary["headline"]
    assert alone.startswith("a is first of 2 systems, with 90.0 points: 40.0 more than the second")


def _without(table, column, system):
    return table.assign(**{column: table[column].mask(table["system"].str.match(system))})


ODD_STUDIES = {
    "one system": lambda table: table[table["system"] == "a"],
    "one task": lambda table: table[table["task_id"] == "t000"],
    "no costs": lambda table: table.drop(columns="cost_usd"),
    "one has no cost": lambda table: _without(table, "cost_usd", "a"),
    "one has no grade": lambda table: _without(table, "score", "b"),
    "none has a grade": lambda table: table.assign(score=np.nan, status="error"),
    "other tasks": lambda table: table.drop(index=range(10)),
}


@pytest.mark.parametrize("change", ODD_STUDIES.values(), ids=ODD_STUDIES)
def test_every_section_shows_an_odd_study(change):
    table = change(study(20, a=(18, 3), b=(17, 1), c=(2, 2)))
    ranking = se.rank(table.replace({"system": {"c": "<i>c</i>"}}))
    for section in SECTIONS:
        text = section(ranking).to_text()
        assert text
        assert not {"nan", "NaN", "None"} & set(text.replace(".", " ").split())
    assert "<i>c" not in views.ranking_table(ranking).to_html()


def assert_labels_are_clear(result):
    ax = views.Plot(views.plot_frontier, result).ax
    with theme():
        ax.figure.draw_without_rendering()
        boxes = [Text.get_window_extent(text).padded(-0.5) for text in ax.texts]
    lines = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    dots = ax.transData.transform(np.vstack([each.get_offsets() for each in ax.collections]))
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    for text, box in zip(ax.texts, boxes, strict=True):
        leaders = [each.arrow_patch for each in ax.texts if each.arrow_patch and each is not text]
        paths = [*lines, *(leader.get_path() for leader in leaders)]
        assert not any(path.intersects_bbox(box, filled=False) for path in paths), text
        assert not box.padded(3).count_contains(dots), text
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("count", [5, 40])
def test_no_label_lies_over_a_line_or_a_dot(count):
    ranking = se.rank(simulated([f"system {n}" for n in range(count)]))
    assert len(assert_labels_are_clear(ranking)) == count


def test_a_real_crowd_is_named_or_numbered(real_data):
    attempts = se.load_attempts(real_data / "attempts" / "swebench-34-systems.csv")
    labels = assert_labels_are_clear(se.rank(attempts))
    assert len(set(labels)) == 34
    assert {"claude-fable-5", "claude-opus-4-8", "MiniMax-M3"} <= set(labels)
    labels = assert_labels_are_clear(se.assess(attempts, "GPT-5.4", resamples=100))
    assert "GPT-5.4" in labels
    assert len(set(labels)) == 34


def crowd():
    """Twenty systems with long names that tie in a heap, between two others."""
    heap = {f"a rather long name {n}": (60 + n % 2, 1 + n / 50) for n in range(20)}
    return study(top=(95, 3), low=(10, 0.1), **heap)


def test_tied_systems_in_a_crowd_get_different_numbers():
    labels = assert_labels_are_clear(se.rank(crowd()))
    assert any(label[0].isdigit() for label in labels)
    assert len(set(labels)) == len(labels)


def test_a_crowded_comparison_has_the_ranks_of_its_table():
    result = se.assess(crowd(), "top", resamples=100)
    table = views.systems_table(result).columns
    assert table["Rank"][:3] == ["1", "2a", "2b"]
    system_of = dict(zip(table["Rank"], table["System"], strict=True))
    ax = views.Plot(views.plot_frontier, result).ax
    numbered = [text for text in ax.texts if text.get_text()[0].isdigit()]
    assert numbered
    for text in numbered:
        own = result.systems.loc[system_of[text.get_text()]]
        assert text.xy == (own["cost_per_task"], own["quality"])


def test_a_few_systems_in_a_heap_are_numbered_with_a_key():
    heap = {f"a rather long name, number {n}": (60, 1 + n / 500) for n in range(13)}
    result = se.assess(study(top=(95, 3), low=(10, 0.1), **heap), "top", resamples=100)
    with views.figure_style(width="column"):
        ax = views.Plot(views.plot_frontier, result).ax
    numbers = [text.get_text() for text in ax.texts if text.get_text().isdigit()]
    assert numbers
    key = ax.get_xlabel().replace("\xa0", " ")
    assert all(f"{number}: a rather" in key for number in numbers)


def test_a_system_that_skipped_tasks_is_not_offered_as_a_bargain():
    table = study(a=(90, 3), b=(1, 1))
    table = table[(table["system"] == "a") | (table["task_id"] < "t010")]
    ranking = se.rank(table)
    assert (ranking.could_be_first, ranking.behind_as_graded) == (["a", "b"], ["b"])
    text = views.leaderboard(ranking).to_text()
    assert "a is clearly ahead of b" in text
    assert "use tasks='shared'" in text
    assert "the cheapest is" not in text
