"""Settings, validated before any work starts."""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from indexer.errors import IndexerError, UsageError

StrPath = str | os.PathLike[str]


def _path(value: Any, info: ValidationInfo) -> Path | None:
    """Relative to the config file that names it, or else to the current folder."""
    if value in ("", None):
        return None
    if not isinstance(value, str | os.PathLike):
        raise ValueError("should be a path")
    return Path(os.path.abspath(Path(info.context or "", os.path.expanduser(value))))  # noqa: PTH100, PTH111


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    number = r"(\d+(?:\.\d+)?)"
    parts = re.fullmatch(rf"(?:{number}h)?(?:{number}m(?:in)?)?(?:{number}s?)?", value.lower().replace(" ", ""))
    if not parts:
        raise ValueError("should be a length of time, such as 6h, 1h30m or 90s")
    return sum(float(part or 0) * unit for part, unit in zip(parts.groups(), (3600, 60, 1), strict=True))


_Path = Annotated[Path | None, BeforeValidator(_path)]
_Seconds = Annotated[float, Field(gt=0), BeforeValidator(_seconds)]
_Patterns = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Analysis(_Section):
    """Everything that decides which rows a video gives. It travels to the workers with each task."""

    localizer: Literal["net", "edges"] = "net"
    verify: bool = True
    verifier: _Path = None
    ocr: str = "ppocr"
    language: str = "eng"
    still_images: bool = False

    @property
    def engine_name(self) -> str:
        """The `ocr_engine` column. Tesseract in another language is another engine."""
        return f"tesseract:{self.language}" if self.ocr == "tesseract" else self.ocr


class Tls(_Section):
    """This side's credentials for a `tls://` scheduler."""

    ca_file: _Path
    cert: _Path
    key: _Path = None


class Cluster(_Section):
    """A Dask cluster class; every other key is an argument for it."""

    model_config = ConfigDict(extra="allow")

    factory: str = Field(alias="class")


class Settings(_Section):
    """A config file's keys. conf/indexer.toml explains each."""

    archive: _Path = None
    index: _Path = None
    include: _Patterns = ()
    exclude: _Patterns = ()
    time_limit: _Seconds | None = None
    cluster: str = "local"
    workers: Annotated[int, Field(gt=0, strict=True)] | None = None
    hang_timeout: _Seconds = 300
    worker_timeout: _Seconds = 3600
    analysis: Analysis = Field(default_factory=Analysis)
    tls: Tls | None = None
    clusters: dict[str, Cluster] = {}

    @property
    def index_folder(self) -> Path:
        return self.index or Path("index").absolute()

    def deadline(self, started: float) -> float:
        return started + (self.time_limit or math.inf)

    def analysis_over(self, remembered: Mapping[str, Any]) -> Analysis:
        """What an index remembers, except where this run says otherwise."""
        known = {key: value for key, value in remembered.items() if key in Analysis.model_fields}
        try:
            return Analysis(**known | self.analysis.model_dump(exclude_unset=True))
        except ValidationError as error:
            raise IndexerError(f"the index's remembered settings are damaged: {error.errors()[0]['msg']}") from None

    def refuse_unnamed_engine(self, analysis: Analysis) -> None:
        """An index may come from anyone, so code that only it names is never run."""
        if ":" in analysis.ocr and "ocr" not in self.analysis.model_fields_set:
            raise UsageError(
                f"the index was made with the OCR engine {analysis.ocr}, and an index alone never makes code run: "
                "name that engine or another with --ocr, or under [analysis] in the config file"
            )


def load_settings(config: StrPath | None = None, **options: Any) -> Settings:
    """The config file's settings, with `options` laid over them. An option that is None or () was not given."""
    settings = Settings() if config is None else _read(Path(config))
    given = {name: value for name, value in options.items() if value is not None and value != ()}
    for_analysis = {name: given.pop(name) for name in Analysis.model_fields if name in given}
    chosen = _validated(given | {"analysis": for_analysis}, None)
    analysis = settings.analysis.model_copy(update=chosen.analysis.model_dump(exclude_unset=True))
    settings = settings.model_copy(update={name: getattr(chosen, name) for name in given} | {"analysis": analysis})
    if settings.cluster not in ("local", "inline", *settings.clusters) and "://" not in settings.cluster:
        raise UsageError(
            f"unknown cluster {settings.cluster!r}: use local, inline, an address such as tcp://HOST:8786, "
            "or the NAME of a [clusters.NAME] table in the config file"
        )
    return settings


def _read(config: Path) -> Settings:
    try:
        return _validated(tomllib.loads(config.read_text("utf-8-sig")), config)
    except OSError as error:
        raise UsageError(f"cannot read the config file {config}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{config} is not UTF-8 text: save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{config} is not valid TOML: {error}") from error


def _validated(values: dict[str, Any], config: Path | None) -> Settings:
    try:
        return Settings.model_validate(values, context=config and config.parent)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            problem = f"unknown setting {key}{_suggestion(str(first['loc'][-1]))}"
        elif first["type"] == "missing":
            problem = f"{key} is missing"
        else:
            problem = f"{key} = {first['input']!r}: {first['msg'].removeprefix('Value error, ')}"
        raise UsageError(f"{config}: {problem}" if config else problem) from None


def _suggestion(key: str) -> str:
    places = dict.fromkeys(Settings.model_fields, "before the first table")
    places |= dict.fromkeys(Analysis.model_fields, "under [analysis]")
    close = difflib.get_close_matches(key.lower(), places, n=1)
    return f" (did you mean {close[0]}, {places[close[0]]}?)" if close else ""
