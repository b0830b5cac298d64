"""Time the finding of blocks on made-up programmes of growing length, with a clock ticking. Needs the `train` extra."""

import time
from dataclasses import replace
from itertools import count

import click

from indexer.line import Line
from indexer.pipeline.blocks import find_blocks
from indexer.pipeline.blocks.model import shipped_model
from indexer.times import clock
from indexer.training.blocks.programmes import programme
from indexer.training.blocks.sheet import line_of


def recording(seconds: float) -> list[Line]:
    lines = [Line(n, n + 1, 0.45, 0.0, 0.1, 0.03, "static", 1.0, b"", clock(n)) for n in range(int(seconds))]
    seeds, start = count(10**6), 0.0
    while start < seconds:
        marks = [replace(mark, start=mark.start + start, end=mark.end + start) for mark in programme(next(seeds))]
        lines += map(line_of, marks)
        start = max((mark.end for mark in marks), default=start) + 1
    return lines


@click.command(help=__doc__)
def main() -> None:
    for hours in (1, 3, 10):
        lines = recording(hours * 3600)
        shipped_model.cache_clear()
        began = time.process_time()
        blocks = find_blocks(lines)
        cpu = time.process_time() - began
        each = cpu / len(lines) * 1e6
        click.echo(f"{hours} h: {len(lines):,} lines, {len(blocks):,} blocks, {cpu:.1f} s, {each:.0f} µs a line")


if __name__ == "__main__":
    main()
