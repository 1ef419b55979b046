"""A scripted OpenAI-compatible server on loopback, which keeps its own account of what it saw."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

#: Dollars for a million input and output tokens. Made up.
PRICES = {"small": (1, 4), "large": (10, 40), "critic": (2, 2)}


@dataclass
class Reply:
    text: str = ""
    #: Tool names, with their arguments as a dict or as raw text.
    calls: list = field(default_factory=list)
    status: int = 200
    code: str | None = None
    delay: float = 0
    #: The reply waits until this gives true.
    until: Callable = lambda: True
    usage: bool = True
    #: How many of the prompt's tokens were cached.
    cached: int = 0
    #: Reasoning tokens that are billed, and reported only in the total.
    unlisted: int = 0
    finish: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    number: int
    body: dict
    key: str
    at: float
    reply: Reply | None = None
    tokens: tuple = (0, 0)

    @property
    def model(self):
        return self.body["model"]

    @property
    def text(self):
        return "\n".join(str(message.get("content") or "") for message in self.body["messages"])

    @property
    def turn(self):
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def usd(self):
        return (
            sum(n * price for n, price in zip(self.tokens, PRICES[self.model], strict=True)) / 1e6
        )


class Server(ThreadingHTTPServer):
    """`script(request)` gives each `Reply`. It bills a token for every four bytes."""

    request_queue_size = 256

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.seen = script, []
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up when they time out or are killed."""

    def billed(self, *models):
        return sum(each.usd for each in self.seen if not models or each.model in models)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        server, key = self.server, self.headers["Authorization"].removeprefix("Bearer ")
        with server.lock:
            request = Request(len(server.seen) + 1, json.loads(raw), key, time.monotonic())
            reply = request.reply = server.script(request)
            if reply.status == 200:
                size = len(reply.text) + len(str(reply.calls)) + 4 * reply.unlisted
                request.tokens = (len(raw) // 4, min(size // 4 + 1, request.body["max_tokens"]))
            server.seen.append(request)
        server.closing.wait(reply.delay)
        while not (reply.until() or server.closing.wait(0.02)):
            pass
        error = {"error": {"message": reply.text, "code": reply.code}}
        data = json.dumps(completion(request) if reply.status == 200 else error).encode()
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (headers | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def completion(request):
    reply, (prompt, output) = request.reply, request.tokens
    calls = [
        {
            "id": f"call-{request.number}-{index}",
            "type": "function",
            "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for index, (name, a) in enumerate(reply.calls)
    ]
    message = {"role": "assistant", "content": reply.text, "tool_calls": calls or None}
    finish = reply.finish or ("tool_calls" if calls else "stop")
    usage = {
        "prompt_tokens": prompt,
        "completion_tokens": output - reply.unlisted,
        "total_tokens": prompt + output,
        "prompt_tokens_details": {"cached_tokens": reply.cached},
    }
    return {
        "id": f"reply-{request.number}",
        "object": "chat.completion",
        "created": 0,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": usage if reply.usage else None,
    }
