import pandas as pd
import pytest
from pytest import approx

import swarmeval as se
from swarmeval.loaders.price_files import load_prices
from swarmeval.pricing.prices import SHORT_PROMPT, Prices
from tests.loaders.builders import notes, write

OWN = {"mine": {"input": 1, "output": 4}}


def cost(model="mine", options=None, **columns):
    row = {"system": "s", "task_id": "a", "passed": 1, "model": model}
    row |= {"input_tokens": 1_000_000, "output_tokens": 500_000} | columns
    table = se.load_attempts(pd.DataFrame([row]), **options or {})
    usd, basis = table.loc[0, ["cost_usd", "cost_basis"]]
    return None if pd.isna(usd) else approx(usd), basis


@pytest.mark.parametrize("model", ["gpt-4o", "openai/gpt-4o-2024-08-06", "OpenAI/azure/GPT-4o"])
def test_list_prices_are_estimates(model):
    assert cost(model) == (2.5 + 5, "estimate")


def test_an_own_price_covers_the_dated_name_unless_that_has_its_own():
    prices = {"gpt-4o": {"input": 1, "output": 4}, "gpt-4o-2024-05-13": {"input": 5, "output": 8}}
    assert cost("openai/gpt-4o-2024-08-06", {"prices": prices}) == (1 + 2, "estimate")
    assert cost("openai/gpt-4o-2024-05-13", {"prices": prices}) == (5 + 4, "estimate")


@pytest.mark.parametrize("model", ["mine", "gpt-4o-distilled", "ollama/gpt-4o", "vllm/deepseek-r1"])
@pytest.mark.parametrize("usd", [None, 0])
def test_an_unpriced_model_is_never_free(model, usd):
    assert cost(model, cost_usd=usd) == (None, "unknown")


def test_only_the_user_declares_a_model_free():
    assert cost("ollama/gemma3", {"free": "ollama/*"}) == (0, "exact")
    assert cost("gpt-4o", {"free": ["gpt-4o"]}, input_tokens=None) == (0, "exact")


def test_dollars_stand_unless_repriced():
    assert cost(cost_usd=9, options={"prices": OWN}) == (9, "exact")
    again = {"prices": OWN, "reprice": True}
    assert cost(cost_usd=9, options=again) == (3, "estimate")
    assert cost(cost_usd=9, cost_basis="lower_bound", options=again) == (3, "lower_bound")
    assert cost("other", cost_usd=9, options=again) == (9, "exact")
    assert cost(cost_usd=9, output_tokens=None, options=again) == (9, "exact")


def test_with_no_model_the_system_can_be_priced():
    assert cost(None, {"prices": {"s": OWN["mine"]}}) == (3, "estimate")


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 70_000, "cached_tokens": 69_000},
        {"input_tokens": 70_000, "input_tokens_details": {"cached_tokens": 69_000}},
        {"prompt_tokens": 70_000, "prompt_tokens_details": {"cached_tokens": 69_000}},
        {"prompt_tokens": 70_000, "cache_read_input_tokens": 69_000},
        {"prompt_tokens": 70_000, "cache_read_tokens": 69_000, "cache_creation_tokens": 400},
        {"input_tokens": 1_000, "cache_read_input_tokens": 69_000},
    ],
)
def test_cached_tokens_are_billed_once(tmp_path, usage):
    row = {"task_id": "a", "passed": 1, "model": "gpt-4o", "usage": usage | {"output_tokens": 0}}
    table = se.load_attempts(write(tmp_path / "a.jsonl", row))
    assert table["cost_usd"].item() == approx((1_000 * 2.5 + 69_000 * 1.25) / 1e6)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.toml", "[mine]\ninput = 1\noutput = 4"),
        ("p.json", OWN),
        ("p.csv", "Model;Input;Output\nmine;$1,00;4\n"),
    ],
)
def test_price_files(tmp_path, name, text):
    assert cost("local/MINE", {"prices": write(tmp_path / name, text)}) == (3, "estimate")


@pytest.mark.parametrize("rates", [{"input": 1}, {"input": -1, "output": 1}, {"in": 1}, 3])
def test_bad_rates_name_their_model(rates):
    with pytest.raises(se.InputError, match="model 'mine'"):
        Prices({"mine": rates})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.csv", "model,input,output\nmine,,4\n", "row 2: input is empty"),
        ("p.csv", "model,input,output\n", "has no prices"),
        ("p.toml", "[gpt-4.1]\ninput = 1\noutput = 4", "name with a dot in quotes"),
        ("p.toml", "[mine]\ninput = 1", "output is missing"),
    ],
)
def test_bad_price_files(tmp_path, name, text, message):
    with pytest.raises(se.InputError, match=message):
        load_prices(write(tmp_path / name, text))


def test_prices_that_were_not_used_are_noted():
    frame = pd.DataFrame([{"system": "s", "task_id": "a", "passed": 1, "cost": 1}])
    assert "were not used" in notes(se.load_attempts(frame, prices=OWN))


def test_no_listed_tier_starts_at_a_short_prompt():
    from genai_prices.data_snapshot import get_snapshot

    names = [f"{p.id}/{model.id}" for p in get_snapshot().providers for model in p.models]
    tariffs = filter(None, map(Prices().tariff, names))
    assert min(start for tariff in tariffs for start, _ in tariff.tiers) >= SHORT_PROMPT
