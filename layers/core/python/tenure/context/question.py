"""What a prompt is assembled for."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from tenure.agents.spec import AgentSpec
from tenure.sessions.head import Head

_QUERY_CHARS = 2_000


@dataclass(frozen=True)
class Question:
    agent: AgentSpec
    scope: str
    text: str
    now: datetime
    as_of: date | None = None
    # The session that asks, and the number of the oldest message that its window still holds.
    head: Head | None = None
    window_opens: int | None = None

    @property
    def moment(self) -> datetime:
        """Nothing later than this is shown."""
        return datetime.combine(self.as_of, time.max, UTC) if self.as_of else self.now

    @property
    def query(self) -> str:
        """A long message asks at its start or its end, around what was pasted."""
        if len(self.text) <= _QUERY_CHARS:
            return self.text
        return f"{self.text[: _QUERY_CHARS // 4]}\n{self.text[-_QUERY_CHARS // 4 :]}"
