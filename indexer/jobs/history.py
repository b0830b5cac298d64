"""The latest runs that had work. They are kept beside the tables and outside their commits, so a killed run shows."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

KEPT_RUNS = 10
_FILE = "runs.json"


@dataclass
class PastRun:
    started: str
    """In ISO 8601."""
    seconds: float = 0.0
    workers: int = 0
    video_seconds: float = 0.0
    """Analysed, whether or not the videos were finished."""
    indexed: int = 0
    failed: int = 0
    ending: str = "running, or killed"


def past_runs(index: Path) -> list[PastRun]:
    """The oldest first. A record that cannot be read is not worth stopping for."""
    with suppress(OSError, TypeError, ValueError):
        return [PastRun(**run) for run in json.loads((index / _FILE).read_bytes())]
    return []


def note_run(index: Path, run: PastRun) -> None:
    runs = [*(each for each in past_runs(index) if each.started != run.started), run][-KEPT_RUNS:]
    with suppress(OSError):
        (draft := index / f".{_FILE}").write_text(json.dumps(list(map(asdict, runs)), indent=2) + "\n")
        draft.replace(index / _FILE)


def measured_rate(runs: list[PastRun]) -> float | None:
    """Seconds of video a second, over the runs that had about as many workers as the latest that analysed any."""
    worked = [run for run in runs if run.video_seconds and run.seconds]
    alike = [run for run in worked if abs(run.workers - worked[-1].workers) <= worked[-1].workers / 5]
    return sum(run.video_seconds for run in alike) / sum(run.seconds for run in alike) if alike else None
