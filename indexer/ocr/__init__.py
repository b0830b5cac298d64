"""The OCR hook and its engines."""

from indexer.ocr.hook import Engine, Reading, load_engine, read_crop

__all__ = ["Engine", "Reading", "load_engine", "read_crop"]
