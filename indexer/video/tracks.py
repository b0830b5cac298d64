"""Which of a container's video tracks to read, and when."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

from av.container import InputContainer
from av.stream import Disposition

from indexer.errors import NoVideoError, UndecodableError
from indexer.video.info import Part
from indexer.video.measuring import Measure

_MIN_SHARE_OF_FRAMES = 1 / 50
"""A track with fewer of the busiest track's frames is a poster or thumbnails. Slides at one a second have more."""
_MIN_SHARE_OF_TIME = 0.5
_MIN_GAP_SECONDS = 1.0


def video_tracks(container: InputContainer, stream_ids: Collection[int] | None) -> list[int]:
    """The indexes of the video streams that have a decoder and are not cover art. Raises if there is none."""
    moving = [
        stream
        for stream in container.streams.video
        if not stream.disposition & Disposition.attached_pic and (stream_ids is None or stream.id in stream_ids)
    ]
    if not moving and container.streams.audio:
        raise NoVideoError("sound only")
    if not moving:
        raise UndecodableError("no video stream")
    decodable = [stream.index for stream in moving if stream.codec_context]
    if not decodable:
        raise UndecodableError("no decoder for its video codec")
    return decodable


def chosen(measures: dict[Part, Measure], interleaved: bool) -> list[Part]:
    """The tracks to read. Where they are `interleaved`, one that lies after the others follows them on any clock."""
    fewest = _fewest_frames(max(measure.frames for measure in measures.values()))
    groups: list[dict[Part, int]] = []
    reached = -1.0
    for part, measure in sorted(measures.items(), key=lambda item: item[1].first_byte):
        if measure.frames >= fewest:
            if measure.first_byte > reached:
                groups.append({})
            groups[-1][part] = measure.frames
            reached = max(reached, measure.last_byte) if interleaved else math.inf
    return in_turn(map(_one_at_a_time, groups))


def in_turn(runs: Iterable[list[Part]]) -> list[Part]:
    """Runs of parts that are each timed from zero, with each run starting as the one before it ends."""
    parts: list[Part] = []
    for run in runs:
        parts += [_moved(part, parts[-1].end if parts else 0.0) for part in run]
    return parts


def misses_film(measures: Collection[Measure]) -> bool:
    """Whether the tracks that decode are only posters or thumbnails, beside one that does not."""
    return all(measure.frames < _fewest_frames(measure.other_frames) for measure in measures)


def _fewest_frames(most: int) -> float:
    return min(max(most * _MIN_SHARE_OF_FRAMES, 2), most)


def _one_at_a_time(tracks: dict[Part, int]) -> list[Part]:
    """One track for each time: the largest of those that hold most of it, and others only before and after that."""
    zero = min(part.clock_start for part in tracks)
    timed = {_moved(part, part.clock_start - zero): count for part, count in tracks.items()}

    def covering(start: float, end: float, shortest: float) -> list[Part]:
        held = {part: min(part.end, end) - max(part.start, start) for part in timed}
        if (longest := max(held.values())) < shortest:
            return []
        rivals = [part for part in timed if held[part] >= longest * _MIN_SHARE_OF_TIME]
        best = max(rivals, key=lambda part: (part.width * part.height, timed[part], -part.stream))
        best = replace(best, start=max(best.start, start), end=min(best.end, end))
        return [*covering(start, best.start, _MIN_GAP_SECONDS), best, *covering(best.end, end, _MIN_GAP_SECONDS)]

    parts = covering(0, math.inf, 0)
    return [_moved(part, -parts[0].start) for part in parts]


def _moved(part: Part, seconds: float) -> Part:
    return replace(part, shift=part.shift + seconds, start=part.start + seconds, end=part.end + seconds)
