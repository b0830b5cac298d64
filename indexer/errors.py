"""Failures that users can act on, each with the exit code that the command ends with, and the words of messages."""


class IndexerError(Exception):
    """The job could not run. The message is one line that names the cause."""

    exit_code = 3


class UsageError(IndexerError):
    """A wrong option, setting, query or path."""

    exit_code = 2


class UndecodableError(IndexerError):
    """A file that will never decode as it is, or that is past a stated limit. Trying again is no use."""


class NoVideoError(UndecodableError):
    """A sound file, perhaps with cover art: there is nothing to index, and nothing is wrong."""


class EngineError(IndexerError):
    """An OCR engine raised, or gave something other than a text and a confidence."""


class Stopped(IndexerError):
    """Ctrl-C or SIGTERM ended the job early. What was finished has been committed."""

    def __init__(self, message: str, signal: int = 2) -> None:
        super().__init__(message)
        self.exit_code = 128 + signal


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """`text` as one line that a terminal shows and never obeys: control characters are spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
