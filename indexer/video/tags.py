"""A file's title and recording date, as far as its tags tell them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

_TITLES = ("title", "com.apple.quicktime.title", "material_package_name")
_DATES = ("date_recorded", "com.apple.quicktime.creationdate", "date", "creation_time", "modification_date")
"""What a person or a camera has said comes before when the file was made. MXF has only the last."""
_UNSET_CLOCKS = (datetime(1904, 1, 1, tzinfo=UTC), datetime(1970, 1, 1, tzinfo=UTC))
EARLIEST_YEAR, LATEST_YEAR = 1880, 2200


def title_in(tags: Mapping[str, str]) -> str | None:
    return next(iter(_values(tags, _TITLES)), None)


def recording_date_in(tags: Mapping[str, str]) -> int | None:
    """Microseconds since 1970. A time without a zone is taken as UTC, and a year or a month as its first day."""
    for text in _values(tags, _DATES):
        text = re.sub(r"^(\d{4})[:/.](\d\d)[:/.](\d\d)", r"\1-\2-\3", text)
        text += "-01-01"[len(text) - 4 :] if re.fullmatch(r"\d{4}(-\d\d)?", text) else ""
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            continue
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        if EARLIEST_YEAR <= moment.year <= LATEST_YEAR and moment not in _UNSET_CLOCKS:
            return (moment - _UNSET_CLOCKS[1]) // timedelta(microseconds=1)
    return None


def _values(tags: Mapping[str, str], keys: tuple[str, ...]) -> list[str]:
    folded = {key.lower(): value.strip("\0 \t\r\n") for key, value in tags.items()}
    return [folded[key] for key in keys if folded.get(key)]
