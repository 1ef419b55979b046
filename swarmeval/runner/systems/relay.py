"""Runs a user's command inside the sandbox, beside an OpenAI-compatible address for it to call.

The sandbox has no network and no key. Each request becomes a file, which the host answers through
the gateway. This runs on the sandbox's Python (3.9 or later), with the standard library alone.
"""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

BOX = "/tmp/.relay"
_numbers = itertools.count(1)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = {"error": {"message": "Only /v1/chat/completions is served."}}
        if self.path.endswith("/chat/completions"):
            reply = exchange(request)
        kind, body = "application/json", json.dumps(reply)
        if "error" not in reply and json.loads(request).get("stream"):
            kind, body = "text/event-stream", as_stream(reply)
        self.send_response(400 if "error" in reply else 200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """The command's own output is all that is worth keeping."""


def exchange(request: bytes) -> Any:
    stem = Path(BOX, str(next(_numbers)))
    stem.write_bytes(request)
    stem.rename(stem.with_suffix(".request"))
    reply = stem.with_suffix(".reply")
    while not (reply.exists() and reply.read_bytes().endswith(b"\n")):
        time.sleep(0.02)
    answer = json.loads(reply.read_bytes())
    reply.unlink()
    stem.with_suffix(".request").unlink()
    return answer


def as_stream(reply: dict[str, Any]) -> str:
    """A whole reply as a stream of one chunk."""
    for choice in reply["choices"]:
        choice["delta"] = choice.pop("message")
        for index, call in enumerate(choice["delta"].get("tool_calls") or []):
            call["index"] = index
    return f"data: {json.dumps({**reply, 'object': 'chat.completion.chunk'})}\n\ndata: [DONE]\n\n"


if __name__ == "__main__":
    Path(BOX).mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{server.server_port}/v1"
    os.environ["OPENAI_API_KEY"] = "none"
    sys.exit(subprocess.call(["bash", "-c", sys.argv[1]]))
