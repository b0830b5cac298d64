import http.client
import io
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import av
import cv2
import numpy as np
import pytest
from clips import captioned, draw, encode, scenery
from playwright.sync_api import expect, sync_playwright
from stored import line, write_index

from indexer.store import Index
from indexer.video import preview

MARKUP = "<img src=x onerror=alert(1)>'\"</a> mayor"
BOX = {"left": 0.06, "top": 0.76, "width": 0.5, "height": 0.09}


def shown(text, start, end, **fields):
    crop = draw(np.zeros((40, 400), np.uint8), text or "", at=(4, 4))
    return line(text, start, end, image=cv2.imencode(".png", crop)[1].tobytes(), **BOX | fields)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    archive = tmp_path_factory.mktemp("archive")
    captions = [("MAYOR RESCUES WOMAN", 1, 3), ("MAYOR RESIGNS", 4, 5.5)]
    captioned(archive / "news/evening.ts", captions, 6, codec="mpeg2video", clock=4000)
    (archive / "secret.txt").write_text("not in the index")
    folder = tmp_path_factory.mktemp("page") / "index"
    lines = [shown(*captions[1]), shown(*captions[0]), shown(None, 5.5, 6)]
    write_index(folder, {"news/evening.ts": lines}, archive, duration=6.0, timecode="10:00:00:00")
    many = {f"tapes/{n:02}.mxf": [shown(f"Weather {m}", m, m + 1) for m in range(7)] for n in range(12)}
    return write_index(folder, {"<b>offline.mov": [shown(MARKUP, 2, 4)], **many}, pending=3)


@pytest.fixture(scope="module")
def url(index):
    command = [sys.executable, "-m", "indexer", "serve", "--index", index, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().split()[1]
        server.terminate()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *quiet])


@pytest.fixture
def page(browser, url):
    """A tab that must run no script in error, and fetch from nowhere but the server."""
    faults = []
    with browser.new_context(base_url=url) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda request: request.url.removeprefix("blob:").startswith(url) or faults.append(request))
        yield page
    assert not faults


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def video_id(index, path):
    return next(video.video_id for video in Index(index).videos() if video.path == path)


def test_search_choose_and_play_by_keyboard(page):
    page.goto("/")
    expect(page.get_by_role("note")).to_contain_text("3 files pending")
    page.keyboard.type("mayor rescuez")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("MAYOR RESCUES")
    assert page.url.endswith("/?q=mayor+rescuez")
    expect(page.locator(".crop img")).to_have_js_property("naturalWidth", 400)
    expect(page.locator("#chosen-timecode")).to_have_text("10:00:01:00")

    expect(page.locator("#box")).to_be_visible()
    frame, box = page.locator("#frame").bounding_box(), page.locator("#box").bounding_box()
    assert (box["y"] - frame["y"]) / frame["height"] == pytest.approx(BOX["top"], abs=0.01)
    assert box["width"] / frame["width"] == pytest.approx(BOX["width"], abs=0.01)

    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#clip")).to_be_visible()
    expect(page.locator("#clip")).to_have_js_property("videoWidth", 640)
    expect(page.locator("#clip")).not_to_have_js_property("currentTime", 0)
    page.keyboard.press("Escape")
    expect(page.locator("#clip")).to_be_hidden()
    page.keyboard.press("/")
    expect(page.locator("#q")).to_be_focused()


def test_an_address_holds_the_search_and_the_chosen_hit(page):
    page.goto("/?q=mayor&path=news&from=0:00")
    page.get_by_label("Exact").check()
    page.wait_for_url("**/*exact=1*")
    page.get_by_text("RESCUES").click()
    shared = page.context.new_page()
    shared.goto(page.url)
    expect(shared.locator(".line")).to_have_count(2)
    expect(shared.get_by_label("Path")).to_have_value("news")
    expect(shared.locator("#chosen-text")).to_have_text("MAYOR RESCUES WOMAN")


def test_hits_are_grouped_by_video_and_paged(page):
    page.goto("/?q=weather")
    expect(page.get_by_role("heading", level=1)).to_have_text("84 hits in 12 videos")
    expect(page.locator(".card")).to_have_count(10)
    expect(page.locator(".timeline rect").first).to_have_attribute("width", "116")  # 7 s of 60
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".card")).to_have_count(2)
    page.get_by_role("link", name="All 7 hits").first.click()
    expect(page.locator(".text")).to_have_text([f"Weather {n}" for n in range(7)])


