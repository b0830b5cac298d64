"""The shipped nets, run by ONNX Runtime."""

from functools import cache
from importlib.resources import files

import onnxruntime

from indexer.arrays import Array

MIDDLE_LEVEL = 128
"""The byte that stands for zero in a net's input."""


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """A session on one thread, since every core already has a worker."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It plans anew for every input size, and ours never repeat.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@cache
def load_net(name: str) -> onnxruntime.InferenceSession:
    return open_session((files("indexer") / "models" / f"{name}.onnx").read_bytes())


def run_net(name: str, picture: Array) -> Array:
    """The net's float (rows, columns, channels) answer to (height, width, channels) bytes."""
    return load_net(name).run(None, {"grey": picture[None]})[0][0]
