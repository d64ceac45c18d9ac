"""The page as people use it, in headless Chromium."""

import csv
import json
import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import lookalike
from lookalike.ui.owner import can_tell
from tests import pictures
from tests.ui.pages import CHROMIUM, Ui, chromium

PATIENCE_MS = 30_000
MARKUP = '<img src=x onerror="document.title=1">&amp;</p>?#%2F'


@pytest.fixture(scope="module")  # no longer, since Playwright holds this thread's event loop
def browser():
    if not CHROMIUM:
        pytest.skip("the page's tests need chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, ui):
    """A fresh browser's tab. A script error, or anything that the content policy stops, fails the test."""
    with browser.new_context(base_url=ui.address) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        if not can_tell():
            page.goto(f"/#key={ui.key}")
        yield page
        assert not faults


def shown(page, round=1):
    """The ids on the page, once it has settled at this round."""
    expect(page.locator("main[aria-busy=false] .round")).to_have_text(f"Round {round}")
    return page.locator(".results .name").all_text_contents()


def ticked(page):
    return page.locator(".results .card:has(:checked) .name").all_text_contents()


def card(page, id):
    return page.locator(".card").filter(has=page.get_by_role("checkbox", name=id, exact=True))


def tick(page, ids):
    for id in ids:
        card(page, id).locator("img").click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def export(page, format):
    with page.expect_download() as download:
        press(page, f"Export {format}")
    return download.value.path().read_text("utf-8-sig")


def session_of(page, owner):
    return owner.session(parse_qs(urlsplit(page.url).query)["session"][0])


def families(ids):
    return {id.partition("/")[0] for id in ids}


def test_words_are_completed_understood_and_kept_in_the_address(page, tiles):
    page.goto("/?collection=tiles")
    expect(page.get_by_role("heading", name="Find the picture you mean")).to_be_visible()
    page.keyboard.type("red and very coa")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["coarse"])
    page.keyboard.press("Tab")
    expect(page.locator("#reading")).to_have_text("Reads as red AND very coarse")
    page.keyboard.press("Enter")

    hits = tiles.search("red and very coarse")
    assert shown(page) == [hit.id for hit in hits]
    expect(page.locator(".summary h1")).to_have_text("Understood as red AND very coarse")
    first = page.locator(".card").first
    assert first.locator("dt").all_text_contents() == list(hits[0].explanation)
    assert first.locator("dd").all_text_contents() == [
        f"{degree:.2f}" for degree in hits[0].explanation.values()
    ]
    expect(first.locator("img")).to_have_js_property("naturalWidth", 128)
    assert page.url.endswith("/?collection=tiles&q=red+and+very+coarse")

    page.go_back()
    expect(page.get_by_role("heading", name="Find the picture you mean")).to_be_visible()
    page.go_forward()
    assert shown(page) == [hit.id for hit in hits]


def test_two_rounds_then_undo_reload_and_export(page, owner, tiles):
    page.goto("/?collection=tiles&q=red")
    first = shown(page)
    tick(page, first[:3])
    press(page, "Next page")
    second = shown(page, round=2)
    assert not {*first} & {*second}
    tick(page, second[:2])
    press(page, "Next page")
    shown(page, round=3)
    session = session_of(page, owner)
    assert session.relevant == first[:3] + second[:2]
    assert {*session.irrelevant} == {*first[3:], *second[2:]}
    expect(page.locator(".rounds b")).to_have_text(["3", "2", "0"])
    expect(page.locator(".weighting dt")).to_have_text(list(session.weighting))

    press(page, "Undo")
    assert (shown(page, round=2), ticked(page)) == (second, second[:2])
    assert session_of(page, owner).relevant == first[:3]
    tick(page, [second[0]])
    page.reload()
    assert (shown(page, round=2), ticked(page)) == (second, [second[1]])

    wanted = [{"id": id, "path": f"/pictures/{id}.png"} for id in [*first[:3], second[1]]]
    assert list(csv.DictReader(export(page, "CSV").splitlines())) == wanted
    assert json.loads(export(page, "JSON")) == [
        entry | {"metadata": tiles.get(entry["id"])[0].metadata} for entry in wanted
    ]


def test_a_picture_is_uploaded_and_cropped(page):
    red = pictures.tinted(pictures.blobs(99, 30), "red")
    blue = pictures.tinted(pictures.stripes(99, 12, contrast=60), "blue")
    file = {"name": "both.png", "mimeType": "image/png", "buffer": pictures.encode(np.hstack([red, blue]))}
    page.goto("/?collection=tiles")
    with page.expect_file_chooser() as chooser:
        press(page, "Search by a picture")
    chooser.value.set_files(file)
    shown(page)
    expect(page.locator(".summary")).to_contain_text("like(a picture)")

    for family, left, right in (("red", 0.01, 0.49), ("blue", 0.51, 0.99)):
        before = page.url
        press(page, "Crop the picture")
        expect(page.locator(".stage img")).to_have_js_property("naturalWidth", 256)
        box = page.locator(".stage").bounding_box()
        page.mouse.move(box["x"] + left * box["width"], box["y"] + 2)
        page.mouse.down()
        page.mouse.move(box["x"] + right * box["width"], box["y"] + box["height"] - 2)
        page.mouse.up()
        press(page, "Search this part")
        expect(page).not_to_have_url(before)
        assert families(shown(page)[:5]) == {family}

    page.reload()
    assert families(shown(page)[:5]) == {"blue"}


