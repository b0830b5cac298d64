"""A thorough reading: PP-OCRv6 small for plain Latin, Chinese and Japanese, and the script reader for the rest.

Both work from one pass through PP-OCR's backbone. Only a line in which the script reader sees something that PP-OCR
cannot read goes through it again, wider.
"""

import cv2
import numpy as np
from rapidfuzz import fuzz

from indexer.arrays import Array, Grey
from indexer.ocr.backbone import NARROW, WIDE, WIDEST, look
from indexer.ocr.characters import DOUBTFUL, Character, characters, is_han
from indexer.ocr.glyphs import GLYPHS, HAN, SIGNS
from indexer.ocr.look_alikes import only_look_alikes
from indexer.ocr.mixed import mixed_line
from indexer.ocr.plain import agreed, figures, plain_line
from indexer.ocr.spacing import closed_up, may_be_spaced
from indexer.scripts import is_latin, letter_script
from indexer.vision.nets import load_net

HINT_NATS, PROOF_NATS = 4.5, 10.0
"""How much likelier a line must be with other glyphs than plain ones: to be read again, and to overrule PP-OCR."""
HEAD_START = 0.03
"""Short of proof, the surer reading is kept, and the script reader's counts for this much more."""
SECONDED_PERCENT = 70
SURE = 0.95
"""From this confidence PP-OCR's reading stands, though doubted, where the script reader has no text."""
SURE_HAN, ROOM = 0.985, 0.3
"""Chinese or Japanese below this confidence is read again, with so many crop heights of room at each end."""
CROWDED, ROOMY = 0.55, 0.33
"""Characters a step. Narrower type than the first loses letters, so a doubtful line is stretched to the second."""

_PLAIN = np.array([glyph.isascii() or glyph in HAN + SIGNS for glyph in GLYPHS])


def read(crop: Grey, quick: str = "") -> tuple[str, float]:
    """`quick` is the quick reader's text. Where that agrees, the line needs no second pass."""
    line = _read(crop, quick)
    if may_be_spaced(line[0], crop) and (closer := closed_up(crop)) is not None:
        text, confidence = _read(closer, quick)
        closed = not line[0] or len(text.split()) < len(line[0].split()) or line[1] <= DOUBTFUL
        if text and closed and confidence > min(line[1] * bool(line[0]), DOUBTFUL):
            return text, confidence
    return line


def _read(crop: Grey, quick: str) -> tuple[str, float]:
    known, chances, evidence = _view(crop, NARROW)
    plain = text, confidence = plain_line(known, chances)
    if text and _seconds(quick, text):
        return plain
    crowding = 2 * len(known) / len(chances)
    if crowding > CROWDED and not (confidence > SURE and agreed(text, chances)):
        known, chances, evidence = _view(crop, NARROW * crowding / ROOMY)
        plain = text, confidence = plain_line(known, chances)
    if evidence > HINT_NATS and not (is_latin(text) and agreed(text, chances)):
        return _read_wide(crop, plain, figures(chances))
    if only_look_alikes(text):
        mixed = mixed_line(known, chances)
        # With no letter to go by, every word must speak for the other script.
        return mixed if mixed and mixed[0] and "Latn" not in map(letter_script, mixed[0]) else plain
    if confidence < SURE_HAN and len(known) > 1 and any(is_han(character.text) for character in known):
        return max(plain, _read_with_room(crop), key=lambda line: (bool(line[0]), line[1]))
    return plain


def _seconds(quick: str, text: str) -> bool:
    """Whether the quick reader sees plain Latin too, and nearly the same letters, none fewer."""
    none_fewer = len(text.replace(" ", "")) >= len(quick.replace(" ", ""))
    alike = none_fewer and fuzz.ratio(quick.lower(), text.lower()) >= SECONDED_PERCENT
    return alike and quick.isascii() and text.isascii() and not only_look_alikes(text)


def _read_wide(crop: Grey, plain: tuple[str, float], narrow_figures: str) -> tuple[str, float]:
    """The script reader's reading, unless PP-OCR's `plain` one is the more credible."""
    known, chances, evidence = _view(crop, WIDE)
    line = _more_credible(plain, mixed_line(known, chances), evidence)
    # No lexicon would catch a wrong number.
    if line[0] not in ("", plain[0]) and figures(chances) != narrow_figures and evidence > PROOF_NATS:
        known, chances, evidence = _view(crop, WIDEST)
        if figures(chances) == narrow_figures:
            return _more_credible(plain, mixed_line(known, chances), evidence)
    return line


def _more_credible(plain: tuple[str, float], mixed: tuple[str, float] | None, evidence: float) -> tuple[str, float]:
    text, confidence = plain
    if mixed is None:
        return plain
    if mixed[1] + HEAD_START > confidence * bool(text) or (evidence > PROOF_NATS and (mixed[0] or confidence < SURE)):
        return mixed
    return text, min(confidence, DOUBTFUL)


def _read_with_room(crop: Grey) -> tuple[str, float]:
    """PP-OCR loses Chinese characters at the ends of a tight crop, above all 一 and those beside an ellipsis."""
    room = round(ROOM * len(crop))
    known, chances, _ = _view(cv2.copyMakeBorder(crop, 0, 0, room, room, cv2.BORDER_REPLICATE), NARROW)
    return plain_line(known, chances)


def _view(crop: Grey, stretch: float) -> tuple[list[Character], Array, float]:
    """PP-OCR's characters, the script reader's (columns, glyphs) probabilities, and its evidence of other letters.

    The evidence is what its likeliest path would lose, in nats, if it could have only plain glyphs.
    """
    logits, glyphs = _run_nets(crop, stretch)
    evidence = (glyphs.max(axis=1) - glyphs[:, _PLAIN].max(axis=1)).sum()
    return characters(logits), np.exp(glyphs), float(evidence)


def _run_nets(crop: Grey, stretch: float) -> tuple[Array, Array]:
    seen = look(crop, stretch)
    return seen.logits, load_net("scripts").run(None, {"features": seen.features})[0]
