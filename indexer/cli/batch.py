"""The batch commands."""

import click

COMMANDS: list[click.Command] = []
