"""Search for each labelled line of two or more words, and count how often its moment is in the first five hits.

Beside each labelled video of ARCHIVE lies a file with its name and the extension .json:
{"lines": [{"text": "MAYOR RESCUES WOMAN", "start": 31.0, "end": 45.8}]}
A hit is the line's moment if it is in that video and shares some of its time.
"""

import json
from collections import Counter
from pathlib import Path, PurePosixPath

import click

from indexer.search.query import Filters, parse_query
from indexer.search.searcher import Searcher
from indexer.words import keywords


@click.command(help=__doc__)
@click.argument("archive", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("index", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--exact", is_flag=True, help="Search as `indexer search --exact` does.")
@click.option("--misses", is_flag=True, help="List each line that was not found.")
def main(archive: Path, index: Path, exact: bool, misses: bool) -> None:
    searcher = Searcher(index)
    asked: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for labels in sorted(archive.rglob("*.json")):
        video = PurePosixPath(labels.relative_to(archive).as_posix()).with_suffix("")
        for line in json.loads(labels.read_bytes())["lines"]:
            if len(keywords(line["text"])) < 2:
                continue
            hits = searcher.find(parse_query(line["text"], exact), Filters())
            among = any(
                PurePosixPath(hit["path"]).with_suffix("") == video
                and max(hit["start"], line["start"]) < min(hit["end"], line["end"])
                for hit in hits.table(hits.best(5)).to_pylist()
            )
            for folder in (f"{video.parent}/", "all"):
                asked[folder] += 1
                found[folder] += among
            if misses and not among:
                print(f"missed: {video} at {line['start']:.1f} s, {line['text']!r}, which has {len(hits)} hits")
    for folder in sorted(asked, key=lambda folder: folder == "all"):
        print(f"{folder:30}{found[folder]:5} of {asked[folder]:4}  {found[folder] / asked[folder]:.3f}")


if __name__ == "__main__":
    main()
