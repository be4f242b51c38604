"""An engagement with something of every kind in it, and all that its people can see of it."""

from tenure.client import every
from tests.support.learning import client_of
from tests.support.scripts import call

SECRET = "aubergine"
# Large enough for the blobs, and for parts.
LONG_TEXT = "".join(f"Paragraph {number} of the café's audit.\n\n" for number in range(18_000))
WORKFLOW = """\
from tenure import pause, workflow

@workflow
async def review(ctx):
    return (await pause("review", output=ctx.input))["verdict"]
"""


def build(rig, scope, word=SECRET, *, long=False, **agent):
    """Returns a session that waits at a tool gate."""
    client = client_of(rig)
    agent = {"long_term_memory": {}, "tools": [{"system_tools": {}}]} | agent
    rig.tenure.agents.put(rig.agent(**agent))
    client.memory.record(
        scope,
        [
            {"id": "a", "kind": "decision", "text": f"Buy {word}", "date": "2025-03-01"},
            {
                "id": "b",
                "kind": "reversal",
                "text": "Rent it",
                "date": "2025-06-01",
                "reverses": "a",
            },
        ],
    )
    said = {"id": "1", "conversation": "call", "speaker": "Finance", "at": "2025-03-02T09:00:00Z"}
    client.history.add(scope, [said | {"text": f"The {word} budget is 40."}])
    client.documents.add(scope, "audit.md", f"The {word} ships at noon.\n\n{LONG_TEXT * long}")
    client.habits.add("analyst", f"Mention {word}.", scope)
    rig.script(
        call("store_memory", key="crop", value=word), call("write_file", path="n", content=word)
    )
    talk = rig.start(f"About {word}.", scope, **agent)
    client.feedback.give(talk.id, "correct", f"Say more of {word}.")
    name = f"watch-{word}"
    client.schedules.create(name, scope=scope, rate="1 day", agent="analyst", message=word)
    client.schedules.pause(name)
    rig.script(call("risky", label="moved"), call("read_file", path="n"))
    return rig.send(talk, "Go on.")


def seen(rig, scope):
    client = client_of(rig)
    sessions = list(every(client.sessions.list, scope=scope))
    return {
        "sessions": sessions,
        "events": [rig.sessions.events(session.id) for session in sessions],
        "entries": client.memory.entries(scope).items,
        "recalled": {item.text for item in client.history.recall(scope, "budget").items},
        "documents": client.documents.list(scope).items,
        "found": [hit.text for hit in client.documents.search(scope, "ships at noon").items][:1],
        "rules": client.habits.get("analyst", scope).core,
        "habits": [habit.text for habit in client.habits.get("analyst", scope).provisional],
        "feedback": client.feedback.list("analyst", scope).items,
        "facts": client.facts.list("analyst", scope).items,
        "schedules": client.schedules.list(scope=scope).items,
    }
