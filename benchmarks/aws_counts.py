"""What does a turn ask of AWS? Counted on moto. Run: python -m benchmarks.aws_counts"""

import io
import json
import logging
import math
import threading
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any
from unittest import mock

from botocore.client import BaseClient

from benchmarks.harness import ANALYST, InstantModel
from tests.support.step_functions import invoke, on_step_functions

TURNS = 15


def _units(item: object, size: int) -> int:
    return math.ceil(len(json.dumps(item, default=str)) / size)


def _count(counts: Counter[str], operation: str, request: Any, reply: Any) -> None:
    """Sizes are those of the JSON on the wire, which is a little over what DynamoDB bills."""
    counts[f"DynamoDB {operation}"] += 1
    if operation == "TransactWriteItems":
        counts["write units"] += sum(2 * _units(each, 1024) for each in request["TransactItems"])
    elif operation in ("PutItem", "DeleteItem"):
        counts["write units"] += _units(request, 1024)
    else:
        counts["read units"] += _units(reply, 4096)


def main() -> None:
    logging.disable()
    counts: Counter[str] = Counter()
    send = BaseClient._make_api_call

    def counted(client: Any, operation: str, request: Any) -> Any:
        reply = send(client, operation, request)
        # This script's own polling reads no table.
        if client.meta.service_model.service_name == "dynamodb":
            _count(counts, operation, request, reply)
        return reply

    def deliver(function: str, event: Any) -> Any:
        result = invoke(function, event)
        counts["Lambda invocations"] += 1
        if function == "park":
            parked.release()
        return result

    model, parked = InstantModel(), threading.Semaphore(0)
    with (
        redirect_stdout(io.StringIO()),
        on_step_functions(lambda tenure: replace(tenure, open_model=lambda: model)) as cloud,
        mock.patch.object(BaseClient, "_make_api_call", counted),
    ):
        cloud.deliver = deliver
        session = cloud.tenure.sessions.start(ANALYST, "benchmark", "Hello.")
        parked.acquire()

        def transitions() -> int:
            events = [each for run in cloud.executions() for each in cloud.history(run)]
            return sum(event["type"].endswith("StateEntered") for event in events)

        before = transitions()
        counts.clear()
        for number in range(TURNS):
            cloud.tenure.sessions.send(session.id, f"Question {number}: what about the contract?")
            parked.acquire()
        counts["state transitions"] = transitions() - before
        per_turn = {name: count / TURNS for name, count in sorted(counts.items())}
        counts.clear()
        invoke("sweeper", {})
        per_sweep = dict(counts)

    print(f"{'':<30}{'a turn':>10}{'a sweep':>10}")
    for name, count in per_turn.items():
        print(f"{name:<30}{count:>10.1f}{per_sweep.get(name, 0):>10}")


if __name__ == "__main__":
    main()
