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
