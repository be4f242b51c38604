import shlex
import signal
import threading

from tests.support.cli import PATIENCE, child, each_turn, finished, session_id_in, tenure
from tests.support.messages_api import Error, calls, hangs, says

STEPS = [{"name": "look", "description": "Look around"}]


def echo(task):
    return says(f"done: {task}")


def start(message="go", **expected):
    return tenure("agent", "start", "helper", "--message", message, **expected)


def hang_once(model):
    """The next request hangs, and later ones are echoed. Returns an event set on that request."""
    asked = threading.Event()

    def respond(body):
        model.respond = each_turn(echo)
        asked.set()
        return hangs()

    model.respond = respond
    return asked


def test_a_session_goes_through_its_gates_by_the_commands_that_it_prints(
    either_way, model, agent, tmp_path
):
    agent()
    model.respond = each_turn(
        lambda task: calls("create_plan", steps=STEPS),
        lambda task: calls("shell", command="echo ran >> trace"),
        echo,
    )
    started = start()
    session = started.session_id
    assert "Look around" in started.out
    assert session in tenure("session", "list", "--waiting").out

    at_tool = tenure("workflow", "resume", "agents/agent_chat", session[:6], "{}")
    assert "echo ran >> trace" in at_tool.out
    assert "--gate g2" in tenure("session", "answer", session, "{}", status=2).err
    assert not (tmp_path / "trace").exists()

    approval = next(line for line in at_tool.out.splitlines() if line.startswith("Approve"))
    for _ in range(2):
        assert tenure(*shlex.split(approval)[3:]).out == "done: go\n"
    assert (tmp_path / "trace").read_text() == "ran\n"
    tenure("session", "answer", session, '{"rejected": true}', "--gate", "g2", status=2)
    assert "waits for a message" in tenure("session", "answer", session, "{}", status=2).err

    shown = tenure("workflow", "status", "agents/agent_chat", session, "--json").json
    assert shown == tenure("agent", "session", "show", session, "--json").json
    events = tenure("session", "log", session, "--json").json["items"]
    assert [event["seq"] for event in events] == list(range(1, shown["seq"] + 1))
    assert "calls shell" in tenure("session", "log", session).out

    assert tenure("session", "cancel", session, "--json").json["status"] == "cancelled"
    tenure("session", "send", session, "more", status=2)


def test_several_open_gates_need_naming_and_an_interrupt_closes_them(model, agent):
    agent()
    model.respond = lambda body: calls("shell", command="true") + calls("shell", command="false")
    session = start().session_id

    assert "g1 (tool), g2 (tool)" in tenure("session", "answer", session, "{}", status=2).err
    gates = tenure("session", "interrupt", session, "--json").json["gates"]
    assert [gate["kind"] for gate in gates] == ["message"]


def test_a_failed_session_exits_1_and_can_be_resumed(model, agent):
    agent()
    model.respond = lambda body: Error(401, "authentication_error", "invalid x-api-key")
    failed = tenure("agent", "start", "helper", "--message", "go", "--json", status=1)
    assert failed.json["status"] == "failed"
    assert f"tenure session resume {failed.session_id}" in failed.err

    model.respond = each_turn(echo)
    assert tenure("session", "resume", "--last").out == "done: go\n"


def test_reading_starts_no_work_and_a_message_to_a_killed_session_is_worked(model, agent):
    agent()
    asked = hang_once(model)
    with child("agent", "start", "helper", "--message", "first", "--scope", "s") as process:
        assert asked.wait(PATIENCE)
        process.kill()
        session = finished(process).session_id

    before = tenure("session", "show", session, "--json").json
    tenure("session", "list")
    tenure("session", "log", session)
    assert tenure("session", "show", session, "--json").json == before
    assert (before["status"], len(model.requests)) == ("running", 1)

    assert tenure("session", "send", session, "second").out == "done: first\ndone: second\n"


def test_a_follower_takes_over_when_the_other_process_dies(model, agent):
    agent()
    asked = hang_once(model)
    with child("agent", "start", "helper", "--message", "go") as first:
        assert asked.wait(PATIENCE)
        with child("session", "resume", "--last") as second:
            session_id_in(second.stderr.readline())
            assert len(model.requests) == 1
            first.kill()
            # Its stdin is open and silent all the while.
            assert finished(second).out == "done: go\n"


def test_ctrl_c_leaves_the_session_and_says_how_to_resume(model, agent):
    agent()
    asked = hang_once(model)
    with child("agent", "start", "helper", "--message", "go", "--json") as process:
        assert asked.wait(PATIENCE)
        process.send_signal(signal.SIGINT)
        stopped = finished(process)

    assert stopped.status == 130
    assert f"tenure session resume {stopped.session_id}" in stopped.json["detail"]
    assert "Traceback" not in stopped.err
    assert tenure("session", "resume", stopped.session_id).out == "done: go\n"
