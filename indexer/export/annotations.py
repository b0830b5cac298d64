"""Blocks as annotations of their video: IIIF for viewers, and MMIF for CLAMS."""

import mimetypes
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

import orjson

from indexer.errors import UsageError
from indexer.export.formats import safe_json
from indexer.export.programmes import Programme, Row

CANVAS = "https://example.org/iiif/{path}/canvas"
"""Only an archive knows what its canvases are called. This address is reserved for examples."""

_VOCABULARY = {"VideoDocument": 2, "TextDocument": 2, "TimeFrame": 6, "BoundingBox": 5, "Alignment": 1}
"""The version of each type in MMIF 1.2.0."""


def canvas_of(pattern: str, path: str, video_id: str, programme: int | None) -> str:
    parts = {"path": path, "name": PurePosixPath(path).stem, "video_id": video_id}
    if not pattern.startswith(("http://", "https://")) or "#" in pattern:
        raise UsageError(f"a canvas is an http or https address without a #, and {pattern} is not")
    for name, value in parts.items():
        pattern = pattern.replace(f"{{{name}}}", quote(value))
    if "{" in pattern:
        raise UsageError("a canvas may hold only {path}, {name} and {video_id}")
    return pattern if programme is None else f"{pattern}/{programme}"


def as_iiif(programme: Programme, canvas: str = CANVAS) -> Iterator[bytes]:
    """An AnnotationPage of IIIF Presentation 3."""
    canvas = canvas_of(canvas, programme.video.path, programme.video.video_id, programme.number)

    def annotation(block: Row) -> dict[str, Any]:
        left, top, right, bottom = programme.pixels(block)
        text = {"type": "TextualBody", "format": "text/plain"}
        return {
            "id": f"{canvas}/text/{block['block_id']}",
            "type": "Annotation",
            "motivation": "supplementing",
            "body": [text | {"value": block["text"]}, text | {"value": block["kind"], "purpose": "tagging"}],
            "target": f"{canvas}#xywh={left},{top},{right - left},{bottom - top}"
            f"&t={round(block['start'], 3)},{round(block['end'], 3)}",
        }

    page = {"@context": "http://iiif.io/api/presentation/3/context.json", "id": f"{canvas}/text"}
    yield _as_json(page | {"type": "AnnotationPage", "items": list(map(annotation, programme.blocks))})


def as_mmif(programme: Programme) -> Iterator[bytes]:
    """One view. Each block's TimeFrame is aligned with its text and its box, and its text with its box."""
    annotations = []
    for n, block in enumerate(programme.blocks, 1):
        frame, text, box = (f"v_0:{prefix}_{n}" for prefix in ("tf", "td", "bb"))
        left, top, right, bottom = programme.pixels(block)
        start, end = (round(block[side] * 1000) for side in ("start", "end"))
        about = {"block_id": block["block_id"], "fields": block["fields"]}
        annotations += [
            _typed("TimeFrame", id=frame, start=start, end=end, label=block["kind"]),
            _typed("TextDocument", id=text, text={"@value": block["text"]}, **about),
            _typed("BoundingBox", id=box, coordinates=[[left, top], [right, bottom]], label="text"),
        ]
        for k, (source, target) in enumerate([(frame, text), (frame, box), (text, box)]):
            annotations.append(_typed("Alignment", id=f"v_0:al_{3 * n - 2 + k}", source=source, target=target))
    of_video = {"document": "d1", "timeUnit": "milliseconds"}
    contains = {"TimeFrame": of_video, "BoundingBox": of_video, "TextDocument": {}, "Alignment": {}}
    metadata = {"app": "urn:app:indexer", "contains": {_type(name): about for name, about in contains.items()}}
    mime = mimetypes.guess_type(programme.file.name)[0] or ""
    video = {"mime": mime if mime.startswith("video/") else "video", "location": programme.file.absolute().as_uri()}
    yield _as_json(
        {
            "metadata": {"mmif": "http://mmif.clams.ai/1.2.0"},
            "documents": [_typed("VideoDocument", id="d1", **video)],
            "views": [{"id": "v_0", "metadata": metadata, "annotations": annotations}],
        }
    )


def _type(name: str) -> str:
    return f"http://clams.ai/vocabulary/type/{name}/v{_VOCABULARY[name]}"


def _typed(name: str, **properties: Any) -> dict[str, Any]:
    return {"@type": _type(name), "properties": properties}


def _as_json(document: dict[str, Any]) -> bytes:
    return safe_json(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
