"""LangGraph's agent on its SQLite checkpointer.

`history` keeps every message and sends the window, and `trimmed` removes older ones from the state.
`lean` also checkpoints only as a turn ends, which stores the least but loses a turn that is cut.
"""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import before_agent, wrap_model_call
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import RemoveMessage
from langgraph.checkpoint.sqlite import SqliteSaver

from benchmarks.peers.conversation import MODEL, SYSTEM, WINDOW, look_up


def _start(messages: list[Any]) -> int:
    return max((len(messages) - WINDOW) // 4 * 4, 0)


@wrap_model_call
def _send_the_window(request: Any, call: Any) -> Any:
    return call(request.override(messages=request.messages[_start(request.messages) :]))


@before_agent
def _remove_the_rest(state: Any, runtime: Any) -> dict[str, Any]:
    old = state["messages"][: _start(state["messages"])]
    return {"messages": [RemoveMessage(id=message.id) for message in old]}


def begin(folder: Path, variant: str) -> Callable[[str], str]:
    agent = create_agent(
        ChatAnthropic(model=MODEL, max_tokens=4096),
        [look_up],
        system_prompt=SYSTEM,
        middleware=[_send_the_window if variant == "history" else _remove_the_rest],
        checkpointer=SqliteSaver(
            sqlite3.connect(folder / "checkpoints.db", check_same_thread=False)
        ),
    )
    durability = "exit" if variant == "lean" else "sync"

    def take_turn(text: str) -> str:
        thread = {"configurable": {"thread_id": "a"}}
        state = agent.invoke({"messages": [("user", text)]}, thread, durability=durability)
        return str(state["messages"][-1].text)

    return take_turn
