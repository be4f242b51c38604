"""The HTTP API, behind `tenure serve` and behind API Gateway."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import pytest

from tenure import Client
from tenure.api.subjects import all_endpoints
from tenure.errors import GateClosed, NotFound, Unauthorized
from tests.support.http import TOKEN, serving
from tests.support.scripts import call

PLAN = [{"name": "a", "description": "Do a"}]


def start(api, rig, **body):
    started = api.post("/v1/sessions", json={"agent": "analyst", "message": "go", **body}).json()
    return rig.settled(SimpleNamespace(id=started["id"]))


def test_a_session_is_started_approved_and_read(api, rig):
    rig.script(call("create_plan", steps=PLAN))
    path = f"/v1/sessions/{start(api, rig, scope='a/b #1').id[:8]}"
    waiting = api.get(path).json()

    answered = api.post(f"{path}/gates/{waiting['gates'][0]['id']}", json={}).json()
    rig.settled(SimpleNamespace(id=answered["id"]))

    assert (waiting["scope"], waiting["status"]) == ("a/b #1", "waiting")
    assert answered["status"] == "running"
    assert api.get(path).json()["reply"] == "done: go"
    events = api.get(f"{path}/events", params={"after": 1}).json()["items"]
    assert [event["seq"] for event in events] == list(range(2, len(events) + 2))
    assert "token" not in api.get(path).text.replace("_tokens", "")


def test_of_twenty_answers_at_once_one_wins_and_the_others_get_409(api, rig):
    rig.script(call("create_plan", steps=PLAN))
    session = start(api, rig)

    def answer(number):
        steps = [{"name": f"mine-{number}", "description": "Mine"}]
        path = f"/v1/sessions/{session.id}/gates/{session.gates[0].id}"
        return api.post(path, json={"steps": steps}).status_code

    with ThreadPoolExecutor(20) as pool:
        statuses = list(pool.map(answer, range(20)))

    assert sorted(statuses) == [200] + [409] * 19
    assert rig.settled(session).plan.steps[0].name == f"mine-{statuses.index(200)}"


def test_an_idempotency_key_starts_one_session_and_is_refused_for_another_body(api):
    def post(scope):
        body = {"agent": "analyst", "scope": scope}
        return api.post("/v1/sessions", json=body, headers={"idempotency-key": "k"})

    first, again, other = post("acme"), post("acme"), post("other")

    assert first.json()["id"] == again.json()["id"]
    assert other.is_client_error and "Idempotency-Key" in other.json()["detail"]
    assert len(api.get("/v1/sessions").json()["items"]) == 1


def test_pages_hold_every_item_once(api):
    started = {api.post("/v1/sessions", json={"agent": "analyst"}).json()["id"] for _ in range(5)}
    seen, cursor = [], ""
    while cursor is not None:
        page = api.get("/v1/sessions", params={"limit": 2, "cursor": cursor}).json()
        seen += [session["id"] for session in page["items"]]
        cursor = page["next"]

    assert sorted(seen) == sorted(started)


BAD_REQUESTS = [
    ("POST", "/v1/sessions", b"{", 400, "not valid JSON"),
    ("POST", "/v1/sessions", b"[]", 400, "JSON object"),
    ("POST", "/v1/sessions", b'{"agnet": "analyst"}', 400, "agnet"),
    ("POST", "/v1/sessions", b'{"agent": "nobody"}', 404, "nobody"),
    ("POST", "/v1/sessions", b'{"agent": "analyst", "scope": ""}', 400, "scope"),
    ("POST", "/v1/sessions", b'{"agent": "\\ud800"}', 400, "surrogate"),
    ("POST", "/v1/sessions", b'{"a":' * 200 + b"1" + b"}" * 200, 400, "levels deep"),
    ("POST", "/v1/sessions", b" " * 7 * 2**20, 413, "6 MB"),
    ("PUT", "/v1/agents/x", b'{"model": "anthropic/m", "planing": true}', 400, "planning"),
    ("GET", "/v1/sessions/ffff", b"", 404, "no session"),
    ("GET", "/v1/sessions?cursor=zzz", b"", 400, "cursor"),
    ("DELETE", "/v1/sessions", b"", 405, "GET, POST"),
    ("GET", "/v2/nothing", b"", 404, "no route"),
]


def test_a_bad_request_gets_a_problem_document_that_names_the_cause(api):
    for method, path, body, status, cause in BAD_REQUESTS:
        response = api.request(method, path, content=body)

        assert response.headers["content-type"] == "application/problem+json"
        assert response.status_code == response.json()["status"] == status, cause
        assert cause in response.json()["detail"]


def test_requests_at_once_each_get_their_own_reply(local_rig):
    with serving(local_rig.tenure) as url, Client(url, TOKEN) as client:
        client.agents.put("a", {"model": "anthropic/m"})

        def round_trip(number):
            return client.sessions.get(client.sessions.start("a", f"s{number}").id).scope

        with ThreadPoolExecutor(16) as pool:
            assert list(pool.map(round_trip, range(64))) == [f"s{number}" for number in range(64)]


def test_the_client_raises_the_servers_errors(local_rig):
    local_rig.script(call("risky", label="a"))
    session = local_rig.start()
    with serving(local_rig.tenure) as url, Client(url, TOKEN) as client:
        client.sessions.answer(session.id, session.gates[0].id, {})

        assert client.sessions.wait(session.id).reply == "done: go"
        with pytest.raises(GateClosed):
            client.sessions.answer(session.id, session.gates[0].id, {"rejected": True})
        with pytest.raises(NotFound):
            client.sessions.get("../../health")
        with pytest.raises(Unauthorized), Client(url, "another-token") as stranger:
            stranger.sessions.list()


def test_openapi_needs_no_token_and_describes_every_route(local_rig):
    with serving(local_rig.tenure) as url:
        assert httpx2.get(f"{url}/health").status_code == 200
        described = httpx2.get(f"{url}/openapi.json").json()

    paths = described["paths"]
    # Two classes of one name would be told apart by their modules, in every generated client.
    assert [name for name in described["components"]["schemas"] if "__" in name] == []
    for endpoint in all_endpoints():
        path = endpoint.rule.replace("<", "{").replace(">", "}")
        assert paths[path][endpoint.method.lower()]["summary"]


def test_a_repeated_import_of_talk_gets_the_first_reply(api):
    def post(text, key):
        said = {"conversation": "call", "speaker": "Ann", "at": "2025-03-02", "text": text}
        body = {"scope": "acme", "messages": [said | {"id": id} for id in (key, "clash")]}
        return api.post("/v1/history", json=body, headers={"idempotency-key": key}).json()

    post("First words.", "a")

    expected = {"added": 1, "known": 1, "differing": ["clash"]}
    assert post("Other words.", "b") == post("Other words.", "b") == expected
