"""A span that counts no cached tokens does not show that there were none."""

import pytest
from pytest import approx

import swarmeval as se
from tests.loaders.builders import notes
from tests.loaders.calls.spans import chat, task, write_traces

RATES = {"input": 2, "output": 10, "cache_read": 0.2}
#: 10,000 tokens in and 100 out, with none of the input cached and with all of it.
UNCACHED, ALL_CACHED = approx(0.021), approx(0.003)
READ = "gen_ai.usage.cache_read.input_tokens"


@pytest.fixture
def load(tmp_path):
    def attempts(*roots, rates=RATES):
        path = write_traces(tmp_path / "t.jsonl", *roots)
        return se.load_attempts(path, prices={"house": rates})

    return attempts


def first_cost(attempts):
    return tuple(attempts.set_index("task_id").loc["a", ["cost_usd", "cost_basis"]])


def test_the_cost_is_what_the_call_costs_at_least(load):
    attempts = load(task("a", chat(10_000, 100), score=1))
    assert first_cost(attempts) == (ALL_CACHED, "lower_bound")
    assert "records no cached tokens" in notes(attempts)


def test_it_does_not_matter_where_the_cache_has_no_price_of_its_own(load):
    attempts = load(task("a", chat(10_000, 100), score=1), rates={"input": 2, "output": 10})
    assert first_cost(attempts) == (UNCACHED, "estimate")
    assert "cached" not in notes(attempts)


@pytest.mark.parametrize(
    "call",
    [
        chat(10_000, 100, extra={READ: 0}),
        chat(10_000, 100, scope="pydantic-ai"),
        chat(10_000, 100, chat(10_000, 100, extra={READ: 0}, scope="client")),
        chat(10_000, 100, chat(10_000, 100, scope="client"), extra={READ: 0}),
    ],
    ids=["stated", "left out when 0", "stated inside", "stated outside"],
)
def test_a_known_zero_is_priced(load, call):
    assert first_cost(load(task("a", call, score=1))) == (UNCACHED, "estimate")


@pytest.mark.parametrize(("scope", "basis"), [("mine", "estimate"), ("other", "lower_bound")])
def test_a_later_count_shows_that_the_same_instrumentation_records_them(load, scope, basis):
    later = task("b", chat(10_000, 100, extra={READ: 9000}, scope=scope), score=1)
    assert first_cost(load(task("a", chat(10_000, 100), score=1), later))[1] == basis
