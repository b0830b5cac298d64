"""The OCR hook and its engines."""

from indexer.ocr.hook import Engine, Reading, load_engine, read_crop, read_crops

__all__ = ["Engine", "Reading", "load_engine", "read_crop", "read_crops"]
