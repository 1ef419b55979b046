"""How results are made, changed and shown."""

import inspect

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.stats.core.options import Options
from tests.stats.studies import assess, record, tries

ABOUT = {"cost_usd": 1, "scenario": [*"xy" * 100]}
MANY = assess(
    tries("swarm", [[1, 1]] * 150 + [[0, 1]] * 50, **ABOUT | {"cost_usd": 5}),
    *(tries(f"baseline {n}", [[0, n % 2]] * 200, **ABOUT) for n in range(12)),
)
MADE_BY = {
    se.Assessment: lambda result: result,
    se.Alternatives: se.alternatives,
    se.Reliability: se.reliability,
    se.Slices: se.slices,
    se.Tasks: se.by_task,
}


@pytest.mark.parametrize("kind", MADE_BY)
def test_a_result_fits_a_screen_and_leads_with_the_answer(kind):
    found = MADE_BY[kind](MANY)
    lines = repr(found).splitlines()
    assert isinstance(found, kind) and "swarm" in lines[0] and lines[0].endswith(".")
    assert len(lines) <= 30 and max(map(len, lines[1:])) <= 100
    assert found._repr_html_().count("<tr") <= 24


def test_assess_shows_every_option_with_its_default():
    parameters = inspect.signature(se.assess).parameters
    defaults = Options().model_dump()
    assert {name: parameters[name].default for name in defaults} == defaults


def test_but_changes_the_candidate_and_the_baselines():
    parts = [tries(name, [1, 0, n % 2]) for n, name in enumerate(["swarm", "a", "b"])]
    result = assess(*parts, baselines="a", margin=7)
    other = result.but(candidate="a")
    assert list(other.systems.index) == ["a", "swarm"] and other.options.margin == 7
    assert list(result.but(candidate="b").systems.index) == ["b", "a", "swarm"]
    pd.testing.assert_frame_equal(
        result.but(baselines=["b", "a"]).gains, assess(*parts, margin=7).gains
    )
    for changes, message in [({"candidate": "c"}, "Choose from"), ({"candidat": "a"}, "Did you")]:
        with pytest.raises(se.InputError, match=message):
            result.but(**changes)


def test_compare_points_from_a_table_to_assess():
    for options in ({}, {"candidate": "swarm"}):
        with pytest.raises(se.InputError, match=r"se\.assess\(table\)"):
            se.compare(tries("swarm", [1]), **options)
    with pytest.raises(se.InputError, match="second record"):
        se.compare(record())


@pytest.mark.parametrize(
    ("view", "kind"),
    [
        ("alternatives_section", se.Alternatives),
        ("reliability_section", se.Reliability),
        ("slices_section", se.Slices),
        ("slices_table", se.Slices),
        ("tasks_section", se.Tasks),
    ],
)
def test_a_view_takes_the_assessment_or_its_own_result(view, kind):
    show = getattr(se.views, view)
    assert show(MANY).to_text() == show(MADE_BY[kind](MANY)).to_text()
    with pytest.raises(se.InputError, match=r"se\.assess"):
        show(MANY.data)
