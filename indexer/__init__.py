"""Make the text in a video archive findable.

The commands are plain functions: `read`, `look`, `run`, `read_stored`, `correct` and `status` here, and
`search`, `export` and `serve` in `indexer.search`.
"""

import os
from typing import TYPE_CHECKING

from indexer.lazy import on_first_use

if TYPE_CHECKING:
    from indexer.jobs.correct import correct
    from indexer.jobs.look import look
    from indexer.jobs.ocr import read_stored
    from indexer.jobs.read import read
    from indexer.jobs.run import run
    from indexer.jobs.status import status

# ONNX Runtime reads this as it is imported, and otherwise keeps a device id and reports to its vendor.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = ["correct", "look", "read", "read_stored", "run", "status"]
__getattr__ = on_first_use(
    __name__,
    correct="indexer.jobs.correct",
    look="indexer.jobs.look",
    read="indexer.jobs.read",
    read_stored="indexer.jobs.ocr",
    run="indexer.jobs.run",
    status="indexer.jobs.status",
)
