"""What a person does on a page."""

from playwright.sync_api import expect


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def write(place, label, text):
    place.get_by_role("textbox", name=label, exact=True).last.fill(text)


def see(place, text):
    expect(place.get_by_text(text).first).to_be_visible()
