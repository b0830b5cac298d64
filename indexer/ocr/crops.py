"""Crops as the index stores them: grey JPEG, which any tool opens and which costs almost nothing to write."""

import cv2
import numpy as np

from indexer.arrays import Grey

QUALITY = 90


def encode(crop: Grey) -> bytes:
    return cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1].tobytes()


def decode(image: bytes) -> Grey:
    return np.asarray(cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_GRAYSCALE))
