"""Wait: keeps the execution's task token for whoever answers the gate."""

from tenure_functions import runtime


@runtime.task
def handler(event: runtime.Event) -> None:
    runtime.tenure().steps.park(runtime.position_from(event["position"]), event["token"])
    runtime.logger.info("Parked")
