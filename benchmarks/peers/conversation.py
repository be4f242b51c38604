"""The conversation that every side has, and the process that takes some of its turns."""

import importlib
import json
import resource
import sys
import time
from pathlib import Path

MODEL, SYSTEM = "claude-sonnet-5-6", "You advise on a supplier contract."
ANSWER = "The figures support the contract as drafted. " * 5
# In messages. A turn has four, so 50 would part a tool call from its result.
WINDOW = 48


def question(number: int) -> str:
    return f"Question {number:04d}: what do the latest figures say about the supplier contract?"


def look_up(topic: str) -> str:
    """Look up the figures on a topic."""
    return f"The figures on {topic} are in line with the forecast. " * 3


def main(side: str, folder: str) -> None:
    """Each line of input is a turn's number, and is answered by a line of figures."""
    module, _, variant = side.partition(":")
    figures, sys.stdout = sys.stdout, sys.stderr
    begin = importlib.import_module(f"benchmarks.peers.{module}_side").begin
    take_turn = begin(Path(folder), variant)
    for number in sys.stdin:
        started = time.perf_counter()
        answer = take_turn(question(int(number)))
        seconds = time.perf_counter() - started
        if answer.strip() != ANSWER.strip():
            raise SystemExit(f"{side} answered {answer!r}")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(json.dumps([seconds, peak]), file=figures, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
