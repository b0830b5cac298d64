"""All the hits of a query, ranked. They stay numbers until someone asks for the rows of a few."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.arrays import Array
from indexer.search.catalogue import Catalogue
from indexer.search.columns import as_arrow, as_numpy, offsets_of, ranges, scalar, take
from indexer.search.filtering import passing
from indexer.search.matching import LOOSE, Matcher, Matches
from indexer.search.query import Filters, Query
from indexer.search.ranking import Ranking
from indexer.search.segment import Segment
from indexer.store.schema import LINES
from indexer.words import keyword_places

_THREADS = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
"""Segments are searched side by side: numpy does most of that without Python's lock."""

_FOUND = pa.schema([*LINES, ("caption", pa.string()), ("exact", pa.bool_())])


class Hits:
    """Hits are numbered in the order of the index."""

    def __init__(self, segments: Sequence[Segment], catalogue: Catalogue, query: Query, filters: Filters):
        self.catalogue = catalogue

        def searched(segment: Segment) -> tuple[Matcher, Matches] | None:
            matcher = Matcher(segment, query)
            if (found := matcher.matches()) is not None and filters != Filters():
                passes = np.flatnonzero(passing(filters, segment.lines, found.line))
                found = Matches(*(each[passes] for each in found))
            segment.release()
            return None if found is None else (matcher, found)

        self._parts = [part for part in _THREADS.map(searched, segments) if part]
        self._offsets = offsets_of(np.array([len(found.line) for _, found in self._parts], int))

    def __len__(self) -> int:
        return int(self._offsets[-1])

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(*map(np.concatenate, zip(*_THREADS.map(_ranking_of, self._parts), strict=True)))

    def best(self, limit: int | None = None) -> Array:
        """The numbers of the best hits, best first."""
        if not len(self):
            return np.zeros(0, int)
        enough = min(limit or len(self), len(self))
        return next(numbers for numbers in self._ranking.leaders() if len(numbers) >= enough)[:enough]

    def best_first(self, groups: Sequence[Array]) -> list[Array]:
        """Each of some groups of hits in order."""
        if not len(self) or not groups:
            return list(groups)
        ranks = np.split(self._ranking.of(np.concatenate(groups)), np.cumsum([len(group) for group in groups]))
        return [group[np.argsort(own)] for group, own in zip(groups, ranks, strict=False)]

    @cached_property
    def videos(self) -> Array:
        """The first and the past-the-last number of each video's hits."""
        starts = [np.zeros(0, int)]
        for offset, (matcher, found) in zip(self._offsets, self._parts, strict=False):
            starts.append(offset + np.unique(found.line.searchsorted(matcher.segment.first_of_video)))
        bounds = np.unique(np.append(np.concatenate(starts), len(self)))
        return np.column_stack([bounds[:-1], bounds[1:]])

    def by_video(self, limit: int | None = None) -> Array:
        """Some or all of `videos`, with the one that has the best hit first."""
        enough = min(limit or len(self.videos), len(self.videos))
        for numbers in self._ranking.leaders() if enough else []:
            videos, firsts = np.unique(self.videos[:, 0].searchsorted(numbers, "right") - 1, return_index=True)
            if len(videos) >= enough:
                return self.videos[videos[np.argsort(firsts)[:enough]]]
        return self.videos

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


def _ranking_of(part: tuple[Matcher, Matches]) -> Ranking:
    segment, found = part[0].segment, part[1]
    wording = segment.wording.take(found.line) + segment.wording.take(found.last_line) * np.uint32(30)
    ranking = Ranking(
        found.flaws, found.whole, segment.fixture.take(found.line), segment.lasting.take(found.line), wording
    )
    segment.release()
    return ranking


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
