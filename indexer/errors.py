"""Failures that users can act on. Each carries the exit code that the command ends with."""


class IndexerError(Exception):
    """The job could not run. The message is one line that names the cause."""

    exit_code = 3


class UsageError(IndexerError):
    """A wrong option, setting, query or path."""

    exit_code = 2


class UndecodableError(IndexerError):
    """A file that will never decode as it is, or that is past a stated limit. Trying again is no use."""
