import pytest
from playwright.sync_api import expect
from stored import write_index

from browser.looking import click_at, expect_state, share_of_frame, until, visit
from browser.site import (
    BOX,
    MARKUP,
    ROLL,
    ROLL_PIXELS_A_SECOND,
    ROLL_STEP_PIXELS,
    TICKER,
    TICKER_PIXELS_A_SECOND,
    lettering,
    shown,
    video_id,
)


def test_search_choose_and_play_by_keyboard(page):
    visit(page, "/")
    expect(page.get_by_role("note")).to_contain_text("3 files pending")
    page.locator("#q").press_sequentially("mayor resuces")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("MAYOR RESCUES")
    assert page.url.endswith("/?q=mayor+resuces")
    expect(page.locator("#chosen-timecode")).to_have_text("10:00:01:00")
    expect(page.locator("#box")).to_be_visible()
    assert share_of_frame(page, "#box") == pytest.approx(tuple(BOX.values()), abs=0.01)

    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    until(page, "clip.currentTime > 1.1 && clip.videoWidth === 640")
    page.keyboard.press("Escape")
    expect(page.locator("#clip")).to_have_js_property("paused", True)
    page.keyboard.press("/")
    expect(page.locator("#q")).to_be_focused()


def test_either_word_and_the_closest_lines(page):
    visit(page, "/?q=resigns+OR+rescues")
    expect(page.locator("mark")).to_have_text(["RESIGNS", "RESCUES"])
    visit(page, "/?q=mayor+rescues+giraffe")
    expect(page.get_by_role("heading", level=1)).to_contain_text("These come closest")
    expect(page.locator("mark")).to_have_text("MAYOR RESCUES")
    expect(page.locator(".count")).to_have_text("1 close line")


def test_a_filter_that_leaves_nothing_is_named_and_can_be_cleared(page):
    visit(page, "/?q=resigns&motion=roll&from=1")
    expect(page.get_by_role("heading", level=1)).to_have_text("1 hit, but the Motion filter leaves none")
    page.get_by_role("link", name="Clear Motion").click()
    expect(page.locator("mark")).to_have_text("RESIGNS")
    expect(page.get_by_label("From", exact=True)).to_have_value("1")
    visit(page, "/?q=resigns&path=nwes")
    expect(page.get_by_role("heading", level=1)).to_have_text("No file matches the path “nwes”")


def test_filters_keep_the_focus_take_timecodes_and_follow_back(page):
    visit(page, "/?q=mayos&path=news")
    exact, start = page.get_by_label("Exact"), page.get_by_label("From", exact=True)
    exact.press("Space")
    expect(page.get_by_role("heading", level=1)).to_contain_text("the Exact filter leaves none")
    expect(exact).to_be_focused()
    page.evaluate("history.back()")
    expect(page.locator(".line")).to_have_count(2)
    expect(exact).not_to_be_checked()

    start.fill("10:00:03:12")
    start.press("Enter")
    expect(page.locator(".text")).to_have_text(["MAYOR RESIGNS"])
    motion = page.get_by_label("Motion")
    motion.press("ArrowDown")
    until(page, "location.search.includes('motion=static')")
    expect(motion).to_be_focused()


def test_the_arrow_key_meets_every_hit_once(page):
    visit(page, "/?q=weather")
    expect(page.get_by_role("heading", level=1)).to_have_text("84 hits in 12 videos")
    expect(page.locator(".card")).to_have_count(10)
    expect(page.locator(".line")).to_have_count(50)
    page.evaluate(
        """() => {
          window.met = [document.querySelector("[aria-current]").id];
          addEventListener("focusin", ({ target }) => met.push(target.id));
          const down = { key: "ArrowDown", bubbles: true };
          for (let n = 0; n < 90; n++) document.body.dispatchEvent(new KeyboardEvent("keydown", down));
        }"""
    )
    until(page, "met.length >= 84")
    assert len(met := page.evaluate("met")) == len(set(met)) == 84
    expect(page.get_by_text("Page 2 of 2")).to_be_visible()


def test_a_timeline_picks_among_all_hits(page):
    visit(page, "/?q=weather")
    click_at(page, ".timeline svg", 50 / 60)
    expect(page.locator("#chosen-text")).to_have_text("Weather 0 6")


