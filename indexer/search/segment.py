"""An inverted index of some lines, laid out in Arrow so that it is searched straight from a memory-mapped file."""

import mmap
from collections.abc import Mapping, Sequence
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.arrays import Array
from indexer.block import CATALOGUED, FIXTURES
from indexer.search.columns import as_arrow, as_numpy, offsets_of, ranges, run_starts, stable_order, strings, take
from indexer.search.vocabulary import Vocabulary, signatures

LASTING_SECONDS = 120
"""A line that stays longer is part of the set, whatever its kind."""

_REPEATED = ("video_id", "path", "motion", "ocr_engine", "tried_by", "script", "kind")


class Segment:
    """Lines that have words, block by block. Their words, counted straight through, are at *positions*."""

    def __init__(self, content: mmap.mmap | pa.Buffer, length: int | None = None):
        self._content = content
        self.stays_mapped = False
        """For a server, to which mapping the same pages again would cost a tenth of a search."""
        stored = pa.ipc.open_file(pa.py_buffer(content)[:length]).get_batch(0)
        parts = {name: stored.column(name).values for name in stored.schema.names}
        self.lines = pa.RecordBatch.from_struct_array(parts["lines"])
        keywords = self.lines.column("keywords")
        self.vocabulary = Vocabulary(
            keywords.values.dictionary, as_numpy(parts["signature"]), as_numpy(parts["length"])
        )
        # For each position:
        self.word_at = as_numpy(keywords.values.indices)
        self.line_at = as_numpy(parts["line_at"])
        # For each line:
        self.first_position = as_numpy(keywords.offsets)
        self.video = as_numpy(self.lines.column("video_id").indices)
        self.block = as_numpy(parts["block"])
        self.wording = as_numpy(parts["wording"])
        self.fixture = as_numpy(parts["fixture"])
        self.lasting = as_numpy(parts["lasting"])
        self.catalogued = as_numpy(parts["catalogued"])
        # For each video:
        self.first_of_video = as_numpy(parts["first_of_video"])
        # For each word, where it stands:
        self._postings = as_numpy(parts["postings"])
        self._first_posting = as_numpy(parts["first_posting"])

    def release(self) -> None:
        """Hand the pages read so far back to the system's file cache, or they would add up as this process's memory."""
        if not self.stays_mapped and isinstance(self._content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self._content.madvise(mmap.MADV_DONTNEED)

    def positions(self, costs: Mapping[int, int]) -> tuple[Array, Array]:
        """Every position of some words, given by number with a cost each, and the cost at each position."""
        words = np.fromiter(costs, np.int32, len(costs))
        starts, ends = self._first_posting[words], self._first_posting[words + 1]
        rows = slice(starts[0], ends[0]) if len(words) == 1 else ranges(starts, ends)
        return self._postings[rows], np.repeat(np.fromiter(costs.values(), np.int32, len(costs)), ends - starts)


def build_segment(lines: pa.Table) -> pa.RecordBatch:
    """The stored form of a segment: one row, in which each column holds a whole array."""
    lines = lines.filter(pc.list_value_length(lines.column("keywords")).cast(pa.bool_()))
    columns = {name: _whole(lines.column(name)) for name in lines.schema.names}
    columns |= {name: columns[name].dictionary_encode() for name in _REPEATED}
    order, block = _in_blocks(columns)

    keywords = columns.pop("keywords")
    words = keywords.flatten().dictionary_encode()
    spellings = words.dictionary.to_pylist()
    signature, length = signatures(spellings)
    by_signature = np.argsort(signature, kind="stable")
    number = np.empty(len(spellings), np.int32)
    number[by_signature] = np.arange(len(spellings))

    offsets = as_numpy(keywords.offsets) - as_numpy(keywords.offsets)[0]
    first_position = offsets_of(np.diff(offsets)[order])
    word_at = number[as_numpy(words.indices)[ranges(offsets[order], offsets[order + 1])]]
    # Lines that differ only in their numbers, as a clock's or a score's do, have one wording.
    hashes = np.array([0 if word.isdigit() else crc32(word.encode()) for word in spellings], np.uint32)[by_signature]

    columns = {name: take(column, order) for name, column in columns.items()}
    numbered = pa.DictionaryArray.from_arrays(as_arrow(word_at), take(words.dictionary, by_signature))
    columns["keywords"] = pa.ListArray.from_arrays(as_arrow(first_position), numbered)
    arrays = {
        "signature": signature[by_signature],
        "length": length[by_signature],
        "line_at": np.repeat(np.arange(len(order), dtype=np.int32), np.diff(first_position)),
        "first_of_video": np.flatnonzero(run_starts(as_numpy(columns["video_id"].indices))).astype(np.int32),
        "block": block,
        "wording": np.add.reduceat(hashes[word_at], first_position[:-1], dtype=np.uint32),
        "fixture": _is_one_of(FIXTURES, columns["kind"]),
        "catalogued": _is_one_of(CATALOGUED, columns["kind"]),
        "lasting": (as_numpy(columns["end"]) - as_numpy(columns["start"]) > LASTING_SECONDS).view(np.uint8),
        "postings": stable_order(word_at),
        "first_posting": offsets_of(np.bincount(word_at, minlength=len(spellings))),
    }
    parts = {name: as_arrow(array) for name, array in arrays.items()}
    parts["lines"] = pa.StructArray.from_arrays([columns[name] for name in lines.schema.names], lines.schema.names)
    wrapped = [pa.ListArray.from_arrays(as_arrow(np.array([0, len(part)], np.int32)), part) for part in parts.values()]
    return pa.RecordBatch.from_arrays(wrapped, list(parts))


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if column.num_chunks else pa.nulls(0, column.type)


def _in_blocks(columns: dict[str, pa.Array]) -> tuple[Array, Array]:
    """The lines' reading order, and in that order the number of each one's block."""
    order = np.lexsort((as_numpy(columns["reading_order"]), as_numpy(columns["video_id"].indices)))
    blocks = as_numpy(columns["block_id"].dictionary_encode().indices)
    return order, blocks[order]


def _is_one_of(kinds: Sequence[str], column: pa.DictionaryArray) -> Array:
    return as_numpy(pc.is_in(column.dictionary, strings(list(kinds))))[as_numpy(column.indices)].view(np.uint8)
