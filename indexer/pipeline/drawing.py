"""The pictures of `indexer look`: one frame with its candidates, and a contact sheet."""

import math
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from indexer.arrays import Array
from indexer.pipeline.fates import Fate
from indexer.vision.box import Box

STORED, DROPPED, INK, PAPER = "#2ee66b", "#ff5a4d", "#f2f2f2", "#16181d"
FRAME_PIXELS, THUMBNAIL_PIXELS = 1440, 400
TAG_PIXELS = (10, 22)
TYPE_PIXELS, ROW_PIXELS, MARGIN_PIXELS = 15, 21, 10
LETTERS_A_ROW = 160
SHEET_COLUMNS = 4
_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")


def annotated(frame: Array, fates: Sequence[Fate], heading: str) -> Image.Image:
    """The frame with a numbered box for each fate, and the fates in words below it."""
    rows = [(heading, INK)] + [
        (row, STORED if fate.stored else DROPPED)
        for number, fate in enumerate(fates, 1)
        for row in textwrap.wrap(f"{number}. {fate.words}", LETTERS_A_ROW, subsequent_indent="      ")
    ]
    picture, scale = _fitted(frame, FRAME_PIXELS)
    page = Image.new("RGB", (FRAME_PIXELS, picture.height + ROW_PIXELS * len(rows) + 2 * MARGIN_PIXELS), PAPER)
    page.paste(picture)
    draw = ImageDraw.Draw(page)
    tags: dict[tuple[int, int], str] = {}  # a ticker's items share one box, and so one tag
    for number, fate in enumerate(fates, 1):
        line, colour = fate.box.scaled(scale, scale), STORED if fate.stored else DROPPED
        draw.polygon(line.corners(), outline=colour, width=1 + (line.height > ROW_PIXELS))
        box = line.envelope
        corner = round(box.left / ROW_PIXELS), round(box.centre[1] / MARGIN_PIXELS)
        tag = tags[corner] = f"{tags.get(corner, '')} {number}".strip()
        font = _font(round(min(max(line.height - 2, TAG_PIXELS[0]), TAG_PIXELS[1])))
        at = max(box.left - 2, draw.textlength(tag, font) + 2), box.centre[1]
        draw.rectangle(Box(*draw.textbbox(at, tag, font, "rm")).grown(2, 2)[:4], colour)
        draw.text(at, tag, PAPER, font, "rm")
    draw.rectangle((0, picture.height, *page.size), PAPER)
    for number, (row, colour) in enumerate(rows):
        draw.text((MARGIN_PIXELS, picture.height + MARGIN_PIXELS + number * ROW_PIXELS), row, colour, _font())
    return page


def thumbnail(frame: Array, boxes: Sequence[Box], caption: str) -> Image.Image:
    """`boxes` are in fractions of the frame."""
    picture, _ = _fitted(frame, THUMBNAIL_PIXELS)
    for box in boxes:
        ImageDraw.Draw(picture).rectangle(box.scaled(*picture.size)[:4], outline=STORED)
    cell = Image.new("RGB", (THUMBNAIL_PIXELS, picture.height + ROW_PIXELS), PAPER)
    cell.paste(picture)
    ImageDraw.Draw(cell).text((0, picture.height), caption, INK, _font())
    return cell


def contact_sheet(cells: Sequence[Image.Image], heading: str) -> Image.Image:
    across, down = THUMBNAIL_PIXELS + MARGIN_PIXELS, max(cell.height for cell in cells) + MARGIN_PIXELS
    top = ROW_PIXELS + 2 * MARGIN_PIXELS
    size = SHEET_COLUMNS * across + MARGIN_PIXELS, top + math.ceil(len(cells) / SHEET_COLUMNS) * down
    sheet = Image.new("RGB", size, PAPER)
    ImageDraw.Draw(sheet).text((MARGIN_PIXELS, MARGIN_PIXELS), heading, INK, _font())
    for number, cell in enumerate(cells):
        row, column = divmod(number, SHEET_COLUMNS)
        sheet.paste(cell, (MARGIN_PIXELS + column * across, top + row * down))
    return sheet


def _fitted(frame: Array, side: int) -> tuple[Image.Image, float]:
    scale = side / max(frame.shape[:2])
    size = max(1, round(frame.shape[1] * scale)), max(1, round(frame.shape[0] * scale))
    return Image.fromarray(frame).resize(size, Image.Resampling.LANCZOS), scale


@cache
def _font(size: int = TYPE_PIXELS) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has Latin letters only."""
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
