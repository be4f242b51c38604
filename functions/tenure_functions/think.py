"""Think: one model call. Takes a position and returns the next."""

from tenure_functions import runtime


@runtime.task
def handler(event: runtime.Event) -> runtime.Event:
    # Every answer comes here first, but no other step may run under this function's role.
    return runtime.run_step(event) if event.get("next") == "think" else event
