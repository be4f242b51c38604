import pytest

from tests.support.scripts import call, results


def test_gathered_tasks_are_at_work_together(rig):
    code = """
    import threading
    threads, coroutines = threading.Barrier(4), asyncio.Barrier(4)
    @task
    def blocking(n):
        threads.wait(30)
        return n
    @task.with_options(timeout=30)
    async def awaiting(n):
        await coroutines.wait()
        return (n, {n: n})
    @workflow
    async def flow(ctx):
        return await asyncio.gather(blocking.map(range(4)), awaiting.map(range(4)))
    """
    assert rig.run(code).output == [[0, 1, 2, 3], [[n, {str(n): n}] for n in range(4)]]


def test_a_task_that_is_a_method_keeps_its_object_however_it_is_used(local_rig):
    code = """
    class Scale:
        def __init__(self, factor):
            self.factor = factor
        @task.with_options(fallback=lambda self, n: -self.factor)
        def times(self, n: int):
            return self.factor * int(n)
    @workflow
    async def flow(ctx):
        two, ten = Scale(2), Scale(10)
        await (await agent("Count.", model=MODEL, tools=[ten.times]))("count")
        return [
            await two.times(1),
            await ten.times.map([1, 2, "bad"]),
            await two.times.with_options(name="by {self.factor}")(n=4),
        ]
    """
    local_rig.script([call("times", n=7)])
    assert local_rig.run(code).output == [2, [10, 20, -10], 8]
    assert [block["content"] for block in results(local_rig.model.requests[-1])] == ["70"]


def test_retries_timeouts_and_fallbacks(local_rig, folder):
    code = """
    @task.with_options(retry_max_attempts=2, retry_delay=0)
    def flaky():
        note("try")
        if len(noted()) < 3:
            raise ConnectionError("down")
        return "up"
    @task.with_options(timeout=0.05)
    def slow(what):
        time.sleep(5)
    @workflow
    async def flow(ctx):
        results = [await flaky(), await slow.with_options(fallback=str.upper)("cached")]
        try:
            await slow("fresh")
        except TimeoutError as error:
            return [*results, str(error)]
    """
    timed_out = "Task `slow` timed out after 0.05 seconds."
    assert local_rig.run(code).output == ["up", "CACHED", timed_out]
    assert folder.effects == ["try"] * 3


@pytest.mark.parametrize(
    ("raising", "kind", "detail", "expected"),
    [
        ("raise Refused(429)", "Refused", "error.status", ["refused: 429", 429]),
        ("{}['key']", "KeyError", "error.args", ["'key'", ["key"]]),
        ("open('/no/such')", "FileNotFoundError", "error.errno", [None, 2]),
        ("json.loads('{')", "json.JSONDecodeError", "error.pos", [None, 1]),
        ("b'\\xff'.decode()", "UnicodeDecodeError", "0", [None, 0]),
        ("pydantic.TypeAdapter(int).validate_python('x')", "ValueError", "0", [None, 0]),
    ],
)
def test_a_recorded_failure_replays_as_the_same_failure(
    local_rig, folder, raising, kind, detail, expected
):
    code = f"""
    import json, pydantic
    class Refused(Exception):
        def __init__(self, status):
            super().__init__(f"refused: {{status}}")
            self.status = status
    def fail():
        {raising}
    @task
    def failing():
        note("ran")
        fail()
    @workflow
    async def flow(ctx):
        try:
            await failing()
        except {kind} as error:
            seen = [str(error), {detail}]
        await pause("wait", seen)
        try:
            fail()
        except Exception as original:
            return [seen, str(original)]
    """
    seen, original = local_rig.answer(local_rig.run(code), {}).output
    assert seen == [expected[0] or original, expected[1]]
    assert folder.effects == ["ran"]


def test_resuming_a_failed_run_tries_only_what_failed(rig, folder):
    code = """
    @task
    async def fetch():
        return (HERE / "data").read_text()
    @task
    async def report():
        return await effect("inner") + await fetch()
    @workflow
    async def flow(ctx):
        await effect("before")
        try:
            return await report()
        except OSError as error:
            await effect("complained")
            raise RuntimeError("no data") from error
    """
    run = rig.run(code)
    assert run.error == "Workflow `flow` failed at flow.py, line 28, in flow: RuntimeError: no data"
    (folder.path / "data").write_text("!")
    assert rig.resume(run).output == "inner!"
    assert folder.effects == ["before", "inner", "complained"]


