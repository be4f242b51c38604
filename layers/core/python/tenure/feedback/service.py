"""Feedback in the table: one example to a reply, listed by time and found by nearness."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile

from tenure.clock import sortable
from tenure.errors import InvalidInput, NotFound, TenureError, TooLarge
from tenure.feedback.examples import (
    MAX_WORDS_CHARS,
    QUESTION_CHARS,
    REPLY_CHARS,
    Example,
    Verdict,
    nearest,
)
from tenure.feedback.replies import find_reply
from tenure.habits.provisional import Observation
from tenure.habits.service import Habits
from tenure.search.port import Group, IndexedText, SearchIndex, SearchQuery
from tenure.sessions.log import SessionLog
from tenure.storage.keys import scope_partition, starting_with
from tenure.storage.receipts import Once
from tenure.storage.store import Record, until_won
from tenure.storage.table import Delete, Expect, Key, Query, Write
from tenure.text import one_line, storable

logger = logging.getLogger(__name__)

_COLLECTION = "feedback"
# A turn reads the newest from the table, and asks the index only for what is older.
_NEWEST = 12
_OLDER = 6
# The index holds the examples of every agent in the scope.
_HITS = 30
_CANDIDATES = 200


@dataclass(frozen=True)
class Nearest:
    examples: list[Example]
    lacked: list[str] = field(default_factory=list)


class Feedback:
    """Each example is kept twice: under its reply, and under its agent and time."""

    def __init__(self, log: SessionLog, habits: Habits, index: Callable[[], SearchIndex]) -> None:
        self._log = log
        self._store = log.store
        self._habits = habits
        self._index = index

    def give(
        self,
        session: str,
        verdict: Verdict,
        text: str = "",
        event: int | None = None,
        *,
        by: str | None = None,
        once: Once | None = None,
    ) -> Example:
        """Judge a reply, the latest by default. This replaces any earlier verdict on it."""
        text, head = _checked(verdict, text), self._log.head(session).value

        def attempt() -> Example:
            if once and (earlier := once.earlier_result(self._store)):
                return self._record(head.scope, session, int(earlier)).value
            answered = find_reply(self._log, head, event)
            example = Example(
                agent=head.agent,
                scope=head.scope,
                session=session,
                event=answered.event,
                verdict=verdict,
                text=text,
                question=one_line(answered.question, QUESTION_CHARS),
                reply=one_line(answered.reply, REPLY_CHARS),
                by=by,
                at=self._log.clock(),
            )
            receipt = [once.receipt(self._store, str(example.event))] if once else []
            self._store.commit([*self._prepare(example), *receipt])
            return example

        example = until_won(attempt)
        try:
            self._catch_up(example.agent, example.scope)
        except TenureError as error:
            logger.warning("The feedback is kept, and will be indexed later: %s", error)
        return example

    def withdraw(self, session: str, event: int | None = None) -> Example:
        head = self._log.head(session).value
        seq = find_reply(self._log, head, event).event

        def attempt() -> Example:
            old = self._record(head.scope, session, seq)
            habits = self._habits.prepare_observations(
                head.agent, head.scope, (), withdraw=(session, seq)
            )
            self._store.commit(
                [Delete(old.key, old.revision), Delete(_by_time(old.value)), *habits]
            )
            return old.value

        example = until_won(attempt)
        try:
            self._index().remove(_COLLECTION, example.scope, example.id)
        except TenureError as error:
            # A hit counts only if the table still has its example.
            logger.warning("The feedback is withdrawn, but is still in the index: %s", error)
        return example

    def of_agent(
        self, agent: str, scope: str, after: str | None = None
    ) -> Iterator[tuple[str, Example]]:
        """Newest first, each with the cursor that continues after it."""
        records = self._store.scan(_newest_first(agent, scope), Example, after)
        return ((record.key.sort, record.value) for record in records)

    def of_session(self, session: str, after: str | None = None) -> Iterator[tuple[str, Example]]:
        partition = _partition(self._log.head(session).value.scope)
        query = starting_with(partition, f"reply#{session}#", descending=True)
        return ((each.key.sort, each.value) for each in self._store.scan(query, Example, after))

    def nearest(
        self, agent: str, scope: str, query: str, moment: datetime, session: str | None = None
    ) -> Nearest:
        """The best examples given by `moment`, in a fixed number of reads."""
        by_then = replace(_newest_first(agent, scope), end=f"agent#{agent}#{sortable(moment)}#~")
        found = [record.value for record in self._store.query(by_then, Example)]
        lacked: list[str] = []
        if len(found) == _NEWEST:
            try:
                found += self._older(found[-1], query, lacked.append)
            except TenureError as error:
                lacked.append(f"Only the newest feedback was searched: {error}")
        unique = {example.id: example for example in found if example.at <= moment}
        return Nearest(nearest(unique.values(), query, moment, session), lacked)

    def _older(self, than: Example, query: str, on_lack: Callable[[str], None]) -> list[Example]:
        self._catch_up(than.agent, than.scope)
        search = SearchQuery(
            _COLLECTION,
            [than.scope],
            query,
            limit=_HITS,
            until=than.at,
            mode="keywords",
            candidates=_CANDIDATES,
            on_lack=on_lack,
        )
        hits = sorted(self._index().search(search), key=lambda h: (h.score, h.found.date))
        places = [hit.found.fields for hit in hits if hit.found.fields["agent"] == than.agent]
        keys = (_by_reply(than.scope, each["session"], each["event"]) for each in places[-_OLDER:])
        return [record.value for key in keys if (record := self._store.get(key, Example))]

    def _catch_up(self, agent: str, scope: str) -> None:
        """Index all that is newer than the newest indexed, which rebuilds an emptied index too."""
        index = self._index()
        examples = (example for _, example in self.of_agent(agent, scope))
        if (newest := next(examples, None)) is None or _is_indexed(index, newest):
            return
        behind = [newest, *takewhile(lambda each: not _is_indexed(index, each), examples)]
        index.put([_group(example) for example in reversed(behind)])

    def _prepare(self, example: Example) -> list[Write]:
        store, key = self._store, _by_reply(example.scope, example.session, example.event)
        old = store.get(key, Example)
        writes: list[Write] = [
            store.put(key, example, old.revision if old else Expect.ABSENT),
            store.put(_by_time(example), example),
        ]
        if old and old.value.at != example.at:
            writes.append(Delete(_by_time(old.value)))
        return writes + self._habits.prepare_observations(
            example.agent,
            example.scope,
            [_observation(example)] if example.verdict == "correct" else [],
            withdraw=(example.session, example.event) if old else None,
        )

    def _record(self, scope: str, session: str, event: int) -> Record[Example]:
        if record := self._store.get(_by_reply(scope, session, event), Example):
            return record
        raise NotFound(f"Reply {event} of session {session} has no feedback.")


def _checked(verdict: Verdict, text: str) -> str:
    text = storable(text).strip()
    if verdict == "correct" and not text:
        raise InvalidInput("A correction needs words: say what the agent should do instead.")
    if len(text) > MAX_WORDS_CHARS:
        raise TooLarge(
            f"The feedback has {len(text):,} characters and the limit is {MAX_WORDS_CHARS:,}; "
            "shorten it."
        )
    return text


def _observation(example: Example) -> Observation:
    return Observation(
        text=example.text,
        kind="correction",
        quote=example.text,
        speaker=example.by,
        session=example.session,
        event=example.event,
        at=example.at,
    )


def _is_indexed(index: SearchIndex, example: Example) -> bool:
    return index.stamp(_COLLECTION, example.scope, example.id) == sortable(example.at)


def _group(example: Example) -> Group:
    fields = example.model_dump(include={"agent", "session", "event"})
    text = IndexedText("example", example.text, example.question, example.at, fields)
    return Group(_COLLECTION, example.scope, example.id, [text], sortable(example.at))


def _partition(scope: str) -> str:
    return scope_partition("feedback", scope)


def _by_reply(scope: str, session: str, event: int) -> Key:
    return Key(_partition(scope), f"reply#{session}#{event:010d}")


def _by_time(example: Example) -> Key:
    sort = f"agent#{example.agent}#{sortable(example.at)}#{example.id}"
    return Key(_partition(example.scope), sort)


def _newest_first(agent: str, scope: str) -> Query:
    return starting_with(_partition(scope), f"agent#{agent}#", descending=True, limit=_NEWEST)
