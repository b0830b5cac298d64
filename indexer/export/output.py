"""One export's format and place, for the rows of an index or of videos that were just read."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path, PurePath

from indexer.errors import UsageError
from indexer.export.annotations import CANVAS, as_iiif, as_mmif, canvas_of
from indexer.export.files import check_free, file_for, write
from indexer.export.formats import as_catalogue, as_csv, as_jsonl, as_text
from indexer.export.markers import as_edl
from indexer.export.programmes import Batch, Programme, programmes_of
from indexer.export.subtitles import as_srt, as_vtt
from indexer.remote import Location
from indexer.store import Video

OF_LINES = {"csv": as_csv, "jsonl": as_jsonl, "table": as_text}
OF_A_VIDEO: dict[str, Callable[[Programme], Iterator[bytes]]] = {
    "srt": as_srt,
    "vtt": as_vtt,
    "iiif": as_iiif,
    "mmif": as_mmif,
    "edl": as_edl,
}
_EXTENSIONS = {"iiif": "json", "table": "txt"}
_FORMATS = [*OF_LINES, "catalogue", *OF_A_VIDEO]


class Output:
    """Checked when it is made, so that a wrong one is refused before any work is done."""

    def __init__(
        self,
        output: str | os.PathLike[str],
        format: str | None,
        overwrite: bool,
        canvas: str | None = None,
        videos: int | None = None,
    ) -> None:
        """`videos` is how many there will be, where that is known."""
        self.path, self._overwrite = Path(output).expanduser(), overwrite
        extension = self.path.suffix[1:].lower()
        self.format = (format or ("table" if extension == "txt" else extension)).lower()
        if self.format not in _FORMATS:
            wrong = f"cannot export as {format!r}" if format else f"cannot tell a format from {output}"
            raise UsageError(f"{wrong}: give --format as {', '.join(_FORMATS[:-1])} or {_FORMATS[-1]}")
        if canvas and self.format != "iiif":
            raise UsageError("--canvas is only for --format iiif")
        self._canvas, self._extension = canvas or CANVAS, _EXTENSIONS.get(self.format, self.format)
        canvas_of(self._canvas, "", "", None)
        names_a_folder = self.path.is_dir() or os.fspath(output).endswith("/")
        names_a_file = str(output) == "-" or self.path.exists() or extension == self._extension or videos == 1
        self._is_folder = self.format in OF_A_VIDEO and (names_a_folder or not names_a_file)
        if not self._is_folder:
            self._expect(videos or 0)
            check_free(self.path, overwrite)

    def _expect(self, videos: int) -> None:
        if videos > 1 and self.format in OF_A_VIDEO:
            raise UsageError(
                f"{self.format} gives a file for each video or programme: select one, or name a folder, as in out/"
            )

    def write(self, batches: Callable[[], Iterable[Batch]], mirror: bool = True) -> list[Path]:
        """Returns the files written. In a folder they have their videos' paths, or without `mirror` their names."""
        if self.format in OF_LINES:
            return write(self.path, OF_LINES[self.format](batch.lines for batch in batches()), self._overwrite)
        if self.format == "catalogue":
            return write(self.path, as_catalogue(batch.blocks for batch in batches()), self._overwrite)
        render = partial(as_iiif, canvas=self._canvas) if self.format == "iiif" else OF_A_VIDEO[self.format]

        def programmes() -> Iterator[Programme]:
            return (programme for batch in batches() for programme in programmes_of(batch))

        def file(programme: Programme) -> Path:
            path = programme.video.path
            return file_for(self.path, path if mirror else PurePath(path).name, programme.number, self._extension)

        if not self._is_folder:
            self._expect(len(found := list(islice(programmes(), 2))))
            only = found[0] if found else _without_text(batches())
            return write(self.path, render(only), self._overwrite) if only else []
        if self.path.exists() or not mirror:  # refuse before the first file is written, not halfway
            for planned, videos in Counter(map(file, programmes())).items():
                check_free(planned, self._overwrite)
                if videos > 1:
                    raise UsageError(f"two videos of one name would both be written to {planned}: take one at a time")
        return [done for each in programmes() for done in write(file(each), render(each), self._overwrite)]


def _without_text(batches: Iterable[Batch]) -> Programme | None:
    """Whoever names one video and one file gets that file, also when there is nothing to put into it."""
    videos: list[tuple[Video, Location]] = list(
        islice((each for batch in batches for each in batch.videos.values()), 2)
    )
    return Programme(*videos[0], None, [], {}) if len(videos) == 1 else None
