import pandas as pd
import pytest
from playwright.sync_api import expect
from stored import write_index

from browser.looking import visit
from browser.site import shown, video_id
from indexer.search import search
from indexer.store.writer import open_writer

pytestmark = pytest.mark.filterwarnings("ignore:Part of the archive")


@pytest.fixture
def editor(page, site, served, request):
    """A tab that has opened the printed address, on the page of a video of its own."""
    page.path = f"edited/{request.node.name}.mp4"
    write_index(site, {page.path: [shown("Ingrid Halvorsan", 1, 5), shown("WWW", 20, 21)]}, pending=3)
    visit(page, served[0])
    assert "key" not in page.evaluate("location.href")
    visit(page, f"/video/{video_id(site, page.path)}")
    return page


def stored(site, path, *columns):
    lines = pd.read_parquet(site / "lines").query("path == @path").sort_values("start")
    return lines[list(columns)].astype(object).fillna("").to_numpy().tolist()


def test_text_kind_and_not_text_are_corrected_and_undone(editor, site):
    expect(editor.get_by_label("The line's text")).to_have_value("Ingrid Halvorsan")
    editor.keyboard.press("e")
    editor.get_by_label("The line's text").fill("Ingrid <b>Halvorsen")
    editor.keyboard.press("Enter")
    expect(editor.locator(".text").first).to_have_text("Ingrid <b>Halvorsen")
    expect(editor.locator("#chosen-reading")).to_have_text("Corrected; the machine read “Ingrid Halvorsan”")
    assert len(search("halvorsen", site, exact=True, path=editor.path.replace("[", "?"))) == 1

    editor.get_by_label("The block is").select_option("logo")
    editor.get_by_role("button", name="Change kind").click()
    expect(editor.locator(".block[data-kind=logo]").first).to_contain_text("Halvorsen")
    editor.locator(".line").last.focus()
    editor.get_by_role("button", name="Not text").click()
    expect(editor.locator(".text").last).to_have_text("not text")
    assert stored(site, editor.path, "text", "machine_text")[1] == ["", "WWW"]

    editor.get_by_role("button", name="Undo").click()
    for _ in range(2):
        editor.keyboard.press("Control+z")
    expect(editor.locator(".text")).to_have_text(["Ingrid Halvorsan", "WWW"])
    assert stored(site, editor.path, "correction", "given_kind") == [["", ""]] * 2


def test_a_correction_waits_for_a_run_and_a_stale_one_is_refused(editor, site):
    with open_writer(site):
        editor.get_by_label("The line's text").fill("Ingrid Halvorsen")
        editor.keyboard.press("Enter")
        expect(editor.locator("#said")).to_contain_text("shows from its next commit")
    assert stored(site, editor.path, "text")[0] == ["Ingrid Halvorsen"]
    editor.get_by_label("The line's text").fill("Astrid")
    editor.keyboard.press("Enter")
    expect(editor.locator("#said")).to_have_text("Not saved: its text has changed meanwhile, to 'Ingrid Halvorsen'.")


def test_without_the_key_there_is_no_editor(page):
    visit(page, "/?q=resigns")
    expect(page.locator("#chosen-text")).to_have_text("MAYOR RESIGNS")
    expect(page.locator("#correct")).to_be_hidden()