def test_a_gated_task_runs_only_if_it_is_approved(rig, folder):
    code = """
    @task.with_options(requires_approval=lambda to: to != "me")
    async def send(to: str):
        note(to)
        return "sent"
    @workflow
    async def flow(ctx):
        results = await asyncio.gather(*map(send, ["me", "a", "b"]), return_exceptions=True)
        return [f"{type(each).__name__}: {each}" for each in results]
    """
    run = rig.run(code)
    assert [(gate.kind, gate.payload["input"]) for gate in run.gates] == [
        ("tool", {"to": "a"}),
        ("tool", {"to": "b"}),
    ]
    run = rig.answer(rig.answer(run, {}, gate=1), {"rejected": True, "reason": "Not them."})
    rejected = "ApprovalRejected: Task `send` was rejected. Not them."
    assert run.output == ["str: sent", rejected, "str: sent"]
    assert folder.effects == ["me", "b"]


def test_a_task_may_pause_and_call_other_tasks(local_rig, folder):
    code = """
    @task.with_options(timeout=600)
    async def phase():
        await effect("drafted")
        return await pause("inner")
    @workflow
    async def flow(ctx):
        return await parallel(phase(), effect("beside"), max_concurrent=2)
    """
    assert local_rig.answer(local_rig.run(code), {"n": 1}).output == [{"n": 1}, "beside"]
    assert sorted(folder.effects) == ["beside", "drafted"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return {'a': [1, {2}]}", ["`flow` (flow.py, line 18)", "['a'][1] is of type `set`"]),
        ("return float('nan')", ["is not JSON: it is nan"]),
        ("await odd()", ["line 20", "task `odd` is not JSON", "type `object`"]),
        ("await pause('p', b'x')", ["line 20", "output of pause `p` is not JSON"]),
        ("await effect()", ["line 20", "missing a required argument: 'what'"]),
        ("raise SystemExit(3)", ["line 20", "SystemExit: 3"]),
        ("await agent('', model=MODEL, budget=1)", ["line 20", "not support `budget`", "limits="]),
        ("await agent('', model='gpt')", ["line 20", "model"]),
        ("await agent('', model=MODEL, tools=[len])", ["`len` cannot be a tool"]),
        ("system_tools(allow_unsandboxed_shell=False)", ["`allow_unsandboxed_shell`", "approval"]),
        ("await flow(ctx)", ["line 20", "`flow` cannot be called", "plain `async def`"]),
        ("task.with_options(cache=True)(len)", ["@task does not support `cache`"]),
    ],
)
def test_a_mistake_is_reported_with_its_place_and_cause(local_rig, body, words):
    code = f"""
    @task
    def odd():
        return object()
    @workflow
    async def flow(ctx):
        {body}
    """
    run = local_rig.run(code)
    assert run.status == "failed"
    assert [each for each in words if each not in run.error] == [], run.error


def test_tasks_on_threads_each_find_a_lazily_imported_module_whole(local_rig, folder):
    slow = "import time\ntime.sleep(0.2)\nWORD = 'whole'"
    (folder.path / "slow.py").write_text(slow)
    code = """
    @task
    def read(n):
        import slow
        return slow.WORD
    @workflow
    async def flow(ctx):
        return await read.map(range(4))
    """
    assert local_rig.run(code).output == ["whole"] * 4


def test_a_module_that_failed_to_import_is_imported_afresh_by_a_retry(local_rig, folder):
    needs_two_tries = "open(__file__.replace('flaky.py', 'ready')).close()\nWORD = 'whole'"
    (folder.path / "flaky.py").write_text(needs_two_tries)
    code = """
    @task.with_options(retry_max_attempts=1, retry_delay=0)
    async def read():
        try:
            import flaky
        finally:
            (HERE / "ready").touch()
        return flaky.WORD
    @workflow
    async def flow(ctx):
        return await read()
    """
    assert local_rig.run(code).output == "whole"


def test_a_task_group_in_a_task_fails_with_what_failed_in_it(local_rig):
    code = """
    @task
    async def grouped():
        async def look_up():
            raise KeyError("lost")
        async with asyncio.TaskGroup() as group:
            group.create_task(look_up())
    @workflow
    async def flow(ctx):
        try:
            await grouped()
        except* KeyError:
            await (await agent("Work.", model=MODEL, tools=[grouped]))("go")
        await grouped()
    """
    local_rig.script(call("grouped"))
    assert local_rig.run(code).error.endswith("in look_up: KeyError: 'lost'")
    (result,) = results(local_rig.model.requests[-1])
    assert result["content"] == "grouped failed: KeyError: 'lost'"


@pytest.mark.parametrize(
    ("name", "shown"), [("send to {to}", "send to all"), ("send {copies:d}", "send {copies:d}")]
)
def test_a_name_is_filled_in_from_defaults_and_never_fails_its_task(local_rig, name, shown):
    code = f"""
    @task.with_options(name={name!r}, requires_approval=True)
    async def send(copies, to="all"):
        pass
    @workflow
    async def flow(ctx):
        await send(None)
    """
    assert [gate.payload["tool"] for gate in local_rig.run(code).gates] == [shown]
