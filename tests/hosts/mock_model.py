"""A model on loopback that says what a test tells it to, over Anthropic's and OpenAI's streaming APIs."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUMMARY_REQUESTS = ("detailed summary of", "CONTEXT CHECKPOINT COMPACTION")
FULL_CONTEXT = 990_000


@dataclass
class Reply:
    """Words, or a call. `arguments` is text for a tool that takes a script."""

    text: str = "Done."
    tool: str = ""
    arguments: object = None
    namespace: str = ""
    tokens: int = 100
    """The size that the reply claims the context has. A large one makes the host compact it."""
    when: str = ""
    unless: str = ""
    """With `when`: words that the request must hold, and must not."""

    def suits(self, request):
        return self.when in request and not (self.unless and self.unless in request)


@dataclass
class Model:
    replies: list = field(default_factory=list)
    """Each is used once, the first that suits. After them the model says "Done."."""
    summary: str = "<summary>The work went on.</summary>"
    requests: list = field(default_factory=list)
    """The words of each request from an agent, without those for a summary."""

    def __enter__(self):
        self._lock = threading.Lock()
        self._count = 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, body):
        """The reply, and a number to make its ids from."""
        turns = body.get("messages") or body.get("input") or []
        request = _words(turns)
        with self._lock:
            self._count += 1
            if any(words in _words(turns[-2:]) for words in SUMMARY_REQUESTS):
                return Reply(self.summary), self._count
            self.requests.append(request)
            reply = next((each for each in self.replies if each.suits(request)), Reply())
            self.replies = [each for each in self.replies if each is not reply]
            return reply, self._count


def _words(value):
    if isinstance(value, dict):
        return _words(list(value.values()))
    return "\n".join(map(_words, value)) if isinstance(value, list) else str(value)


def _anthropic_events(reply, number):
    usage = {"input_tokens": reply.tokens, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    return {
        "message_start": {"message": {**message, "usage": usage}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": "tool_use" if reply.tool else "end_turn"}, "usage": usage},
        "message_stop": {},
    }


def _openai_events(reply, number):
    call = {"call_id": f"call_{number}", "name": reply.tool}
    if not reply.tool:
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    elif isinstance(reply.arguments, str):
        item = {"type": "custom_tool_call", **call, "input": reply.arguments}
    else:
        item = {"type": "function_call", **call, "arguments": json.dumps(reply.arguments)}
    if reply.namespace:
        item["namespace"] = reply.namespace
    usage = {"input_tokens": reply.tokens, "output_tokens": 1, "total_tokens": reply.tokens + 1}
    return {
        "response.created": {"response": {"id": f"resp_{number}"}},
        "response.output_item.done": {"item": item},
        "response.completed": {"response": {"id": f"resp_{number}", "usage": usage}},
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            self._send("application/json", '{"input_tokens": 100}')
            return
        as_events = _anthropic_events if "/messages" in self.path else _openai_events
        events = as_events(*self.server.model.answer(body))
        lines = [
            f"event: {name}\ndata: {json.dumps({'type': name, **rest})}\n\n" for name, rest in events.items()
        ]
        self._send("text/event-stream", "".join(lines))

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
