"""From samples to sightings: follow the lines that are known, look for new ones, hand on those that have ended."""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from statistics import fmean

import numpy as np

from indexer.arrays import Grey
from indexer.vision import trace
from indexer.vision.attention import Attention
from indexer.vision.box import Box
from indexer.vision.crawl import Crawl
from indexer.vision.grid import Grid
from indexer.vision.growth import Growth, around, growth
from indexer.vision.localize import fullest_first
from indexer.vision.motion import is_crawling, velocity_of
from indexer.vision.samples import PERIOD_SECONDS, Sample
from indexer.vision.sighting import Ending, Sighting
from indexer.vision.track import PASSING_SAMPLES, STILL, State, Track, Velocity

Localizer = Callable[[Grey, Box], list[Box]]

MAX_LINES_A_FRAME = 10_000
"""More than fit legibly into a frame of 1920x1080."""
SHORTEST_LIFE_SECONDS = 0.25
SMALLEST_PIXELS, SMALLEST_SCENE_TEXT_PIXELS = 5, 9
"""Line heights below which nothing can be read."""
UNSEEN_SCORE = 0.3
"""For a look in which the localizer did not find a line that is being followed."""
LOOKED_AT_SHARE = 0.99
COVERED_SHARE = 0.4
SUPERSEDING_SCORE = 0.25
"""A box that is surer by this much takes the place of a small track under it, and does not inherit its life."""
WAIT_SECONDS = 2 * PERIOD_SECONDS
"""How long an ended track is kept, in case its line comes back."""
RESUME_TRIES = 12
JUST_LOST_SECONDS = 1.5 * PERIOD_SECONDS
BAND_EDGE_HEIGHTS = 0.15
ON_TICKER_SHARE, SHORTEST_LABEL_HEIGHTS = 0.4, 2


