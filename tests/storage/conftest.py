import pytest

from tenure.storage.dynamo_table import DynamoTable
from tenure.storage.folder_blobs import FolderBlobs
from tenure.storage.sqlite_table import SqliteTable
from tenure.storage.store import Store
from tests.support.aws import create_table, mocked_aws


@pytest.fixture
def aws():
    with mocked_aws():
        yield


@pytest.fixture
def sqlite_table(tmp_path):
    table = SqliteTable(tmp_path / "tenure.db")
    yield table
    table.close()


@pytest.fixture
def dynamo_table(aws):
    create_table("tenure")
    return DynamoTable("tenure")


@pytest.fixture
def store(sqlite_table, tmp_path):
    return Store(sqlite_table, FolderBlobs(tmp_path / "blobs"))
