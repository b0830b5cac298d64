"""Writing the lines of videos that were read without an index."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

import pyarrow as pa

from indexer.errors import UsageError
from indexer.export.files import check_free, subtitle_file, write
from indexer.export.formats import CUE_COLUMNS, SUBTITLE_FORMATS, TABLE_FORMATS, as_text, cues_by_programme


class Output:
    """Checked when it is made, so that a wrong one is refused before any video is decoded."""

    def __init__(self, output: str, format: str | None, videos: int, overwrite: bool) -> None:
        self._path, self._overwrite = Path(output).expanduser(), overwrite
        extension = self._path.suffix[1:].lower()
        self._format = format or ("table" if output == "-" or extension == "txt" else extension)
        if self._format not in ("table", *TABLE_FORMATS, *SUBTITLE_FORMATS):
            raise UsageError(f"cannot tell a format from {output}: give --format as table, csv, jsonl, srt or vtt")
        names_a_file = output == "-" or self._path.is_file() or extension in SUBTITLE_FORMATS
        names_a_folder = self._path.is_dir() or output.endswith("/")
        self._is_folder = self._format in SUBTITLE_FORMATS and (names_a_folder or (videos > 1 and not names_a_file))
        if not self._is_folder:
            self._check_one_file(videos)

    def write(self, videos: Sequence[pa.Table]) -> list[Path]:
        if self._format not in SUBTITLE_FORMATS:
            return write(self._path, TABLE_FORMATS.get(self._format, as_text)(videos), self._overwrite)
        render = SUBTITLE_FORMATS[self._format]
        programmes = list(cues_by_programme(lines.select([*CUE_COLUMNS, "text"]) for lines in videos))
        if not self._is_folder:
            self._check_one_file(len(programmes))
            return write(self._path, render(programmes[0][2] if programmes else []), self._overwrite)
        files = [subtitle_file(self._path, PurePath(path).name, number, self._format) for path, number, _ in programmes]
        for file, videos_for_it in Counter(files).items():
            check_free(file, self._overwrite)
            if videos_for_it > 1:
                raise UsageError(f"two videos of one name would both be written to {file}: read them one at a time")
        for file, (_, _, cues) in zip(files, programmes, strict=True):
            write(file, render(cues), self._overwrite)
        return files

    def _check_one_file(self, programmes: int) -> None:
        if programmes > 1 and self._format in SUBTITLE_FORMATS:
            raise UsageError(f"{self._format} gives a file for each video or programme: name a folder, as in out/")
        check_free(self._path, self._overwrite)
