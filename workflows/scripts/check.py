"""Score the default engine on worn lines, rendered in fonts that it has not seen. Needs the `train` extra."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

import click
import pandas as pd

from indexer.arrays import Grey
from indexer.ocr import load_engine, read_crop
from indexer.scripts import script_of
from indexer.training.backdrops import load_pictures
from indexer.training.reading.languages import SCRIPT_OF_LANGUAGE, UNREAD
from indexer.training.reading.lines import random_crop, random_pieces
from indexer.training.reading.typefaces import Typefaces

CHECKED = ["en", "pl", "tr", "vi", "ru", "uk", "el", "ar", "fa", "he", "hi", "th", "ko", "ja"]
BANDS = [0.5, 0.7, 0.85, 0.93, 0.96, 0.985, 1.001]
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def words(text: str) -> Counter[str]:
    """Without case, punctuation, vowel points or order. Each character of Japanese is a word; accents count."""
    text = re.sub("[\u05b0-\u05c2\u0640\u064b-\u0652]", "", unicodedata.normalize("NFKC", text).casefold())
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return Counter(re.sub("[\u3040-\u30ff\u3400-\u9fff]", r" \g<0> ", spaced).split())


def lines(faces: Typefaces, pictures: list[Grey], count: int, seed: int) -> Iterator[tuple[str, str, Grey]]:
    """Each line's language, text and crop."""
    unread = [script for script in UNREAD if script in faces]
    for language in [*(name for name in CHECKED if SCRIPT_OF_LANGUAGE[name] in faces), *unread]:
        random = Random(f"check {seed} {language}")
        for _ in range(count // len(unread) if language in unread else count):
            pieces = random_pieces(random, faces, language)
            if language in unread:
                pieces = [piece for piece in pieces if script_of(piece.text) == language]
            if pieces:
                text = "".join(" " * piece.after_space + piece.text for piece in pieces)
                yield "unread" if language in unread else language, text, random_crop(random, pieces, pictures)


def scored(language: str, text: str, crop: Grey) -> dict[str, object]:
    reading, confidence = read_crop(load_engine("ppocr"), crop)
    shown, read = words(text), words(reading or "")
    counts = {"shown": shown.total(), "read": read.total(), "right": (shown & read).total(), "whole": shown == read}
    return {"language": language, "confidence": confidence, "has_text": reading is not None, **counts}


def report(table: pd.DataFrame) -> None:
    unread, table = table[table.language == "unread"], table[table.language != "unread"]
    sums = table.groupby("language", sort=False).sum()
    figures = {"recall": sums.right / sums.shown, "precision": sums.right / sums.read}
    figures["whole lines"] = table.groupby("language").whole.mean()
    click.echo(pd.DataFrame(figures).round(3))
    click.echo(f"\nLines in scripts that are not read: {unread.has_text.sum()} of {len(unread)} gave text.\n")
    click.echo(table.groupby(pd.cut(table.confidence, BANDS, right=False)).whole.agg(["size", "mean"]).round(3))


@click.command(help=__doc__)
@click.argument("fonts", type=FOLDER)
@click.argument("backgrounds", type=FOLDER)
@click.option("--lines", "count", default=300, show_default=True, help="For each language.")
@click.option("--seed", default=0, show_default=True)
def main(fonts: Path, backgrounds: Path, count: int, seed: int) -> None:
    report(pd.DataFrame(scored(*line) for line in lines(Typefaces(fonts), load_pictures(backgrounds), count, seed)))


if __name__ == "__main__":
    main()
