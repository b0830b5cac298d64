"""All the hits of a query, ranked. They stay numbers until someone asks for the rows of a few."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.arrays import Array
from indexer.search.catalogue import Catalogue
from indexer.search.columns import as_arrow, as_numpy, offsets_of, ranges, run_starts, scalar, stable_order, take
from indexer.search.filtering import passing
from indexer.search.matching import LOOSE, Matcher, Matches
from indexer.search.query import Filters, Query
from indexer.search.segment import Segment
from indexer.store.schema import LINES
from indexer.words import keyword_places

REPEATS_OF_A_WHOLE_LINE = 4
"""Someone who types all that a line says wants its appearances, so these come this many at a time."""

_LAST_TURN = 0xFFFF
_FOUND = pa.schema([*LINES, ("caption", pa.string()), ("exact", pa.bool_())])


class Hits:
    """Hits are numbered in the order of the index."""

    def __init__(self, segments: Sequence[Segment], catalogue: Catalogue, query: Query, filters: Filters):
        self.catalogue = catalogue
        self._parts: list[tuple[Matcher, Matches]] = []
        for segment in segments:
            matcher = Matcher(segment, query)
            if (found := matcher.matches()) is not None:
                passes = passing(filters, segment.lines, found.line)
                self._parts.append((matcher, found if passes.all() else Matches(*(each[passes] for each in found))))
            segment.release()
        self._offsets = offsets_of(np.array([len(found.line) for _, found in self._parts], int))

    def __len__(self) -> int:
        return int(self._offsets[-1])

    @cached_property
    def rank(self) -> Array:
        """For each hit, a number that is lower the better it is.

        Exact hits come first. Then every wording has its turn before any is repeated, and a logo or a clock is
        repeated only after all the rest. Within a turn, the hit with the fewest flaws comes first.
        """
        if not len(self):
            return np.zeros(0, np.int64)
        per_part = [
            (found.flaws, found.whole, *_fixtures(m.segment, found), _wording(m.segment, found))
            for m, found in self._parts
        ]
        flaws, whole, fixture, waits, wording = map(np.concatenate, zip(*per_part, strict=True))
        by_flaws = np.argsort(flaws, kind="stable")
        by_wording = by_flaws[stable_order(wording[by_flaws])]
        number = np.arange(len(self))
        repeat = np.empty(len(self), np.int64)
        repeat[by_wording] = number - np.maximum.accumulate(number * run_starts(wording[by_wording]))
        several = REPEATS_OF_A_WHOLE_LINE
        turn = np.where(whole, (repeat + waits * (several - 1)) // several, repeat + waits)
        turn[(fixture > 0) & (repeat > 0)] = _LAST_TURN
        return ((flaws >= LOOSE) << 16 | np.minimum(turn, _LAST_TURN)) << 46 | flaws.astype(np.int64) << 31 | number

    def best(self, limit: int | None = None) -> Array:
        """The numbers of the best hits, best first."""
        ranks = np.partition(self.rank, limit)[:limit] if limit and limit < len(self) else self.rank
        return np.sort(ranks) & 0x7FFFFFFF

    def by_video(self) -> Array:
        """The first and the past-the-last number of each video's hits, with the video that has the best hit first."""
        if not len(self):
            return np.zeros((0, 2), int)
        starts = np.flatnonzero(np.concatenate([run_starts(m.segment.video[found.line]) for m, found in self._parts]))
        order = np.argsort(np.minimum.reduceat(self.rank, starts))
        return np.column_stack([starts, np.append(starts[1:], len(self))])[order]

    def of_video(self, video_id: str) -> Array:
        """The numbers of one video's hits."""
        numbers = [np.zeros(0, int)]
        for offset, (matcher, found) in zip(self._offsets, self._parts, strict=False):
            known = matcher.segment.lines.column("video_id").dictionary
            for code in np.flatnonzero(as_numpy(pc.equal(known, scalar(video_id)))):
                numbers.append(offset + np.flatnonzero(matcher.segment.video[found.line] == code))
        return np.concatenate(numbers)

    def starting_at(self, video_id: str, line_id: str | None) -> int | None:
        """The number of the hit whose first line this is."""
        numbers = self.of_video(video_id) if line_id else np.zeros(0, int)
        for places, matcher, found in self._located(numbers):
            if line_id in (ids := take(matcher.segment.lines.column("line_id"), found.line).to_pylist()):
                return int(numbers[places[ids.index(line_id)]])
        return None

    def times(self, numbers: Array) -> tuple[Array, Array]:
        """The starts and ends of some hits."""
        times = np.zeros((2, len(numbers)))
        for places, matcher, found in self._located(numbers):
            times[:, places] = [as_numpy(matcher.segment.lines.column(name))[found.line] for name in ("start", "end")]
        return times[0], times[1]

    def table(self, numbers: Array) -> pa.Table:
        """A row for each of some hits: its first line, with `caption`, `exact` and `timecode`."""
        batches: list[pa.RecordBatch] = []
        order = np.zeros(len(numbers), int)
        for places, matcher, found in self._located(numbers):
            order[places] = np.arange(len(places)) + sum(map(len, batches))
            lines, stop = matcher.segment.lines, found.last_line + 1
            texts = take(lines.column("text"), ranges(found.line, stop))
            captions = pa.ListArray.from_arrays(as_arrow(offsets_of(stop - found.line)), texts)
            added = [pc.binary_join(captions, scalar(" ")), as_arrow(found.flaws < LOOSE)]
            batches.append(pa.RecordBatch.from_arrays([*take(lines, found.line).columns, *added], schema=_FOUND))
        return self.catalogue.with_timecodes(take(pa.Table.from_batches(batches, _FOUND), order))

    def rows(self, numbers: Array) -> list[dict[str, Any]]:
        """The same for showing. Each also has `lines`: every line that it runs over, with its marked text."""
        rows = self.table(numbers).to_pylist()
        for places, matcher, found in self._located(numbers):
            shown = matcher.segment.lines.drop_columns("keywords")
            for place, first, last in zip(places, found.line.tolist(), found.last_line.tolist(), strict=True):
                rows[place]["lines"] = [
                    line | {"pieces": _pieces(line["text"], matcher.marked(first + n))}
                    for n, line in enumerate(shown.slice(first, last + 1 - first).to_pylist())
                ]
        return rows

    def _located(self, numbers: Array) -> Iterator[tuple[Array, Matcher, Matches]]:
        """For each segment: which of `numbers` lie in it, its matcher, and their matches."""
        part = self._offsets.searchsorted(numbers, "right") - 1
        for n in np.flatnonzero(np.bincount(part)):
            places, (matcher, found) = np.flatnonzero(part == n), self._parts[n]
            yield places, matcher, Matches(*(each[numbers[places] - self._offsets[n]] for each in found))
            matcher.segment.release()


def _fixtures(segment: Segment, found: Matches) -> tuple[Array, Array]:
    """For each match, whether it is in a logo or a clock, and whether it waits a turn."""
    fixture = segment.fixture[found.line]
    return fixture, fixture | segment.lasting[found.line]


def _wording(segment: Segment, found: Matches) -> Array:
    return segment.wording[found.line] + segment.wording[found.last_line] * np.uint32(30)


def _pieces(text: str, marked: list[int]) -> list[tuple[str, bool]]:
    """`text` cut into stretches, each with whether it is marked. Marked words that are neighbours are one stretch."""
    places, cuts = keyword_places(text), [0]
    for word in (word for word in marked if word < len(places)):
        start, end = places[word]
        if word - 1 in marked:
            cuts[-1] = end
        else:
            cuts += [max(start, cuts[-1]), end]
    stretches = zip(cuts, [*cuts[1:], len(text)], strict=True)
    return [(text[start:end], bool(n % 2)) for n, (start, end) in enumerate(stretches) if start < end]
