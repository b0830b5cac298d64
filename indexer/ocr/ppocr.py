"""PP-OCRv6 small, from the weights in the rapidocr wheel."""

from collections.abc import Sequence
from importlib.metadata import distribution

import cv2
import numpy as np
import onnxruntime

from indexer.arrays import Grey

HEIGHT = 48


class PPOCR:
    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        weights = distribution("rapidocr").locate_file("rapidocr/models/PP-OCRv6_rec_small.onnx")
        self.session = onnxruntime.InferenceSession(str(weights), options)
        self.alphabet = ["", *self.session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]

    def read(self, crops: Sequence[Grey]) -> list[tuple[str, float]]:
        return [self._read(crop) for crop in crops]

    def _read(self, crop: Grey) -> tuple[str, float]:
        width = max(16, round(crop.shape[1] * HEIGHT / crop.shape[0]))
        picture = cv2.resize(crop, (width, HEIGHT)).astype(np.float32) / 127.5 - 1
        [[odds]] = self.session.run(None, {"x": np.repeat(picture[None, None], 3, axis=1)})
        best = odds.argmax(axis=1)
        kept = (best != 0) & (np.diff(best, prepend=0) != 0)
        text = "".join(self.alphabet[index] for index in best[kept]).strip()
        return text, float(odds.max(axis=1)[kept].mean()) if text else 0.0
