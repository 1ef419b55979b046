"""The example crews, unchanged and each in its own environment, against the scripted server.

`make test-crews` makes the environments, and names their folder in CREW_VENVS.
"""

import json
import os
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from swarmeval.bundled import DATA
from tests.runner.scripted import PRICES, Reply

VENVS = os.environ.get("CREW_VENVS")
pytestmark = [pytest.mark.sandbox, pytest.mark.skipif(not VENVS, reason="make test-crews")]

#: The scripted model that stands in for each that the study files name.
STAND_INS = {
    "openai/gpt-4.1": "large",
    "openai/gpt-4.1-mini": "small",
    "openai/gpt-4.1-nano": "critic",
    "anthropic/claude-haiku-4-5": "critic",
}


def play(request):
    """Gets the answer right only if the crew runs its tool, and passes the result on."""
    tools = [tool["function"]["name"] for tool in request.body.get("tools", [])]
    product = re.search(r"\b(\d+)\.0\b", request.text)
    if "transfer_to_solver" in tools:
        return Reply("Multiply.", calls=[("transfer_to_solver", {})])
    if "multiply" in tools and not product:
        a, b = re.search(r"(\d+) times (\d+)", request.text).groups()
        return Reply(calls=[("multiply", {"a": int(a), "b": int(b)})])
    if "multiply" in tools:
        return Reply(f"It comes to {product[0]}")
    if request.model != "critic":
        return Reply("Multiply the two.")
    verdict = {"answer": product[1]}
    if tools:
        return Reply(calls=[(tools[0], verdict)])
    assert "answer" in request.body["response_format"]["json_schema"]["schema"]["properties"]
    return Reply(json.dumps(verdict))


def scripted_copy(example, study):
    """The example as it ships, but for its questions and where its models are."""
    shutil.copytree(DATA / "crews" / example, study.folder, dirs_exist_ok=True)
    (study.folder / ".venv").symlink_to(Path(VENVS, example).resolve())
    questions = "question,answer\nWhat is 6 times 7?,42\nWhat is 12 times 11?,132\n"
    (study.folder / "products.csv").write_text(questions)
    text = study.file.read_text().replace('"puzzles"', '"products.csv"')
    for real, name in STAND_INS.items():
        price = "price = {{ input = {}, output = {} }}".format(*PRICES[name])
        table = f'{{ name = "openai-api/scripted/{name}", base_url = "{study.url}", {price} }}'
        text = text.replace(f'"{real}"', table)
        if name != "critic":  # A stand-in does not answer to the real model's name.
            text = text.replace("[models]", f'[models]\n"{real.split("/")[1]}" = {table}')
    study.file.write_text(f"{text}\n[requests]\nretries = 0")


@pytest.mark.parametrize("example", ["openai-agents", "langgraph", "pydantic-ai"])
def test_the_ledger_equals_the_servers_log_for_each_model(example, study, server):
    server.script = play
    scripted_copy(example, study)
    assert study.run() == 0

    crew = study.attempts().query("system == 'crew'")
    assert sorted(crew["answer"]) == ["132", "42"]
    assert crew["passed"].all()

    logged = defaultdict(list)
    for request in server.seen:
        logged[request.model].append((*request.tokens, pytest.approx(request.usd)))
    assert set(logged) == {"small", "large", "critic"}
    ledger = study.ledger()
    for model, calls in logged.items():
        entries = ledger[ledger["model"] == f"openai-api/scripted/{model}"]
        entered = entries[["input_tokens", "output_tokens", "usd"]].itertuples(index=False)
        assert sorted(map(tuple, entered)) == sorted(calls, key=lambda call: call[:2])
    assert len(ledger) == len(server.seen)

    ours = ledger.query("system == 'crew'")
    assert crew["cost_usd"].sum() == pytest.approx(ours["usd"].sum())
    assert ours.value_counts(["role", "model"]).to_dict() == {
        ("planner", "openai-api/scripted/large"): 2,
        ("solver", "openai-api/scripted/small"): 4,
        ("checker", "openai-api/scripted/critic"): 2,
    }
    plans = [request for request in server.seen if "Plan how to" in request.text]
    assert [request.body["temperature"] for request in plans] == [0.2, 0.2]
