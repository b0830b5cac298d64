"""The one seam for OCR: crops in, text and confidence out."""

import pkgutil
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Protocol

import cv2

from indexer.arrays import Grey
from indexer.errors import IndexerError, UsageError

GUESS, DOUBTFUL, SURE = 0.5, 0.7, 0.96
"""Confidences. A guess is not stored; only between the other two is a second reading worth its cost."""


class Engine(Protocol):
    def read(self, crops: Sequence[Grey]) -> Sequence[tuple[str, float]]:
        """For each grey crop of one line, its text and a confidence from 0 to 1."""


class Reading(NamedTuple):
    """What an engine made of a line; both fields are None where it is unreadable."""

    text: str | None
    confidence: float | None


@cache
def load_engine(name: str, language: str = "eng") -> Engine:
    """The engine called `ppocr`, `tesseract` or `MODULE:OBJECT`, ready to read. One is kept for each process."""
    if name == "ppocr":
        from indexer.ocr.ppocr import PPOCR

        return PPOCR()
    if name == "tesseract":
        from indexer.ocr.tesseract import Tesseract

        return Tesseract(language)
    if ":" not in name:
        raise UsageError(f"unknown OCR engine {name!r}: use ppocr, tesseract, none or MODULE:OBJECT")
    try:
        found = pkgutil.resolve_name(name)
        engine = found() if isinstance(found, type) else found
    except Exception as error:
        raise IndexerError(f"cannot load the OCR engine {name}: {error}") from error
    if not callable(getattr(engine, "read", None)):
        raise UsageError(f"the OCR engine {name} has no read(crops) method")
    return engine


def read_crop(engine: Engine, crop: Grey, other: Grey | None = None) -> Reading:
    """Read one line. If that is unsure, read it again, wider and from the `other` crop if any, and keep the surer."""
    [(text, confidence)] = engine.read([crop])
    if DOUBTFUL < confidence < SURE:
        wider = cv2.resize(crop if other is None else other, None, fx=1.3, fy=1, interpolation=cv2.INTER_CUBIC)
        readings = [(text, confidence), *engine.read([wider])]
        text, confidence = max(readings, key=lambda reading: reading[1] * bool(reading[0]))
    return Reading(text.strip(), confidence) if text.strip() and confidence > GUESS else Reading(None, None)
