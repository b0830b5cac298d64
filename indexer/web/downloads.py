"""The hits of a search, or a video's text, as the files of `indexer export`."""

import glob
import shutil
import warnings
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from flask import Flask, Response, abort, request, send_file

from indexer.errors import printable
from indexer.export.exporting import export
from indexer.web import asked
from indexer.web.library import Library

FORMATS = {
    "csv": "CSV",
    "jsonl": "JSON Lines",
    "catalogue": "Catalogue (CSV)",
    "srt": "SRT subtitles",
    "vtt": "WebVTT subtitles",
    "edl": "EDL markers",
    "iiif": "IIIF annotations",
    "mmif": "MMIF",
}
_ONE_FILE = {"csv": "csv", "jsonl": "jsonl", "catalogue": "catalogue.csv"}
"""The extensions of the formats that put all videos in one file."""
_LONGEST_NAME_CHARACTERS = 100


def add_downloads(app: Flask, library: Library) -> None:
    warnings.filterwarnings("ignore", "Part of the archive is not searchable")  # the page says so itself

    @app.get("/download/<format>")
    def download(format: str) -> Response:
        args, filters = request.args, asked.filters()
        if format not in FORMATS or not (asked.query() or "video" in args):
            abort(404, "There is no such download.")
        name, paths = "hits", filters.paths
        if "video" in args:
            path = library.video(args["video"])["path"]
            name, paths = printable(PurePosixPath(path).name)[:_LONGEST_NAME_CHARACTERS], (f"./{glob.escape(path)}",)
        with TemporaryDirectory() as scratch:
            files = export(
                output := Path(scratch, "text"),
                format,
                library.searcher.index.folder,
                query=args["q"] if asked.query() else None,
                exact=bool(args.get("exact")),
                path=paths,
                start=args.get("from"),
                end=args.get("to"),
                motion=filters.motions,
                kind=filters.kinds,
                min_confidence=filters.min_confidence,
            )
            if not files:
                abort(404, f"There is no text here for {FORMATS[format]}.")
            if files == [output]:
                file, name = output, f"{name}.{_ONE_FILE[format]}"
            elif len(files) == 1:
                file, name = files[0], printable(files[0].name)
            else:
                file, name = Path(shutil.make_archive(str(output), "zip", output)), f"{name}.{format}.zip"
            # An open file outlives its folder.
            return send_file(file.open("rb"), "application/octet-stream", as_attachment=True, download_name=name)
