"""Invoked without waiting: brings one scope's search index in step with the table."""

from contextlib import suppress

from tenure.storage.leases import Busy
from tenure_functions import runtime


@runtime.task
def handler(event: runtime.Event) -> None:
    # Whoever holds the lease is doing this very work.
    with suppress(Busy):
        runtime.tenure().run_job("index", event["subject"])
