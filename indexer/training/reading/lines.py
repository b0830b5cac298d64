"""Worn crops of single lines, cut as the tracker cuts them, with the glyphs that they show."""

import math
from dataclasses import replace
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

from indexer.arrays import Array, Grey
from indexer.ocr import crops
from indexer.ocr.glyphs import HAN, NUMBERS, UNKNOWN, glyphs_of
from indexer.scripts import COMMON, letter_script, script_of
from indexer.training.backdrops import add_graphics, cut, wear
from indexer.training.lettering import Style, paint, random_style
from indexer.training.reading import languages
from indexer.training.reading.languages import RIGHT_TO_LEFT, SCRIPT_OF_LANGUAGE, UNREAD
from indexer.training.reading.typefaces import SIZE_PIXELS, Typeface, Typefaces

SMALLEST_STORED_PIXELS = 20
"""The tracker enlarges a smaller line to this height."""
_BASELINE = 2 * SIZE_PIXELS
_UNJOINED = ("Latn", "Cyrl", "Grek", "Kore", "Hani", "Jpan")


class Piece(NamedTuple):
    """A word, a figure or a sign. Pieces are set from left to right, so no line needs the bidirectional algorithm."""

    text: str
    face: Typeface
    after_space: bool

    @property
    def glyphs(self) -> str:
        script = script_of(self.text)
        if script in UNREAD:
            glyphs = UNKNOWN * sum(map(str.isalpha, self.text))
        elif script in ("Hani", "Jpan"):
            glyphs = HAN * len(self.text)
        else:
            glyphs = glyphs_of(self.text)
        return " " * self.after_space + (glyphs[::-1] if script in RIGHT_TO_LEFT else glyphs)


def random_pieces(random: Random, faces: Typefaces, language: str) -> list[Piece]:
    """One to five words of a language, now and then with a figure, punctuation or a word of another language."""
    script = SCRIPT_OF_LANGUAGE.get(language, language)
    face, latin = faces.pick(random, script), faces.pick(random, "Latn")
    case = random.choice([languages.capitals, languages.capitals, str.capitalize, str.lower, str.lower, str.lower])
    unspaced = script == "Hani" or (script == "Thai" and random.random() < 0.5)
    pieces: list[Piece] = []
    for _ in range(random.choice([1, 2, 2, 3, 3, 4]) + (script in ("Thai", "Kore", "Hani") or language == "vi")):
        kind, choices = random.random(), [face, latin]
        if kind < 0.09:
            text = languages.figure(random, language)
        elif kind < 0.105 and pieces:
            text = random.choice("---—•|/&:·")
        elif kind > 0.91 and script == "Latn":
            text = languages.compound(random, language)
        elif kind < 0.145:
            guest = random.choice(["en"] * 30 + list(SCRIPT_OF_LANGUAGE))
            if SCRIPT_OF_LANGUAGE[guest] not in faces:
                continue
            text = random.choice([languages.capitals, str.capitalize])(languages.word(random, guest))
            choices.append(faces.pick(random, SCRIPT_OF_LANGUAGE[guest]))
        else:
            text = languages.word(random, language)
            text = text.capitalize() if case is str.lower and not pieces and random.random() < 0.6 else case(text)
            choices = [face]
        left, right = languages.punctuation(random, script) if random.random() < 0.13 else ("", "")
        space = bool(pieces) and (not unspaced or random.random() < 0.15) and random.random() < 0.98
        space |= bool(pieces) and script == "Arab"  # Unspaced, its words would have to join.
        for part, able in ((left, [face, latin]), (text, choices), (right, [face, latin])):
            writer = next((choice for choice in able if choice.writes(part)), None)
            if part and writer:
                shown = languages.capitals(part) if part.lower() != part.upper() and writer.only_capitals else part
                piece = Piece(shown, writer, space)
                if writer.writes(shown) and all(glyph in NUMBERS for glyph in piece.glyphs):
                    pieces.append(piece)
                    space = not shown[0].isalnum() and part is left and random.random() < 0.15
    if script == "Latn" and case is languages.capitals and random.random() < 0.3:
        return _small_capitals(random, pieces) or random_pieces(random, faces, language)
    return pieces or random_pieces(random, faces, language)


