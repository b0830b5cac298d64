"""What kind of text each stack is, from its own looks, from what is shown with it and from the rest of the video."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.block import Kind
from indexer.pipeline.blocks.model import Evidence, Model
from indexer.pipeline.blocks.stacks import TOGETHER_SHARE, Stack, time_in_common
from indexer.pipeline.blocks.wording import BRIEF, FEATURES, Wording

CLASSES: tuple[Kind, ...] = ("slate", "name", "credits", "subtitle", "ticker", "logo", "scene", "other")
SURE_SHARE = 0.5
"""A stack that is no likelier than this to be of any one kind is `other`."""
WHOLE_CARDS: dict[Kind, int] = {"slate": 3, "credits": 1}
"""The kinds that fill a card, each with the fewest lines that it takes."""
APART: tuple[Kind, ...] = ("subtitle", "logo", "scene")
"""What may share the screen with a slate or with credits, and be no part of them."""
NEIGHBOURS = 12
"""How many stacks before and after each are compared with it."""
MOST_OPEN_CARDS = 64
FAR_SECONDS = 60.0


class Card(NamedTuple):
    """Stacks that come and go together, or those of one roll."""

    stacks: list[Stack]
    rolling: bool = False


def cards_of(stacks: Sequence[Stack]) -> list[Card]:
    """The stacks are still ones, in the order of their starts."""
    cards: list[Card] = []
    shown: list[Card] = []
    for stack in stacks:
        shown = [card for card in shown[-MOST_OPEN_CARDS:] if card.stacks[0].end > stack.start]
        # Two stacks that follow each other may each share half of a longer one's time.
        open_to_it = (card for card in shown if time_in_common(card.stacks[-1], stack) > TOGETHER_SHARE / 2)
        best = max(open_to_it, key=lambda card: time_in_common(card.stacks[0], stack), default=None)
        if best and time_in_common(best.stacks[0], stack) >= TOGETHER_SHARE:
            best.stacks.append(stack)
        else:
            cards.append(Card([stack]))
            shown.append(cards[-1])
    return cards


def kinds_of(cards: Sequence[Card], model: Model) -> dict[Stack, Kind]:
    """The cards are one programme's, in the order of their starts."""
    if not any(cell.text for card in cards for stack in card.stacks for cell in stack.cells):
        return {stack: _unread(stack) for card in cards for stack in card.stacks}
    shares, first = model.decide("kinds", kind_evidence(cards, model.wording)), 0
    kinds: dict[Stack, Kind] = {}
    credits_until = 0.0
    for card in cards:
        own = _decided(card, shares[first : first + len(card.stacks)])
        if card.rolling and "credits" in own:
            credits_until = max(stack.end for stack in card.stacks)
        elif card.stacks[0].start < credits_until:  # a roll's last lines may be seen too briefly to be seen moving
            own = ["other" if kind == "name" else kind for kind in own]
        kinds |= zip(card.stacks, own, strict=True)
        first += len(card.stacks)
    return kinds


def _decided(card: Card, shares: Array) -> list[Kind]:
    """A slate or a card of credits is one as a whole, so its stacks vote, each with its cells that were read."""
    votes = np.array([sum(bool(cell.text) for cell in stack.cells) for stack in card.stacks])
    apart = shares[:, [CLASSES.index(kind) for kind in APART]].sum(axis=1)
    overall = (votes * (1 - apart)) @ shares / max(votes @ (1 - apart) ** 2, 1e-6)
    possible = (kind for kind in WHOLE_CARDS if votes @ (apart < SURE_SHARE) >= WHOLE_CARDS[kind])
    whole = next((kind for kind in possible if overall[CLASSES.index(kind)] > SURE_SHARE), None)
    kinds: list[Kind] = []
    for stack, own, read, aside in zip(card.stacks, shares, votes, apart, strict=True):
        kind = CLASSES[own.argmax()]
        if not read:
            kinds.append(_unread(stack))
        elif whole and aside < SURE_SHARE:
            kinds.append(whole)
        else:
            kinds.append(kind if own.max() > SURE_SHARE and kind not in WHOLE_CARDS else "other")
    return kinds


def _unread(stack: Stack) -> Kind:
    return "scene" if stack.cells[0].wanders else "other"


def kind_evidence(cards: Sequence[Card], wording: Wording) -> Evidence:
    """A row for each stack of each card."""
    stacks = [stack for card in cards for stack in card.stacks]
    card = np.repeat(np.arange(len(cards)), [len(card.stacks) for card in cards])
    rolling = np.array([card.rolling for card in cards])[card]
    texts = [stack.texts or [""] for stack in stacks]
    rows = np.array([len(stack.rows) for stack in stacks])
    first = np.array([wording.of(each[0]) for each in texts])
    second = np.array([wording.of(each[1]) if len(each) > 1 else np.zeros(FEATURES) for each in texts])
    mean = np.array([sum(map(wording.of, each)) / len(each) for each in texts])
    left, top, right, bottom, start, end = np.array([(*stack.box[:4], stack.start, stack.end) for stack in stacks]).T
    top, bottom = np.where(rolling, 0, top), np.where(rolling, 1, bottom)
    shapes = np.array([_shape(stack) for stack in stacks])
    place = np.column_stack([left, top, right, bottom, np.sqrt(np.abs(left + right - 1)), right - left])
    pace = np.array([sum(map(len, each)) for each in texts]) / (end - start)
    looks = np.column_stack([mean[:, :BRIEF], place, shapes[:, :2], _log(end - start), _log(rows)])
    where = _Where(left, top, right, bottom, np.exp(shapes[:, 0]), start, end, card)
    context = [_on_its_card(looks, rows, where), _in_its_place(looks, where), _over_the_video(texts, where)]
    return Evidence(
        np.column_stack([first, second, mean[:, BRIEF:], looks, shapes[:, 2:], rolling, _log(pace), *context]),
        lambda shares: np.column_stack([_on_its_card(shares, rows, where), _in_its_place(shares, where)]),
    )


