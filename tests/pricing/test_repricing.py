"""After `reprice`, a lower bound is never above the true cost at the new prices."""

import pytest
from pytest import approx

import swarmeval as se
from swarmeval.contracts.calls import Call
from swarmeval.contracts.money import total_basis
from tests.loaders.calls import spans

OLD = {"house": {"input": 100, "output": 400, "cache_read": 50}}
NEW = {
    "house": {"input": 10, "output": 40, "cache_read": 1},
    "small": {"input": 2, "output": 4},
}
#: A call whose cached tokens were not recorded. At its cheapest, all its input was cached.
UNSTATED = Call(model="house", input_tokens=50_000, output_tokens=1_000, unstated="cache_reads")
CHEAPEST = (50_000 * 1 + 1_000 * 40) / 1e6


def repriced(path, load=se.load_attempts):
    table = load(path, prices=NEW, reprice=True)
    return table["cost_usd"].sum(), total_basis(table["cost_basis"])


def record(folder, *calls, prices=OLD):
    with se.Recorder(folder, "swarm", n_agent=1, prices=prices) as recorder:
        with recorder.attempt("a") as attempt:
            for number, call in enumerate(calls):
                attempt.save_call(f"call-{number}", call)
        attempt.grade(passed=True)
    return folder


@pytest.mark.parametrize("load", [se.load_attempts, se.load_calls])
@pytest.mark.parametrize("prompt", [5_000, 50_000])
def test_a_table_exported_from_traces(tmp_path, load, prompt):
    trace = spans.task("a", spans.chat(prompt, 1_000), passed=True)
    path = spans.write(tmp_path / "spans.json", spans.otlp(spans.flat(trace)))
    load(path, prices=OLD).to_csv(tmp_path / "saved.csv", index=False)
    expected = approx((prompt * 1 + 1_000 * 40) / 1e6), "lower_bound"
    assert repriced(path, load) == expected
    assert repriced(tmp_path / "saved.csv", load) == expected


@pytest.mark.parametrize("load", [se.load_attempts, se.load_calls])
@pytest.mark.parametrize("prices", [OLD, None, {"house": {"input": 100, "output": 400}}])
def test_a_recorders_journal_knows_which_calls_lack_cached_counts(tmp_path, load, prices):
    folder = record(tmp_path, UNSTATED, UNSTATED.but(unstated=None), prices=prices)
    uncached = (50_000 * 10 + 1_000 * 40) / 1e6
    assert repriced(folder, load) == (approx(CHEAPEST + uncached), "lower_bound")


def test_a_recorded_call_that_never_ended_leaves_a_bound_at_the_new_prices(tmp_path):
    folder = record(tmp_path, UNSTATED, Call(model="house", status="unfinished"))
    assert repriced(folder) == (approx(CHEAPEST), "lower_bound")


def test_each_recorded_call_gets_its_own_models_price_and_the_judge_is_left_out(tmp_path):
    call = UNSTATED.but(unstated=None)
    calls = call, call.but(model="small"), call.but(purpose="judge")
    folder = record(tmp_path, *calls, prices=OLD | {"small": {"input": 7, "output": 7}})
    assert repriced(folder) == (approx(0.54 + 0.104), "estimate")
