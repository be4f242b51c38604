"""`tenure feedback`, `tenure habits` and `tenure context`."""

from tests.support.cli import tenure

IN_ACME = ("--scope", "acme")


def ask(question):
    return tenure("agent", "start", "helper", *IN_ACME, "--message", question, "--json").json["id"]


def test_a_correction_that_recurs_becomes_a_rule_once_a_person_approves(either_way, model, agent):
    agent()
    tenure("feedback", "correct", ask("What is the rent?"), "Give amounts in euros.")
    second = tenure("feedback", "correct", ask("And the rates?"), "give amounts in euros")
    [proposal] = tenure("habits", "proposals", "--json").json["items"]
    approve = ("habits", "approve", "helper", proposal["id"], *IN_ACME)
    assert f"tenure {' '.join(approve)}" in second.err
    assert "proposed as a rule" in tenure("habits", "list", "helper", *IN_ACME).out

    assert "Nothing was approved" in tenure(*approve, status=2).err
    assert "Give amounts in euros." in tenure(*approve, stdin="y\n").err

    ask("What else?")
    assert "- Give amounts in euros." in model.requests[-1]["system"][-1]["text"]
    assert "is empty" in tenure("habits", "undo", "helper", *IN_ACME).out
    assert "approved r1" in tenure("habits", "history", "helper", *IN_ACME).out


def test_context_shows_what_would_go_in_and_what_did(model, agent):
    agent()
    tenure("scope", "use", "acme")
    session = ask("What is the rent?")
    tenure("feedback", "reject", session, "No [bold]figures\x1b[2J")
    tenure("habits", "add", "helper", "Challenge weak evidence.")
    tenure("session", "send", session, "The rent, again?")

    preview = tenure("context", "helper", "rent").out
    latest = tenure("context", "--session", session).out
    first = tenure("context", "--session", session, "--event", 2).out

    assert "<core>" in preview and r"No [bold]figures\x1b[2J" in preview
    assert "r1  Challenge weak evidence." in latest and "core (empty)" in first
    assert "No [bold]figures" in tenure("feedback", "list", "helper").out
    assert "Give AGENT" in tenure("context", "helper", status=2).err
    tenure("context", "helper", "rent", "--as-of", "someday", status=2)