class Tracker:
    def __init__(self, localize: Localizer, frame_height: int) -> None:
        self.too_dense: list[float] = []
        """When a frame was passed over for having too many lines."""
        self._localize, self._frame_height = localize, frame_height
        self._attention = Attention()
        self._tracks: list[Track] = []
        self._ended: list[Track] = []
        self._crawls: list[Crawl] = []

    def step(self, sample: Sample) -> list[Sighting]:
        successors = [successor for track in self._tracks if (successor := track.follow(sample))]
        ended = [track for track in self._tracks if track.state is State.ENDED]
        self._tracks = [track for track in self._tracks if track.state is not State.ENDED] + successors
        self._ended += ended
        crawls = self._crawls
        sightings = self.step_crawls(sample)

        known = [track.box for track in self._tracks] + [crawl.box for crawl in self._crawls]
        urgent = [old.box for old in ended]
        urgent += [crawl.box for crawl in crawls if crawl not in self._crawls]
        for region in self._attention.regions(sample, known, urgent):
            trace.looking(sample.time, region)
            self._take(sample, region, self._whole_lines(sample.frame.grey, region))

        over = [track for track in self._ended if sample.time - track.end > WAIT_SECONDS]
        self._ended = [track for track in self._ended if sample.time - track.end <= WAIT_SECONDS]
        return sightings + self._sightings(over)

    def step_crawls(self, sample: Sample) -> list[Sighting]:
        crawls, self._crawls = self._crawls, [crawl for crawl in self._crawls if crawl.follow(sample)]
        return [item for crawl in crawls for item in crawl.take_items()]

    @property
    def idle(self) -> bool:
        return not (self._tracks or self._ended or self._crawls)

    def moving_boxes(self) -> list[Box]:
        return [track.box for track in self._tracks if track.moving] + [crawl.box for crawl in self._crawls]

    def crawls_since(self) -> float:
        """When the oldest ticker item that is still on its way came on screen."""
        return min((crawl.pending_since for crawl in self._crawls), default=math.inf)

    def end_tracks(self, time: float) -> list[Sighting]:
        for track in self._tracks:
            track.finish(time, Ending.CUT_OFF)
        sightings = self._sightings(self._ended + self._tracks)
        self._tracks, self._ended = [], []
        for sighting in sightings:
            sighting.end = min(sighting.end, time)
        return sightings

    def end_crawls(self, time: float) -> list[Sighting]:
        crawls, self._crawls = self._crawls, []
        for crawl in crawls:
            crawl.end = time
        return [item for crawl in crawls for item in crawl.take_items()]

    def _sightings(self, tracks: list[Track]) -> list[Sighting]:
        return [
            sighting for track in tracks if _is_worth_reading(track, sighting := track.sighting(self._frame_height))
        ]

    def _whole_lines(self, grey: Grey, region: Box) -> list[Box]:
        """A line that reaches the edge of the band may be larger than it seems, so the band is widened once."""
        boxes = self._localize(grey, region)
        if cut := [box for box in boxes if _is_cut(box, region, len(grey))]:
            wider = (box.envelope.grown(0, len(grey) if box.angle else box.height) for box in cut)
            region = reduce(Box.joined, wider, region)
            region = region._replace(top=max(region.top, 0), bottom=min(region.bottom, len(grey)))
            boxes = self._localize(grey, region)
        for box in (cut := [box for box in boxes if _is_cut(box, region, len(grey))]):
            trace.dropped(box, "it reaches the edge of the band that was looked at")
        return [box for box in boxes if box not in cut]

    def _take(self, sample: Sample, region: Box, boxes: list[Box]) -> None:
        """Each box is a line that is being followed, or more of one, or one that has come back, or a new one."""
        if len(boxes) > MAX_LINES_A_FRAME:
            trace.dropped(region, "{} lines in one frame are more than {}", len(boxes), MAX_LINES_A_FRAME)
            self.too_dense.append(sample.time)
            return
        unseen = {track for track in self._tracks if region.overlap(track.box) > LOOKED_AT_SHARE * track.box.area}
        tracks = Grid((track.box, track) for track in self._tracks)
        ended = _Ended(self._ended, sample.time)
        velocities = [track.velocity for track in self._tracks if track.moving]
        for found in fullest_first(boxes):
            box = reduce(_beside, (crawl.box for crawl in self._crawls), found)
            if box.width <= 0 or not trace.reaches(box, "its height in pixels", box.height, SMALLEST_PIXELS):
                continue
            under = {key: track for key, track in tracks.near(box).items() if _covers(track.box, box)}
            false = [key for key, track in under.items() if _supersedes(box, track)]
            under = {key: track for key, track in under.items() if key not in false}
            inline = {key: track for key, track in under.items() if box.level_with(track.box)}
            for track in unseen.intersection(inline.values()):
                track.scores.append(box.score)
                unseen.remove(track)
            if inline:
                new = self._grown(sample, box, list(inline.values()), ended)
                for key in inline if new else ():
                    tracks.remove(key)
            elif under:
                trace.dropped(box, "it lies across a line that is being followed")
                continue
            else:
                new = self._begun(sample, box, ended, velocities)
            if new:
                for key in false:
                    trace.dropped(tracks.remove(key).box, "a far surer or a turned line was found over it")
                tracks.add(new.box, new)
                velocities += [new.velocity] if new.moving else []
        for track in unseen:
            track.scores.append(UNSEEN_SCORE)
        self._tracks, self._ended = list(tracks), list(ended)

    def _grown(self, sample: Sample, box: Box, parts: list[Track], ended: "_Ended") -> Track | None:
        """The track that takes the place of `parts`, if `box` holds more than they do."""
        match growth(sample, box, parts):
            case Growth.NONE:
                return None
            case Growth.SAME_LINE:
                whole = Track(sample, around(box, parts), parts[0].velocity, since=sample.time)
                whole.take_over(min(parts, key=lambda part: part.start))
            case Growth.NEW_LINE:
                since = max(part.start for part in parts)
                whole = Track(sample, around(box, parts), parts[0].velocity, since, whole_only=True)
                for part in parts:
                    part.finish(whole.start, Ending.LENGTHENED)
                    ended.add(part)
        return whole

    def _begun(self, sample: Sample, box: Box, ended: "_Ended", velocities: list[Velocity]) -> Track | None:
        """The track for a box where none is, resumed or new. A line that runs sideways begins a crawl instead."""
        velocity = velocity_of(sample, box, sorted(velocities)[len(velocities) // 2] if velocities else STILL)
        if velocity is None:
            return None
        for old in ended.nearest(box):
            if old.resume(sample, box, velocity):
                ended.remove(old)
                return old
        if is_crawling(box, velocity):
            if not any(box.level_with(crawl.box) for crawl in self._crawls):
                self._crawls.append(Crawl(sample, box, velocity[0], Track(sample, box, velocity, -math.inf).start))
            return None
        before = ended.under(box)
        # A flicker gets no row, and may well have been this line.
        ends = (old.start if old.end - old.start < SHORTEST_LIFE_SECONDS else old.end for old in before)
        track = Track(sample, box, velocity, since=max(ends, default=-math.inf))
        for old in before:
            if sample.time - old.time < JUST_LOST_SECONDS and old.grew_into(sample, box):
                track.take_over(old)
                ended.remove(old)
        return track


class _Ended:
    """The tracks that have lately ended, by where their lines would be at `time`."""

    def __init__(self, tracks: list[Track], time: float) -> None:
        self._time, self._tracks = time, list(tracks)
        self._boxes = np.array([track.expected(time).envelope[:4] for track in tracks]).reshape(-1, 4)

    def __iter__(self) -> Iterator[Track]:
        return iter(self._tracks)

    def add(self, track: Track) -> None:
        self._tracks.append(track)
        self._boxes = np.vstack([self._boxes, track.expected(self._time).envelope[:4]])

    def remove(self, track: Track) -> None:
        number = self._tracks.index(track)
        del self._tracks[number]
        self._boxes = np.delete(self._boxes, number, axis=0)

    def nearest(self, box: Box) -> list[Track]:
        distances = np.hypot(*((self._boxes[:, :2] + self._boxes[:, 2:]) / 2 - box.centre).T)
        return [self._tracks[number] for number in np.argsort(distances, kind="stable")[:RESUME_TRIES]]

    def under(self, box: Box) -> list[Track]:
        sides = box.envelope
        touching = ((self._boxes[:, :2] < sides[2:4]) & (self._boxes[:, 2:] > sides[:2])).all(axis=1)
        tracks = [self._tracks[number] for number in np.flatnonzero(touching)]
        return [track for track in tracks if _covers(track.expected(self._time), box)]


def _is_worth_reading(track: Track, sighting: Sighting) -> bool:
    """Leave out flickers, what only passed by, and scene text too small to read."""
    life = sighting.life
    if track.ending not in (Ending.CUT_OFF, Ending.ALTERED) and not track.is_sequel:
        lasted = math.inf if track.start == 0 else track.end - track.start  # the video may begin as a line ends
        if not trace.reaches(life, "its time on screen in seconds", lasted, SHORTEST_LIFE_SECONDS):
            return False
        if track.moving and not trace.reaches(
            life, "it moves, and its count of samples", track.samples, PASSING_SAMPLES + 1
        ):
            return False
    height = sighting.place(sighting.start).height if sighting.wanders else math.inf
    return trace.reaches(life, "it moves with the camera, and its height in pixels", height, SMALLEST_SCENE_TEXT_PIXELS)


def _covers(a: Box, b: Box) -> bool:
    return a.overlap(b) > COVERED_SHARE * min(a.area, b.area)


def _supersedes(box: Box, track: Track) -> bool:
    """Whether the track is scenery behind the line in `box`, or a piece of a turned line that was taken for level."""
    lead = 0 if box.angle and not track.box.angle else SUPERSEDING_SCORE
    return track.box.area < COVERED_SHARE * box.area and box.score > fmean(track.scores) + lead


def _is_cut(box: Box, region: Box, frame_height: int) -> bool:
    room, box = BAND_EDGE_HEIGHTS * box.height, box.envelope
    return (region.top > 0 and box.top < region.top + room) or frame_height > region.bottom < box.bottom + room


def _beside(box: Box, ticker: Box) -> Box:
    """What lies of `box` outside a ticker's window, such as its label; no width if that is too little."""
    if box.angle or box.shared_height(ticker) < ON_TICKER_SHARE * box.height or box.shared_width(ticker) <= 0:
        return box
    rest = max(box._replace(right=ticker.left), box._replace(left=ticker.right), key=lambda part: part.width)
    return rest if rest.width > SHORTEST_LABEL_HEIGHTS * box.height else box._replace(right=box.left)
