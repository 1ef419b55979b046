"""What a provider's limits and non-answers do to a whole study, and what is caught before one."""

import asyncio
import json
import os

import pytest
from inspect_ai.tool import ToolError

from swarmeval.errors import InputError
from swarmeval.runner.metering.abilities import reply_tokens
from swarmeval.runner.metering.meter import Meter
from swarmeval.runner.metering.own_clients import notice_own_clients
from swarmeval.runner.prepare import prepare_study
from swarmeval.runner.sandbox import SandboxSettings, choose
from swarmeval.runner.tasks.code import workdir
from tests.runner.asked import adds, right_sum, write_sums
from tests.runner.hosted import CLAUDE, GEMINI, GPT, GPT_5, chat
from tests.runner.scripted import Reply
from tests.runner.studies import PAIR, competent

CREW = """
[own.crew]
n_agent = 1
command = "python3 $SYSTEM_FOLDER/crew.py"
files = ["crew.py"]
"""
CALL = """
import json, os, sys, urllib.request
body = {"model": "default", "messages": [{"role": "user", "content": sys.stdin.read()}]}
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
headers = {"Content-Type": "application/json"}
request = urllib.request.Request(url, json.dumps(body).encode(), headers)
print(json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"] or "")
"""


def test_a_rate_limit_costs_no_attempt_and_none_of_its_seconds(study, server):
    busy = [Reply(status=429, headers={"Retry-After": 1})] * 3
    server.script = lambda r: busy.pop() if busy and r.model == "small" else adds(r)
    assert write_sums(study, PAIR, "[limits]\nseconds = 2", rows=1, retries=0).run() == 0
    row = study.attempt("single")
    assert (row["score"], row["calls"], row.get("limit")) == (1, 1, None)


def test_an_exhausted_quota_stops_the_study_and_the_next_run_goes_on(study, server, capsys):
    server.script = lambda request: Reply("No credit.", status=429, code="insufficient_quota")
    assert write_sums(study, PAIR, rows=6, connections=1).run() == 1
    assert len(server.seen) == 2
    assert "The study stopped early. The provider's quota" in capsys.readouterr().out
    server.script = adds
    assert study.run() == 0


@pytest.mark.sandbox
def test_a_blocked_reply_is_a_named_failure_on_a_question_and_through_the_relay(study, server):
    server.script = lambda r: Reply(f"ANSWER: {right_sum(r)}", finish="content_filter")
    (study.folder / "crew.py").write_text(CALL)
    assert write_sums(study, 'systems = ["single"]', CREW, rows=1).run() == 0
    for system in ("single", "crew"):
        row = study.attempt(system)
        assert (row["status"], row["score"], row["reply_fault"]) == ("failed", 0, "blocked")


@pytest.mark.sandbox
def test_a_blocked_prompt_is_a_named_failure_on_code(study, server):
    blocked = Reply("Flagged.", status=400, code="invalid_prompt")
    server.script = lambda request: blocked if request.model == "small" else competent(request)
    assert study.write(PAIR, tasks=1).run() == 0
    row = study.attempt("single")
    assert (row["status"], row["reply_fault"]) == ("failed", "blocked")
    assert "Flagged." in row["problem"]


def prepared(folder, name, settings=""):
    file = folder / "study.toml"
    other = "warm" if "[variants.warm]" in settings else "swarm"
    top = f'budget_usd = 1\ntasks = "coding"\nsystems = ["single", "{other}"]'
    file.write_text(f'{top}\n[model]\nname = "{name}"\n{settings}')
    return prepare_study(file)


@pytest.mark.parametrize(
    ("name", "tokens"), [(GPT, 4096), (CLAUDE, 4096), (GPT_5, 25_000), (GEMINI, 25_000)]
)
def test_the_default_reply_suits_the_model(tmp_path, name, tokens):
    study = prepared(tmp_path, name).study
    assert reply_tokens(study.model, study.limits) == tokens


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        (GPT_5, "temperature = 0", "takes no temperature"),
        (CLAUDE, "temperature = 0", "takes no temperature"),
        (CLAUDE, '[variants.warm]\nkind = "swarm"\ntemperature = 0.7', "takes no temperature"),
        (CLAUDE, 'reasoning_effort = "low"\n[limits]\nreply_tokens = 4096', "reply_tokens to 8192"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_before_any_call(
    host, tmp_path, name, settings, words
):
    with pytest.raises(InputError, match=words):
        prepared(tmp_path, name, settings)
    assert not host.paths


def test_a_study_that_began_with_the_old_default_keeps_it(host, tmp_path):
    folder = prepared(tmp_path, GPT, "temperature = 0").folder
    folder.path.mkdir()
    folder.terms.write_text(json.dumps({"format": 1, "terms": {"limits": {"reply_tokens": 4096}}}))
    study = prepared(tmp_path, GPT_5, "temperature = 0").study
    assert reply_tokens(study.model, study.limits) == 4096


def test_a_call_through_aiohttp_is_noticed(host):
    import aiohttp

    async def call():
        async with aiohttp.ClientSession() as session:
            for path in ("/v1/chat/completions", "/search"):
                async with session.post(host.url + path, json={}) as reply:
                    assert reply.status == 200

    host.answers = [chat()]
    notice_own_clients()
    meter = Meter("system", "set/task", 1, "run")
    with meter.charged():
        asyncio.run(call())
    assert meter.unmetered_calls == 1


@pytest.mark.parametrize(
    ("said", "raised"),
    [("tee: a.py: No space left on device", ToolError), ("service is not running", RuntimeError)],
)
def test_dockers_full_disk_is_shown_to_the_agent(monkeypatch, said, raised):
    class Docker:
        async def write_file(self, path, content):
            raise RuntimeError(f"failed to copy during write_file: ExecResult(stderr={said!r})")

    monkeypatch.setattr(workdir, "sandbox", Docker)
    with pytest.raises(raised):
        asyncio.run(workdir.Workdir(None, 1).write("agent", "a.py", "text"))


def test_kubernetes_gets_more_threads_than_commands_can_hold(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(choose, "_k8s_problem", lambda: None)
    choose.choose_sandbox(SandboxSettings(provider="k8s"), [], tmp_path)
    most_attempts = 2 * 1000  # Twice the most connections.
    assert int(os.environ["INSPECT_MAX_POD_OPS"]) > 2 * most_attempts
