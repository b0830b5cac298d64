"""Fonts, and the ways in which a line of text is painted on a picture."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.training.phrases import ALPHABETS
from indexer.vision.box import Box
from indexer.vision.turning import sampled

SYSTEM_FONTS = (Path("/usr/share/fonts"), Path("/System/Library/Fonts"), Path(os.environ.get("WINDIR", "/"), "Fonts"))
_NOT_LETTERS = re.compile(
    "symbol|dings|emoji|math|music|initials|keyboard|_K\\.|_I\\.|D050000L|hairline|upper|sample|Dotum|UnJamo|UnYetgul"
    "|Haramain|Tughra|Orqun|Hidekel|_csur|FrankRuehl",
    re.I,
)


@lru_cache(maxsize=4096)
def _face(font: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, size)


@cache
def find_fonts(folders: Sequence[Path] = SYSTEM_FONTS) -> dict[str, list[list[Path]]]:
    """For each script, the families that can write it, so that one of many weights need not crowd out the rest."""
    families: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for font in sorted(path for folder in folders for path in folder.rglob("*.[ot]t[fc]")):
        if _NOT_LETTERS.search(font.name):
            continue
        face = _face(font, 16)
        missing = bytes(face.getmask("\U0010fffd"))
        for script, alphabet in ALPHABETS.items():
            if all(bytes(face.getmask(letter)) not in (missing, b"") for letter in alphabet[:: len(alphabet) // 12]):
                families[script][str(face.getname()[0]).split()[0]].append(font)
    if "latin" not in families:
        raise UsageError(f"no fonts found in {', '.join(map(str, folders))}")
    return {script: list(found.values()) for script, found in families.items()}


def pick_font(random: Random, families: list[list[Path]]) -> Path:
    """Workhorse families come in more weights than novelties do, and are picked more often."""
    [family] = random.choices(families, [min(len(family), 12) ** 0.6 for family in families])
    return random.choice(family)


@dataclass(frozen=True)
class Style:
    """How a line looks. Lengths are in line heights; greys run from 0 to 255."""

    font: Path
    height: float
    grey: float = 255
    stretch: float = 1.0
    spacing: float = 0.0
    slant: float = 0.0
    heavier: bool = False
    pixelated: bool = False
    outline: float = 0.0
    shadow: float = 0.0
    glow: float = 0.0
    bloom: float = 0.0
    tilt: float = 0.0
    edge_grey: float = 0
    shading: float = 0.0
    opacity: float = 1.0
    vertical: bool = False
    """Each character lies on its back, so that it stands upright when the line is turned to run downwards."""
    sung: tuple[float, float] = (0.0, 0.0)
    """As in karaoke: the share of the line that has another grey, and that grey."""


def random_style(random: Random, font: Path, height: float) -> Style:
    """A style whose greys are still to be chosen against the picture."""

    def sometimes(chance: float, low: float, high: float, otherwise: float = 0.0) -> float:
        return random.uniform(low, high) if random.random() < chance else otherwise

    return Style(
        font,
        height,
        stretch=sometimes(0.4, 0.6, 1.35, 1.0) if height > 8 else 1.0,
        spacing=sometimes(0.16, 0.03, random.choice([0.2, 0.2, 0.6, 0.6, 2.2] if height > 11 else [0.2, 0.6])),
        slant=sometimes(0.05, 0.1, 0.3),
        heavier=height > 8 and random.random() < 0.15,
        pixelated=height > 7 and random.random() < 0.06,
        outline=sometimes(0.28, 0.04, 0.14) if height > 9 else 0.0,
        shadow=sometimes(0.2, 0.04, 0.12),
        glow=sometimes(0.14, 0.05, 0.4),
        bloom=sometimes(0.16, 0.03, 0.09) if height > 12 else 0.0,
        tilt=sometimes(0.08, -0.05, 0.05),
        shading=sometimes(0.1, -70, 70),
        opacity=sometimes(0.1, 0.6, 1.0, 1.0),
        sung=(sometimes(0.05, 0.1, 0.9), random.uniform(40, 230)),
    )


def letter(text: str, style: Style) -> tuple[Array, Box]:
    """The ink of `text`, from 0 to 1, with room around it for effects, and the line's box in that array.

    The box follows the font and not the letters, from just above the capitals to just below the baseline,
    so that any piece of a line tells where the whole line's edges are.
    """
    size = 9 + len(style.font.name) % 5 if style.pixelated else 24 if style.height < 12 else 48
    face = _face(style.font, size)
    left, top, right, bottom = face.getbbox(text, anchor="ls")
    if style.vertical:
        line_top, line_bottom, left, right = -0.5 * size, 0.5 * size, 0, size * len(text)
    elif max(text) < "\u0530":
        capital = -face.getbbox("H", anchor="ls")[1]
        line_top, line_bottom = -1.05 * capital, 0.15 * capital
    elif max(text) > "\u2e7f":  # 一 is as tall as any other character
        line_top, line_bottom = min(top, -0.75 * size), max(bottom, 0.08 * size)
    else:
        line_top, line_bottom = min(top, -0.6 * size), bottom
    height = line_bottom - line_top
    joins = any("\u0590" < sign < "\u2e7f" for sign in text)
    room, gap = round(0.7 * height), (style.spacing * height + style.heavier * style.pixelated) * (not joins)
    canvas = Image.new("L", (int(right - left + gap * len(text)) + 4 * room, int(height) + 2 * room))
    pen = ImageDraw.Draw(canvas)
    pen.fontmode = "1" if style.pixelated else "L"
    x, baseline = 2.0 * room - left, round(room - line_top)
    for piece in text if gap or style.vertical else [text]:
        if style.vertical:
            square = Image.new("L", (size, size))
            ImageDraw.Draw(square).text((size / 2, 0.86 * size), piece, fill=255, font=face, anchor="ms")
            canvas.paste(square.rotate(90), (round(x), room))
        else:
            pen.text((x, baseline), piece, fill=255, font=face, anchor="ls")
        x += gap + (size if style.vertical else face.getlength(piece))
    ink = np.asarray(canvas)
    if style.heavier:
        ink = cv2.dilate(ink, np.ones((1 + size // 24, 2 + size // 24), np.uint8))
    if style.slant or style.tilt:
        tilt = style.tilt * min(1, 6 * height / canvas.width)
        skew = np.array([[1, -style.slant, style.slant * baseline], [tilt, 1, -tilt * canvas.width / 2]])
        ink = cv2.warpAffine(ink, skew, canvas.size)
    first, _, length, _ = cv2.boundingRect(ink)
    scale = style.height / height
    columns, rows = max(2, round(canvas.width * scale * style.stretch)), max(2, round(canvas.height * scale))
    method = cv2.INTER_AREA if scale < 1 or style.pixelated else cv2.INTER_CUBIC
    across, down = columns / canvas.width, rows / canvas.height
    box = Box(first * across, (baseline + line_top) * down, (first + length) * across, (baseline + line_bottom) * down)
    ink = cv2.resize(ink, (columns, rows), interpolation=method)
    # Hairlines shrink to a faint grey, which nobody would put on screen.
    return ink.astype(np.float32) / max(int(ink.max()), 100), box


def turned(ink: Array, box: Box, angle: float) -> tuple[Array, Box]:
    """What `letter` gives, turned clockwise."""
    whole = Box(0, 0, ink.shape[1], ink.shape[0], angle=angle)
    room = whole.envelope
    ink = sampled(np.pad(ink, 1), whole.moved(1, 1).centre, 1, (round(room.width), round(room.height)), -angle)
    return ink, box.turned(angle, whole.centre).moved(-room.left, -room.top)


def paint(picture: Array, ink: Array, left: int, top: int, style: Style) -> None:
    """Paint `ink` on a float32 picture, in place, with its corner at (left, top), which may lie outside."""
    rows = slice(max(top, 0), min(top + ink.shape[0], picture.shape[0]))
    columns = slice(max(left, 0), min(left + ink.shape[1], picture.shape[1]))
    if rows.start >= rows.stop or columns.start >= columns.stop:
        return
    ink = ink[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
    region, body = picture[rows, columns], ink

    def coat(cover: Array, grey: float | Array) -> None:
        region[:] += (grey - region) * cover * style.opacity

    if style.bloom:  # Overexposed film and tube cameras swell letters until they run together.
        ink = body = np.minimum(2.2 * cv2.GaussianBlur(ink, (0, 0), style.bloom * style.height), 1)
    if style.glow:
        halo = cv2.blur(ink, (max(2, round(2 * style.glow * style.height)),) * 2)
        coat(np.minimum(halo * 1.3, 0.8), style.edge_grey if style.outline or style.shadow else style.grey)
    if style.outline:
        reach = 2 * max(1, round(style.outline * style.height)) + 1
        body = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
    if style.shadow:
        coat(0.85 * np.roll(body, max(1, round(style.shadow * style.height)), (0, 1)), style.edge_grey)
    if style.outline:
        coat(body, style.edge_grey)
    coat(ink, style.grey + style.shading * np.linspace(-1, 1, len(ink), dtype=np.float32)[:, None])
    if style.sung[0] and style.outline:
        coat(ink * (np.arange(ink.shape[1]) < style.sung[0] * ink.shape[1]), style.sung[1])
