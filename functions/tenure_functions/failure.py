"""Record failure: tells the session that one of its steps is out of retries."""

import json
from contextlib import suppress

from tenure.errors import Unavailable
from tenure_functions import runtime


@runtime.task
def handler(event: runtime.Event) -> None:
    position = runtime.position_from(event["position"])
    error = event["failure"].get("Error") or "an unknown error"
    runtime.logger.error("Out of retries", error=error)
    runtime.tenure().steps.give_up(position, _explain(error, event["failure"].get("Cause", "")))


def _explain(error: str, cause: str) -> str:
    """Only Tenure's own messages are fit to show; any other could hold content or a secret."""
    if error in (Unavailable.__name__, runtime.AskedToWait.__name__):
        with suppress(ValueError, KeyError, TypeError):
            return str(json.loads(cause)["errorMessage"])
    return f"A step failed with {error}; its function's log has the details."
