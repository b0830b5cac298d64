from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import expect

from browser.looking import visit
from browser.site import SLATE, video_id


def test_a_video_opens_with_its_slate_people_and_credits_and_then_its_blocks(page, site):
    visit(page, f"/video/{video_id(site, 'programme.mxf')}")
    expect(page.locator(".overview h3")).to_have_text(["Slate", "People", "Credits"])
    fields = [text for pair in SLATE.items() for text in pair]
    people = [
        "Margaret Okafor",
        "Harbour pilot",
        "Producer",
        "Anna Lindqvist",
        "Camera",
        "Peter Hall",
        "",
        "Maria Santos",
    ]
    expect(page.locator(".overview :is(dt, dd)")).to_have_text(fields + people)
    expect(page.locator(".block[data-kind=slate] .text")).to_contain_text(fields)
    expect(page.locator(".lanes > span")).to_have_text(["slate", "name", "credits"])

    page.locator(".overview[data-kind=name] a").click()
    expect(page.locator("#chosen-text")).to_have_text("Margaret Okafor")
    page.get_by_role("combobox", name="Kind").select_option("name")
    expect(page.locator(".text")).to_have_text(people[:2])


def test_unreadable_lines_are_listed_in_their_order(page):
    visit(page, "/?path=news")
    expect(page.locator(".count")).to_have_text(["3 lines · 0:00:06"])
    page.get_by_role("link", name="evening.ts").click()
    expect(page.locator(".text")).to_have_text(["MAYOR RESCUES WOMAN", "MAYOR RESIGNS", "unreadable"])


def test_failed_files_are_one_click_away_with_their_reasons(page):
    visit(page, "/?path=unused")
    expect(page.get_by_text("Page 1 of 2")).to_be_visible()
    page.get_by_role("link", name="1 failed").click()
    expect(page.locator(".videos h2")).to_have_text(["unused/zz.mov"])
    expect(page.locator(".reason")).to_have_text(["Not a readable video file"])
    page.get_by_role("link", name="1 missing").click()
    expect(page.locator(".reason")).to_have_text(["The latest run did not find it in the archive."])


def test_hits_and_a_video_download_as_they_are_filtered(page, site, url):
    def downloaded(name):
        page.get_by_text("Download").click()
        with build_opener(ProxyHandler({})).open(
            url + page.get_by_role("link", name=name).get_attribute("href")[1:]
        ) as file:
            return file.headers.get_filename(), file.read().decode("utf-8-sig")

    visit(page, "/?q=mayor&path=news&from=3.5")
    name, content = downloaded("JSON Lines")
    assert name == "hits.jsonl" and content.count("\n") == 1 and "MAYOR RESIGNS" in content
    visit(page, f"/video/{video_id(site, 'programme.mxf')}")
    name, content = downloaded("SRT")
    assert name == "programme.mxf.srt" and "Episode: 212\nRecord date: 03/14/89" in content