def _small_capitals(random: Random, pieces: list[Piece]) -> list[Piece]:
    """Small capitals look like Cyrillic's small letters, and credits and clocks are full of them."""
    size, small = round(SIZE_PIXELS * random.uniform(0.68, 0.85)), []
    for text, face, after_space in pieces:
        if script_of(text) != "Latn":
            small.append(Piece(text, face, after_space))
        elif len(text) > 1 and random.random() < 0.5:
            small += [Piece(text[0], face, after_space), Piece(text[1:], replace(face, size=size), False)]
        else:
            small.append(Piece(text, replace(face, size=size), after_space))
    return small


def random_crop(
    random: Random, pieces: list[Piece], pictures: list[Grey], worn: float = 0.7, smallest_pixels: float = 10
) -> Grey:
    """The line in a random style on a random ground. `worn` is the chance that it is also degraded."""
    height = 2 ** random.triangular(math.log2(smallest_pixels), 5.3, 4.6)
    style = random_style(random, pieces[0].face.path, height)
    style = replace(style, stretch=max(style.stretch, 0.72), bloom=style.bloom / 2, pixelated=False)
    if height > 14 and random.random() < 0.15:  # subtitles
        style = replace(style, outline=random.uniform(0.05, 0.12), glow=0)
    ink, (left, top, right, bottom) = _ink(random, pieces, style)
    picture, style = _ground(random, pictures, ink.shape, style)
    paint(picture, ink, 0, 0, style)
    if random.random() < 0.15:  # The lines above and below reach into the crop.
        pitch = round(height * random.uniform(1.15, 1.5))
        for side in random.choice([[-1], [1], [-1, 1]]):
            paint(picture, ink[:, ::-1], random.randint(-20, 20), side * pitch, style)
    if random.random() < worn:
        grey = wear(random, picture, min(1, max(0, (height - 11) / 18)))
    else:
        grey = picture.clip(0, 255).astype(np.uint8)

    def margin(usual: float) -> float:
        return height * max(0.02, random.gauss(usual, 0.085))

    across, down = (0.45, 0.42) if random.random() < 0.15 else (0.25, 0.26)
    rows = slice(max(0, round(top - margin(down))), round(bottom + margin(down)))
    grey = grey[rows, max(0, round(left - margin(across))) : round(right + margin(across)) + 1]
    if (zoom := SMALLEST_STORED_PIXELS / height) > 1:
        grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return crops.decode(crops.encode(grey))


