"""From samples to sightings: follow the lines that are known, look for new ones, hand on those that have ended."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from indexer.arrays import Grey
from indexer.errors import UndecodableError
from indexer.vision.attention import Attention
from indexer.vision.box import Box
from indexer.vision.comparison import Seen
from indexer.vision.crawl import Crawl
from indexer.vision.match import compare
from indexer.vision.motion import is_crawling, velocity_of
from indexer.vision.samples import PERIOD, Sample
from indexer.vision.sighting import Sighting
from indexer.vision.track import STILL, Track, Velocity
from indexer.vision.views import view

Localizer = Callable[[Grey, Box], list[Box]]

MAX_LINES_A_FRAME = 1000
SHORTEST_LIFE = 0.25
TYPING_PAUSE = 1.3
"""Letters that are added to a line after a longer wait make a new line of it."""
SMALLEST, SMALLEST_SCENE_TEXT = 5, 9
"""Line heights in pixels, below which nothing can be read."""
_UNSEEN = 0.3
"""The score for a look in which the localizer did not find a line that is being followed."""


class Tracker:
    def __init__(self, localize: Localizer, frame_height: int) -> None:
        self._localize, self._frame_height = localize, frame_height
        self._attention = Attention()
        self._tracks: list[Track] = []
        self._ended: list[Track] = []  # They may yet come back.
        self._crawls: list[Crawl] = []

    def step(self, sample: Sample) -> list[Sighting]:
        lost = [track for track in self._tracks if not track.follow(sample)]
        self._tracks = [track for track in self._tracks if track not in lost]
        self._ended += lost
        crawls = self._crawls
        sightings = self.step_crawls(sample)
        known = [track.box for track in self._tracks] + [crawl.box for crawl in self._crawls]
        urgent = [track.box for track in self._tracks if track.state is Seen.MORE]
        urgent += [track.box.grown(0, 2.5 * track.box.height * (len(track.path) > 1)) for track in lost]
        urgent += [crawl.box for crawl in crawls if crawl not in self._crawls]
        for region in self._attention.regions(sample, known, urgent):
            self._take(sample, region, self._whole_lines(sample.frame.grey, region))
        over = [track for track in self._ended if sample.time - track.end > (4 if track.moving else 2) * PERIOD]
        self._ended = [track for track in self._ended if track not in over]
        return sightings + self._sightings(over)

    def step_crawls(self, sample: Sample) -> list[Sighting]:
        crawls, self._crawls = self._crawls, [crawl for crawl in self._crawls if crawl.follow(sample)]
        return [item for crawl in crawls for item in crawl.take_items()]

    def crawls_since(self) -> float:
        """When the oldest ticker item that is still on its way came on screen."""
        return min((crawl.pending_since for crawl in self._crawls), default=math.inf)

    def end_tracks(self, time: float) -> list[Sighting]:
        for track in self._tracks:
            track.end = time
        sightings = self._sightings(self._ended) + self._sightings(self._tracks, cut_short=True)
        self._tracks, self._ended = [], []
        for sighting in sightings:
            sighting.end = min(sighting.end, time)
        return sightings

    def end_crawls(self, time: float) -> list[Sighting]:
        crawls, self._crawls = self._crawls, []
        for crawl in crawls:
            crawl.end = time
        return [item for crawl in crawls for item in crawl.take_items()]

    def _sightings(self, tracks: list[Track], cut_short: bool = False) -> list[Sighting]:
        """Leave out flickers, and what was only glimpsed in passing."""
        if not cut_short:
            tracks = [track for track in tracks if track.end - track.start >= SHORTEST_LIFE or track.start == 0]
            tracks = [track for track in tracks if track.samples > 2 or not track.moving]
        sightings = [track.sighting(self._frame_height) for track in tracks]
        return [s for s in sightings if not s.wanders or s.place(s.start).height >= SMALLEST_SCENE_TEXT]

    def _whole_lines(self, grey: Grey, region: Box) -> list[Box]:
        boxes = self._localize(grey, region)
        if cut := [box for box in boxes if _is_cut(box, region, len(grey))]:
            region = reduce(Box.joined, (box.grown(0, box.height) for box in cut), region)
            boxes = self._localize(grey, region)
        return [box for box in boxes if not _is_cut(box, region, len(grey))]

    def _take(self, sample: Sample, region: Box, boxes: list[Box]) -> None:
        if len(boxes) > MAX_LINES_A_FRAME:
            raise UndecodableError(f"more than {MAX_LINES_A_FRAME} lines in one frame, at {sample.time:.1f} s")
        unseen = {track for track in self._tracks if region.overlap(track.box) > 0.99 * track.box.area}
        for box in sorted(boxes, key=lambda box: -(box.score**4) * box.width):
            for crawl in self._crawls:
                box = _beside(box, crawl.box)
            if box.width <= 0 or box.height < SMALLEST:
                continue
            under = [track for track in self._tracks if _covers(track.box, box)]
            inline = [track for track in under if box.level_with(track.box)]
            for track in unseen.intersection(inline):
                track.scores.append(box.score)
            unseen.difference_update(inline)
            if inline:
                self._extend(sample, box, inline)
            elif all(box.score > max(track.scores) + 0.05 for track in under):
                self._begin(sample, box)
        for track in unseen:
            track.scores.append(_UNSEEN)

    def _extend(self, sample: Sample, box: Box, parts: list[Track]) -> None:
        """`box` holds lines that are being followed. If it holds more, they were typed on, or only half found."""
        uncovered = box.width - sum(box.shared_width(part.box) for part in parts)
        typed = any(part.state is Seen.MORE for part in parts)
        born = min(part.born for part in parts)
        if uncovered < (0.25 if typed else 0.35) * box.height or born == sample.time:
            return
        for part in parts:
            box = box._replace(left=min(box.left, part.box.left), right=max(box.right, part.box.right))
        then = sample.frame_at(max(born, sample.time - 2 * PERIOD))
        velocity, elapsed = parts[0].velocity, then.time - sample.time
        before = view(then.grey, box.moved(velocity[0] * elapsed, velocity[1] * elapsed))
        change = compare(before, view(sample.frame.grey, box))
        columns = np.linspace(box.left - box.height / 2, box.right + box.height / 2, len(change.kept))
        old = np.any([(part.box.left < columns) & (columns < part.box.right) for part in parts], axis=0)
        new = ~old & (box.left < columns) & (columns < box.right)
        replaced = 2 * np.count_nonzero(change.lost & old) > old.sum() or (change.swapped[new] > 2).any()
        added = np.count_nonzero(change.gained & ~old) >= 2
        overlooked = uncovered > 0.8 * box.height and 2 * np.count_nonzero(change.kept & new) > np.count_nonzero(new)
        if not (typed or replaced or added or overlooked):
            return
        starts, settled = [part.start for part in parts], sample.time - born > TYPING_PAUSE
        if replaced or (settled and added):
            whole = Track(sample, box, velocity, max(starts), whole_only=True)
            for part in parts:
                part.end = whole.start
            self._ended += parts
        elif max(starts) - min(starts) < TYPING_PAUSE:
            whole = Track(sample, box, velocity, sample.time)
            whole.take_over(min(parts, key=lambda part: part.start))
        else:
            return
        self._tracks = [track for track in self._tracks if track not in parts] + [whole]

    def _begin(self, sample: Sample, box: Box) -> None:
        moving = [track.velocity for track in self._tracks if track.moving]
        velocity = velocity_of(sample, box, sorted(moving)[len(moving) // 2] if moving else STILL)
        if velocity is None or self._resume(sample, box, velocity):
            return
        before = [track for track in self._ended if _covers(track.expected(sample.time), box)]
        if is_crawling(box, velocity):
            if not any(box.level_with(crawl.box) for crawl in self._crawls):
                self._crawls.append(Crawl(sample, box, velocity[0], Track(sample, box, velocity, -math.inf).start))
        # A rolling line is left alone while it is only half in, or half out.
        elif not velocity[1] or (_well_inside(box, self._frame_height) and not any(old.moving for old in before)):
            self._tracks.append(Track(sample, box, velocity, max((old.end for old in before), default=-math.inf)))
            for old in before:
                if sample.time - old.time < 1.5 * PERIOD and old.grew_into(sample, box):
                    self._tracks[-1].take_over(old)
                    self._ended.remove(old)

    def _resume(self, sample: Sample, box: Box, velocity: Velocity) -> bool:
        nearest = sorted(self._ended, key=lambda track: math.dist(track.expected(sample.time).centre, box.centre))
        for track in nearest[:12]:
            if track.resume(sample, box, velocity):
                self._ended.remove(track)
                self._tracks.append(track)
                return True
        return False


def _covers(a: Box, b: Box) -> bool:
    return a.overlap(b) > 0.4 * min(a.area, b.area)


def _is_cut(box: Box, region: Box, frame_height: int) -> bool:
    """Whether a line reaches the edge of the band that was looked at, so may be larger than it seems."""
    room = 0.15 * box.height
    return (region.top > 0 and box.top < region.top + room) or frame_height > region.bottom < box.bottom + room


def _well_inside(box: Box, frame_height: int) -> bool:
    return 0.2 * box.height < box.top and box.bottom < frame_height - 0.25 * box.height


def _beside(box: Box, ticker: Box) -> Box:
    """What lies of `box` outside a ticker's window, such as its label; no width if that is too little."""
    if box.shared_height(ticker) < 0.4 * box.height or box.shared_width(ticker) <= 0:
        return box
    rest = max(box._replace(right=ticker.left), box._replace(left=ticker.right), key=lambda part: part.width)
    return rest if rest.width > 2 * box.height else box._replace(right=box.left)
