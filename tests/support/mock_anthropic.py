"""A scripted loopback stand-in for the Anthropic Messages API (stdlib only).

The script is a list of rules. Each request is answered by the first unspent
rule that matches; if none does, the reply is the text "ok". All keys are optional:

    when     substring of the newest input (all messages after the last assistant one)
    offers   name of a tool the request must offer
    times    how often the rule may be used (default 1, 0 = unlimited)
    delay    seconds to wait before answering
    content  a string, or a list of blocks: {"text": ...}, {"thinking": ...},
             {"tool": "Bash", "input": {...}}
    stop     the stop reason, where it is not the natural one
    usage    overrides for the usage object
    status   answer with this HTTP error instead; `message` and `headers` go with it

The log gets one {"path", "credential", "body"} line per request.
"""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
USAGE = {
    "input_tokens": 100,
    "cache_creation_input_tokens": 2000,
    "cache_read_input_tokens": 30000,
    "output_tokens": 20,
}


@dataclass
class Rule:
    when: str = ""
    offers: str = ""
    times: int = 1
    delay: float = 0.0
    content: str | list[Json] = "ok"
    stop: str = ""
    usage: dict[str, int] = field(default_factory=dict)
    status: int = 200
    message: str = "scripted error"
    headers: dict[str, str] = field(default_factory=dict)
    used: int = field(default=0, init=False)

    def matches(self, request: Json) -> bool:
        if self.times and self.used >= self.times:
            return False
        tools = [tool.get("name") for tool in request.get("tools", [])]
        if self.offers and self.offers not in tools:
            return False
        return self.when in newest_input(request)


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def newest_input(request: Json) -> str:
    tail: list[Json] = []
    for message in request.get("messages", []):
        tail = [] if message["role"] == "assistant" else [*tail, message]
    return "\n".join(strings([message["content"] for message in tail]))


def is_title_request(request: Json) -> bool:
    """Spot the terminal UI's side request for a title; it quotes the user's prompt."""
    schema = request.get("output_config", {}).get("format", {}).get("schema", {})
    return list(schema.get("properties", {})) == ["title"]


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def build_block(spec: Json) -> Json:
    if "tool" in spec:
        arguments = spec.get("input", {})
        return {"type": "tool_use", "id": new_id("toolu"), "name": spec["tool"], "input": arguments}
    if "thinking" in spec:
        return {"type": "thinking", "thinking": spec["thinking"], "signature": "bW9jaw=="}
    return {"type": "text", "text": spec["text"]}


def build_message(rule: Rule, model: str) -> Json:
    specs = [{"text": rule.content}] if isinstance(rule.content, str) else rule.content
    natural_stop = "tool_use" if any("tool" in spec for spec in specs) else "end_turn"
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [build_block(spec) for spec in specs],
        "stop_reason": rule.stop or natural_stop,
        "stop_sequence": None,
        "usage": USAGE | rule.usage,
    }


def split_block(block: Json) -> tuple[Json, list[Json]]:
    """Return the empty form of a block and the deltas that fill it."""
    if block["type"] == "tool_use":
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        return block | {"input": {}}, [delta]
    if block["type"] == "thinking":
        return block | {"thinking": "", "signature": ""}, [
            {"type": "thinking_delta", "thinking": block["thinking"]},
            {"type": "signature_delta", "signature": block["signature"]},
        ]
    return block | {"text": ""}, [{"type": "text_delta", "text": block["text"]}]


def stream_events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        empty, deltas = split_block(block)
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": {"output_tokens": message["usage"]["output_tokens"]},
    }
    yield {"type": "message_stop"}


class MockServer(ThreadingHTTPServer):
    """Listens on 127.0.0.1 only; `server_port` holds the port actually bound."""

    def __init__(self, script: list[Json], log: Path, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.rules = [Rule(**spec) for spec in script]
        self.log, self.lock = log, threading.Lock()

    def record(self, path: str, credential: str, body: Json) -> None:
        with self.lock, self.log.open("a", encoding="utf-8") as out:
            out.write(json.dumps({"path": path, "credential": credential, "body": body}) + "\n")

    def choose(self, request: Json) -> Rule:
        if is_title_request(request):
            return Rule(content=json.dumps({"title": "Mock title"}))
        with self.lock:
            rule = next((rule for rule in self.rules if rule.matches(request)), Rule())
            rule.used += 1
            return rule


class Handler(BaseHTTPRequestHandler):
    server: MockServer

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))))
        except ValueError:
            self.fail(Rule(status=400, message="body is not JSON"))
            return
        credential = self.headers.get("x-api-key") or self.headers.get("authorization", "")
        self.server.record(self.path, credential, request)
        route = self.path.partition("?")[0]
        if route == "/v1/messages":
            self.answer(request)
        elif route == "/v1/messages/count_tokens":
            self.send(200, json.dumps({"input_tokens": len(json.dumps(request)) // 4}))
        else:
            self.fail(Rule(status=404, message="no such route"))

    def answer(self, request: Json) -> None:
        rule = self.server.choose(request)
        time.sleep(rule.delay)
        if rule.status != 200:
            self.fail(rule)
            return
        message = build_message(rule, request.get("model", "mock"))
        if request.get("stream"):
            events = stream_events(message)
            body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            self.send(200, body, {"content-type": "text/event-stream"})
        else:
            self.send(200, json.dumps(message))

    def fail(self, rule: Rule) -> None:
        error = {"type": ERROR_TYPES.get(rule.status, "api_error"), "message": rule.message}
        self.send(rule.status, json.dumps({"type": "error", "error": error}), rule.headers)

    def send(self, status: int, body: str, headers: dict[str, str] | None = None) -> None:
        data = body.encode()
        defaults = {
            "content-type": "application/json",
            "content-length": str(len(data)),
            "request-id": new_id("req"),
        }
        with suppress(ConnectionError):  # an interrupted client hangs up first
            self.send_response(status)
            for name, value in (defaults | (headers or {})).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: the request log is the record."""
