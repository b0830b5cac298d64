"""The last step for a video: its chunks become one result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import get_args

from indexer.failure import Cause
from indexer.ocr.look_alikes import settled
from indexer.pipeline.blocks import find_blocks
from indexer.pipeline.blocks.clocks import with_clocks_joined
from indexer.pipeline.records import Chunk, Result
from indexer.pipeline.stitch import stitch


def finish(chunks: Sequence[Chunk]) -> Result:
    """`chunks` are in the order of `spans`."""
    result = Result(cpu=dict(sum((Counter(chunk.cpu) for chunk in chunks), Counter())))
    for info, its_chunks in groupby(chunks, lambda chunk: chunk.span.info):
        lines = with_clocks_joined(stitch(list(its_chunks)))
        texts = settled([line.text if line.ocr_engine == "ppocr" else None for line in lines])
        for line, text in zip(lines, texts, strict=True):
            result.lines.append(replace(line, text=text or line.text, programme=info.programme))
    result.blocks = find_blocks(result.lines)
    # A file that was cut declares more than it has, and the chunks past its end are empty.
    result.duration = max((chunk.end for chunk in chunks if chunk.end > chunk.span.start), default=0.0)
    first = {failure.cause: failure for chunk in reversed(chunks) for failure in reversed(chunk.failures)}
    result.failures = [first[cause] for cause in get_args(Cause) if cause in first]
    return result
