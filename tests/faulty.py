"""OCR engines for `--ocr faulty:NAME`: a quick one, and ones that go wrong at a very wide crop."""

import ctypes
import faulthandler
import os
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np


class Quick:
    """Reads a crop's width. Counts the wide ones in the file that $FAULTY_LOG names."""

    def read(self, crops):
        for crop in crops:
            if crop.shape[1] > 14 * crop.shape[0]:
                self.choke(self._count())
        return [(f"wide {crop.shape[1]}", 1.0) for crop in crops]

    def choke(self, attempt):
        pass

    def _count(self):
        log = Path(os.environ.get("FAULTY_LOG", os.devnull))
        with log.open("a") as file:
            print(os.getpid(), file=file)
        return len(log.read_text().split())


class Chatty(Quick):
    def read(self, crops):
        print("an engine that prints", flush=True)
        return [("Other reading", 0.9) for _ in crops]


class Blind(Quick):
    def read(self, crops):
        return [("", 0.0) for _ in crops]


class Raises(Quick):
    def choke(self, attempt):
        raise RuntimeError("the licence has expired")


class RaisesOnce(Quick):
    def choke(self, attempt):
        if attempt == 1:
            raise RuntimeError("the licence server is down")


class AlwaysRaises:
    def read(self, crops):
        raise RuntimeError("the licence has expired")


class Crashes(Quick):
    def choke(self, attempt):
        faulthandler._sigsegv()


class CrashesOnce(Quick):
    def choke(self, attempt):
        if attempt == 1:
            faulthandler._sigsegv()


class Hangs(Quick):
    """In native code, and holding the interpreter's lock."""

    def choke(self, attempt):
        ctypes.PyDLL(None).sleep(600)


class KilledTwice(Quick):
    def choke(self, attempt):
        if attempt <= 2:
            os.kill(os.getpid(), signal.SIGKILL)


class Waits(Quick):
    """Until the log is deleted."""

    def choke(self, attempt):
        while Path(os.environ["FAULTY_LOG"]).exists():
            time.sleep(0.02)


class WaitsOnce(Waits):
    def choke(self, attempt):
        if attempt == 1:
            super().choke(attempt)


class Unsure:
    def read(self, crops):
        return [("Onecor", 0.7) for _ in crops]


class OwnText(str):
    pass


ODD_ANSWERS = {
    "bytes": [(b"text", 0.9)],
    "array": [("text", np.array([0.9, 0.8]))],
    "object": [SimpleNamespace(text="text")],
    "percent": [("text", 93)],
    "nan": [("text", float("nan"))],
    "nothing": None,
    "too few": [],
    "numpy": [(OwnText("text"), np.float32(0.99))],
}


class Odd:
    """Gives the answer that $FAULTY_ANSWER names."""

    def read(self, crops):
        return ODD_ANSWERS[os.environ["FAULTY_ANSWER"]]
