"""Times as people read and type them."""

import re
from functools import lru_cache

from indexer.errors import UsageError

_DAY_SECONDS = 86400


def parse_time(time: float | str | None) -> float | None:
    """Seconds, from 90, "90.5", "1:30" or "1:02:03.5"."""
    if time is None or time == "":
        return None
    text = time.strip().replace(",", ".") if isinstance(time, str) else f"{time:f}"
    if not re.fullmatch(r"\d{1,9}(:[0-5]?\d){0,2}(\.\d+)?", text):
        raise UsageError(f"{time!r} is not a time: use seconds, M:SS or H:MM:SS")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def clock(seconds: float) -> str:
    """H:MM:SS, rounded down as a player's clock is."""
    return precise_clock(seconds)[:-4].removeprefix("0")


def precise_clock(seconds: float, point: str = ".") -> str:
    """HH:MM:SS.mmm"""
    whole, milliseconds = divmod(round(max(seconds, 0) * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


def timecode_at(seconds: float, first: str | None, frame_rate: float | None) -> str | None:
    """The SMPTE timecode `seconds` into a video whose first frame has the timecode `first`, if it has one."""
    if not first or not frame_rate or not frame_rate >= 1 or not (counting := _counting(first, round(frame_rate))):
        return None
    frame, per_second, skipped = counting
    frame += round(seconds * frame_rate)
    tens, within = divmod(frame, 600 * per_second - 9 * skipped)
    frame += skipped * (9 * tens + max(within - skipped, 0) // (60 * per_second - skipped))
    second, frame = divmod(frame, per_second)
    return f"{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}{';' if skipped else ':'}{frame:02}"


def is_timecode(text: str) -> bool:
    return bool(re.fullmatch(r"\d\d?(?:[:;][0-5]\d){2}[:;]\d\d\d?", text.strip()))


@lru_cache(maxsize=1024)
def seconds_at(timecode: str, first: str | None, frame_rate: float | None) -> float:
    """When a video shows a timecode; negative if that is before it. One without timecodes counts from zero."""
    first, rate = first or "00:00:00:00", max(frame_rate or 25.0, 1)
    # Whether frame numbers are dropped is the video's affair, whichever sign was typed.
    asked = _counting(re.sub(r"[:;](?=\d+$)", ";" if ";" in first else ":", timecode), round(rate))
    begins = _counting(first, round(rate))
    seconds = ((asked[0] if asked else 0) - (begins[0] if begins else 0)) / rate
    return seconds + _DAY_SECONDS if seconds < -_DAY_SECONDS * 3 / 4 else seconds  # it runs past midnight


@lru_cache(maxsize=1024)
def _counting(timecode: str, per_second: int) -> tuple[int, int, int] | None:
    """A timecode's frame since midnight, its frames a second, and the frame numbers that it skips in a minute."""
    parts = re.fullmatch(r"(\d+)[:;](\d+)[:;](\d+)([:;.,])(\d+)", timecode)
    if not parts:
        return None
    # Drop-frame timecode skips the first frame numbers of each minute but every tenth, to keep up with the clock.
    skipped = per_second // 15 if parts[4] != ":" and per_second % 30 == 0 else 0
    minutes = int(parts[1]) * 60 + int(parts[2])
    frame = (minutes * 60 + int(parts[3])) * per_second + int(parts[5]) - skipped * (minutes - minutes // 10)
    return frame, per_second, skipped
