"""Which of two readings of one line to keep.

Two engines' confidences are not one scale, so they are never compared. Each reading is only graded, as sure or not,
on its own engine's scale.
"""

from typing import NamedTuple

SURE = {"ppocr": 0.9, "tesseract": 0.85, "own": 0.9}
"""By kind of engine, the confidence from which a reading counts as sure."""

_RANKS = {
    ("own", True): 4,  # whoever plugs in an engine knows it to be better on their material
    ("ppocr", True): 3,
    ("tesseract", True): 2,  # told the wrong language, it is sure of look-alike letters
    ("ppocr", False): 1,
}


class Reading(NamedTuple):
    """The columns of `lines` that OCR fills."""

    text: str | None = None
    text_confidence: float | None = None
    ocr_engine: str | None = None
    tried_by: str | None = None
    """Every engine that has tried the line, with spaces between them."""

    @property
    def engines(self) -> list[str]:
        return (self.tried_by or "").split()


def better(old: Reading, new: Reading, *, insist: bool = False) -> Reading:
    """The reading to keep, with both engines noted as having tried. With `insist`, any new text wins."""
    if new.text is None:
        kept = old if old.text is not None or new.ocr_engine is None else new
    else:
        kept = new if old.text is None or insist or _beats(new, old) else old
    return kept._replace(tried_by=" ".join(dict.fromkeys(old.engines + new.engines)) or None)


def _beats(new: Reading, old: Reading) -> bool:
    if new.ocr_engine == old.ocr_engine:  # it has a newer model or a newer crop
        return True
    if set(new.engines) <= set(old.engines):  # these two have been compared before
        return False
    if _kind(new) == _kind(old) == "tesseract":  # its languages do share a scale
        return (new.text_confidence or 0) > (old.text_confidence or 0)
    return _rank(new) > 0 and _rank(new) >= _rank(old)


def _kind(reading: Reading) -> str:
    kind = (reading.ocr_engine or "").partition(":")[0]
    return kind if kind in SURE else "own"


def _rank(reading: Reading) -> int:
    kind = _kind(reading)
    # Confidences are stored in single precision, where 0.9 is a little less.
    return _RANKS.get((kind, round(reading.text_confidence or 0, 6) >= SURE[kind]), 0)
