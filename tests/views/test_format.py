import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt

SPACE = "\N{NO-BREAK SPACE}"


@pytest.mark.parametrize(
    ("value", "basis", "shown"),
    [
        (1.9, "exact", "$1.90"),
        (0.004684, "estimate", f"≈{SPACE}$0.0047"),
        (1234.5, "lower_bound", f"≥{SPACE}$1,234.50"),
        (0, "exact", "$0.00"),
        (0, "unknown", "unknown"),
        (None, "exact", "unknown"),
    ],
)
def test_money_carries_its_mark(value, basis, shown):
    assert fmt.money(value, basis) == shown


@pytest.mark.parametrize(
    "show", [fmt.number, fmt.count, fmt.figures, fmt.money, fmt.seconds, fmt.times, fmt.percent]
)
@pytest.mark.parametrize("missing", [None, math.nan])
def test_unknown_never_reads_as_a_number(show, missing):
    assert show(missing) == "unknown"


def test_rounding_never_hides_which_side_a_value_is_on():
    assert [fmt.percent(x) for x in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
    assert [sentences.points(x, sign=True) for x in (0.012, -0.012)] == ["+0.012", "−0.012"]
    assert fmt.times(1.02) == "1.02×"
    assert fmt.number(-1e-9, sign=True) == "0.0"


@given(st.floats(1e-9, 1e9))
def test_figures_stay_within_their_precision(value):
    assert float(fmt.figures(value, 3).replace(",", "")) == pytest.approx(value, rel=0.005)


def test_long_names_keep_the_part_that_differs():
    pattern = "anthropic/claude-sonnet-4-5-{}-temperature-{}-20250929"
    names = [
        pattern.format("swarm-5agents", "0.7"),
        pattern.format("swarm-3agents", "0.7"),
        pattern.format("swarm-3agents", "0.2"),
        pattern.format("single", "0.7"),
    ]
    five, three, cold, single = fmt.labels(names)
    assert "swarm-5agents" in five and "single" in single
    assert "3agents-temperature-0.7" in three and "3agents-temperature-0.2" in cold
    assert max(map(len, (five, three, cold, single))) <= 34


@given(st.sets(st.text("ab-5", max_size=12), max_size=6))
def test_different_names_never_share_a_label(middles):
    names = [f"a-long-shared-beginning-{middle}-and-a-long-shared-end" for middle in middles]
    assert len(set(fmt.labels(names))) == len(names)


def test_a_label_never_cuts_the_number_that_differs():
    names = [f"anthropic/claude-sonnet-4-5-swarm-temperature-{heat}" for heat in ("0.7", "0.2")]
    assert [label[-4:] for label in fmt.labels(names, 12)] == ["…0.7", "…0.2"]


def test_a_number_that_differs_keeps_the_word_that_says_what_it_counts():
    pattern = "planner-executor-critic_claude-sonnet-4-5_rounds-{}_agents-{}_temp0.7"
    names = [pattern.format(4, 2), pattern.format(5, 2), pattern.format(5, 9)]
    assert fmt.labels(names, 26) == [
        "planner…rounds-4_agents-2…",
        "planner…rounds-5_agents-2…",
        "planner…rounds-5_agents-9…",
    ]
