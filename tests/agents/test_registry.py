import pytest

from tenure.agents.loading import parse_agent
from tenure.agents.registry import Agents, public
from tenure.errors import Conflict, InvalidInput, NotFound
from tenure.storage.folder_blobs import FolderBlobs
from tenure.storage.sqlite_table import SqliteTable
from tenure.storage.store import Store

CONNECTION = "postgresql://me:hunter2@db/facts"


def define(name="analyst", connection=CONNECTION, **fields):
    memory = {"provider": "postgresql", "connection": connection}
    return parse_agent({"model": "offline/extractive", "long_term_memory": memory, **fields}, name)


@pytest.fixture
def agents(tmp_path):
    agents = Agents(Store(SqliteTable(tmp_path / "table.db"), FolderBlobs(tmp_path / "blobs")))
    agents.put(define())
    return agents


def test_agents_are_stored_listed_and_deleted(agents):
    large = define("writer", system_prompt="word " * 30_000)
    agents.put(large)
    assert agents.all() == [define(), large]

    agents.delete("analyst")

    assert (agents.find("analyst"), agents.get("writer")) == (None, large)


def test_create_never_overwrites_and_update_never_creates(agents):
    with pytest.raises(Conflict, match="tenure agent update analyst"):
        agents.put(define(planning=True), create_only=True)
    with pytest.raises(NotFound, match="Did you mean `analyst`"):
        agents.put(define("analist"), update_only=True)

    assert agents.all() == [define()]


@pytest.mark.parametrize("name", ["absent", "", "a\x00", pytest.param("x" * 5_000, id="long")])
def test_an_unknown_name_says_how_to_add_an_agent(agents, name):
    for action in (agents.get, agents.delete):
        with pytest.raises(NotFound, match="tenure agent create"):
            action(name)


def test_a_shown_definition_hides_its_password_and_can_be_put_back(agents):
    shown = public(agents.get("analyst"))
    assert "hunter2" not in shown.model_dump_json() + repr(agents.get("analyst"))

    agents.put(shown.model_copy(update={"planning": True}))

    assert agents.get("analyst") == define(planning=True)


def test_a_masked_password_is_never_stored_nor_moved_to_another_server(agents):
    with pytest.raises(InvalidInput, match="masked"):
        agents.put(public(define(connection=CONNECTION.replace("@db", "@other"))))

    assert agents.get("analyst") == define()
