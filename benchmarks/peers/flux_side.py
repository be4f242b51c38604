"""A Flux workflow that pauses between turns, run in this process on SQLite."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from flux import ExecutionContext, task, workflow
from flux.tasks import pause
from flux.tasks.ai import agent
from flux.tasks.ai.memory import working_memory

from benchmarks.peers.conversation import MODEL, SYSTEM, WINDOW
from benchmarks.peers.conversation import look_up as figures

_answers: list[str] = []


@task
async def look_up(topic: str) -> str:
    """Look up the figures on a topic."""
    return figures(topic)


@workflow
async def chat(ctx: ExecutionContext[Any]) -> None:
    memory = working_memory(window=WINDOW)
    advise = await agent(
        SYSTEM, model=f"anthropic/{MODEL}", tools=[look_up], working_memory=memory, stream=False
    )
    for number in range(10**6):
        said = await pause(f"turn_{number}")
        _answers[:] = [await advise(said["text"])]


def begin(folder: Path, variant: str) -> Callable[[str], str]:
    if not (note := folder / "execution").exists():
        note.write_text(chat.run().execution_id)

    def take_turn(text: str) -> str:
        _answers.clear()
        ctx = chat.resume(note.read_text(), {"text": text})
        return _answers[0] if ctx.is_paused else str(ctx.output)

    return take_turn
