"""The sweeper wakes sessions that are owed a run and that nothing is running."""

import logging
from contextlib import suppress

from tenure.errors import TenureError
from tenure.sessions import directory
from tenure.sessions.change import Change
from tenure.sessions.flows import answer_overdue_gates
from tenure.sessions.head import Head
from tenure.sessions.log import SessionLog
from tenure.sessions.waking import Waker, lease_name
from tenure.storage.leases import Busy, Leases

MAX_WAKES = 5

logger = logging.getLogger(__name__)


class Sweeper:
    def __init__(self, log: SessionLog, waker: Waker, leases: Leases) -> None:
        self._log = log
        self._waker = waker
        self._leases = leases

    def sweep(self, *, early: bool = False) -> int:
        """Wake the overdue, or with `early` all that are owed. Returns how many were woken."""
        woken = 0
        for session_id in directory.owed(self._log.store, None if early else self._log.clock()):
            try:
                head = self._tend(session_id)
                with suppress(Busy):
                    if head.due_at and (early or head.due_at <= self._log.clock()):
                        woken += self._wake(session_id, early)
            except TenureError as error:
                logger.warning("Session %s could not be woken: %s", session_id, error)
        return woken

    def _tend(self, session_id: str) -> Head:
        """What needs no step: gates past their deadline, and children yet to be cancelled."""
        change = self._log.update(session_id, answer_overdue_gates)
        self._waker.follow_up(change)
        self._waker.cancel_dismissed(change.head)
        return change.head

    def _wake(self, session_id: str, early: bool) -> bool:
        def claim(change: Change) -> None:
            head = change.head
            # The index may lag, so the head has the last word.
            if head.due_at is None or not (early or head.due_at <= change.now):
                return
            if head.wakes >= MAX_WAKES:
                change.fail(
                    f"It was woken {MAX_WAKES} times and made no progress. Check the logs, "
                    f"then run `tenure session resume {session_id}`."
                )
                return
            head.wakes += 1
            change.needs_waking = True
            if head.token is None:
                change.fence()

        # Holding the lease proves that no step is in the middle of a call.
        with self._leases.hold(lease_name(session_id)):
            change = self._log.update(session_id, claim)
        self._waker.follow_up(change)
        return change.needs_waking
