import json

import pytest

from tenure.api.access import OWNER, Caller
from tenure.api.app import handle
from tenure.api.messages import Request
from tenure.client import every
from tenure.errors import Conflict, Forbidden, InvalidInput, NotFound
from tests.support.learning import client_of

WATCH = {"rate": "1h", "agent": "analyst", "message": "Watch."}


def schedules_as(rig, role, *scopes):
    caller = Caller("someone", role, frozenset(scopes))
    return client_of(rig, caller).schedules


def test_a_schedule_is_unseen_from_another_scope(local_rig):
    local_rig.client.schedules.create("watch", scope="acme", **WATCH)
    other = schedules_as(local_rig, "admin", "globex")

    assert other.list().items == []
    for action in (other.get, other.pause, other.resume, other.run, other.runs, other.delete):
        with pytest.raises(NotFound):
            action("watch")
    with pytest.raises(Forbidden):
        other.create("mine", **WATCH)


def test_roles_bound_what_a_schedule_may_do(local_rig):
    with pytest.raises(Forbidden, match="work"):
        schedules_as(local_rig, "read", "default").create("watch", **WATCH)
    with pytest.raises(Forbidden, match="approve"):
        schedules_as(local_rig, "work", "default").create("watch", approve_plan=False, **WATCH)


def test_repeated_requests_make_one_schedule_and_one_run(local_rig):
    def post(path, body):
        headers = {"idempotency-key": "k", "content-type": "application/json"}
        request = Request("POST", path, "", headers, json.dumps(body).encode())
        return handle(local_rig.tenure, OWNER, request).status

    assert [post("/v1/schedules", {"name": "watch", **WATCH}) for _ in range(2)] == [201, 201]
    assert [post("/v1/schedules/watch/runs", {}) for _ in range(2)] == [201, 201]
    assert len(local_rig.client.schedules.runs("watch").items) == 1
    with pytest.raises(Conflict, match="already exists"):
        local_rig.client.schedules.create("watch", **WATCH)


def test_lists_page_and_a_reused_name_starts_afresh(local_rig):
    schedules = local_rig.client.schedules
    for name in ("b", "a", "ab"):
        schedules.create(name, **WATCH)
    for _ in range(3):
        schedules.run("a")
    assert [each.name for each in every(schedules.list, limit=1)] == ["a", "ab", "b"]
    assert [run.number for run in every(schedules.runs, "a", limit=1)] == [3, 2, 1]

    schedules.delete("a")
    schedules.create("a", **WATCH)
    assert schedules.runs("a").items == []


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("a/b", {}, "name is up to 100"),
        ("a", {"agent": "analist"}, "Did you mean `analyst`"),
        ("a", {"message": " "}, "a message to answer"),
        ("a", {"message": "x" * 20_001}, "20000"),
        ("a", {"workflow": "w"}, "either an agent or a workflow"),
        ("a", {"input": {}}, "input does not go with"),
        ("a", {"steps": [{"name": "s", "description": "S.", "depends_on": "t"}]}, "dependency"),
    ],
)
def test_a_mistake_is_refused_and_leaves_nothing(local_rig, name, fields, words):
    with pytest.raises((InvalidInput, NotFound), match=words):
        local_rig.client.schedules.create(name, scope="acme", **WATCH | fields)
    assert local_rig.client.schedules.list().items == local_rig.client.scopes.list().items == []
