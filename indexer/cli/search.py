"""The search commands."""

import click

COMMANDS: list[click.Command] = []
