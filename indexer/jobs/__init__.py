"""The commands that analyse videos or fill an index: run, ocr, status, read and look."""
