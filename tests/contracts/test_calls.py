import pytest
from pydantic import TypeAdapter, ValidationError

from swarmeval.contracts.calls import Call, StoredCall, attempt_columns, roll_up

PAID = Call(input_tokens=10, output_tokens=2, cost_usd=0.5, cost_basis="estimate")
FREE = PAID.but(cost_usd=0, cost_basis="exact")
REFUSED = Call(status="refused")
LOST = Call(status="unfinished")


@pytest.mark.parametrize(
    ("calls", "cost", "tokens"),
    [
        ([], (None, "unknown"), None),
        ([REFUSED], (None, "unknown"), None),
        ([Call(cost_usd=0)], (None, "unknown"), None),
        ([FREE], (0, "exact"), (10, 2, 0, 0)),
        ([FREE, LOST], (None, "unknown"), None),
        ([PAID, PAID, REFUSED], (1, "estimate"), (20, 4, 0, 0)),
        ([PAID, LOST], (0.5, "lower_bound"), None),
        ([PAID, Call(input_tokens=1, output_tokens=1)], (0.5, "lower_bound"), (11, 3, 0, 0)),
    ],
)
def test_roll_up(calls, cost, tokens):
    assert roll_up(calls) == (cost, tokens)


def test_others_calls_are_kept_apart():
    calls = [
        PAID.but(purpose="judge"),
        PAID.but(purpose="simulator"),
        LOST.but(purpose="simulator"),
    ]
    columns = attempt_columns(calls)
    assert (columns["cost_usd"], columns["cost_basis"]) == (None, "unknown")
    assert (columns["judge_cost_usd"], columns["simulator_cost_usd"]) == (0.5, None)


def test_a_stored_call_comes_back_whole_and_a_bad_one_is_refused():
    stored = TypeAdapter(StoredCall)
    call = PAID.but(agent="lead", start=1.5, parts=(FREE, LOST), service_tier="flex")
    assert stored.validate_json(stored.dump_json(call)) == call
    for text in ('{"input_tokens": -1}', '{"status": "fine"}', "3"):
        with pytest.raises(ValidationError):
            stored.validate_json(text)
