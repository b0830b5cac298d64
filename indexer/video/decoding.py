"""The frames of one part of a recording, and whether they are all that it holds."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain

import av
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from indexer.remote import Location
from indexer.video.clock import MAX_PAUSE, retimed, tick
from indexer.video.container import decoder_of, open_container, packets, select_stream
from indexer.video.frame import MAX_SIDE, Frame
from indexer.video.gaps import watched_packets
from indexer.video.hevc import needing_lower_layers
from indexer.video.info import MAX_VIDEO_PIXELS, Part
from indexer.video.measuring import SLACK_SECONDS
from indexer.video.skipping import INTRA_RATE, SKIPS_LOOP_FILTER, from_keyframe, sampled, with_need

_CATCH_UP_SECONDS = 0.01
_MAX_REPEAT_BYTES = 32
"""A packet this small may only say that the picture stays, and then gives no frame."""
_MAX_SILENT_PACKETS = 8
"""More packets than this without a frame are not just being put in order."""


class PartReader:
    """Decodes a part as cheaply as following text allows or, if `faithful`, in full."""

    def __init__(self, path: Location, part: Part, faithful: bool, threads: int) -> None:
        self.damage: str | None = None
        """The first damage met so far."""
        self.until: float | None = None
        """When the latest frame leaves the screen."""
        self._path, self._part, self._faithful, self._threads = path, part, faithful, threads
        self._read_until = self._fed_until = 0.0
        self._spliced_at = -math.inf

    def frames(self, start: float) -> Generator[Frame, None, None]:
        """Frames from `start` or earlier. A seek may land late, so each miss aims further back."""
        part = self._part
        local = start - part.shift
        target = latest = math.floor(local * INTRA_RATE) / INTRA_RATE if part.intra else local
        back_off = 1.0
        while True:
            with open_container(self._path, part.section) as container:
                stream = select_stream(container, part.stream)
                decoder = self._decoder(stream)
                self.damage = self.until = None
                self._read_until = self._fed_until = 0.0
                source = self._seek(container, stream, decoder, target, latest) if latest > 0 else self._packets(stream)
                frames = self._in_order(self._decode(stream, decoder, source or []))
                first = next(frames, None)
                if latest <= 0 or (first and first.time <= start):
                    if first is None:
                        self.damage = "no frame decodes" if part.start == 0 else f"damaged near {part.start:.1f} s"
                        return
                    if first.time > max(start, part.start + SLACK_SECONDS):
                        self.damage = f"damaged before {first.time:.1f} s"
                    yield from chain([first], frames)
                    self._note_shortfall()
                    return
            if source or target <= 0 or not part.seekable:  # no keyframe will do, or this one's picture comes too late
                latest = target - back_off
            target, back_off = target - back_off, back_off * 3

    def _decoder(self, stream: VideoStream) -> VideoCodecContext:
        codec, decoder = self._part.codec, decoder_of(stream)
        options = {"max_pixels": str(2 * MAX_VIDEO_PIXELS)}
        if codec in SKIPS_LOOP_FILTER and not self._faithful:
            options["skip_loop_filter"] = "all"
        if codec in ("jpeg2000", "mjpeg") and max(decoder.width, decoder.height) >= 2 * MAX_SIDE:
            options["lowres"] = "1"
        decoder.options = {**options}
        if self._threads > 1:
            decoder.thread_type, decoder.thread_count = "FRAME", self._threads
        elif self._faithful:  # someone is waiting for this one video
            decoder.thread_type, decoder.thread_count = "SLICE", 0
        return decoder

    def _packets(self, stream: VideoStream) -> Iterator[av.Packet]:
        part, seconds = self._part, tick(stream)
        source = watched_packets(self._path, part.section, stream, self._note_lost_packets)
        notes = {"on_jump": self._note_jump, "on_loss": self._note_lost_packets}
        for packet in retimed(source, stream, part.frame_rate, part.has_pts, part.steady, **notes):
            if packet.pts is not None and not packet.is_discard:
                time = packet.pts * seconds - part.clock_start + part.shift
                leaves = time + ((packet.duration or 0) * seconds or 1 / part.frame_rate)
                self._read_until = max(self._read_until, leaves)
                if packet.size > _MAX_REPEAT_BYTES:
                    self._fed_until = max(self._fed_until, time)
            if packet.size:  # an empty one would tell the decoder that the stream has ended
                yield packet

    def _seek(
        self, container: InputContainer, stream: VideoStream, decoder: VideoCodecContext, target: float, latest: float
    ) -> Iterator[av.Packet] | None:
        """Seek to `target`, then give packets from the last keyframe that is no later than `latest`, if one comes."""
        part, second = self._part, 1 / tick(stream)
        if target > 0 and part.seekable:
            if part.codec == "h264":
                # The first packet names the encoder, and the decoder needs that to undo the faults of old ones.
                with suppress(av.FFmpegError):
                    decoder.decode(next(packets(stream), None))
            try:
                container.seek(part.origin + round(target * second), stream=stream)
            except av.FFmpegError:
                return None
        return from_keyframe(self._packets(stream), part.origin + latest * second + 1e-3)

    def _decode(self, stream: VideoStream, decoder: VideoCodecContext, source: Iterable[av.Packet]) -> Iterator[Frame]:
        part, seconds = self._part, tick(stream)
        chosen = sampled(source, part.origin, seconds) if part.intra else with_need(source, seconds)
        if self._faithful:
            chosen = ((packet, True) for packet in source)
        elif part.codec == "hevc":
            chosen = needing_lower_layers(chosen, decoder.extradata or b"")
        neighbour, local, silent = None, -1 / part.frame_rate, 0
        for packet, needed in chain(chosen, [(None, True)]):
            # AV1's decoder reads this setting once, when it opens.
            decoder.skip_frame = "DEFAULT" if needed or not decoder.is_open else "NONREF"
            try:
                pictures = decoder.decode(packet)
            except av.FFmpegError:
                self._note_damage()
                continue
            if packet is not None:
                silent += needed and packet.size > _MAX_REPEAT_BYTES and not packet.is_discard
                # A transport stream's count of packets breaks at any splice, and marks the packet before it.
                if packet.is_corrupt and abs((self.until or 0) - self._spliced_at) > 2 * SLACK_SECONDS:
                    self._note_damage()
            for picture in pictures:
                stamp = picture.pts if part.has_pts else picture.dts
                local = local + 1 / part.frame_rate if stamp is None else (stamp - part.origin) * seconds
                if local < 0:
                    continue
                time = part.shift + local
                if picture.key_frame and self.until is None:
                    self.until = time
                if picture.is_corrupt or (silent > _MAX_SILENT_PACKETS and time > (self.until or time) + SLACK_SECONDS):
                    self._note_damage()
                self.until, silent = time + ((picture.duration or 0) * seconds or 1 / part.frame_rate), 0
                aspect = part.pixel_aspect or float(decoder.sample_aspect_ratio or 1)
                yield Frame(
                    round(time, 6),
                    picture,
                    neighbour,
                    aspect,
                    part.turns,
                    part.mirrored,
                    part.transparent,
                )
                neighbour = picture

    def _in_order(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """Make times rise: drop a frame whose timestamp is wild, and hurry through where the clock fell back."""
        last, frame = -math.inf, next(frames, None)
        while frame:
            following = next(frames, None)
            if not (following and last < following.time < frame.time):
                if frame.time < last - MAX_PAUSE:
                    self._note_damage()
                last = frame.time = frame.time if frame.time > last else last + _CATCH_UP_SECONDS
                yield frame
            frame = following

    def _note_jump(self) -> None:
        """Probing has allowed for the jumps that it saw. After any other, chunks disagree on the time."""
        if self._part.steady:
            self._note_lost_packets()
        self._spliced_at = self._read_until

    def _note_lost_packets(self) -> None:
        if self._read_until and not self.damage:  # a seek may land in the middle of a packet
            self.damage = f"damaged near {self._read_until:.1f} s"

    def _note_damage(self) -> None:
        # Complaints before the first frame only mean that reading began in the middle of something.
        if self.until is not None and not self.damage:
            self.damage = f"damaged near {self.until:.1f} s"

    def _note_shortfall(self) -> None:
        """Compare the frames with the packets, the packets with the header, and the header with the file."""
        part, until = self._part, self.until or 0.0
        if part.missing or self._read_until < part.end - 2 * SLACK_SECONDS:
            self.damage = f"cut short at {until:.1f} s of {part.end + part.missing:.1f} s"
        elif until < self._fed_until - SLACK_SECONDS:
            self._note_damage()
        elif part.unread:
            self.damage = self.damage or "some of the file does not decode"
        else:
            self.until = max(until, part.end)
