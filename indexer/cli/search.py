"""The commands that get things out of an index: `search`, `export` and `serve`."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from indexer.cli import options
from indexer.errors import counted, printable

if TYPE_CHECKING:
    from indexer.search.misses import Miss

_index = click.option("--index", type=Path, default="index", show_default=True, metavar="DIR", help="The index.")
_filters = options.together(
    click.option("--exact", is_flag=True, help="Forgive no misreading. Case and accents are still ignored."),
    click.option("--path", multiple=True, metavar="PATTERN", help="Only these files or folders. May be repeated."),
    options.kind,
    click.option("--from", "start", metavar="TIME", help="Only what is on screen after this: 90, 1:30 or a timecode."),
    click.option("--to", "end", metavar="TIME", help="Only what is on screen before this time."),
    click.option(
        "--motion", multiple=True, type=click.Choice(["static", "crawl", "roll"]), help="Only text that moves so."
    ),
    click.option("--min-confidence", type=float, metavar="0..1", help="Only readings that are at least this sure."),
)


@click.command()
@click.argument("words", nargs=-1, metavar="QUERY")
@_index
@_filters
@click.option("--limit", type=click.IntRange(0), default=50, show_default=True, help="Most hits to show; 0 for all.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line, with the columns of lines.")
def search(words: tuple[str, ...], index: Path, exact: bool, limit: int, as_json: bool, **filters: Any) -> None:
    """Find the lines that have all the words of QUERY, best first.

    Case, accents, a wrong letter and lost spaces are forgiven; numbers must be right.
    Double quotes make a phrase: indexer search '"prime minister"' 1984
    OR in capitals takes either of two words: indexer search biden OR haley
    """
    from indexer.export.formats import as_jsonl
    from indexer.search.misses import explain_miss
    from indexer.search.query import parse_filters, parse_query
    from indexer.search.searcher import Searcher

    searcher, asked = Searcher(index), (parse_query(" ".join(words), exact), parse_filters(**filters))
    hits = searcher.find(*asked)
    closest = None
    if not len(hits):
        miss = explain_miss(searcher, *asked)
        closest = None if as_json else miss.closest  # a program could not tell them from hits
        click.echo(_no_hits(miss, bool(closest)), err=True)
        hits = closest or hits
    best = hits.best(limit)
    batches = (best[n : n + 10_000] for n in range(0, len(best), 10_000))
    if as_json:
        sys.stdout.buffer.writelines(as_jsonl(map(hits.table, batches)))
    else:
        for numbers in batches:
            _print_hits(hits.rows(numbers), bool(closest))
    sys.stdout.flush()
    if len(best) < len(hits):
        click.echo(
            f"The best {len(best):,} of {counted(len(hits), 'line' if closest else 'hit')}; --limit 0 shows all.",
            err=True,
        )
    if notice := hits.catalogue.notice():
        click.echo(notice, err=True)


def _no_hits(miss: "Miss", shows_closest: bool) -> str:
    named = " and ".join("--min-confidence" if name == "confidence" else f"--{name}" for name in miss.filters)
    if miss.no_such_path:
        return "No hits: --path matches no file of the index."
    if miss.filters:
        return f"No hits. Without {named}, there would be {miss.hidden:,}."
    return "No hits." + " These lines come closest, but each lacks some of the words:" * shows_closest


def _print_hits(rows: list[dict[str, Any]], closest: bool) -> None:
    from indexer.export.formats import source_name
    from indexer.times import clock

    def mark(text: str) -> str:
        return click.style(text, "yellow", bold=True) if sys.stdout.isatty() else f"[{text}]"

    sources = [printable(source_name(row["path"], row["programme"])) for row in rows]
    width = min(max(map(len, sources)), 60)
    timecodes = any(row["timecode"] for row in rows)
    for source, row in zip(sources, rows, strict=True):
        lines = (
            "".join(mark(printable(piece)) if marked else printable(piece) for piece, marked in line["pieces"])
            for line in row["lines"]
        )
        cells = [
            *["(closest)"] * closest,
            click.style(source.ljust(width), "cyan"),
            f"{clock(row['start'])}-{clock(row['end'])}",
            *([click.style(f"TC {row['timecode']}" if row["timecode"] else " " * 14, dim=True)] if timecodes else []),
            " / ".join(lines),
        ]
        click.echo("  ".join(cells).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))


@click.command()
@click.option("--format", type=click.Choice(options.FORMATS), help="[default: the output's extension]")
@click.option(
    "--output", required=True, metavar="PATH", help="A file, or - for standard output; for a file a video, a folder."
)
@_index
@click.option("--query", help="Only the hits of this search.")
@_filters
@click.option("--canvas", metavar="URL", help="For iiif: a video's canvas, with {path}, {name} or {video_id} in it.")
@options.overwrite
def export(output: str, **given: Any) -> None:
    """Write the whole index, some videos or the hits of a query as tables, subtitles or annotations."""
    from indexer.export import exporting

    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always", UserWarning)
        files = exporting.export(output, **given)
    if output != "-":
        wrote = output if files == [Path(output)] else f"{counted(len(files), 'file')} in {output}"
        click.echo(f"Wrote {printable(wrote)}" if files else "No line with text is selected: wrote nothing.", err=True)
    for notice in notices:
        click.echo(notice.message, err=True)


@click.command()
@_index
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other address opens it to all who reach it.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
@click.option("--edit", is_flag=True, help="Allow corrections, by whoever has the address that is printed.")
def serve(index: Path, host: str, port: int, edit: bool) -> None:
    """Search, look and play in a browser."""
    from indexer.web import server

    server.serve(
        index, host=host, port=port, edit=edit, ready=lambda url: click.echo(f"Serving {url} (Ctrl-C stops it)")
    )


COMMANDS: list[click.Command] = [search, export, serve]
