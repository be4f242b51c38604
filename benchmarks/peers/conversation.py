"""The conversation that every side has, and the process that takes some of its turns."""

import importlib
import json
import resource
import sys
import time
from pathlib import Path
from random import Random

from benchmarks.prose import prose

MODEL, SYSTEM = "claude-sonnet-5-6", "You advise on a supplier contract."
# In messages. A turn has four, so 50 would part a tool call from its result.
WINDOW = 48


def question(number: int) -> str:
    """No two turns have the same words, which would flatter any compression or cache."""
    return f"What do the figures say about {prose(Random(number), 7)}?"


def topic_of(question: str) -> str:
    return question.rstrip("?").rpartition(" about ")[2]


def look_up(topic: str) -> str:
    """Look up the figures on a topic."""
    return prose(Random(topic), 22)


def answer_from(figures: str) -> str:
    return prose(Random(figures), 32)


def main(side: str, folder: str) -> None:
    """Each line of input is a turn's number, and is answered by a line of figures."""
    module, _, variant = side.partition(":")
    figures, sys.stdout = sys.stdout, sys.stderr
    begin = importlib.import_module(f"benchmarks.peers.{module}_side").begin
    take_turn = begin(Path(folder), variant)
    for number in sys.stdin:
        asked, started = question(int(number)), time.perf_counter()
        answer = take_turn(asked)
        seconds = time.perf_counter() - started
        if answer.strip() != answer_from(look_up(topic_of(asked))):
            raise SystemExit(f"{side} answered {answer!r}")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(json.dumps([seconds, peak]), file=figures, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
