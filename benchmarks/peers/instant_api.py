"""A Messages API that answers at once: a call to `look_up`, and then the answer."""

import json
import secrets
from http.server import BaseHTTPRequestHandler
from typing import Any

from benchmarks.peers.conversation import answer_from, topic_of


def _last_text(content: Any) -> str:
    return str(content if isinstance(content, str) else content[-1]["text"])


class InstantApi(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        last = request["messages"][-1]["content"]
        if isinstance(last, list) and last[0]["type"] == "tool_result":
            answer = answer_from(_last_text(last[0]["content"]))
            block, stop = {"type": "text", "text": answer}, "end_turn"
            start, delta = block | {"text": ""}, {"type": "text_delta", "text": answer}
        else:
            arguments, stop = {"topic": topic_of(_last_text(last))}, "tool_use"
            start = {
                "type": "tool_use",
                "id": f"toolu_{secrets.token_hex(10)}",
                "name": "look_up",
                "input": {},
            }
            block = start | {"input": arguments}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        usage = {"input_tokens": 10, "output_tokens": 5}
        message = {
            "id": f"msg_{secrets.token_hex(10)}",
            "type": "message",
            "role": "assistant",
            "usage": usage,
        }
        message |= {"model": request["model"], "content": [block], "stop_reason": stop}
        events = [
            {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": start},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]
        if request.get("stream"):
            self._send(
                "text/event-stream",
                "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events),
            )
        else:
            self._send("application/json", json.dumps(message))

    def _send(self, kind: str, body: str) -> None:
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        """It would be a line for every call."""
