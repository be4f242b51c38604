"""Real processes, killed and replaced."""

import re
import subprocess
import threading

from tenure import Client
from tests.support.cli import child, each_turn, finished, served
from tests.support.messages_api import calls, says
from tests.support.rig import eventually

TOKEN = "a-token-for-this-test"


def test_a_restarted_server_carries_on_unasked_and_repeats_no_recorded_call(
    model, agent, tmp_path, monkeypatch
):
    monkeypatch.setenv("TENURE_TOKEN", TOKEN)
    agent(requires_approval=[])
    thinking, killed = threading.Event(), threading.Event()

    def last_words(text):
        thinking.set()
        killed.wait(60)
        return says("Done.")

    model.respond = each_turn(lambda text: calls("shell", command="echo ran >> log"), last_words)
    with child("serve", "--port", "0", stderr=subprocess.DEVNULL) as server:
        url = re.search(r"http://\S+", server.stdout.readline())[0]
        started = Client(url, TOKEN).sessions.start("helper", "acme", "go")
        assert thinking.wait(60)
    killed.set()

    with served() as url, Client(url, TOKEN) as client:
        assert eventually(lambda: client.sessions.get(started.id).reply) == "Done."
    assert (tmp_path / "log").read_text() == "ran\n"


def test_a_session_goes_on_under_another_hash_seed_and_nothing_runs_again(model, agent, tmp_path):
    agent()
    model.respond = each_turn(
        lambda text: calls("write_file", path="log", content="once"),
        lambda text: calls("shell", command="echo ran >> log"),
        lambda text: says("Done."),
    )

    def run(seed, *args):
        with child(*args, "--json", env={"PYTHONHASHSEED": seed}) as process:
            return finished(process).json

    waiting = run("1", "agent", "start", "helper", "--message", "go")
    resumed = run("2", "session", "resume", waiting["id"])
    ended = run("3", "session", "answer", waiting["id"], "{}", "--gate", waiting["gates"][0]["id"])

    assert resumed["gates"] == waiting["gates"] and ended["reply"] == "Done."
    assert (tmp_path / "log").read_text() == "onceran\n" and len(model.requests) == 3
