"""A unit of meaning: some lines of one video that are read together."""

from typing import Literal, NamedTuple, get_args

from indexer.line import Motion

Kind = Literal["slate", "name", "credits", "subtitle", "ticker", "logo", "clock", "scene", "other"]
KINDS: tuple[Kind, ...] = get_args(Kind)
CATALOGUED: tuple[Kind, ...] = ("slate", "name", "credits")
"""The kinds whose fields say what a programme is and who is in it."""
FIXTURES: tuple[Kind, ...] = ("logo", "clock")
"""The kinds that are on screen whatever the programme says."""

Field = tuple[str, str]


class Block(NamedTuple):
    """Its times and its box are those around its lines. A line that several share is held by the first."""

    start: float
    end: float
    left: float
    top: float
    width: float
    height: float
    kind: Kind
    text: str | None
    fields: list[Field]
    motion: Motion
    programme: int | None
    lines: list[int]
    """The numbers of its lines among the video's, in reading order."""
