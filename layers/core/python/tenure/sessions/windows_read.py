"""Remembering the windows that this process has read, so that a step reads only what is new."""

import threading
from collections import OrderedDict

from tenure.sessions.events import Event
from tenure.sessions.log import SessionLog
from tenure.storage.store import Record

_SESSIONS_KEPT = 32


class WindowsRead:
    def __init__(self, log: SessionLog) -> None:
        self._log = log
        self._kept: OrderedDict[str, list[Record[Event]]] = OrderedDict()
        self._lock = threading.Lock()

    def events(self, session_id: str, first: int, last: int) -> list[Event]:
        with self._lock:
            kept = self._kept.pop(session_id, [])
        records = self._extended(kept, session_id, first, last)
        records = records or self._log.event_records(session_id, first, last)
        with self._lock:
            self._kept[session_id] = records
            if len(self._kept) > _SESSIONS_KEPT:
                self._kept.popitem(last=False)
        return [record.value for record in records]

    def _extended(
        self, kept: list[Record[Event]], session_id: str, first: int, last: int
    ) -> list[Record[Event]]:
        if not (kept and kept[0].value.seq <= first <= kept[-1].value.seq <= last):
            return []
        # Events never change, but a session may be erased and imported, which gives new revisions.
        newer = self._log.event_records(session_id, kept[-1].value.seq, last)
        if not newer or newer[0].revision != kept[-1].revision:
            return []
        return [*(record for record in kept if record.value.seq >= first), *newer[1:]]