class _Where(NamedTuple):
    left: Array
    top: Array
    right: Array
    bottom: Array
    size: Array
    start: Array
    end: Array
    card: Array


def _shape(stack: Stack) -> list[float]:
    """The size of its letters and how its rows are set."""
    cells, boxes = stack.cells, [row[0].box.joined(row[-1].box) for row in stack.rows[:NEIGHBOURS]]
    size, count = sum(box.height for box in boxes) / len(boxes), max(len(boxes) - 1, 1)
    sides = zip(*((box.left, box.left + box.right, box.right) for box in boxes), strict=True)
    ragged = [min((max(side) - min(side)) / size, 2) for side in sides]
    return [
        np.log(size),
        np.log(boxes[min(1, len(boxes) - 1)].height / boxes[0].height),
        np.log(boxes[-1].height / boxes[0].height),
        *ragged,
        (boxes[-1].bottom - boxes[0].top - size * len(boxes)) / size / count,
        min(len(cells) / len(stack.rows), 3),
        sum(not cell.text for cell in cells) / len(cells),
        sum(cell.wanders for cell in cells) / len(cells),
        (max(cell.start for cell in cells) - stack.start) / (stack.end - stack.start),
    ]


def _on_its_card(looks: Array, rows: Array, where: _Where) -> Array:
    """How the rest of its card looks, and how the cards before and after it do."""
    card, starts = where.card, np.flatnonzero(np.diff(where.card, prepend=-1))
    totals, counts = np.add.reduceat(looks * rows[:, None], starts), np.add.reduceat(rows, starts)
    others = counts[card] - rows
    rest = (totals[card] - looks * rows[:, None]) / np.maximum(others, 1)[:, None]
    lows = [np.minimum.reduceat(side, starts) for side in (where.left, where.top, where.start)]
    highs = [np.maximum.reduceat(side, starts) for side in (where.right, where.bottom, where.size, where.end)]
    whole = np.column_stack([totals / counts[:, None], _log(counts)])
    gaps = np.concatenate([[FAR_SECONDS], np.clip(lows[2][1:] - highs[3][:-1], -1, FAR_SECONDS), [FAR_SECONDS]])
    padded = np.pad(whole, ((1, 1), (0, 0)))
    extent = np.column_stack([*lows[:2], *highs[:2], _log(np.diff(starts, append=len(card)))])[card]
    beside = [padded[card], padded[card + 2], _log(gaps[card] + 1), _log(gaps[card + 1] + 1)]
    return np.column_stack([rest, _log(others), extent, np.log(highs[2][card] / where.size), *beside])


def _in_its_place(looks: Array, where: _Where) -> Array:
    """How the stacks look that take its place, before and after it. Subtitles follow each other closely."""
    left, top, right, bottom, size, start, end, card = where
    count = len(card)
    total, peers, shifts = np.zeros_like(looks), np.zeros(count), np.zeros((count, 2))
    gaps = np.full((count, 2), FAR_SECONDS)
    for step in range(1, min(NEIGHBOURS + 1, count)):
        a, b = slice(None, -step), slice(step, None)
        unit = np.minimum(size[a], size[b])
        shift = np.abs([left[a] - left[b], (left[a] + right[a] - left[b] - right[b]) / 2, right[a] - right[b]]) / unit
        level = np.minimum(np.abs(top[a] - top[b]), np.abs(bottom[a] - bottom[b])) < unit * 0.6
        alike = level & (shift.min(axis=0) < 1) & (np.maximum(size[a], size[b]) < 1.5 * unit) & (card[a] != card[b])
        gap = np.where(alike, np.maximum(start[b] - end[a], 0), FAR_SECONDS)
        for side, (own, other) in enumerate(((a, b), (b, a))):
            total[own] += looks[other] * alike[:, None]
            peers[own] += alike
            shifts[own] += np.minimum(shift[:2].T, 2) * alike[:, None]
            gaps[own, side] = np.minimum(gaps[own, side], gap)
    means = np.column_stack([total, shifts]) / np.maximum(peers, 1)[:, None]
    return np.column_stack([means, _log(peers), _log(gaps)])


def _over_the_video(texts: list[list[str]], where: _Where) -> Array:
    """When it is shown, and for how long the same words are in all."""
    span = max(where.end.max(), 1e-3)
    keys = [" ".join(each).casefold() for each in texts]
    seconds: Counter[str] = Counter()
    for key, duration in zip(keys, (where.end - where.start).tolist(), strict=True):
        seconds[key] += duration
    shown = np.array([seconds[key] for key in keys])
    times = [where.start / span, where.end / span, _log(where.start), _log(np.full_like(shown, span))]
    return np.column_stack([*times, _log(shown), np.minimum(shown / span, 1)])


def _log(values: Array) -> Array:
    """Of a count or of seconds, levelling off where more tells nothing new."""
    return np.log1p(np.clip(values, 0, 2 * FAR_SECONDS))