@pytest.mark.parametrize(("kind", "field"), [("Drag", "dataTransfer"), ("Clipboard", "clipboardData")])
def test_a_picture_is_dropped_or_pasted(page, kind, field):
    page.goto("/?collection=tiles")
    expect(page.locator(".sample")).to_be_visible()
    page.evaluate(
        """([kind, field, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "green.png"));
            const type = kind === "Drag" ? "drop" : "paste";
            document.body.dispatchEvent(new window[`${kind}Event`](type, { [field]: data, bubbles: true }));
        }""",
        [kind, field, list(pictures.families(each=1)["green/0"])],
    )
    assert shown(page)[0] == "green/0"


def test_markup_in_ids_metadata_and_queries_stays_text(page, scratch):
    scratch.add(pictures.picture(1), MARKUP, metadata={"<b>": MARKUP})
    scratch.add(pictures.picture(2), "plain")
    page.goto("/?collection=scratch&q=fine")
    assert MARKUP in shown(page)
    expect(card(page, MARKUP).locator("img")).to_have_js_property("naturalWidth", 32)
    tick(page, [MARKUP])
    assert [row["id"] for row in csv.DictReader(export(page, "CSV").splitlines())] == [MARKUP]

    card(page, MARKUP).get_by_role("button", name="Preview").click()
    expect(page.locator("dialog h2")).to_have_text(MARKUP)
    expect(page.locator("dialog .fields > *")).to_contain_text(["<b>", MARKUP])
    page.locator("dialog").get_by_role("button", name="More like this").click()
    expect(page.locator(".results .name")).to_have_text(["plain"])
    expect(page.locator(".summary")).to_contain_text("<img src=x")

    page.get_by_role("combobox", name="What to look for").fill('"<img src=x>"')
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("<img src=x>")
    page.get_by_role("link", name="Sessions").click()
    expect(page.locator(".sessions")).to_contain_text("<img src=x")
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_the_keyboard_alone_will_do(page, owner):
    page.goto("/?collection=tiles&q=blue")
    first = shown(page)
    for key in ("Space", "ArrowRight", "Enter", "ArrowRight", "Space", "Escape"):
        page.keyboard.press(key)
    expect(page.get_by_role("checkbox", name=first[2], exact=True)).to_be_focused()
    page.keyboard.press("n")
    second = shown(page, round=2)
    page.keyboard.press("s")
    shown(page, round=3)
    session = session_of(page, owner)
    assert session.relevant == [first[0], first[2]]
    assert not {*second} & {*session.irrelevant}

    for key in ("t", "Space", "Escape", "n"):  # takes back the first tick
        page.keyboard.press(key)
    shown(page, round=4)
    assert session_of(page, owner).relevant == [first[2]]


def test_another_method_goes_on_with_the_same_ticks(page, owner):
    page.goto("/?collection=tiles&q=coarse")
    chosen = shown(page)[:2]
    tick(page, chosen)
    page.get_by_role("radio", name="Paper", exact=True).check()
    expect(page).to_have_url(re.compile("session="))
    assert shown(page)[:2] == ticked(page) == chosen
    assert session_of(page, owner).info.method == "paper"
    expect(page.get_by_role("checkbox").first).to_be_focused()


def test_a_term_of_the_vocabulary_shows_its_pictures_and_searches(page):
    page.goto("/?collection=tiles&view=vocabulary")
    green = page.get_by_role("link", name="green", exact=True)
    expect(green.locator("img[src*='id=green']")).to_have_count(4)
    green.click()
    assert families(shown(page)[:10]) == {"green"}


def test_a_past_session_is_resumed_and_deleted(page, owner, tiles):
    owner.delete_sessions()
    session = tiles.start_session("grey")
    session.feedback(session.hits[0].id)
    page.goto("/?view=sessions")
    page.get_by_role("link", name="grey").click()
    assert shown(page, round=2) == [hit.id for hit in session.hits]
    expect(page.locator("#words")).to_have_value("grey")

    page.go_back()
    press(page, "Delete the session")
    press(page, "Delete")
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()
    page.goto(f"/?session={session.id}")
    expect(page.get_by_role("alert")).to_contain_text("You have no session")


def test_a_tab_that_was_left_behind_changes_nothing(page, tiles):
    session = tiles.start_session("red")
    page.goto(f"/?session={session.id}")
    shown(page)
    session.feedback()
    press(page, "None of these")
    press(page, "Show its page")
    assert shown(page, round=2) == [hit.id for hit in session.hits]


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 340, "height": 640})
    for address in ("", "&q=red", "&view=vocabulary", "&view=sessions"):
        page.goto(f"/?collection=tiles{address}")
        expect(page.locator("main[aria-busy=false] h1")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_link_from_another_site_asks_first(page, ui):
    page.goto(f"http://localhost:{ui.port}/icon.svg")
    page.evaluate("address => { location = address }", f"{ui.address}?collection=tiles&q=red")
    page.get_by_role("link", name="Open the link").click()
    assert families(shown(page)[:10]) == {"red"}


def test_the_key_leaves_the_address_and_goes_with_every_call(page, ui):
    with page.expect_request("**/api/thumbnail*") as request:
        page.goto(f"/?collection=tiles&q=red#key={ui.key}")
    assert request.value.url.endswith(f"key={ui.key}")
    assert ui.key not in page.url


def test_a_new_user_is_told_to_index_and_a_stopped_server_is_named(page, tmp_path):
    with lookalike.local(tmp_path), Ui("--data", tmp_path) as new:
        page.goto(f"{new.address}#key={new.key}")
        expect(page.locator("main")).to_contain_text("lookalike index")
    page.get_by_role("link", name="Sessions").click()
    expect(page.get_by_role("alert")).to_contain_text("Start lookalike ui again")


def test_notes_are_shown_above_the_results(page):
    page.goto("/?collection=tiles&q=red+and+blue+:)")
    expect(page.locator(".results .note")).to_have_text(
        [re.compile("^Nothing reaches 0.5"), re.compile("^Left out")]
    )