def test_an_address_names_its_line_after_a_later_run_or_says_that_it_is_gone(page, site, browser):
    path, word = f"{browser.browser_type.name}.mp4", f"gale{browser.browser_type.name}"
    lines = [shown(f"{word} {n}", 2 * n, 2 * n + 1) for n in range(30)]
    write_index(site, {path: lines}, pending=3)
    visit(page, f"/?q={word}&exact=1")
    page.locator(".line").nth(19).focus()
    shared = page.evaluate("location.href")

    write_index(site, {path: [shown(word, n / 10, 70, top=0.02 * n, height=0.01) for n in range(9)] + lines}, pending=3)
    visit(page, shared)
    expect(page.locator("#chosen-text")).to_have_text(f"{word} 19")
    expect(page.get_by_label("Exact")).to_be_checked()
    write_index(site, {path: lines[:19] + lines[20:]}, pending=3)
    visit(page, shared)
    expect(page.get_by_role("alert")).to_contain_text("not in this list any more")
    expect(page.locator(".line[aria-current]")).to_have_count(0)


def test_links_reach_a_line_on_a_later_page(page, site):
    visit(page, '/?q="take 399"')
    page.locator("#chosen-path").click()
    expect(page.get_by_text("Page 2 of 3")).to_be_visible()
    expect(page.locator(".line[aria-current] .text")).to_have_text("Take 399")
    expect(page.locator(".line[aria-current]")).to_be_in_viewport()
    tape = video_id(site, "tape.mov")
    visit(page, f"/video/{tape}#{tape}-000650")
    expect(page.locator("#chosen-text")).to_have_text("Take 650")


def test_moving_words_are_shown_at_their_moment_and_place(page):
    def moment():
        expect_state(page, "still")
        return float(page.locator("#time").inner_text().split(":")[2])

    visit(page, "/?q=midnight")
    word_left = 640 + lettering(TICKER.removesuffix("midnight")).shape[1] - TICKER_PIXELS_A_SECOND * moment()
    left, _, width, _ = share_of_frame(page, "#box")
    assert left * 640 == pytest.approx(word_left, abs=25) and 0.1 < width < 0.2 and left + width < 1

    visit(page, "/?q=ines+navarro")
    name_top = 363 + ROLL_STEP_PIXELS * ROLL.index("Ines Navarro") - ROLL_PIXELS_A_SECOND * moment()
    _, top, _, height = share_of_frame(page, "#box")
    assert top * 360 == pytest.approx(name_top, abs=4) and height * 360 < ROLL_STEP_PIXELS


def test_a_long_crop_is_legible_when_chosen(page):
    visit(page, "/?q=midnight")
    crop = page.locator("#chosen-crops img")
    expect(crop).to_have_js_property("naturalHeight", 30)
    size = crop.bounding_box()
    assert size["height"] >= 30 and size["width"] / size["height"] == pytest.approx(
        lettering(TICKER).shape[1] / 30, 0.02
    )


@pytest.mark.parametrize("size", [(640, 360), (390, 700)], ids=["zoomed or on its side", "upright"])
def test_small_screens_show_the_hits_and_the_details(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    visit(page, "/?q=take")
    for _ in range(8):
        page.keyboard.press("ArrowDown")
    until(page, "document.activeElement === document.querySelectorAll('.line')[8]")
    is_uncovered = """{
      const { x, y, width, height } = document.activeElement.getBoundingClientRect();
      return document.activeElement.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }"""
    until(page, is_uncovered)
    page.locator("#chosen-time").scroll_into_view_if_needed()
    expect(page.locator("#chosen-time")).to_be_in_viewport()
    page.get_by_label("Close the player").click()
    expect(page.locator("#viewer")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_text_is_never_markup_and_crops_need_no_archive(page):
    visit(page, "/")
    page.locator("#q").fill(MARKUP)
    page.keyboard.press("Enter")
    for shows_it in (".text", "#chosen-text"):
        expect(page.locator(shows_it)).to_have_text(MARKUP)
    expect(page.locator("#q")).to_have_value(MARKUP)
    expect(page.locator(".heading h2")).to_have_text("<b>offline.mov")
    expect(page.locator(".crop img")).to_have_js_property("naturalHeight", 30)
    expect(page.locator(".offline")).to_contain_text("offline.mov")
