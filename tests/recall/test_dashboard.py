import json
import re
import stat
from contextlib import contextmanager
from unittest import mock

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.scripted import Scripted, candidate
from tests.support.tools import require_tool

MARKUP = "</script><!--<script>window.ran=1</script><img src=x onerror=window.ran=1> $data"
FACTS = ["The café's menu is kept in Postgres.", f"The banner's text is {MARKUP}"]
RULE = "Always run the linter before a commit."


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require_tool("chromium"), args=flags)


@contextmanager
def opened(browser, device, **options):
    """Fails on any error, breach of the page's policy or request but for the page itself."""
    path = device.json("dashboard", "--no-open")["path"]
    page, requests, errors = browser.new_page(**options), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(f"file://{path}")
    yield page
    page.close()
    assert (requests, errors) == ([f"file://{path}"], [])


@pytest.fixture
def filled(laptop, shop):
    laptop.session(shop, MARKUP, *FACTS, RULE, "A turn that nothing quotes")
    Scripted({RULE: [*map(candidate, FACTS[:1]), candidate(RULE, kind="rule")]}).consolidate(laptop)
    laptop.run("remember", FACTS[1], cwd=shop)
    return laptop


def content(device):
    device.run("dashboard", "--no-open")
    return json.loads(re.search('json">(.*)</script>', device.data.dashboard.read_text())[1])


def test_stored_markup_stays_text(browser, filled):
    with opened(browser, filled) as page:
        for place in ("#entries", "#digests", "#memory-list"):
            expect(page.locator(place)).to_contain_text("<img src=x")
        expect(page.locator("#proposals")).to_contain_text(RULE)
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_the_policy_refuses_markup_and_connections(browser, laptop):
    page = browser.new_page()
    page.route("http://**", lambda route: route.fulfill(body=""))
    page.goto(f"file://{laptop.json('dashboard', '--no-open')['path']}")
    refused = page.evaluate(
        """() => new Promise((done) => {
            addEventListener("securitypolicyviolation", (e) => done(e.effectiveDirective));
            fetch("http://example.invalid/").catch(() => {});
        })"""
    )
    assert refused == "connect-src"
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    page.close()


def test_memories_are_filtered_and_their_evidence_opened_by_keyboard(browser, filled):
    with opened(browser, filled) as page:
        expect(page.locator("#memory-list .item")).to_have_count(2)
        page.keyboard.type("/postgres CAFE")
        expect(page.locator("#matches")).to_have_text("1 of 2")
        for key in ("Tab", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#memory-list blockquote")).to_be_visible()
        page.select_option("#kind", "rule")
        expect(page.locator("#memory-list")).to_have_text("Nothing matches.")


def test_the_calendar_is_one_tab_stop_and_follows_the_arrow_keys(browser, filled):
    with opened(browser, filled) as page:
        page.focus("#theme")
        page.keyboard.press("Tab")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#digests")).to_have_text("No session on this day.")
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#later")).to_be_focused()
        expect(page.locator("#digests")).to_contain_text("Digest of laptop")


def test_an_empty_journal_fits_a_phone_in_light_and_dark(browser, laptop):
    phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    with opened(browser, laptop, **phone) as page:
        expect(page.locator("#proposals")).to_have_text("Nothing is waiting.")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 19)")
        page.click("#theme")
        expect(page.locator("body")).to_have_css("background-color", "rgb(246, 244, 239)")


def test_the_figures_follow_what_is_in_force_and_no_turn_is_included(filled, shop):
    shown = content(filled)
    assert "nothing quotes" not in json.dumps(shown["memories"] + shown["queue"])
    assert (shown["growth"][0], shown["growth"][-2], shown["growth"][-1]) == (0, 1, 2)
    (load,) = shown["loads"]
    assert (load["project"], load["shown"]) == ("example.com/acme/shop", 2)
    assert filled.json("context", cwd=shop)["tokens"] < load["tokens"] < shown["budget"]
    filled.run("forget", shown["memories"][1]["id"])
    assert content(filled)["growth"][-2:] == [1, 1]


def test_the_page_is_private_and_goes_with_a_purge(filled):
    (session,) = {s["id"] for day in content(filled)["days"] for s in day["sessions"]}
    assert stat.S_IMODE(filled.data.dashboard.stat().st_mode) == 0o600
    filled.run("forget", session, "--purge")
    assert not filled.data.dashboard.exists()


def test_output_replaces_an_earlier_dashboard_but_no_other_file(laptop):
    for _ in range(2):
        laptop.run("dashboard", "--no-open", "--output", "page.html")
    (laptop.home / "notes.html").write_text("mine")
    assert "not a dashboard" in laptop.fails("dashboard", "--output", "notes.html")
    assert (laptop.home / "notes.html").read_text() == "mine"


def test_the_page_is_handed_to_the_browser(laptop):
    with mock.patch("webbrowser.open", return_value=True) as browser:
        assert laptop.json("dashboard", env={"DISPLAY": ":0"})["opened"]
        laptop.run("dashboard", "--no-open", env={"DISPLAY": ":0"})
    browser.assert_called_once_with(laptop.data.dashboard.as_uri())
