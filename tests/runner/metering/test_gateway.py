"""What a provider's own reply says about its usage reaches the ledger. Prices are made up."""

import asyncio
import time

import pytest
from inspect_ai.model import ChatMessageUser, GenerateConfig, ModelCall, ModelOutput, ModelUsage

from swarmeval.runner.config.limits import Limits
from swarmeval.runner.config.models import ModelSettings
from swarmeval.runner.metering.billing import Billing
from swarmeval.runner.metering.budget import Budget
from swarmeval.runner.metering.gateway import Gateway
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.metering.meter import Meter

PRICE = {"input": 1, "output": 10, "cache_read": 0.1, "cache_write": 1.25, "cache_write_1h": 2}
MODEL = ModelSettings(name="anthropic/made-up", price=PRICE)
PLAIN = {"input_tokens": 100, "output_tokens": 10}


class FakeProvider:
    """Inspect's summary of each reply is always `PLAIN`."""

    reply_tokens = 4096

    def __init__(self, reply):
        self.reply = reply

    async def send(self, *request):
        output = ModelOutput.from_content("made-up", "Hello.")
        output.usage = ModelUsage(**PLAIN, total_tokens=110)
        return output, self.reply and ModelCall(request={}, response=self.reply)


def entries(folder, reply, model=MODEL, requests=1):
    """The ledger, read back from its file."""
    path = folder / "ledger.jsonl"
    gateway = Gateway(FakeProvider(reply), Billing(model), Budget(100, Ledger(path)), Limits())

    async def ask():
        with Meter("system", "set/task", 1, "run").charged():
            for _ in range(requests):
                await gateway.request([ChatMessageUser(content="Hi")], [], "none", GenerateConfig())

    asyncio.run(ask())
    return Ledger(path).entries


ONE_HOUR = {
    "cache_creation_input_tokens": 1000,
    "cache_creation": {"ephemeral_1h_input_tokens": 600, "ephemeral_5m_input_tokens": 400},
}
COMPACTION = {"type": "compaction", "input_tokens": 5000, "output_tokens": 300}
GEMINI = {"promptTokenCount": 100, "candidatesTokenCount": 10, "thoughtsTokenCount": 90}


@pytest.mark.parametrize(
    ("reply", "millionths", "basis"),
    [
        (None, 200, "estimate"),
        ({"usage": PLAIN | ONE_HOUR}, 200 + 600 * 2 + 400 * 1.25, "estimate"),
        (
            {"usage": PLAIN | {"iterations": [COMPACTION, {"type": "message", **PLAIN}]}},
            200 + 5000 + 3000,
            "estimate",
        ),
        ({"usageMetadata": GEMINI}, 200 + 900, "estimate"),
        ({"usage": PLAIN | {"cost": 0.000777}}, 777, "exact"),
        ({"usage": PLAIN | {"novel_tokens": 50}}, 200, "lower_bound"),
        ({"usage": {"input_tokens": 40, "output_tokens": 4}}, 200, "estimate"),
    ],
    ids=["no raw", "one hour", "compaction", "reasoning", "stated", "not understood", "one of two"],
)
def test_the_cost_of_a_reply(tmp_path, reply, millionths, basis):
    (entry,) = entries(tmp_path, reply)
    assert entry.call.cost == (pytest.approx(millionths / 1e6), basis)
    assert (entry.most_usd == entry.reserved_usd) == (basis == "lower_bound")


def test_a_service_tier_is_reserved_and_billed_at_its_own_price(tmp_path_factory):
    def entry(tier):
        model = ModelSettings(name="openai/gpt-5", args={"service_tier": tier})
        reply = {"usage": PLAIN, "service_tier": tier}
        return entries(tmp_path_factory.mktemp(tier), reply, model)[0]

    standard, priority = entry("default"), entry("priority")
    assert priority.known_usd == pytest.approx(2 * standard.known_usd)
    assert priority.reserved_usd == pytest.approx(2 * standard.reserved_usd)


def test_a_stated_cost_above_the_reservation_raises_the_next_one(tmp_path):
    first, second = entries(tmp_path, {"usage": PLAIN | {"cost": 0.5}}, requests=2)
    assert first.reserved_usd < first.most_usd == 0.5 <= second.reserved_usd


def test_each_call_has_its_start_and_end(tmp_path):
    before = time.time()
    first, second = (entry.call for entry in entries(tmp_path, None, requests=2))
    assert before <= first.start <= first.end <= second.start <= second.end <= time.time()
