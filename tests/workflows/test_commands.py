import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tenure.api.access import Caller
from tenure.errors import Forbidden
from tests.support.cli import each_turn, served, tenure
from tests.support.learning import client_of
from tests.support.messages_api import calls, says

EXAMPLES = Path(__file__).parents[2] / "examples" / "workflows"
ECHO = """
    @workflow.with_options(name="echo")
    async def flow(ctx: ExecutionContext[dict]):
        '''Say it back.'''
        print("chatter")
        return [ctx.input, ctx.scope]
"""


def test_the_researcher_example_keeps_each_scope_apart(model):
    tenure("workflow", "register", EXAMPLES / "researcher.py")
    model.respond = each_turn(
        lambda words: calls("store_memory", key="asked", value=words), lambda words: says("Noted.")
    )
    for scope in ("acme", "globex"):
        question = f'{{"question": "About {scope}?"}}'
        assert "Noted." in tenure("workflow", "run", "researcher", question, "--scope", scope).out
    facts = tenure("facts", "list", "researcher", "--scope", "acme", "--json").json["items"]
    assert [fact["value"] for fact in facts] == ["About acme?"]


def test_the_reviewed_example_runs_from_any_folder(model, tmp_path, monkeypatch):
    tenure("workflow", "register", EXAMPLES / "reviewed.py")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    model.respond = each_turn(
        lambda words: calls("create_plan", steps=[{"name": "read", "description": "Read"}]),
        lambda words: calls("store_memory", key="size", value="large"),
        lambda words: calls("write_file", path="draft.md", content="A draft."),
        lambda words: says("A draft."),
    )
    run = tenure("workflow", "run", "reviewed", '{"topic": "tea", "scope": "acme"}', "--json").json
    assert [gate["kind"] for gate in run["gates"]] == ["plan"]
    assert "A draft." in tenure("workflow", "resume", "reviewed", run["id"], "{}").out
    model.respond = each_turn(says)
    done = tenure("workflow", "resume", "reviewed", run["id"], '{"feedback": "Short."}', "--json")
    assert done.json["output"] == "Write it up. Short."
    assert (tmp_path / "draft.md").exists()
    with closing(sqlite3.connect(tmp_path / "facts.db")) as database:
        rows = database.execute("SELECT agent, scope, key FROM memory").fetchall()
    assert rows == [("analyst", "acme", "size")]


def test_workflows_are_registered_and_run_over_http(model, folder, monkeypatch):
    monkeypatch.setenv("TENURE_TOKEN", "a-token-for-this-test")
    with served() as url:
        monkeypatch.setenv("TENURE_URL", url)
        assert "echo" in tenure("workflow", "register", folder.write(ECHO)).out
        assert "Say it back." in tenure("workflow", "list").out
        run = tenure("workflow", "run", "echo", "[1]", "--scope", "acme", "--json").json
        assert tenure("workflow", "status", "echo", run["id"], "--json").json == run
        assert run["output"] == [[1], "acme"]
        assert "is a run of `echo`" in tenure("workflow", "status", "x", run["id"], status=2).err
        tenure("workflow", "delete", "echo")
        assert "no workflow named `echo`" in tenure("workflow", "run", "echo", status=2).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(model, folder, encoding):
    code = "from tenure import *\r\n@workflow\r\nasync def flow():\r\n print(1); return 'café'\r\n"
    folder.file.write_bytes(code.encode(encoding))
    tenure("workflow", "register", folder.file)
    assert tenure("workflow", "run", "flow", "--json").json["output"] == "café"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = 1\ndef broken(:\n", ["flow.py, line 2", "SyntaxError"]),
        ("\n\nimport no_such_module\n", ["flow.py, line 3", "no_such_module"]),
        ("from flux import task\n", ["line 1", "from `tenure`"]),
        ("from tenure.tasks.ai import agent\n", ["line 1", "from `tenure` itself"]),
        ("from .helpers import x\n", ["line 1", "without the dot"]),
        ("from tenure import *\n@workflow()\nasync def f(): ...\n", ["Write `@workflow`"]),
        ("import sys\nsys.exit(4)\n", ["line 2", "SystemExit"]),
        ("x = 1\n", ["has no workflow"]),
        ("from tenure import *\n@workflow\ndef plain(ctx): ...\n", ["line 2", "`async def`"]),
        ("from tenure import *\nworkflow.with_options(schedule=1)\n", ["line 2", "`schedule`"]),
    ],
)
def test_a_file_that_does_not_import_is_named_with_the_cause(model, folder, code, words):
    folder.file.write_text(code)
    error = tenure("workflow", "register", folder.file, status=2).err
    assert [each for each in words if each not in error] == [], error
    assert tenure("workflow", "list", "--json").json["items"] == []


def test_only_a_local_administrator_registers_code(rig, folder):
    def client(role, scopes):
        return client_of(rig, Caller("ann", role, scopes)).workflows

    folder.write(ECHO)
    refused = [("approve", "*"), ("admin", frozenset({"acme"}))]
    for caller in refused if rig.tenure.files_persist else [*refused, ("admin", "*")]:
        with pytest.raises(Forbidden):
            client(*caller).register(folder.file)
    worker = client("work", frozenset({"acme"}))
    assert [(each.name, each.description) for each in worker.list().items] == [
        ("echo", "Say it back.")
    ]
    with pytest.raises(Forbidden):
        worker.run("echo")
    assert rig.settled(worker.run("echo", 1, "acme")).output == [1, "acme"]
