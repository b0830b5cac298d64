"""The record that travels from a worker to the index."""

from dataclasses import dataclass
from typing import Literal

from indexer.readings import Reading

Motion = Literal["static", "crawl", "roll"]

BOX_AFTER_SECONDS = 1.0
"""A line's box is where it was this long after its start, when it has come to rest."""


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
    wanders: bool | None = None
    """Whether it moves with the camera or in no steady way."""
    last_text: str | None = None
    """Only for a running clock: its last reading. `text` is its first."""

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def reading(self) -> Reading:
        return Reading(self.text, self.text_confidence, self.ocr_engine, self.tried_by)
