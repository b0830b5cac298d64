"""Settings, validated before any work starts."""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
)

from indexer.errors import IndexerError, UsageError
from indexer.places import by_name, local_path, root_name, root_place

StrPath = str | os.PathLike[str]


def _path(value: Any, info: ValidationInfo) -> Path | None:
    """Relative to the config file that names it, or else to the current folder."""
    return None if value in ("", None) else local_path(value, info.context)


def _place(value: Any, info: ValidationInfo) -> Path | str | None:
    return None if value is None else root_place(value, info.context)


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    number = r"(\d+(?:\.\d+)?)"
    parts = re.fullmatch(rf"(?:{number}h)?(?:{number}m(?:in)?)?(?:{number}s?)?", value.lower().replace(" ", ""))
    if not parts:
        raise ValueError("should be a length of time, such as 6h, 1h30m or 90s")
    return sum(float(part or 0) * unit for part, unit in zip(parts.groups(), (3600, 60, 1), strict=True))


_Path = Annotated[Path | None, BeforeValidator(_path)]
_Place = Annotated[Path | str | None, PlainValidator(_place)]
_Count = Annotated[int, Field(gt=0, strict=True)]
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


class Root(_Section):
    """A folder or a URL of videos."""

    path: _Place = None
    """None for the index's own, and "" to retire the root."""
    worker_path: _Place = None
    readers: _Count | None = None


_Root = Annotated[Root, BeforeValidator(lambda value: value if isinstance(value, dict) else {"path": value})]


class Settings(_Section):
    """A config file's keys. conf/indexer.toml explains each."""

    archive: _Place = None
    worker_path: _Place = None
    readers: _Count = 200
    roots: dict[Annotated[str, AfterValidator(root_name)], _Root] = {}
    index: _Path = None
    include: _Patterns = ()
    exclude: _Patterns = ()
    time_limit: _Seconds | None = None
    cluster: str = "local"
    workers: _Count | None = None
    dashboard: Annotated[_Count, Field(lt=2**16)] | None = None
    hang_timeout: _Seconds = 300
    worker_timeout: _Seconds = 3600
    analysis: Analysis = Field(default_factory=Analysis)
    tls: Tls | None = None
    clusters: dict[str, Cluster] = {}

    @property
    def index_folder(self) -> Path:
        return self.index or Path("index").absolute()

    @property
    def is_elsewhere(self) -> bool:
        """Whether the workers may be on other machines."""
        return self.cluster not in ("local", "inline")

    def root(self, name: str) -> Root:
        """What is said of a root. The first, whose name is "", has its settings at the top."""
        first = Root.model_construct(path=self.archive, worker_path=self.worker_path)
        return self.roots.get(name, Root()) if name else first

    def readers_of(self, name: str) -> int:
        return self.root(name).readers or self.readers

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
    paths = {name: settings.root(name).model_copy(update={"path": root.path}) for name, root in chosen.roots.items()}
    overrides = {name: getattr(chosen, name) for name in chosen.model_fields_set}
    settings = settings.model_copy(update=overrides | {"analysis": analysis, "roots": settings.roots | paths})
    if settings.dashboard and settings.cluster != "local":
        raise UsageError("--dashboard is for --cluster local. Any other cluster's scheduler has a dashboard of its own")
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
    base = config and config.parent
    try:
        return Settings.model_validate(_with_roots(values, base), context=base)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            problem = f"unknown setting {key}{_suggestion(str(first['loc'][-1]))}"
        elif first["type"] == "missing":
            problem = f"{key} is missing"
        else:
            shown = "" if "://" in repr(first["input"]) else f" = {first['input']!r}"  # a URL may hold a secret
            problem = f"{key}{shown}: {first['msg'].removeprefix('Value error, ')}"
        raise UsageError(f"{config}: {problem}" if config else problem) from None


def _with_roots(values: dict[str, Any], base: Path | None) -> dict[str, Any]:
    """`archive` may name further roots, which go under `roots`."""
    rest = {key: value for key, value in values.items() if key != "archive"}
    roots = rest.get("roots", {})
    if "archive" not in values or not isinstance(roots, dict):
        return rest
    try:
        named = dict(by_name(values["archive"], base))
    except ValueError:
        return values  # validation says what is wrong with it
    first = {"archive": named.pop("")} if "" in named else {}
    for name, path in named.items():
        roots = roots | {name: {"path": path} | roots[name] if isinstance(roots.get(name), dict) else path}
    return rest | first | {"roots": roots}


def _suggestion(key: str) -> str:
    places = dict.fromkeys(Settings.model_fields, "before the first table")
    places |= dict.fromkeys(Analysis.model_fields, "under [analysis]")
    places |= {"path": "under [roots.NAME]"}
    close = difflib.get_close_matches(key.lower(), places, n=1)
    return f" (did you mean {close[0]}, {places[close[0]]}?)" if close else ""
