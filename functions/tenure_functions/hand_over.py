"""Hand over: replaces an execution that has run its share of steps."""

from tenure_functions import runtime


@runtime.task
def handler(event: runtime.Event) -> None:
    runtime.tenure().waker.restart(runtime.position_from(event))
    runtime.logger.info("Handed over")
