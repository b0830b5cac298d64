"""Grey-level segmentation, then a classic OCR engine, as the paper ends. It reads any script that Tesseract has."""

import os
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage.filters import threshold_multiotsu

from indexer.arrays import Array, Grey
from indexer.errors import EngineError, IndexerError

HEIGHT = 56
WIDEST = 16_000
"""Tesseract refuses a page of 32,768 pixels, and a long ticker item could reach that."""
SECONDS_A_CROP = 60
_MARGIN = 12
_SPLIT_BY_CHARACTER = re.compile("chi_|jpn|kor|tha|Han|Japanese|Thai")
_BODY = slice(HEIGHT // 4, -HEIGHT // 4)
_WIDER_THAN_A_STROKE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F])


class Tesseract:
    """`language` is one of `tesseract --list-langs`, or several joined by `+`."""

    def __init__(self, language: str = "eng") -> None:
        program = shutil.which("tesseract")
        if not program:
            raise IndexerError("the program tesseract is not installed, or not on the PATH")
        self.program, self.language = program, language
        installed = self._run("--list-langs").splitlines()[1:]
        for name in language.split("+"):
            if name not in installed:
                raise IndexerError(f"Tesseract has no language {name!r}; installed: {', '.join(installed) or 'none'}")

    def read(self, crops: Sequence[Grey]) -> list[tuple[str, float]]:
        """Read every segmentation of every crop in one call, and keep each crop's best reading."""
        if not crops:
            return []
        layers = [segmentations(crop) for crop in crops]
        readings = iter(self._read_pages([page for pages in layers for page in pages], SECONDS_A_CROP * len(crops)))
        return [max([("", 0.0), *(next(readings) for _ in pages)], key=_merit) for pages in layers]

    def _read_pages(self, pages: list[Grey], timeout: float) -> list[tuple[str, float]]:
        with tempfile.TemporaryDirectory() as folder:
            first, *others = map(Image.fromarray, pages)
            first.save(Path(folder, "lines.tif"), save_all=True, append_images=others)
            settings = ["tessedit_do_invert=0", "tessedit_create_txt=1", "tessedit_create_tsv=1"]
            if _SPLIT_BY_CHARACTER.search(self.language):  # in right-to-left text this setting loses spaces
                settings.append("preserve_interword_spaces=1")
            options = ["-l", self.language, "--psm", "7", *(part for name in settings for part in ("-c", name))]
            self._run(str(Path(folder, "lines.tif")), str(Path(folder, "read")), *options, timeout=timeout)
            # Only the plain text knows where a script without spaces has none; only the table has confidences.
            texts = Path(folder, "read.txt").read_text(encoding="utf-8").split("\f")
            table = Path(folder, "read.tsv").read_text(encoding="utf-8").split("\n")[1:]
        confidences: dict[int, list[float]] = defaultdict(list)
        for row in (row.split("\t") for row in table):
            if row[0] == "5":
                confidences[int(row[1]) - 1] += [float(row[10]) / 100] * len(row[11].strip())
        return [
            (_tidy(text), float(np.mean(confidences[page] or 0)))
            for page, text in zip(range(len(pages)), texts, strict=False)
        ]

    def _run(self, *arguments: str, timeout: float = SECONDS_A_CROP) -> str:
        environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # every core already has a worker
        try:
            done = subprocess.run([self.program, *arguments], capture_output=True, timeout=timeout, env=environment)
        except subprocess.TimeoutExpired as error:
            raise EngineError(f"tesseract gave no answer in {timeout:.0f} s") from error
        if done.returncode:
            complaint = " ".join(done.stderr.decode(errors="replace").split())[-200:]
            raise EngineError(f"tesseract failed with code {done.returncode}: {complaint}")
        return done.stdout.decode(errors="replace")


def segmentations(crop: Grey) -> list[Grey]:
    """Four guesses at the line as black on white: two ways to find its ink, for dark text and for light."""
    width = min(max(1, round(crop.shape[1] * HEIGHT / crop.shape[0])), WIDEST)
    method = cv2.INTER_AREA if len(crop) > HEIGHT else cv2.INTER_CUBIC
    line = cv2.resize(crop, (width, HEIGHT), interpolation=method)
    layers = (segment(grey) for grey in (line, 255 - line) for segment in (_darkest_class, _dark_strokes))
    return [np.pad(_without_clutter(layer), _MARGIN, constant_values=255) for layer in layers]


def _darkest_class(grey: Grey) -> Array:
    """How much of each pixel is ink, if ink is the darkest of four classes of grey."""
    body = grey[_BODY]
    levels = body // 4  # the search takes the cube of the number of levels
    classes = min(4, len(np.unique(levels)))
    if classes < 2:
        return np.zeros(grey.shape)
    threshold = 4.0 * threshold_multiotsu(levels, classes)[0] + 4
    return 1 - (grey - (ink := np.median(body[body < threshold]))) / (2 * (threshold - ink))


def _dark_strokes(grey: Grey) -> Array:
    """How much of each pixel is ink, if ink is whatever is thin and darker than the picture around it."""
    behind = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, _WIDER_THAN_A_STROKE)
    depth = cv2.subtract(behind, grey)
    strokes = cv2.threshold(depth[_BODY], 0, 1, cv2.THRESH_OTSU)[1].astype(bool)
    if not strokes.any():
        return np.zeros(grey.shape)
    ink, contrast = np.percentile(grey[_BODY][strokes], 20), np.percentile(depth[_BODY][strokes], 70)
    return 2.0 * depth / np.maximum(behind - ink, contrast / 2) - 0.5


def _without_clutter(ink: Array) -> Grey:
    """Drop patches that never get as dark as the text, and those that only reach in from above or below."""
    _, patches, stats, _ = cv2.connectedComponentsWithStats((ink > 0.5).view(np.uint8), connectivity=4)
    top, bottom = stats[:, cv2.CC_STAT_TOP], stats[:, cv2.CC_STAT_TOP] + stats[:, cv2.CC_STAT_HEIGHT]
    outside = ((top == 0) & (bottom < 0.4 * HEIGHT)) | ((top > 0.6 * HEIGHT) & (bottom == HEIGHT))
    kept = ~outside & (np.bincount(patches[ink > 0.85], minlength=len(stats)) > 0)
    near = cv2.dilate(kept[patches].view(np.uint8), np.ones((3, 3), np.uint8))
    return (255 * (1 - ink.clip(0, 1) * near)).astype(np.uint8)


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.translate(_DIRECTION_MARKS).split()))


def _merit(reading: tuple[str, float]) -> float:
    """Sureness first, but a sure fragment should not beat a whole line that is nearly as sure."""
    text, confidence = reading
    return confidence * sum(map(str.isalnum, text)) ** 0.25
