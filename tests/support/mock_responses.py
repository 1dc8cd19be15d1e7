"""A scripted, loopback-only stand-in for the Responses API (stdlib only).

The script maps a trigger text to a list of steps. A request takes the next unused
step of the first trigger found in its newest prompt; with none left, the reply is
"OK". A step may combine:

    {"think": "..."}                            a reasoning summary
    {"say": "..."}                              an assistant message
    {"call": "exec_command", "args": {...}}     a function call (optional "namespace")
    {"call": "apply_patch", "input": "..."}     a free-form tool call
    {"tokens": 5000}                            the input-token count to report
    {"delay": 2.5}                              seconds to wait first
    {"status": 400}                             an HTTP error instead of a reply (optional "error")

The log gets one {"path", "credential", "body"} line per request.
"""

import json
import threading
import time
import uuid
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def newest_prompt(body: Json) -> str:
    """Return the text of the last user or agent-to-agent message in a request."""
    for item in reversed(body.get("input", [])):
        if item.get("role") == "user" or item.get("type") == "agent_message":
            parts = item["content"]
            return "".join(p.get("text") or p.get("encrypted_content", "") for p in parts)
    return ""


def is_title_request(body: Json) -> bool:
    """Spot the terminal UI's side request for a title; it quotes the user's prompt."""
    schema = body.get("text", {}).get("format", {}).get("schema", {})
    return list(schema.get("properties", {})) == ["title"]


def output_items(step: Json) -> list[Json]:
    """Turn one script step into Responses API output items."""
    items: list[Json] = []
    if "think" in step:
        summary = [{"type": "summary_text", "text": step["think"]}]
        items.append(
            {
                "type": "reasoning",
                "id": new_id("rs"),
                "summary": summary,
                "encrypted_content": "opaque",
            }
        )
    if "say" in step:
        items.append(
            {
                "type": "message",
                "id": new_id("msg"),
                "role": "assistant",
                "phase": "commentary" if "call" in step else "final_answer",
                "content": [{"type": "output_text", "text": step["say"]}],
            }
        )
    if "call" in step:
        call: Json = {"name": step["call"], "call_id": new_id("call")}
        if "namespace" in step:
            call["namespace"] = step["namespace"]
        if "input" in step:
            call |= {"type": "custom_tool_call", "input": step["input"]}
        else:
            call |= {"type": "function_call", "arguments": json.dumps(step["args"])}
        items.append(call)
    return items


def event_stream(step: Json) -> bytes:
    """Render one step as a complete server-sent event stream."""
    response_id, tokens = new_id("resp"), step.get("tokens", 100)
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    events: list[Json] = [
        {"type": "response.created", "response": {"id": response_id}},
        *({"type": "response.output_item.done", "item": i} for i in output_items(step)),
        {"type": "response.completed", "response": {"id": response_id, "usage": usage}},
    ]
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()


class MockServer(ThreadingHTTPServer):
    def __init__(self, script: dict[str, list[Json]], log: Path, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.log, self.script = log, script
        self.used: Counter[str] = Counter()
        self.lock = threading.Lock()

    def next_step(self, path: str, credential: str, body: Json) -> Json:
        """Log a request and choose the step that answers it."""
        with self.lock:
            with self.log.open("a", encoding="utf-8") as log:
                log.write(json.dumps({"path": path, "credential": credential, "body": body}) + "\n")
            if is_title_request(body):
                return {"say": json.dumps({"title": "Mock title"})}
            prompt = newest_prompt(body)
            for trigger, steps in self.script.items():
                if trigger in prompt and self.used[trigger] < len(steps):
                    self.used[trigger] += 1
                    return steps[self.used[trigger] - 1]
            return {"say": "OK"}


class Handler(BaseHTTPRequestHandler):
    server: MockServer

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step = self.server.next_step(self.path, self.headers.get("authorization", ""), body)
        time.sleep(step.get("delay", 0))
        if "status" in step:
            error = json.dumps(
                {"error": step.get("error", {"message": "scripted failure"})}
            ).encode()
            self.reply(step["status"], "application/json", error)
        else:
            self.reply(200, "text/event-stream", event_stream(step))

    def reply(self, status: int, content_type: str, data: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep stderr quiet; the request log is the record."""
