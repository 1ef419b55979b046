"""A loopback stand-in for OpenAI, Anthropic, Gemini and OpenRouter, for their real SDKs to call.

Each function below makes one answer: a status, a body and headers. All figures are made up.
"""

import asyncio
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from swarmeval.runner.config.study import Study
from swarmeval.runner.metering.budget import Budget
from swarmeval.runner.metering.intercept import MeteredModels
from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.metering.meter import Meter

GPT = "openai/gpt-4.1-mini"
GPT_5 = "openai/gpt-5"
CLAUDE = "anthropic/claude-sonnet-4-5"
GEMINI = "google/gemini-2.5-flash"
ROUTED = "openrouter/made-up/model"
PRICE = {"input": 1, "output": 10, "cache_read": 0.1, "cache_write": 1.25, "cache_write_1h": 2}
_SDKS = {"anthropic": "anthropic", "google": "google.genai"}
_PROVIDERS = ("OPENAI", "ANTHROPIC", "GOOGLE", "OPENROUTER")


def chat(text="42", finish="stop", refusal=None, **fields):
    message = {"role": "assistant", "content": text, "refusal": refusal}
    body = {
        "id": "chat-1",
        "object": "chat.completion",
        "created": 0,
        "model": "made-up",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }
    return 200, body | fields, {}


def response(text="42", incomplete=None, reasoning=0, kind="output_text", **fields):
    """OpenAI's Responses API."""
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}]
    if text:
        part = {"type": kind, "text": text, "refusal": text, "annotations": []}
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append(message | {"content": [part]})
    written = reasoning + (10 if text else 0)
    body = {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": "gpt-5",
        "status": "incomplete" if incomplete else "completed",
        "incomplete_details": {"reason": incomplete} if incomplete else None,
        "output": output,
        "usage": {
            "input_tokens": 100,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": reasoning},
            "total_tokens": 100 + written,
        },
    }
    return 200, body | fields, {}


def message(text="42", stop="end_turn", thinking=None, **usage):
    """Anthropic's Messages API."""
    content = [{"type": "thinking", "thinking": thinking, "signature": "c2ln"}] if thinking else []
    if text:
        content.append({"type": "text", "text": text})
    body = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": content,
        "stop_reason": stop,
        "usage": {"input_tokens": 100, "output_tokens": 10} | usage,
    }
    return 200, body, {}


def candidate(text="42", finish="STOP", token=None, **usage):
    """Gemini's generateContent. A `token` asks the client to come back for the rest."""
    first = {"index": 0, "finishReason": finish}
    if text:
        first["content"] = {"role": "model", "parts": [{"text": text}]}
    if token:
        first["continuationToken"] = token
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10} | usage
    usage["totalTokenCount"] = sum(n for name, n in usage.items() if "cached" not in name)
    return 200, {"candidates": [first], "usageMetadata": usage}, {}


def blocked_prompt():
    usage = {"promptTokenCount": 100, "totalTokenCount": 100}
    return 200, {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": usage}, {}


def error(http_status, text, headers=None, **fields):
    return http_status, {"error": {"message": text, **fields}}, headers or {}


def gemini_quota(quota_id, delay="0s", limit=10):
    """Gemini words a limit for a minute and one for a day alike. Only the quota's id differs."""
    google = "type.googleapis.com/google.rpc."
    details = [
        {"@type": f"{google}QuotaFailure", "violations": [{"quotaId": quota_id}]},
        {"@type": f"{google}RetryInfo", "retryDelay": delay},
    ]
    text = f"You exceeded your current quota, please check your plan and billing. limit: {limit}"
    return error(429, text, code=429, status="RESOURCE_EXHAUSTED", details=details)


class Host(ThreadingHTTPServer):
    """Gives its `answers` in turn, and repeats the last. An answer may be a function of a body."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.paths, self.bodies = [], [], []
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def stand_in(self, patch):
        """Point every SDK here, with a made-up key."""
        for name in list(os.environ):
            if name.startswith((*_PROVIDERS, "GEMINI")) or name.upper().endswith("_PROXY"):
                patch.delenv(name)
        for provider in _PROVIDERS:
            patch.setenv(f"{provider}_API_KEY", "made-up-key-0123")
            patch.setenv(f"{provider}_BASE_URL", self.url)


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        host = self.server
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with host.lock:
            answer = host.answers[min(len(host.paths), len(host.answers) - 1)]
            host.paths.append(self.path)
            host.bodies.append(asked)
            status, body, headers = answer(asked) if callable(answer) else answer
        kind, data = "application/json", json.dumps(body)
        if status == 200 and asked.get("stream") and "/messages" in self.path:
            kind = "text/event-stream"
            data = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(body))
        self.send_response(status)
        for name, value in ({"Content-Type": kind, "Content-Length": len(data)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data.encode())

    def log_message(self, *_):
        pass


def events(body):
    """Anthropic's stream of a message. With an `error`, it breaks off after the content."""
    start = body | {"content": [], "stop_reason": None}
    yield {
        "type": "message_start",
        "message": start | {"usage": body["usage"] | {"output_tokens": 1}},
    }
    for index, block in enumerate(body["content"]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_stop", "index": index}
    if "error" in body:
        yield {"type": "error", "error": body["error"]}
        return
    usage = {"output_tokens": body["usage"]["output_tokens"]}
    yield {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def needs_sdk(name):
    pytest.importorskip(_SDKS.get(name.split("/")[0], "openai"))


class Caller:
    """One attempt's calls to one model, as a study makes them."""

    def __init__(self, folder, name, budget=100, limits=None, retries=1, **settings):
        needs_sdk(name)
        study = Study(
            budget_usd=budget,
            tasks="coding",
            systems=["single", "swarm"],
            model={"name": name, "price": PRICE} | settings,
            limits=limits or {},
            requests={"retries": retries, "retry_wait_s": 0.001},
        )
        self.ledger = Ledger(folder / "ledger.jsonl")
        self.meter = Meter("system", "set/task", 1, "run")
        self._models = MeteredModels(study, Budget(budget, self.ledger))
        self.model = self._models.connect(study.model)

    def run(self, work):
        with self._models.only_these(), self.meter.charged():
            return asyncio.run(work)

    def ask(self, times=1, **options):
        async def ask():
            return [await self.model.generate("What is 6 x 7?", **options) for _ in range(times)]

        return self.run(ask())[-1]

    @property
    def outcomes(self):
        return [entry.outcome for entry in Ledger(self.ledger.path).entries]

    @property
    def millionths(self):
        """What each request counts for against the budget."""
        return [round(entry.most_usd * 1e6, 3) for entry in Ledger(self.ledger.path).entries]
