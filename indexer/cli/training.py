"""The training commands."""

import click

COMMANDS: list[click.Command] = []
