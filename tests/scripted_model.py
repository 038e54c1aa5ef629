"""A model on loopback that follows a script, in the wire formats of Claude Code and Codex."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    name: str
    arguments: dict | str  # Codex's `exec` takes a script
    namespace: str | None = None


def _anthropic_events(step, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    if step:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    return [
        {"type": "message_start", "message": message | {"model": "scripted"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if step else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _openai_events(step, number):
    if step and isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": step.name}
        item["input"] = step.arguments
    elif step:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step.name}
        item |= {"arguments": json.dumps(step.arguments), "namespace": step.namespace}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}"}},
    ]


@contextmanager
def scripted_model(script):
    """Gives the model's URL, and the list of the requests that it gets.

    `script` is a generator of Calls, which is sent each later request. When it ends, so does the turn.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            step = None
            if "count_tokens" in self.path:
                return self.send_error(404)
            if "input" in request or request.get("tools"):  # not a side request, as for a title
                requests.append(request)
                try:
                    step = script.send(request if len(requests) > 1 else None)
                except StopIteration:
                    step = None
            events = (_openai_events if "input" in request else _anthropic_events)(step, len(requests))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
            return None

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
