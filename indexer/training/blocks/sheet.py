"""Text that is set on a frame, and the rows that the pipeline would make of it, faults and all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from random import Random
from typing import NamedTuple

from indexer.block import Kind
from indexer.line import BOX_AFTER_SECONDS, Line, Motion
from indexer.pipeline.blocks.cuts import advance
from indexer.training.blocks.phrases import Phrases

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
_MISREAD = "ilceontarsGBOI1."


class Piece(NamedTuple):
    """Some words, and the part that they play."""

    text: str
    what: str = "neither"
    entry: int = -1
    item: int = -1
    """Pieces of one key or one value have the same."""


@dataclass
class Mark:
    """A line. `joints` stand between its pieces."""

    pieces: list[Piece]
    joints: list[str]
    left: float
    top: float
    width: float
    height: float
    start: float = 0.0
    end: float = 0.0
    kind: Kind = "other"
    page: int = -1
    motion: Motion = "static"
    wanders: bool = False

    @property
    def text(self) -> str:
        return "".join(piece.text + joint for piece, joint in zip(self.pieces, [*self.joints, ""], strict=True))

    @property
    def right(self) -> float:
        return self.left + self.width


class Sheet:
    """One programme in the making."""

    def __init__(self, random: Random) -> None:
        self.random, self.say, self.chance = random, (say := Phrases(random)), say.chance
        self.marks: list[Mark] = []
        self.numbers = count()
        self._aspect = random.choice([4 / 3] * 4 + [16 / 9] * 6 + [2.35, 1.0])
        self._stretch = random.uniform(0.7, 1.2)
        self._wear = random.choice([0, 0.3, 1, 2])

    def size(self, smallest: float, largest: float) -> float:
        return smallest * (largest / smallest) ** self.random.random()

    def set(self, piece: Piece | str, x: float, top: float, height: float, align: float = LEFT) -> Mark:
        piece = Piece(piece) if isinstance(piece, str) else piece
        width = sum(map(advance, piece.text)) * height * self._stretch / self._aspect * self.random.gauss(1, 0.03)
        return Mark([piece], [], x - align * width, top, width, height)

    def in_one_line(self, marks: Sequence[Mark], joint: str) -> Mark:
        """Marks that stand in a row, read as one."""
        first, top = marks[0], min(mark.top for mark in marks)
        joints = [each for mark in marks for each in (*mark.joints, joint)][:-1]
        pieces, bottom = [piece for mark in marks for piece in mark.pieces], max(m.top + m.height for m in marks)
        slack = (bottom - top - min(mark.height for mark in marks)) * self.random.random()
        return Mark(pieces, joints, first.left, top + slack / 2, marks[-1].right - first.left, bottom - top - slack)

    def run_on(self, marks: Sequence[Mark], joint: str, x: float, align: float) -> Mark:
        """Marks set one after the other."""
        space, left, placed = self.set(joint, 0, 0, marks[0].height).width, 0.0, []
        for mark in marks:
            placed.append(replace(mark, left=left))
            left += mark.width + space
        line = self.in_one_line(placed, joint)
        return replace(line, left=x - align * line.width)

    def show(self, marks: Sequence[Mark], kind: Kind, start: float, end: float, stagger: float = 0.0) -> None:
        page = next(self.numbers)
        for n, mark in enumerate(_fitted(marks)):
            begin = min(start + n * stagger, (start + end) / 2)
            self.marks.append(replace(mark, start=begin, end=end, kind=kind, page=page))

    def roll(self, marks: Sequence[Mark], kind: Kind, start: float) -> float:
        """Returns when it ends. It may be cut at either end."""
        speed, page = self.size(0.06, 0.35), next(self.numbers)
        lead = self.random.choice([1, 1, self.random.random()])
        end = start + (max(mark.top for mark in marks) + lead + self.random.choice([0.1, 0.1, -0.5 * lead])) / speed
        for mark in _fitted(marks):
            enter = start + (mark.top + lead - 1) / speed
            begin, leave = max(enter, start), min(enter + (1 + mark.height) / speed, end)
            top = 1 - speed * (begin + min(BOX_AFTER_SECONDS, (leave - begin) / 2) - enter)
            if leave - begin > 0.5:
                self.marks.append(replace(mark, start=begin, end=leave, top=top, kind=kind, page=page, motion="roll"))
        return end

    def as_read(self) -> list[Mark]:
        """With the faults of finding and reading, and mirrored for a script that runs from the right."""
        marks = [self._shaken(part) for mark in self.marks for part in self._broken(mark) if not self._rarely(0.01)]
        mirrored = self.say.language.code in ("ar", "fa", "he")
        return [replace(mark, left=1 - mark.right) if mirrored else mark for mark in marks if mark.end > mark.start]

    def _rarely(self, share: float) -> bool:
        return self.chance(share * self._wear)

    def _broken(self, mark: Mark) -> Iterator[Mark]:
        """A line is sometimes found in two parts."""
        head, _, tail = mark.text.partition(" ")
        if len(mark.pieces) == 1 and tail and self._rarely(0.015):
            share, [piece] = len(head) / len(mark.text), mark.pieces
            rest = mark.width * len(tail) / len(mark.text)
            yield replace(mark, pieces=[piece._replace(text=head)], width=mark.width * share)
            yield replace(mark, pieces=[piece._replace(text=tail)], left=mark.right - rest, width=rest)
        else:
            yield mark

    def _shaken(self, mark: Mark) -> Mark:
        gauss, unit = self.random.gauss, mark.height
        pieces = [piece._replace(text=self._misread(piece.text)) for piece in mark.pieces]
        if self._rarely(0.01):
            pieces = [Piece("")]
        left, right = (gauss(0, 0.05) * unit + self._rarely(0.04) * gauss(0, 0.4) * unit for _ in range(2))
        late = gauss(0, 0.02) + self._rarely(0.04) * self.random.uniform(0, 0.4) * (mark.motion == "static")
        return replace(
            mark,
            pieces=pieces,
            joints=mark.joints[: len(pieces) - 1],
            left=mark.left + left,
            width=max(mark.width + right - left, 0.005),
            top=mark.top + gauss(0, 0.03) * unit,
            height=unit * gauss(1, 0.045),
            start=max(mark.start + late, 0),
            end=mark.end + gauss(0, 0.02) - self._rarely(0.03) * self.random.uniform(0, 0.4),
        )

    def _misread(self, text: str) -> str:
        if len(text) < 4 or not self._rarely(0.05):
            return text
        at = self.random.randrange(1, len(text) - 1)
        wrong = self.random.choice([*_MISREAD, "", "", ""])
        return text[:at] + (wrong.upper() if text.isupper() else wrong) + text[at + 1 :]


def _fitted(marks: Sequence[Mark]) -> list[Mark]:
    """Squeezed and moved into the frame's width, if need be."""
    left, right = min(mark.left for mark in marks), max(mark.right for mark in marks)
    scale = min(1, 0.94 / (right - left))
    first = min(max(left, 0.02), 0.98 - (right - left) * scale)
    return [replace(mark, left=first + (mark.left - left) * scale, width=mark.width * scale) for mark in marks]


def line_of(mark: Mark) -> Line:
    box = mark.left, mark.top, mark.width, mark.height
    return Line(mark.start, mark.end, *box, mark.motion, 1.0, b"", mark.text or None, wanders=mark.wanders)
