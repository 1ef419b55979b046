"""A loopback server that answers as OpenAI, Anthropic and Gemini do, with scripted usage."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def chat(request, script):
    head = {"id": "c1", "created": 1, "model": request["model"], **script.get("extra", {})}
    message = {"role": "assistant", "content": "hi"}
    if not request.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return head | {"object": "chat.completion", "choices": [choice], "usage": script["usage"]}
    head["object"] = "chat.completion.chunk"
    early = script.get("early_usage")  # Some servers send the totals so far with every chunk.
    return [
        head | {"choices": [{"index": 0, "delta": message}], "usage": early},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": early},
        head | {"choices": [], "usage": script["usage"]},
    ]


def responses(request, script):
    text = {"type": "output_text", "text": "hi", "annotations": []}
    message = {"type": "message", "id": "m1", "role": "assistant", "status": "completed"}
    reply = {"id": "r1", "object": "response", "created_at": 1, "model": request["model"]}
    reply |= {"parallel_tool_calls": False, "tool_choice": "auto", "tools": [], "output": []}
    done = reply | {"status": "completed", "output": [message | {"content": [text]}]}
    done |= {"usage": script["usage"], **script.get("extra", {})}
    if not request.get("stream"):
        return done
    return [
        {"type": "response.created", "sequence_number": 0, "response": reply},
        {"type": "response.completed", "sequence_number": 1, "response": done},
    ]


def messages(request, script):
    usage = script["usage"]
    reply = {"id": "m1", "type": "message", "role": "assistant", "model": request["model"]}
    if not request.get("stream"):
        content = [{"type": "text", "text": "hi"}]
        return reply | {"content": content, "stop_reason": "end_turn", "usage": usage}
    first = {name: value for name, value in usage.items() if name != "iterations"}
    last = {name: value for name, value in usage.items() if name != "cache_creation"}
    block = {"index": 0}
    return [
        {
            "type": "message_start",
            "message": reply | {"content": [], "usage": first | {"output_tokens": 1}},
        },
        block | {"type": "content_block_start", "content_block": {"type": "text", "text": ""}},
        block | {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "hi"}},
        block | {"type": "content_block_stop"},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last},
        {"type": "message_stop"},
    ]


def gemini(path, script):
    model = path.rpartition("/")[2].partition(":")[0]
    candidate = {"content": {"role": "model", "parts": [{"text": "hi"}]}}
    last = {"modelVersion": model, "usageMetadata": script["usage"]}
    last["candidates"] = [candidate | {"finishReason": "STOP"}]
    if "stream" not in path:
        return last
    prompt = script["usage"]["promptTokenCount"]
    early = {"promptTokenCount": prompt, "totalTokenCount": prompt}
    return [last | {"candidates": [candidate], "usageMetadata": early}] * 2 + [last]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path, script = self.path.partition("?")[0], self.server.script
        answer = {"completions": chat, "responses": responses, "messages": messages}
        name = path.rpartition("/")[2]
        reply = answer[name](request, script) if name in answer else gemini(path, script)
        if isinstance(reply, list):
            kind, body = "text/event-stream", "".join(map(as_event, reply))
        else:
            kind, body = "application/json", json.dumps(reply)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def as_event(chunk):
    name = f"event: {chunk['type']}\n" if "type" in chunk else ""
    return f"{name}data: {json.dumps(chunk)}\n\n"


@contextmanager
def serving():
    """The server. Set its `script` to what the next replies should say."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
