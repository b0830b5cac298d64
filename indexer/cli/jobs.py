"""The commands that fill an index and report on it: run, ocr, status and correct."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from indexer.cli import options
from indexer.errors import counted, printable

if TYPE_CHECKING:
    from indexer.jobs.history import PastRun
    from indexer.jobs.status import RootStatus, Status
    from indexer.jobs.summary import Summary

_EXTENSIONS_SHOWN = 8
_RUNS_SHOWN = 5

_index = click.option("--index", metavar="DIR", help="The index's folder.  [default: ./index]")
_json = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")


_job_options = options.together(
    _index,
    options.config,
    options.cluster,
    options.engine,
    click.option("--include", multiple=True, metavar="PATTERN", help="Only these files or folders. Repeatable."),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Not these files or folders. Repeatable."),
    click.option("--time-limit", metavar="TIME", help="Begin nothing new after this long: 6h, 1h30m, 90s."),
)


@click.command()
@click.option(
    "--archive",
    multiple=True,
    metavar="[NAME=]DIR|URL",
    help="A folder of videos, or s3://BUCKET/PREFIX. Repeat it with a NAME for each further root; NAME= alone retires "
    "one.  [default: the index's own]",
)
@_job_options
@click.option("--redo", is_flag=True, help="Index the selected files again, or go on with a redo that was cut short.")
@click.option(
    "--retry-failed", is_flag=True, help="Also try the failed and partial files that are not tried again unasked."
)
@click.option("--prune", is_flag=True, help="Delete the rows of missing files.")
@click.option("--yes", is_flag=True, help="Confirm a --prune that looks like a share that is not mounted.")
@click.option("--same-archive", is_flag=True, help="Confirm that an archive which is not recognised is the right one.")
@click.option(
    "--accept-times", is_flag=True, help="Do not decode files that differ only in their times, as after a copy."
)
@click.option("--dashboard", type=int, metavar="PORT", help="Serve Dask's dashboard on this port of 127.0.0.1.")
@click.option("--dry-run", is_flag=True, help="List what would be done, and change nothing.")
@_json
def run(as_json: bool, **given: Any) -> None:
    """Index an archive's new and changed videos.

    Exit codes: 0 done, 1 done with new failures, 2 wrong usage, 3 could not run, 130 or 143 stopped by a signal.
    """
    options.tune(given["config"])
    from indexer.jobs.run import run

    summary = run(**given)
    _finish(summary, as_json, _rehearsal(summary) if given["dry_run"] else _summary(summary), summary.ok)


@click.command()
@_job_options
@click.option("--unreadable", is_flag=True, help="Also try the lines in which other engines found no text.")
@click.option("--all", "everything", is_flag=True, help="Also try the lines that have text, and keep the better one.")
@click.option("--replace", is_flag=True, help="Try every line, and take whatever text this engine finds.")
@_json
def ocr(as_json: bool, **given: Any) -> None:
    """Read the stored crops that are unread, without the videos."""
    options.tune(given["config"])
    from indexer.jobs.ocr import read_stored

    summary = read_stored(**given)
    if tried := summary.read + summary.unreadable:
        text = f"Read {counted(tried, 'line')} with {summary.engine} in {_span(summary.seconds)}."
    else:
        asked_for_all = given["everything"] or given["replace"]
        text = "No line was read." + " To read every line again, use --all." * (summary.ok and not asked_for_all)
    rest = _tally(
        {"kept their earlier reading": summary.kept, "unreadable": summary.unreadable, "still unread": summary.unread}
    )
    _finish(summary, as_json, [text, rest], summary.ok)


@click.command()
@_index
@options.config
@_json
def status(as_json: bool, **given: Any) -> None:
    """Report what is indexed, pending, unread or failed."""
    options.tune(given["config"])
    from indexer.jobs.status import status

    report = status(**given)
    _finish(report, as_json, _status(report), ok=True)


@click.command()
@click.argument("file", metavar="FILE.csv")
@_index
@options.config
@click.option("--dry-run", is_flag=True, help="List what would be changed, and change nothing.")
@_json
def correct(as_json: bool, **given: Any) -> None:
    """Take in the edits of a CSV file that `indexer export` wrote.

    Change a row's text or kind. An emptied text, or the kind `not text`, marks a row as not text.
    The exit code is 1 if a row is refused; the others are still taken in.
    """
    options.tune(given["config"])
    from indexer.jobs.correct import correct

    report = correct(**given)
    done = f"{'Would make' if given['dry_run'] else 'Made'} {counted(len(report.changed), 'correction')}."
    rest = _tally(
        {"refused": len(report.refused), "reformatted by the spreadsheet and left alone": len(report.retyped)}
    )
    waits = "A run is writing to the index, so they show from its next commit." * report.waiting
    notes = [f"Refused: {note}" for note in report.refused] + [f"Left alone: {note}" for note in report.retyped[:10]]
    _finish(report, as_json, [*report.changed, *notes, f"{done} {rest}".strip(), waits], not report.refused)


def _finish(result: Any, as_json: bool, lines: list[str], ok: bool) -> None:
    click.echo(json.dumps(asdict(result), default=str) if as_json else "\n".join(map(printable, filter(None, lines))))
    click.get_current_context().exit(0 if ok else 1)


def _summary(summary: "Summary") -> list[str]:
    if summary.indexed:
        done = f"{counted(summary.indexed, 'video')} ({_span(summary.video_seconds)}) in {_span(summary.seconds)}"
        speed = f"{summary.video_seconds / summary.seconds:,.0f}x real time"
        headline = f"Indexed {done}, {speed}: {counted(summary.lines, 'line')}."
    else:
        headline = "Nothing was indexed." if summary.failed or summary.pending else "Nothing new to index."
    counts = {"failed": len(summary.failed), "failed again": summary.failed_again, "partial": len(summary.partial)}
    counts |= {"accepted with new times": summary.accepted} | _bookkeeping(summary)
    counts |= {"pending": summary.pending, "begun and kept": summary.unfinished, "left to redo": summary.redo_left}
    return [headline, _tally(counts), *_left_out(summary), f"The index is in {summary.index}"]


def _rehearsal(summary: "Summary") -> list[str]:
    to_index = sum(action not in ("move", "missing", "prune") for action, _ in summary.planned)
    steps = [f"{action:8}{path}" for action, path in summary.planned]
    return [
        *steps,
        f"A run would index {counted(to_index, 'file')}. Nothing was changed.",
        _tally(_bookkeeping(summary)),
        *_left_out(summary),
    ]


def _left_out(summary: "Summary") -> list[str]:
    def itemised(counts: dict[str, int]) -> str:
        most = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        listed = [f"{files:,} {extension or 'without one'}" for extension, files in most[:_EXTENSIONS_SHOWN]]
        rest = sum(files for _, files in most[_EXTENSIONS_SHOWN:])
        return (
            f"{sum(counts.values()):,}" if set(counts) == {""} else ", ".join(listed + [f"{rest:,} more"] * (rest > 0))
        )

    lines = [f"Passed over, {reason}: {itemised(counts)}." for reason, counts in sorted(summary.passed_over_by.items())]
    if summary.offline:
        lines.append(f"Left alone: {', '.join(name or 'the first root' for name in summary.offline)}.")
    return lines


def _bookkeeping(summary: "Summary") -> dict[str, int]:
    names = ("unchanged", "moved", "missing", "pruned", "passed_over")
    return {name.replace("_", " "): getattr(summary, name) for name in names} | {"in cold storage": summary.cold}


def _status(report: "Status") -> list[str]:
    rows = {
        "Index": str(report.index),
        **{f"Root {root.name}" if root.name else "Archive": _root(root) for root in report.roots},
        "Videos": _tally(report.videos).rstrip(".") or "none",
        "Indexed": f"{report.hours:,.2f} hours, {counted(report.lines, 'line')}",
        "Last indexed": f"{report.last_indexed.astimezone():%Y-%m-%d %H:%M %Z}" if report.last_indexed else "never",
        "Pending": counted(report.pending, "file") + _backlog(report) + " (indexer run)" * bool(report.pending),
        "Unread": counted(report.unread, "line") + " (indexer ocr)" * bool(report.unread),
        "Unreadable": counted(report.unreadable, "line"),
        "Older settings": counted(report.outdated, "video") + " (indexer run --redo)" * bool(report.outdated),
    }
    if report.redo_left:
        rows["Left to redo"] = f"{counted(report.redo_left, 'video')} (indexer run --redo)"
    corrections = {
        "in force": report.corrections,
        "without a line": report.unplaced_corrections,
        "waiting for a commit": report.waiting_corrections,
    }
    if any(corrections.values()):
        rows["Corrections"] = _tally(corrections).rstrip(".")
    if report.backlog.retimed:
        rows["Only new times"] = f"about {counted(report.backlog.retimed, 'file')} (indexer run --accept-times)"
    runs = [f"{'' if n else 'Last runs':16}{_run(run)}" for n, run in enumerate(report.runs[::-1][:_RUNS_SHOWN])]
    problems = [
        f"{problem.status:9}{problem.path}: {problem.reason}{' (will be tried again)' * problem.retry}"
        for problem in report.problems
    ]
    return [f"{name:15} {value}" for name, value in rows.items()] + runs + problems


def _root(root: "RootStatus") -> str:
    return f"{root.place}, {counted(root.videos, 'video')}" + f" (not online: {root.offline})" * bool(root.offline)


def _backlog(report: "Status") -> str:
    if not (backlog := report.backlog).files:
        return ""
    parts = [f" ({backlog.unfinished:,} begun)" * bool(backlog.unfinished), _size(backlog.bytes)]
    if backlog.hours is not None:
        parts.append(f"about {_span(backlog.hours * 3600)} of video")
    if backlog.seconds_to_index is not None:
        parts.append(f"about {_span(backlog.seconds_to_index)} to index")
    return ", ".join(parts)


def _run(run: "PastRun") -> str:
    began = f"{datetime.fromisoformat(run.started).astimezone():%Y-%m-%d %H:%M}"
    did = f"{_span(run.video_seconds)} of video in {_span(run.seconds)} on {counted(run.workers, 'worker')}"
    return f"{began}  {did}, {run.indexed:,} indexed{f', {run.failed:,} failed' * bool(run.failed)}: {run.ending}"


def _size(size: int) -> str:
    scale, unit = next(((scale, unit) for scale, unit in ((1e12, "TB"), (1e9, "GB")) if size >= scale), (1e6, "MB"))
    return f"{size / scale:,.1f} {unit}"


def _tally(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)
    return listed and f"{listed}."


def _span(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


COMMANDS: list[click.Command] = [run, ocr, status, correct]
