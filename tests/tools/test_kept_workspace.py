"""Workspaces on AWS, which are kept in the blobs between calls."""

import io
import tarfile

import pytest

from tenure.errors import InvalidInput
from tenure.tools import archives
from tests.support.rig import open_rig
from tests.support.scripts import call


def test_a_workspace_lasts_between_calls_and_belongs_to_one_session(tmp_path):
    tools = {"tools": [{"system_tools": {}}]}
    with open_rig("step_functions", tmp_path) as rig:
        rig.script(
            call("write_file", path="a/b.txt", content="kept"), call("read_file", path="a/b.txt")
        )
        first = rig.start(**tools)
        rig.script(call("read_file", path="a/b.txt"))
        second = rig.start(**tools)

        assert "kept" in rig.events(first, "tool_result")[-1].text
        assert rig.events(second, "tool_result")[-1].is_error
        assert "shell" not in {tool["name"] for tool in rig.model.requests[-1].tools}


def test_an_archive_cannot_write_outside_its_folder(tmp_path):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../outside"))
    (tmp_path / "inside").mkdir()

    archives.unpack(data.getvalue(), tmp_path / "inside")

    assert [path.name for path in tmp_path.rglob("*")] == ["inside"]


@pytest.mark.parametrize(
    "members",
    [
        {"link": tarfile.LNKTYPE},
        {"file": tarfile.REGTYPE, "file/below": tarfile.REGTYPE},
        {"folder/file": tarfile.REGTYPE, "folder": tarfile.REGTYPE},
        {"é\0": tarfile.REGTYPE},
    ],
)
def test_an_archive_that_no_folder_could_have_made_is_called_damaged(tmp_path, members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, kind in members.items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, "absent"
            archive.addfile(member)

    with pytest.raises(InvalidInput, match="damaged"):
        archives.unpack(data.getvalue(), tmp_path)
