import os
import signal

import psutil
import pytest
from clips import captioned
from nights import wait_for
from numbered import counting, ffmpeg
from playwright.sync_api import expect
from stored import write_index

from browser.looking import click_at, expect_frame, expect_state, seek, share_of_frame, until, visit
from browser.site import ROLL_PIXELS_A_SECOND, add_clip, shown, video_id


@pytest.fixture
def tape(page, site):
    visit(page, f"/video/{video_id(site, 'tape.mov')}")
    expect_state(page, "still")
    return page


def test_it_plays_from_anywhere_to_the_end_and_the_list_follows(tape):
    pieces = []
    tape.on(
        "request",
        lambda request: "/piece/" in request.url and pieces.append(int(request.url.split("/")[-1].split("?")[0])),
    )
    click_at(tape, ".lanes svg", 59 / 70)
    expect(tape.get_by_text("Page 2 of 3")).to_be_visible()
    tape.get_by_label("Speed").select_option("2")
    tape.get_by_label("Play", exact=True).click()
    expect(tape.get_by_text("Page 3 of 3")).to_be_visible()
    until(tape, "clip.ended")
    expect_frame(tape, 1749)
    expect(tape.locator("#timecode")).to_have_text("01:01:09:24")
    assert tape.evaluate("[clip.buffered.length, clip.mozHasAudio ?? clip.webkitAudioDecodedByteCount > 0]") == [
        1,
        True,
    ]
    assert min(pieces) * 0.512 > 56 and len(pieces) < 30
    expect(tape.get_by_text("Take 699")).to_be_in_viewport()
    seek(tape, 10.01)
    expect_frame(tape, 250)


def test_seeking_and_stepping_show_each_frame_with_its_time(tape):
    seek(tape, 20.45)
    expect_frame(tape, 511)
    for key, number in [(".", 512), (".", 513), (",", 512), (",", 511), ("ArrowRight", 636), ("ArrowLeft", 511)]:
        tape.keyboard.press(key)
        expect_frame(tape, number)
        expect(tape.locator("#timecode")).to_have_text(f"01:00:{number // 25}:{number % 25:02}")
        expect(tape.locator("#time")).to_have_text(f"0:00:{number / 25:.3f}")
    for _ in range(15):
        tape.keyboard.press(",")
    expect_frame(tape, 496)
    expect(tape.locator(".on-screen .text")).to_have_text(["Take 198"])


def test_only_what_is_near_is_kept_and_the_rest_is_fetched_again(tape):
    for time in (2.01, 60.01, 2.01):
        seek(tape, time)
        expect_frame(tape, int(time * 25))
        until(tape, f"clip.buffered.length === 1 && clip.buffered.start(0) > {time} - 2")


def test_space_pauses_and_does_not_scroll(page):
    visit(page, "/?q=take")
    page.locator(".line").first.click()
    until(page, "clip.currentTime > 0.05")
    page.evaluate("addEventListener('keydown', (event) => (window.wouldScroll = !event.defaultPrevented))")
    page.keyboard.press("Space")
    assert page.evaluate("[clip.paused, wouldScroll]") == [True, False]
    page.keyboard.press("m")
    expect(page.get_by_label("Mute")).to_have_attribute("aria-pressed", "true")


def test_a_video_without_lines_plays(page, site):
    visit(page, f"/video/{video_id(site, 'plain.avi')}")
    expect(page.get_by_role("heading", level=1)).to_have_text("No text was found in this video")
    page.get_by_role("link", name="Play from the start").click()
    until(page, "clip.ended && clip.currentTime > 1.9")


def test_each_programme_of_a_multiplex_plays(page, site, tmp_path):
    first, second = (counting(tmp_path / f"{n}.mp4", 25, n) for n in (0, 1000))
    streams = "-map 0 -map 1 -c copy -program program_num=4:st=0 -program program_num=9:st=1"
    ffmpeg("-i", first, "-i", second, streams, site.parent / "archive/multiplex.ts")
    write_index(site, {"multiplex.ts": [shown("Only here", 0, 1, programme=4)]}, pending=3, duration=1.0)
    visit(page, f"/video/{video_id(site, 'multiplex.ts')}")
    page.get_by_role("link", name="Programme 9").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("No text was found in this video")
    page.get_by_role("link", name="Play from the start").click()
    expect_frame(page, 1024)


def test_the_boxes_of_all_lines_move_with_them(page, site):
    visit(page, f"/video/{video_id(site, 'moving.mp4')}?t=2.2")
    expect_state(page, "still")
    page.keyboard.press("b")
    page.keyboard.press(".")
    expect(page.locator("#time")).to_have_text("0:00:02.300")
    expect(page.locator("#boxes div")).to_have_count(1 + 5)
    first = "#boxes div:not([data-kind=ticker]) >> nth=0"
    assert share_of_frame(page, first)[1] * 360 == pytest.approx(363 - ROLL_PIXELS_A_SECOND * 2.3, abs=8)
    assert share_of_frame(page, "#boxes [data-kind=ticker]")[0] * 640 == pytest.approx(640 - 160 * 2.3, abs=8)


def test_the_truth_about_a_file_that_is_back_replaced_or_ruined(page, site):
    file = add_clip(site, "fickle.mp4", [shown("Fickle", 0, 3)], status="missing")
    content, address = file.read_bytes(), f"/video/{video_id(site, 'fickle.mp4')}"
    os.utime(file)
    visit(page, address)
    expect(page.locator(".reason")).to_contain_text("it is back")
    expect(page.locator("#box")).to_be_visible()

    captioned(file, [], 4)
    page.locator(".line").click()
    expect(page.locator(".offline")).to_contain_text("fickle.mp4 has changed since it was indexed")
    expect(page.locator("#box")).to_be_hidden()
    file.write_bytes(bytes(1000))
    page.keyboard.press("Enter")
    expect(page.locator(".offline")).to_contain_text("not a readable video file")
    file.write_bytes(content)
    page.keyboard.press("Enter")
    until(page, "clip.currentTime > 0.1 && viewer.dataset.state === 'video'")


def test_a_decoder_that_crashes_is_named_and_the_next_try_plays(tape, served):
    server = psutil.Process(served[1].pid)
    decoders, written = server.children(), server.io_counters().write_chars
    for decoder in decoders:
        decoder.suspend()
    tape.keyboard.press("Space")
    wait_for(lambda: server.io_counters().write_chars > written + 300)  # one of them has been sent the piece's task
    for decoder in decoders:
        decoder.send_signal(signal.SIGSEGV)
        decoder.resume()
    expect(tape.locator(".offline")).to_contain_text("Cannot show tape.mov: it crashed the decoder")
    wait_for(lambda: all(decoder.status() == psutil.STATUS_ZOMBIE for decoder in server.children()))
    tape.keyboard.press("Space")
    until(tape, "clip.currentTime > 0.2")
