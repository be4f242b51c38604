import errno
from unittest.mock import Mock

import pytest

from tenure.errors import InvalidInput, Unavailable
from tenure.storage.folder_blobs import FolderBlobs
from tenure.storage.s3_blobs import S3Blobs
from tests.support.aws import create_bucket


@pytest.fixture(params=["folder", "s3"])
def blobs(request, tmp_path):
    if request.param == "folder":
        return FolderBlobs(tmp_path / "blobs")
    request.getfixturevalue("aws")
    create_bucket("tenure")
    return S3Blobs("tenure")


def test_a_blob_is_its_last_write_until_it_is_deleted(blobs):
    assert blobs.get("a/b.json") is None
    for data in (bytes(range(256)), b""):
        blobs.put("a/b.json", data)
        assert blobs.get("a/b.json") == data
    assert blobs.get("a") is None

    blobs.delete("a/b.json")
    blobs.delete("a/b.json")
    assert blobs.get("a/b.json") is None


def test_a_folder_lists_only_what_is_below_it(blobs):
    for name in ("a/z", "a/b/c", "ab/c"):
        blobs.put(name, b"x")
    assert blobs.names("a") == blobs.names("a/") == ["a/b/c", "a/z"]
    assert blobs.names("") == ["a/b/c", "a/z", "ab/c"]
    assert blobs.names("missing") == []


def test_a_name_cannot_leave_the_root(blobs):
    for name in ("../x", "a/../../x", "a//b", ""):
        with pytest.raises(InvalidInput):
            blobs.put(name, b"x")


def test_a_write_to_a_full_disk_leaves_the_old_blob_and_no_draft(tmp_path, monkeypatch):
    blobs = FolderBlobs(tmp_path)
    blobs.put("a", b"old")
    monkeypatch.setattr("os.fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))

    with pytest.raises(Unavailable, match="No space left"):
        blobs.put("a", b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
