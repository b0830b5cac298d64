"""The record that travels from a worker to the index."""

from dataclasses import dataclass
from typing import Literal

Motion = Literal["static", "crawl", "roll"]


@dataclass
class Line:
    """One appearance of a line of text. Times are in seconds; the box is in fractions of the upright frame."""

    start: float
    end: float
    left: float
    top: float
    width: float
    height: float
    motion: Motion
    confidence: float
    image: bytes
    text: str | None = None
    text_confidence: float | None = None
    ocr_engine: str | None = None
