"""Make the text in a video archive findable.

The commands are plain functions: `run`, `read_stored` and `status` here, and `search`, `export` and `serve` in
`indexer.search`.
"""

from typing import TYPE_CHECKING

from indexer.lazy import on_first_use

if TYPE_CHECKING:
    from indexer.jobs.ocr import read_stored
    from indexer.jobs.run import run
    from indexer.jobs.status import status

__all__ = ["read_stored", "run", "status"]
__getattr__ = on_first_use(
    __name__, read_stored="indexer.jobs.ocr", run="indexer.jobs.run", status="indexer.jobs.status"
)
