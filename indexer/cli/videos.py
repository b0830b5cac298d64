"""The commands that need no index: `read` and `look`."""

from typing import Any

import click

from indexer.cli import options
from indexer.errors import printable


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--format",
    type=click.Choice(options.FORMATS),
    help="[default: the output's extension, or a table to read]",
)
@click.option(
    "--output",
    default="-",
    metavar="PATH",
    help="A file; for the subtitles of several videos, a folder.  [default: standard output]",
)
@options.kind
@options.overwrite
@options.config
@options.cluster
@options.engine
def read(
    files: tuple[str, ...], format: str | None, output: str, kind: tuple[str, ...], overwrite: bool, **settings: Any
) -> None:
    """Print the text of some videos, or write it as a table or as subtitles. It needs no index.

    Exit codes: 0 done, 1 some file could not be read, or not all of it, 2 wrong usage, 3 could not run.
    """
    options.tune(settings["config"])
    from indexer.export.output import OF_LINES, Output
    from indexer.jobs.read import read_files
    from indexer.settings import load_settings

    target = Output(output, format or ("table" if output == "-" else None), overwrite, videos=len(set(files)))
    texts = read_files(files, load_settings(**settings), True, kind, whole_blocks=target.format not in OF_LINES)
    for text in texts:
        if text.problem:
            click.echo(printable(f"{'Failed' if text.failed else 'Partial'}: {text.path}: {text.problem}"), err=True)
        elif not len(text.rows.blocks):
            click.echo(printable(f"No text {'of that kind ' * bool(kind)}was found in {text.path}"), err=True)
    if readable := [text.rows for text in texts if not text.failed]:
        for file in target.write(lambda: readable, mirror=False):
            click.echo(f"Wrote {printable(str(file))}", err=True)
    click.get_current_context().exit(0 if all(text.complete and not text.failed for text in texts) else 1)


@click.command()
@click.argument("file")
@click.option("--at", metavar="TIME", help="The frame to explain, as 90 or 1:30.  [default: a contact sheet]")
@click.option("--output", required=True, metavar="PICTURE", help="A .png or .jpg file.")
@click.option("--programme", type=int, metavar="N", help="Which one, in a multiplex.  [default: the first]")
@options.overwrite
@options.config
@options.cluster
@options.engine
def look(file: str, output: str, **given: Any) -> None:
    """Draw what the pipeline sees in a video.

    With --at, one frame with every candidate line and what became of it. Without, the frames where text changes.
    """
    options.tune(given["config"])
    from indexer.jobs.look import look

    click.echo("\n".join(map(printable, look(file, output, progress=True, **given))))
    click.echo(f"Wrote {printable(output)}", err=True)


COMMANDS: list[click.Command] = [read, look]
