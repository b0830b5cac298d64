"""The `indexer` command: a thin layer over the functions that Python users call."""

from typing import Any

import click

from indexer.cli import jobs, search, training, videos
from indexer.errors import IndexerError, Stopped, printable


class _Commands(click.Group):
    """The one place where a failure becomes a line of text and an exit code."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pipe's reader has left
        except KeyboardInterrupt:
            failure: IndexerError = Stopped("interrupted")
        except OSError as error:
            failure = IndexerError(str(error))
        except IndexerError as error:
            failure = error
        if ctx.invoked_subcommand in ("run", "ocr"):  # these end up in a log
            from indexer.progress import say

            say(f"Error: {failure}")
        else:
            click.echo(f"Error: {printable(str(failure))}", err=True)
        raise click.exceptions.Exit(failure.exit_code)


@click.group(
    cls=_Commands,
    commands=[*videos.COMMANDS, *jobs.COMMANDS, *search.COMMANDS, *training.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(package_name="indexer")
def main() -> None:
    """Make the text in a video archive findable."""
