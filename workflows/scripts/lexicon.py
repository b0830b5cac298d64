"""Make the table of word frequencies with which the script reader spells. Needs the `train` extra."""

import math
import re
from pathlib import Path

import click
import numpy as np

from indexer.ocr.lexicon import LEVELS_A_NAT, key
from indexer.training.reading.languages import SCRIPT_OF_LANGUAGE, capitals, frequencies

OWN_WRITING = {"fa": "Persian", "ur": "Urdu"}
MOST_WORDS = {"Latn": 20_000}
"""For each language of a script. PP-OCR reads most Latin words, and there are many such languages."""


@click.command(help=__doc__)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(output: Path) -> None:
    shares: dict[int, float] = {}
    for language, script in SCRIPT_OF_LANGUAGE.items():
        if script == "Hani":
            continue
        for word, share in list(frequencies(language).items())[: MOST_WORDS.get(script)]:
            if re.search("['\"]", word):  # The reader looks up the letters between signs.
                continue
            for form in {word, capitals(word)}:
                number = key(OWN_WRITING.get(language, script), form)
                shares[number] = max(share, shares.get(number, 0))
    keys = sorted(shares)
    levels = np.array([round(-math.log(shares[number]) * LEVELS_A_NAT) for number in keys], np.uint8)
    np.savez_compressed(output, gaps=np.diff(keys, prepend=0).astype(np.uint32), levels=levels)
    click.echo(f"{len(keys):,} words")


if __name__ == "__main__":
    main()
