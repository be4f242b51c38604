import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tenure.errors import NewerFormat, TenureError, Unavailable
from tenure.storage.sqlite_table import SqliteTable
from tenure.storage.table import Item, Key, Put, Query

KEY = Key("p", "a")
WRITE = Put(Item(KEY, "body", "r1"))

WRITE_THEN_DIE = """
import os, pathlib, sys
from tenure.storage.sqlite_table import SqliteTable
from tenure.storage.table import Item, Key, Put
print(flush=True)
sys.stdin.read()
SqliteTable(pathlib.Path(sys.argv[1])).transact([Put(Item(Key("p", sys.argv[2]), "", "r"))])
os.kill(os.getpid(), 9)
"""


def test_processes_that_create_the_file_together_and_are_killed_lose_nothing(tmp_path):
    path = tmp_path / "new" / "tenure.db"
    command = [sys.executable, "-c", WRITE_THEN_DIE, path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [subprocess.Popen([*command, name], **pipes) for name in "abcdef"]
    for worker in workers:
        with worker.stdout:
            worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()

    assert [worker.wait() for worker in workers] == [-9] * 6
    with closing(SqliteTable(path)) as table:
        assert [item.key.sort for item in table.query(Query("p"))] == list("abcdef")
    assert (path.parent.stat().st_mode & 0o077, path.stat().st_mode & 0o077) == (0, 0)


def test_short_lived_threads_leave_no_connections(sqlite_table):
    def open_files():
        return len(os.listdir("/dev/fd"))  # noqa: PTH208

    sqlite_table.get(KEY)
    before = open_files()
    for _ in range(50):
        thread = threading.Thread(target=sqlite_table.get, args=(KEY,))
        thread.start()
        thread.join()
    assert open_files() <= before


def test_a_newer_file_is_refused_untouched(tmp_path):
    path = tmp_path / "newer.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()

    with pytest.raises(NewerFormat):
        SqliteTable(path)
    assert path.read_bytes() == before


def test_a_damaged_file_or_a_bad_path_is_named(tmp_path):
    path = tmp_path / "notes.db"
    path.write_text("not a database" * 100)
    with pytest.raises(TenureError, match=r"notes\.db is damaged"):
        SqliteTable(path)
    with pytest.raises(TenureError, match="a file is where a folder should be"):
        SqliteTable(path / "tenure.db")


def test_a_locked_file_is_a_passing_fault(tmp_path):
    path = tmp_path / "tenure.db"
    with closing(SqliteTable(path, busy_seconds=0.01)) as table:
        with closing(sqlite3.connect(path)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(Unavailable, match="locked"):
                table.transact([WRITE])
        table.transact([WRITE])
        assert table.get(KEY) == WRITE.item


def test_a_full_disk_is_a_passing_fault_that_loses_nothing(tmp_path, monkeypatch):
    connect = sqlite3.connect

    def on_a_small_disk(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 20")
        return connection

    monkeypatch.setattr(sqlite3, "connect", on_a_small_disk)
    with closing(SqliteTable(tmp_path / "tenure.db")) as table:
        table.transact([WRITE])
        with pytest.raises(Unavailable, match="is full"):
            table.transact([Put(Item(KEY, "x" * 300_000, "r2"))])
        assert table.get(KEY) == WRITE.item
