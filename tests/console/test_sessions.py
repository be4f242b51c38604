import re
import subprocess
import threading

from playwright.sync_api import expect

from tenure.sessions.events import MessageReceived
from tests.console.acts import press, see, write
from tests.support.cli import child, tenure
from tests.support.messages_api import MessagesApi, says
from tests.support.postgres import free_port
from tests.support.programs import ROOT
from tests.support.scripts import call

DECISIONS = sorted((ROOT / "examples/engagement-docs/decisions").iterdir())


def test_a_newcomer_goes_from_the_link_to_a_cited_report(tabs, tmp_path):
    with child("serve", "--port", "0", env={"TENURE_HOME": str(tmp_path)}) as server:
        page = tabs.new_page()
        server.stdout.readline()
        page.goto(server.stdout.readline().split()[-1])
        see(page, "Welcome to Tenure")
        assert "token" not in page.url
        press(page, "New scope")
        write(page, "Name", "acme & sons/2")
        press(page, "Create")
        page.locator("input[type=file]").set_input_files(DECISIONS)
        see(page, f"{DECISIONS[-1].name}: added")
        page.get_by_role("link", name="Sessions").click()
        write(page, "Question", "How are orders sent to the warehouse?")
        press(page, "Start")
        see(page, "Approve the plan?")

        page.get_by_role("link", name="Inbox").click()
        press(page, "Edit")
        press(page, "Add a step")
        write(page, "Name", "payments")
        write(page, "What to do", "Find how card payments are taken")
        page.get_by_role("group").last.get_by_role("checkbox").first.check()
        press(page, "Approve this plan")
        see(page, "Nothing waits for you")

        page.get_by_role("navigation").get_by_role("link", name="Sessions").click()
        page.get_by_role("link", name="How are orders").click()
        page.locator(".reply .citation", has_text="003-card-payments").first.click()
        expect(page.get_by_role("dialog")).to_contain_text(re.compile("card", re.I))
        press(page, "Close")
        expect(page.locator(".graph g", has_text="payments")).to_have_attribute(
            "data-is", "completed"
        )


def test_a_run_survives_a_reload_and_a_restart_of_the_server(tabs, tmp_path, monkeypatch):
    asked, may_answer = threading.Event(), threading.Event()

    def respond(body):
        asked.set()
        may_answer.wait(60)
        return says("The answer at last.")

    with MessagesApi(respond) as model:
        settings = {
            "TENURE_HOME": tmp_path,
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "x",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
        tenure("memory", "record", "Begin", "--scope", "acme")
        page, serve = tabs.new_page(), ("serve", "--port", free_port())
        with child(*serve, stderr=subprocess.DEVNULL) as server:
            server.stdout.readline()
            page.goto(server.stdout.readline().split()[-1])
            page.get_by_role("navigation").get_by_role("link", name="Sessions").click()
            write(page, "Question", "Well?")
            press(page, "Start")
            see(page, "Working…")
            assert asked.wait(60)
            page.reload()
            see(page, "Working…")
            write(page, "Message", "A draft")
        see(page, "cannot be reached")
        may_answer.set()
        with child(*serve, stderr=subprocess.DEVNULL):
            expect(page.get_by_text("The answer at last.")).to_have_count(1)
            expect(page.get_by_role("alert")).to_have_count(0)
            expect(page.get_by_role("textbox", name="Message")).to_have_value("A draft")


def test_of_two_tabs_that_answer_one_gate_the_second_is_told(local_rig, visit):
    local_rig.script(call("risky", label="rm \u202etxt.a"))
    session = local_rig.start()
    first, second = visit("inbox"), visit("inbox")
    see(first, r"rm \u{202e}txt.a")
    press(second, "Reject…")
    # It must not learn of the first answer before it gives its own.
    second.route(lambda url: "waiting=" in url, lambda route: route.abort())

    press(first, "Approve")
    see(first, "Nothing waits for you")
    press(second, "Send rejection")

    see(second, "Your answer was not taken")
    assert local_rig.settled(session).reply and len(local_rig.ran) == 1


def test_a_double_click_does_not_approve_the_gate_that_moves_up(local_rig, visit):
    local_rig.script(call("risky", label="older"))
    older = local_rig.start()
    local_rig.script(call("risky", label="newer"))
    local_rig.start()
    page = visit("inbox")
    approve, sent = page.get_by_role("button", name="Approve"), []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))

    approve.first.click()
    expect(approve).to_have_count(1)
    approve.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Reject…")
    press(page, "Send rejection")

    see(page, "Nothing waits for you")
    assert local_rig.settled(older).reply and len(sent) == 2 and len(local_rig.ran) == 1


def test_a_reply_is_judged_explained_and_followed_up_by_keyboard(local_rig, client, visit):
    client.memory.record("acme", [{"kind": "decision", "text": "Ferries leave at noon"}])
    client.documents.add("acme", "boats.md", "Ferries are slow. " * 40)
    local_rig.script(call("work", label="look"))
    session = local_rig.start("Ferries?", context={"reference_chars": 300})
    page = visit(f"session?id={session.id}")
    expect(page.get_by_text("did look")).to_be_hidden()
    page.locator("summary", has_text="work").press("Enter")
    see(page, "did look")

    page.get_by_role("button", name="Correct…").focus()
    for key in ("Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("Give the pier.\n")
    expect(page.get_by_role("button", name="Correct…")).to_have_attribute("aria-pressed", "true")
    assert client.feedback.list("analyst", "acme").items[0].text == "Give the pier."
    page.get_by_role("textbox", name="Message").press_sequentially("And trains?\n")
    see(page, "done: And trains?")

    page.get_by_role("link", name="Why did it say that?").first.click()
    see(page.get_by_role("region", name="reference"), "over the budget")
    see(page.get_by_role("region", name="engagement"), "of 16,000")
    page.go_back()
    press(page, "Cancel session")
    see(page, "It was cancelled by owner")


def test_a_pause_takes_feedback(local_rig, client, visit, tmp_path):
    (tmp_path / "flow.py").write_text(
        "from tenure import pause, workflow\n@workflow\nasync def flow(ctx):\n"
        "    return await pause('review', output={'summary': 'A **draft**'})\n"
    )
    client.workflows.register(tmp_path / "flow.py")
    run = local_rig.settled(client.workflows.run("flow", scope="acme"))
    page = visit("inbox")

    expect(page.locator(".gate strong")).to_have_text("draft")
    write(page, "Feedback, if any", "Shorter.")
    press(page, "Go on")

    see(page, "Nothing waits for you")
    assert local_rig.settled(run).output == {"feedback": "Shorter."}


def test_a_session_of_ten_thousand_events_opens_at_its_end(local_rig, tabs, visit):
    session = local_rig.start()
    for start in range(0, 10_000, 80):
        talk = [MessageReceived(text=f"Line {number}.") for number in range(start, start + 80)]
        local_rig.tenure.log.update(session.id, lambda change, talk=talk: [*map(change.log, talk)])
    asked = []
    tabs.on("request", lambda request: "/events" in request.url and asked.append(request.url))

    page = visit(f"session?id={session.id}")

    expect(page.get_by_text("Line 9999.")).to_be_in_viewport()
    assert len(asked) == 1 and page.locator(".event").count() == 100
    press(page, "Show earlier")
    expect(page.locator(".event")).to_have_count(200)