def test_a_video_lists_all_its_text_in_order(page):
    page.goto("/?path=news")
    expect(page.locator(".count")).to_have_text(["3 lines · 0:00:06"])
    page.get_by_role("link", name="evening.ts").click()
    expect(page.locator(".text")).to_have_text(["MAYOR RESCUES WOMAN", "MAYOR RESIGNS", "unreadable"])


def test_text_is_never_markup_and_crops_need_no_archive(page):
    page.goto("/")
    page.locator("#q").fill(MARKUP)
    page.keyboard.press("Enter")
    for shows_it in (".text", "#chosen-text"):
        expect(page.locator(shows_it)).to_have_text(MARKUP)
    expect(page.locator("#q")).to_have_value(MARKUP)
    expect(page.locator(".heading h2")).to_have_text("<b>offline.mov")
    expect(page.locator(".crop img")).to_have_js_property("naturalWidth", 400)
    expect(page.locator(".offline")).to_contain_text("offline.mov")


def test_only_its_own_names_are_answered(url):
    assert urlsplit(url).hostname == "127.0.0.1"
    for host in ("localhost:8000", "127.0.0.1", "[::1]:80"):
        assert get(url, "/?q=mayor", Host=host)[0] == 200
    for host in ("archive.example", "localhost.example:8000", "127.0.0.1.example", ""):
        status, body = get(url, "/?q=mayor", Host=host)
        assert status == 403 and b"MAYOR" not in body


def test_only_indexed_files_are_served(url, index):
    known = video_id(index, "news/evening.ts")
    for path in ("/frame/secret.txt?t=0", "/clip/..%2Fsecret.txt?t=0", "/static/../app.py", f"/crop/{known}/other"):
        assert get(url, path)[0] == 404
    status, body = get(url, f"/clip/{known}?t=1", Range="bytes=4-7")
    assert (status, body) == (206, b"ftyp")


@pytest.mark.parametrize(
    ("query", "status", "message"),
    [
        ("q=%22%3F", 400, "nothing to search for"),
        ("q=mayor&from=noon", 400, "is not a time"),
        ("q=mayor&confidence=high", 400, "between 0 and 1"),
        ("q=mayor&page=-9x", 200, "3 hits"),
        ("q=%FF%00absent", 200, "No line has"),
    ],
)
def test_odd_searches_get_an_answer(url, query, status, message):
    answer = get(url, f"/?{query}")
    assert answer[0] == status and message in answer[1].decode()


def test_the_page_follows_a_run(url, index):
    assert b"<mark>" not in get(url, "/?q=tonight")[1]
    write_index(index, {"late.mp4": [shown("Tonight", 0, 1)]}, pending=3)
    assert b"<mark>Tonight" in get(url, "/?q=tonight")[1]


def test_a_port_in_use_is_named(url, index):
    command = [sys.executable, "-m", "indexer", "serve", "--index", index, "--port", str(urlsplit(url).port)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 3 and "cannot listen" in result.stderr


def test_previews_show_the_moment_asked_for(tmp_path):
    def paint(time):
        return np.full((90, 160), 20 * int(time), np.uint8)

    path = encode(tmp_path / "a.mxf", paint, 10, codec="mpeg2video")
    assert cv2.imdecode(np.frombuffer(preview.still(path, 7.5), np.uint8), 0).mean() == pytest.approx(140, abs=4)
    with av.open(io.BytesIO(preview.clip(path, 3))) as clip:
        frames = [(frame.time, frame.to_ndarray(format="gray").mean()) for frame in clip.decode(video=0)]
    assert len(frames) == 150
    assert [level for _, level in frames] == pytest.approx([20 * int(3.001 + time) for time, _ in frames], abs=4)


def test_a_held_slide_plays_for_its_time(tmp_path):
    path = encode(tmp_path / "a.mkv", lambda time: scenery(), 60, times=[0, 30, 60])
    with av.open(io.BytesIO(preview.clip(path, 10))) as clip:
        assert clip.duration / av.time_base >= preview.CLIP_SECONDS


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize(("name", "codecs"), [("a.mov", "-c:v prores -c:a pcm_s24le"), ("a.ts", "-c:a mp2")])
def test_clips_keep_their_sound_in_step(tmp_path, name, codecs):
    sources = ["-f", "lavfi", "-i", "color=s=160x90:d=5", "-f", "lavfi", "-i", "aevalsrc=gte(t\\,3)*sin(3000*t):d=5"]
    subprocess.run(["ffmpeg", "-v", "error", *sources, *codecs.split(), tmp_path / name], check=True)
    with av.open(io.BytesIO(preview.clip(tmp_path / name, 2))) as clip:
        loud = [frame.time for frame in clip.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.2]
    assert loud[0] == pytest.approx(1, abs=0.06)
