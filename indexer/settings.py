"""Settings, validated before any work starts."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict


class Analysis(BaseModel):
    """Everything that decides which rows a video gives. It travels to the workers with each task."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    localizer: Literal["net", "edges"] = "net"
    verify: bool = True
    verifier: Path | None = None
    ocr: str = "ppocr"
    language: str = "eng"
    still_images: bool = False
