"""Think: one model call. Takes a position and returns the next."""

from tenure_functions import runtime

handler = runtime.task(runtime.run_step)
