"""The floor: the bare model calls, and one synced write for each."""

import json
import os
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from anthropic import Anthropic

from benchmarks.peers.conversation import MODEL, SYSTEM, WINDOW, look_up

_TOOL = {
    "name": "look_up",
    "input_schema": {"type": "object", "properties": {"topic": {"type": "string"}}},
}


def begin(folder: Path, variant: str) -> Callable[[str], str]:
    client, log = Anthropic(), (folder / "log.jsonl").open("a+")
    log.seek(0)
    messages = deque(map(json.loads, deque(log, WINDOW)), WINDOW + 4)

    def ask(content: Any) -> Any:
        messages.append({"role": "user", "content": content})
        reply = client.messages.create(
            model=MODEL, max_tokens=4096, system=SYSTEM, tools=[_TOOL], messages=list(messages)
        )
        messages.append({"role": "assistant", "content": reply.to_dict()["content"]})
        log.write(f"{json.dumps(messages[-2])}\n{json.dumps(messages[-1])}\n")
        log.flush()
        os.fsync(log.fileno())
        return reply.content[0]

    def take_turn(text: str) -> str:
        while len(messages) > WINDOW:
            messages.popleft()
        call = ask(text)
        return str(
            ask(
                [{"type": "tool_result", "tool_use_id": call.id, "content": look_up(**call.input)}]
            ).text
        )

    return take_turn
