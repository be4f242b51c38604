import pytest
import yaml

from tests.support.cli import served, tenure
from tests.support.messages_api import MessagesApi, says


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TENURE_HOME", str(tmp_path / "home"))
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def model(monkeypatch):
    """The stand-in model server. Assign to `model.respond` to change what it says."""
    with MessagesApi(lambda body: says("Hello.")) as api:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "stand-in")
        yield api


@pytest.fixture(params=["local", "over HTTP"])
def either_way(request, model, tmp_path, monkeypatch):
    if request.param == "local":
        yield
        return
    monkeypatch.setenv("TENURE_TOKEN", "a-token-for-this-test")
    with served() as url:
        monkeypatch.setenv("TENURE_URL", url)
        monkeypatch.setenv("TENURE_HOME", str(tmp_path / "another-home"))
        yield


@pytest.fixture
def agent(tmp_path):
    """Creates the agent `helper`, with a shell in the test's folder."""

    def create(**fields):
        definition = {
            "model": "anthropic/stand-in",
            "planning": True,
            "approve_plan": True,
            "long_term_memory": {"provider": "dynamodb"},
            "tools": [{"system_tools": {"workspace": "."}}],
        }
        (tmp_path / "helper.yaml").write_text(yaml.safe_dump(definition | fields))
        return tenure("agent", "create", "helper", "--file", "helper.yaml")

    return create


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "boats.md").write_text("# Ferries\n\nThe ferry leaves the north pier at noon.\n")
    (folder / "trains.md").write_text("# Trains\n\nThe night train stops at every halt.\n")
    return folder
