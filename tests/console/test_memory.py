from playwright.sync_api import expect

from tests.console.acts import press, see, write


def test_the_timeline_records_reverses_resolves_and_goes_back_in_time(local_rig, client, visit):
    entries = [
        {"id": "file", "kind": "decision", "text": "Send a nightly file", "date": "2025-03-01"},
        {"id": "who", "kind": "question", "text": "Who pays?", "date": "2025-04-01"},
    ]
    client.memory.record("acme", entries)
    page = visit("engagement?scope=acme")
    timeline, view = page.get_by_role("list", name="Timeline"), page.get_by_role("complementary")

    write(page, "New entry", "Use the north pier")
    press(page, "Record")
    see(view, "Use the north pier")
    for entry, label, text, verb in [
        ("Send a nightly file", "What holds now", "Use a queue", "Reverse"),
        ("Who pays?", "The answer", "Finance does", "Resolve"),
    ]:
        press(page, entry)
        write(page, label, text)
        press(page, verb)
        see(page.get_by_role("dialog"), text)
        page.keyboard.press("Escape")
    press(page, "What it reversed")
    see(page.get_by_role("dialog"), "Send a nightly file")
    press(page, "Close")

    page.get_by_label("As it stood on").fill("2025-03-15")
    expect(timeline.get_by_role("listitem")).to_have_count(1)
    expect(view).to_contain_text("nightly file")
    expect(view).not_to_contain_text("queue")


def test_a_long_ledger_comes_a_page_at_a_time_and_is_searched_whole(local_rig, client, visit):
    talk = local_rig.start("Decision: we take the early ferry.")
    source = {"session": talk.id, "events": [2]}
    oldest = {"kind": "decision", "text": "The early ferry", "date": "2000-01-01", "source": source}
    client.memory.record(
        "acme", [oldest, *({"kind": "decision", "text": f"No. {n}"} for n in range(1100))]
    )
    page = visit("engagement?scope=acme")
    rows = page.get_by_role("list", name="Timeline").get_by_role("listitem")

    expect(rows).to_have_count(100)
    press(page, "Show more")
    expect(rows).to_have_count(200)
    page.get_by_label("Search").press_sequentially("early ferry\n")
    press(page, "The early ferry")
    page.get_by_role("link", name="See the conversation").click()
    expect(page.locator(".marked")).to_contain_text("we take the early ferry")


def test_documents_are_dropped_in_pinned_and_searched(client, visit):
    client.scopes.create("acme")
    page = visit("library?scope=acme")
    files = page.evaluate_handle(
        """() => {
          const files = new DataTransfer();
          files.items.add(new File(["not a PDF"], "broken.pdf"));
          files.items.add(new File(["The ferry leaves at noon."], "boats.md"));
          return files;
        }"""
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": files})

    see(page, "boats.md: added")
    expect(page.get_by_text("broken.pdf:")).to_contain_text("PDF")
    page.get_by_role("searchbox").press_sequentially("ferries\n")
    see(page, "leaves at noon")
    press(page, "Pin boats.md")
    see(page, "pinned")
    assert client.documents.list("acme").items[0].pinned


def test_a_proposed_habit_becomes_a_rule_in_the_words_shown(local_rig, client, visit):
    local_rig.tenure.agents.put(local_rig.agent(long_term_memory={}))
    client.facts.set("analyst", "pier", "north", "acme")
    for _ in range(2):
        client.feedback.give(local_rig.start().id, "correct", "Lead with the costs.")
    page = visit("inbox")

    expect(page.get_by_role("textbox", name="Rule")).to_have_value("Lead with the costs.")
    write(page, "Rule", "Always lead with the costs.")
    press(page, "Make it a rule")
    see(page, "Nothing waits for you")
    page.get_by_role("link", name="Habits").click()

    see(page, "Always lead with the costs.")
    press(page, "Forget pier")
    see(page, "stored none")
    press(page, "Undo the last change")
    expect(page.get_by_role("button", name="Remove rule")).to_have_count(0)


def test_a_schedule_shows_its_last_and_next_run(local_rig, client, visit):
    local_rig.tenure.agents.put(local_rig.agent())
    client.schedules.create("watch", scope="acme", rate="1 day", agent="analyst", message="Look.")
    page = visit("schedules?scope=acme")
    see(page, "Last run: none")

    press(page, "Run now")
    see(page, "completed")
    expect(page.get_by_text("Next run: none")).to_have_count(0)
    press(page, "Pause")
    see(page, "Next run: none")
