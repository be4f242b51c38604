import boto3
import pytest

from tenure.errors import NotFound
from tenure.storage.keys import digest
from tests.portability.engagement import SECRET, build, seen
from tests.support.cli import tenure, terminal
from tests.support.learning import client_of


def everything_stored(rig, folder):
    rig.tenure.index.stamps("documents", "acme-corp")
    settings = rig.tenure.settings
    if not settings.table:
        rig.tenure.store.table.close()
        files = [path for path in folder.rglob("*") if path.is_file()]
        return b"".join(path.read_bytes() for path in files).decode(errors="replace")
    objects = boto3.client("s3").list_objects_v2(Bucket=settings.bucket).get("Contents", [])
    return str([objects, boto3.client("dynamodb").scan(TableName=settings.table)["Items"]])


def test_erasing_removes_every_trace_of_one_scope_and_nothing_of_another(rig, tmp_path):
    facts = {"provider": "sqlite", "connection": str(tmp_path / "facts.db")}
    waiting = build(rig, "acme", long_term_memory=facts)
    rig.tenure.search.catch_up("acme")
    build(rig, "acme-corp", "parsnip")
    other = seen(rig, "acme-corp")
    assert SECRET in everything_stored(rig, tmp_path)

    client_of(rig).portability.erase("acme")

    left = everything_stored(rig, tmp_path)
    assert SECRET not in left and digest("acme") not in left and waiting.id not in left
    assert seen(rig, "acme-corp") == other
    assert [scope.name for scope in rig.tenure.scopes.all()] == ["acme-corp"]
    with pytest.raises(NotFound):
        rig.sessions.get(waiting.id)


def test_the_commands_confirm_before_erasing_and_bring_a_scope_back(tmp_path, monkeypatch):
    monkeypatch.setenv("TENURE_HOME", str(tmp_path / "home"))
    tenure("memory", "record", "Buy the ferry", "--scope", "acme")
    tenure("export", "--scope", "acme", tmp_path / "acme.jsonl.gz")

    assert "--yes" in tenure("erase", "--scope", "acme", status=2).err
    for typed, status in (("ACME", 2), ("acme", 0)):
        with terminal("erase", "--scope", "acme") as person:
            person.expect("Type the scope's name")
            person.type(f"{typed}\n")
            assert person.exit_status() == status
    assert tenure("scope", "list", "--json").json["items"] == []
    tenure("import", tmp_path / "acme.jsonl.gz")
    assert "Buy the ferry" in tenure("memory", "show", "--scope", "acme").out
