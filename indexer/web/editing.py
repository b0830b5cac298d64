"""Corrections from the page. They need the key that `serve --edit` prints, which no other site can know or send."""

import secrets
from typing import Any

import pyarrow.compute as pc
from flask import Flask, abort, request

from indexer.errors import UsageError
from indexer.store import Index
from indexer.store.changes import after, correction_of, current_lines, described, submit
from indexer.store.checks import Check, Row
from indexer.web.library import Library


def add_editing(app: Flask, library: Library, key: str) -> None:
    @app.post("/correct")
    def correct() -> dict[str, Any]:
        if not secrets.compare_digest(request.headers.get("Authorization", "").encode(), f"Bearer {key}".encode()):
            abort(
                403, "To make corrections, open the address that `indexer serve --edit` printed when it last started."
            )
        match request.get_json():
            case {"line": str(line_id), "check": str(check), "text": str() | None as value}:
                column = "text"
            case {"line": str(line_id), "check": str(check), "kind": str() | None as value}:
                column = "kind"
            case _:
                abort(400, "A correction has a line, its check, and a text or a kind.")
        line_id = line_id.encode(errors="replace").decode()
        index = Index(library.searcher.index.folder)
        line = current_lines(index, [line_id]).get(line_id)
        try:
            correction = correction_of(line, Check.parse(check) or abort(400, "That is no check."), column, value)
        except UsageError as error:
            abort(409, f"Not saved: {error}.")
        if not (line and correction):
            return {"message": "Nothing was changed."}
        earlier = _given(library, line, column)
        waits = (
            "" if submit(index, [correction]) else " A run is writing to the index, so it shows from its next commit."
        )
        now = line | after(line, correction)
        if column == "kind" and correction.hands_back:  # only the commit knows the machine's kind
            now = current_lines(index, [line_id]).get(line_id) or now
        undo = {"line": line_id, "check": str(Check.of(now)), column: earlier}
        return {"message": f"Saved: {described(correction)}.{waits}", "undo": undo}


def _given(library: Library, line: Row, column: str) -> str | None:
    """What a person has made of a line's text or kind so far. A kind may have been given on another of its block."""
    if column == "text":
        return (line["text"] or "") if line["correction"] else None
    lines = library.text(library.video(line["video_id"])).lines
    block = lines.filter(pc.equal(lines["block_id"], line["block_id"]))
    return line["kind"] if line["given_kind"] or block["given_kind"].null_count < len(block) else None
