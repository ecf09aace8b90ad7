"""The queue of unexpected species, in a browser."""

import subprocess

from conftest import WINGBEAT
from playwright.sync_api import expect
from survey.rare_bird import thick_knee_in_peru

import wingbeat


def test_an_unexpected_bird_is_listed_and_counts_after_a_yes(here, data, birdnet, start, page):
    wingbeat.scan_to_folder(thick_knee_in_peru(data), "run", birdnet)
    server = start(*WINGBEAT, "review", "run", "--no-browser", stdout=subprocess.PIPE, text=True)
    server.stdout.readline()
    link = server.stdout.readline().strip()
    page.goto(link)
    page.locator("#unexpected tr", has_text="Eurasian Thick-knee").get_by_role("link").click()
    expect(page.locator("#shown img")).to_have_js_property("naturalWidth", 1200)
    page.keyboard.press("o")
    page.keyboard.type("blackbird\n")
    expect(page.locator("#new-class")).to_contain_text("Turdus merula_Eurasian Blackbird")
    page.keyboard.press("z")
    page.keyboard.press("y")
    expect(page.locator("#finished")).to_be_visible()
    page.goto(link)
    expect(page.locator("#unexpected")).to_have_count(0)
    row = page.get_by_role("row", name="Eurasian Thick-knee")
    expect(row).to_contain_text("1 confirmed")
