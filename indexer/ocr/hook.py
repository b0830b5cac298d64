"""The one seam for OCR: crops in, text and confidence out."""

import numbers
import pkgutil
import reprlib
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cv2
from rapidfuzz import fuzz

from indexer.arrays import Grey
from indexer.errors import EngineError, IndexerError, UsageError

GUESS, DOUBTFUL, SURE = 0.5, 0.7, 0.96
"""Confidences. A guess is not stored; only between the other two is a second reading worth its cost."""
WIDER_TIMES = 1.3
VAIN_TRIES, ALIKE_PERCENT = 2, 65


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
        from indexer.ocr.cascade import Cascade

        return Cascade()
    if name == "tesseract":
        from indexer.ocr.tesseract import Tesseract

        return Tesseract(language)
    if ":" not in name:
        raise UsageError(f"unknown OCR engine {name!r}: use ppocr, tesseract, none or MODULE:OBJECT")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
        engine = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise IndexerError(f"cannot load the OCR engine {name}: {error}") from error
    if not callable(getattr(engine, "read", None)):
        raise UsageError(f"the OCR engine {name} has no read(crops) method")
    return _Checked(name, engine)


class _Checked:
    """Someone's own engine. Whatever it does, only plain text and confidences come out, or an EngineError."""

    def __init__(self, name: str, engine: Engine) -> None:
        self._name, self._engine = name, engine

    def read(self, crops: Sequence[Grey]) -> list[tuple[str, float]]:
        try:
            given = self._engine.read(crops)
            answers = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else None
        except (Exception, SystemExit) as error:
            raise EngineError(f"the OCR engine {self._name} raised {type(error).__name__}: {error}") from error
        if answers is None or len(answers) != len(crops):
            raise self._odd(given, "a list with one (text, confidence) for each crop")
        return [self._plain(answer) for answer in answers]

    def _plain(self, answer: Any) -> tuple[str, float]:
        try:
            text, confidence = answer
        except (TypeError, ValueError):
            raise self._odd(answer, "a pair (text, confidence)") from None
        if not isinstance(text, str):
            raise self._odd(text, "a str as the text")
        if not isinstance(confidence, numbers.Real) or not 0 <= float(confidence) <= 1:
            raise self._odd(confidence, "a confidence from 0 to 1")
        return "".join(text), float(confidence)  # joining turns a subclass of str into a plain one

    def _odd(self, value: object, expected: str) -> EngineError:
        return EngineError(f"the OCR engine {self._name} gave {reprlib.repr(value)} in place of {expected}")


def read_crop(engine: Engine, crop: Grey) -> Reading:
    return read_crops(engine, [crop])[0]


def read_crops(engine: Engine, crops: Sequence[Grey]) -> list[Reading]:
    """All first readings are made in one call, since Tesseract starts a process for each."""
    return [settled(engine, first, crop.copy) for crop, first in zip(crops, engine.read(crops), strict=True)]


def settled(
    engine: Engine, first: tuple[str, float], other: Callable[[], Grey], earlier: Sequence[Reading] = ()
) -> Reading:
    """A line's `first` reading or, if that is unsure, the surer of it and one of the `other` crop, stretched.

    There is no second reading of a line like several `earlier` ones that stayed unsure, as a watermark's do.
    """
    text, confidence = first
    unsure = (each.text for each in earlier if each.text and (each.confidence or 1) < SURE)
    if DOUBTFUL < confidence < SURE and sum(fuzz.ratio(text, each) > ALIKE_PERCENT for each in unsure) < VAIN_TRIES:
        wider = cv2.resize(other(), None, fx=WIDER_TIMES, fy=1, interpolation=cv2.INTER_CUBIC)
        readings = [(text, confidence), *engine.read([wider])]
        text, confidence = max(readings, key=lambda reading: reading[1] * bool(reading[0]))
    return Reading(text.strip(), confidence) if text.strip() and confidence > GUESS else Reading(None, None)
