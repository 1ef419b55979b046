"""Runs a user's command inside the sandbox, beside a model provider's address for it to call.

The sandbox has no network and no key. Each request becomes a file, which the host answers with
another. This runs on the sandbox's Python (3.9 or later), with the standard library alone.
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
AGENT_HEADER = "X-Swarmeval-Agent"
#: After a refusal the attempt is lost. The command has this long to say what it has to say.
_LAST_WORDS_S = 5
_numbers = itertools.count(1)
_refused = threading.Event()


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client may hang up. The command's own output is all that is worth keeping."""


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        head = {
            "method": self.command,
            "path": self.path.partition("?")[0].rstrip("/"),
            "agent": self.headers.get(AGENT_HEADER),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = exchange(json.dumps(head).encode() + b"\n" + body)
        if reply["refused"]:
            _refused.set()
        content = reply["body"].encode()
        self.send_response(reply["status"])
        self.send_header("Content-Type", reply["content_type"])
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, format: str, *args: Any) -> None:
        """Keep no log."""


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


def stop_after_a_refusal(command: subprocess.Popen[bytes]) -> None:
    _refused.wait()
    time.sleep(_LAST_WORDS_S)
    command.kill()


def main() -> int:
    Path(BOX).mkdir()
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    for name in ("BASE_URL", "API_BASE"):  # Libraries differ in which they read.
        os.environ[f"OPENAI_{name}"] = f"{address}/v1"
        os.environ[f"ANTHROPIC_{name}"] = address
    os.environ["OPENAI_API_KEY"] = os.environ["ANTHROPIC_API_KEY"] = "none"

    command = subprocess.Popen(["bash", "-c", sys.argv[1]])
    threading.Thread(target=stop_after_a_refusal, args=(command,), daemon=True).start()
    status = command.wait()
    return status if status >= 0 else 128 - status  # As a shell reports a signal.


if __name__ == "__main__":
    sys.exit(main())
