"""A chunk as plain bytes, which the starting process keeps and passes on without looking inside.

They are JSON and not a pickle, because they lie in the index, and an index never makes code run.
"""

import json
from collections.abc import Sequence
from dataclasses import is_dataclass, replace
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from indexer.failure import Failure
from indexer.pipeline.records import Chunk, Piece, Span

_LASTING_CAUSES = ("damage", "limit")


class Packed(NamedTuple):
    text: bytes
    images: tuple[bytes, ...]
    end: float
    is_sound: bool
    """Whether another try would give the same."""


def pack(chunk: Chunk) -> Packed:
    lines = [vars(line) | {"image": ""} for line in chunk.lines]
    text = json.dumps([lines, chunk.end, chunk.failures, chunk.cpu], default=_plain).encode()
    is_sound = all(failure.cause in _LASTING_CAUSES for failure in chunk.failures)
    return Packed(text, tuple(line.image for line in chunk.lines), float(chunk.end), is_sound)


def unpack(spans: Sequence[Span], texts: Sequence[bytes]) -> list[Chunk]:
    """A video's chunks. In place of its crop, each line has the crop's number among all of the video's."""
    chunks, first = [], 0
    for span, text in zip(spans, texts, strict=True):
        lines, end, failures, cpu = _reader().validate_python(json.loads(text))
        lines = [replace(line, image=b"%d" % number) for number, line in enumerate(lines, first)]
        chunks.append(Chunk(span, lines, end, failures, cpu))
        first += len(lines)
    return chunks


@cache
def _reader() -> TypeAdapter[tuple[list[Piece], float, list[Failure], dict[str, float]]]:
    return TypeAdapter(tuple[list[Piece], float, list[Failure], dict[str, float]])


def _plain(value: Any) -> Any:
    """What else a chunk holds are NumPy's numbers."""
    return vars(value) if is_dataclass(value) else value.value if isinstance(value, Enum) else value.item()
