"""How a test gets to a page, and what it sees of the player."""

from nights import wait_for
from playwright.sync_api import expect

_NUMBER_SHOWN = """() => {
  const canvas = new OffscreenCanvas(120, 60).getContext("2d");
  canvas.drawImage(document.getElementById("clip"), 0, 0, 120, 60);
  const isSet = (bit) => canvas.getImageData(10 * bit + 5, 10, 1, 1).data[0] > 125;
  return [...Array(12).keys()].reduce((sum, bit) => sum + (isSet(bit) << bit), 0);
}"""


def visit(page, address):
    """Firefox gives a navigation the id of one that is still loading, and Playwright then calls it interrupted."""
    page.wait_for_load_state()
    page.goto(address)


def until(page, expression):
    """Playwright's own wait needs `eval`, which the page forbids."""
    return wait_for(lambda: page.evaluate(f"() => {expression}"), 60)


def expect_frame(page, number):
    """The video element draws the frame with this number."""
    wait_for(lambda: page.evaluate(_NUMBER_SHOWN) == number, 30)


def expect_state(page, state):
    expect(page.locator("#viewer")).to_have_attribute("data-state", state)


def share_of_frame(page, selector):
    """The left, top, width and height of an element, in fractions of the picture."""
    frame, box = page.locator(".picture").bounding_box(), page.locator(selector).bounding_box()
    across, down = frame["width"], frame["height"]
    return (box["x"] - frame["x"]) / across, (box["y"] - frame["y"]) / down, box["width"] / across, box["height"] / down


def click_at(page, selector, share):
    lane = page.locator(selector).first
    size = lane.bounding_box()
    lane.click(position={"x": size["width"] * share, "y": size["height"] / 2})


def seek(page, time):
    page.locator("#seek").evaluate(
        "(slider, to) => { slider.value = to; slider.dispatchEvent(new Event('input')); }", time
    )
