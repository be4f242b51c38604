"""What format 1 stored must open in every later release. Never make these fixtures again."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from tenure.errors import NewerFormat
from tests.portability.engagement import SECRET, seen
from tests.support.learning import client_of
from tests.support.rig import open_rig
from tests.support.scripts import call

FIXTURES = Path(__file__).parent / "format-1"


def unpack_home(folder):
    with tarfile.open(FIXTURES / "home.tar.gz") as archive:
        archive.extractall(folder / "home", filter="data")


@pytest.mark.parametrize("kept_as", ["data folder", "export"])
def test_it_opens_whole_and_what_waited_goes_on(tmp_path, kept_as):
    if kept_as == "data folder":
        unpack_home(tmp_path)
    with open_rig("local", tmp_path) as rig:
        if kept_as == "export":
            client_of(rig).portability.restore(FIXTURES / "acme.jsonl.gz")
        found = seen(rig, "acme")
        assert all(found.values())
        assert [(each.id, each.status) for each in found["entries"]] == [
            ("a", "reversed"),
            ("b", "standing"),
        ]
        assert found["facts"][0].value == SECRET and found["documents"][0].characters > 600_000

        run, talk = found["sessions"]
        rig.script(call("risky", label="moved"), call("read_file", path="n"))
        assert rig.answer(run, {"verdict": "good"}).output == "good"
        assert rig.answer(talk, {}).reply == "done: Go on."
        assert SECRET in rig.events(talk, "tool_result")[-1].text


def test_a_long_session_s_packed_events_open(tmp_path):
    unpack_home(tmp_path)
    with open_rig("local", tmp_path) as rig:
        [(_, session)] = rig.sessions.newest_first(scope="long")
        said = [event.text for event in rig.events(session, "message")]
        assert said == [f"Message {number}." for number in range(30)]
        assert rig.send(session, "More.").reply == "done: More."


def test_a_data_folder_of_a_later_format_is_refused_untouched(tmp_path):
    unpack_home(tmp_path)
    with closing(sqlite3.connect(file := tmp_path / "home/tenure.db")) as database:
        database.execute("PRAGMA user_version = 2")
    before = file.read_bytes()

    with pytest.raises(NewerFormat), open_rig("local", tmp_path):
        pass
    assert file.read_bytes() == before
