"""The record that travels from a worker to the index."""

from dataclasses import dataclass
from typing import Literal

from indexer.readings import Reading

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
    tried_by: str | None = None
    programme: int | None = None

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def reading(self) -> Reading:
        return Reading(self.text, self.text_confidence, self.ocr_engine, self.tried_by)
