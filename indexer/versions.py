"""Short, comparable statements of what produced a video's rows."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from indexer.errors import UsageError
from indexer.settings import Analysis

_PACKAGE = Path(__file__).parent


def describe(analysis: Analysis) -> str:
    """The `settings` column: JSON that differs when the settings, the models or the release do."""
    made_with = {"models": _models(analysis), "version": _version("indexer")}
    return json.dumps(analysis.model_dump(exclude={"verifier"}) | made_with, sort_keys=True)


def engine_version(analysis: Analysis) -> str:
    """An engine as `tried_by` names it. With other weights, the default engine is another one."""
    return f"ppocr@{_shipped_models()}" if analysis.ocr == "ppocr" else analysis.engine_name


def installation(analysis: Analysis) -> dict[str, str]:
    """What every worker must have in common with the process that starts the run."""
    return {
        "indexer version": _version("indexer"),
        "indexer code": _digest(sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix)),
        "models": _models(analysis),
        "av version": _version("av"),
    }


def _version(package: str) -> str:
    from importlib.metadata import version  # slow to import, and a local worker never asks

    return version(package)


def _models(analysis: Analysis) -> str:
    if not analysis.verifier:
        return _shipped_models()
    if not analysis.verifier.is_file():
        raise UsageError(f"analysis.verifier: no such file: {analysis.verifier}")
    return f"{_shipped_models()}+{_digest([analysis.verifier])}"


@cache
def _shipped_models() -> str:
    return _digest(sorted(path for path in _PACKAGE.glob("models/[!._]*") if path.is_file()))


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        content = file.read_bytes()
        digest.update(content.replace(b"\r\n", b"\n") if file.suffix == ".py" else content)
    return digest.hexdigest()[:12]