def illegible_crop(random: Random, faces: Typefaces, pictures: list[Grey]) -> Grey:
    """What the localizer hands on by mistake: a pattern, half the height of a line, or print too small to read."""
    if random.random() < 0.4:
        crop = random_crop(random, random_pieces(random, faces, "en"), pictures)
        if random.random() < 0.5:
            return np.ascontiguousarray(np.roll(crop, len(crop) // 2, axis=0))
        scale = random.uniform(4, 6.5) / len(crop)
        small = cv2.resize(crop, (max(2, round(crop.shape[1] * scale)), 5), interpolation=cv2.INTER_AREA)
        return wear(random, cv2.resize(small, crop.shape[::-1], interpolation=cv2.INTER_CUBIC).astype(np.float32), 1)
    height = random.randint(30, 54)
    picture = cut(random, random.choice(pictures), height, round(height * random.uniform(1, 6))).astype(np.float32)
    if random.random() < 0.6:
        add_graphics(random, picture)
    return wear(random, picture, 0.5)


def _ink(random: Random, pieces: list[Piece], style: Style) -> tuple[Array, tuple[float, float, float, float]]:
    """The line's ink from 0 to 1, with room around it, and the left, top, right and bottom of its box."""
    spacing, word_gap = style.spacing * 0.7 * SIZE_PIXELS, random.uniform(0.15, 0.36) * SIZE_PIXELS
    word_gap *= random.uniform(1.3, 3) if random.random() < 0.1 else 1
    x, places = float(SIZE_PIXELS), []
    for piece in pieces:
        apart = spacing > 0 and (letter_script(piece.text[0]) in _UNJOINED or piece.text.isascii())
        x += piece.after_space * (word_gap + 1.5 * spacing * apart)
        # Figures are set sign by sign, or those in Arabic digits would be turned about their hyphens.
        for part in piece.text if apart or script_of(piece.text) == COMMON else [piece.text]:
            places.append((x, part, piece.face.font))
            x += piece.face.font.getlength(part) + spacing * apart
    canvas = Image.new("L", (round(x) + SIZE_PIXELS, _BASELINE + 3 * SIZE_PIXELS // 2))
    pen = ImageDraw.Draw(canvas)
    for x, part, font in places:
        pen.text((round(x), _BASELINE), part, fill=255, font=font, anchor="ls")
    ink = np.asarray(canvas)
    if style.heavier and random.random() < 0.5:
        ink = cv2.dilate(ink, np.ones((2, 2), np.uint8))
    if style.slant or style.tilt:
        tilt = style.tilt * min(1, 3 * SIZE_PIXELS / canvas.width)
        skew = np.array([[1, -style.slant, style.slant * _BASELINE], [tilt, 1, -tilt * canvas.width / 2]])
        ink = cv2.warpAffine(ink, skew, canvas.size)
    left, top, length, depth = cv2.boundingRect(ink)
    # The localizer's box lies somewhere between the body of the letters and all of their ink.
    body_top, body_bottom = _BASELINE - 0.72 * SIZE_PIXELS, _BASELINE + 0.1 * SIZE_PIXELS
    share = random.uniform(0, 0.6) if script_of(pieces[0].text) in _UNJOINED[:3] else random.triangular(0.1, 1, 0.9)
    upper, lower = body_top + share * (top - body_top), body_bottom + share * (top + depth - body_bottom)
    scale = style.height / max(lower - upper, 0.55 * SIZE_PIXELS)
    across = scale * style.stretch
    ink = cv2.resize(ink, None, fx=across, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    box = left * across, upper * scale, (left + length) * across, lower * scale
    return ink.astype(np.float32) / max(int(ink.max()), 100), box


def _ground(random: Random, pictures: list[Grey], shape: tuple[int, ...], style: Style) -> tuple[Array, Style]:
    """A photograph or a panel over one, and the style in greys that can be read against it."""
    picture = cut(random, random.choice(pictures), shape[0], shape[1]).astype(np.float32)
    light = random.random() < 0.68
    grey = random.uniform(175, 255) if light else random.uniform(0, 70)
    if (style.outline or style.shadow) and random.random() < 0.75:
        behind = picture if style.outline else picture * 0.7 + (0 if light else 75)
    else:
        panel = grey + (-1 if light else 1) * random.uniform(70, 230)
        opacity = random.choice([1, 1, random.uniform(0.7, 1), random.uniform(0.5, 0.8)])
        behind = picture + opacity * (min(max(panel, 0), 255) - picture)
        if random.random() < 0.15:  # the panel's edge
            edge = round(shape[0] * 0.57 + random.choice([-1.25, 0.5]) * style.height)
            outside = slice(None, max(edge, 0)) if edge < shape[0] / 2 else slice(edge, None)
            behind[outside] = picture[outside]
    edge_grey = random.uniform(0, 50) if light else random.uniform(200, 255)
    return behind, replace(style, grey=grey, edge_grey=edge_grey, shading=style.shading / 2)
