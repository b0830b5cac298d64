"""What has become of a line: the matcher's answer for each column, turned into one for the whole."""

from enum import Enum

import cv2
import numpy as np

from indexer.arrays import Array, quantile
from indexer.vision.match import COLUMN, LINE_HEIGHT, VIEW_HEIGHT, compare
from indexer.vision.views import VIEW_MARGIN, View, clarity, strokes

NO_CHANGE_CONTRASTS = 0.11
"""Views that differ nowhere by this share of the line's contrast are the same, without asking the matcher."""
LEAST_KEPT_SHARE = 0.25
SURE_SWAP_ODDS = 4.0
LETTER_COLUMNS = 2
"""How many of the matcher's columns make a letter lost or gained."""

USUAL_QUANTILE = 0.4
"""Of the differences along a line, the one that stands for noise and scenery."""
QUIET_CONTRASTS = 0.07
SWAP_CONTRASTS, SWAP_TIMES_USUAL = 0.1, 2.6
SPOT_TIMES_SCENERY, SPOT_REACH_COLUMNS = 1.8, 3
MOVEMENT_WEIGHT = 1.5
SCENERY_QUANTILE, SAME_SCENERY_CONTRASTS = 0.9, 0.04
REWRITTEN_CLARITY_SHARE = 0.6

INSIDE = slice(VIEW_MARGIN // COLUMN, -VIEW_MARGIN // COLUMN)
"""The matcher's columns without a view's margins."""
_LETTER_ROWS = slice((VIEW_HEIGHT - LINE_HEIGHT) // 2, (VIEW_HEIGHT + LINE_HEIGHT) // 2)
_SMOOTHING = (3, 3)
_NEIGHBOURS = np.ones(_SMOOTHING, np.uint8)


class Seen(Enum):
    SAME = "the same letters"
    UNSURE = "the same letters, but for one that may be another"
    MORE = "the same letters, and new ones"
    PART = "some of the letters"
    SWAPPED = "most of the letters, and others in place of the rest"
    GONE = "other letters, or none"

    @property
    def is_there(self) -> bool:
        return self not in (Seen.SWAPPED, Seen.GONE)


def seen(template: View, now: View) -> Seen:
    """What has become of the line in `template`."""
    if difference(template, now) < NO_CHANGE_CONTRASTS:
        return Seen.SAME
    change = compare(template.pixels, now.pixels)
    kept, swapped = np.count_nonzero(change.kept[INSIDE]), change.swapped[INSIDE]
    if kept < LEAST_KEPT_SHARE * len(swapped):
        return Seen.GONE
    if (swap_odds := swapped.max()) > SURE_SWAP_ODDS:
        return Seen.SWAPPED
    if swap_odds > -SURE_SWAP_ODDS and _swap_stands_out(template, now, swapped):
        return Seen.GONE
    lost, gained = change.lost & (change.swapped <= 0), change.gained & (change.swapped <= 0)
    if np.count_nonzero(lost[INSIDE]) >= LETTER_COLUMNS:
        return Seen.PART
    if np.count_nonzero(gained) >= LETTER_COLUMNS:
        return Seen.MORE
    return Seen.UNSURE if swap_odds > 0 else Seen.SAME


def _swap_stands_out(template: View, now: View, odds: Array) -> bool:
    """Settle a doubt, as between a 5 and a 6: whether the spot differs far more than noise and scenery do elsewhere."""
    peaks = _column_peaks(cv2.absdiff(template.strokes, now.strokes), _LETTER_ROWS)[INSIDE]
    contrast, usual = template.contrast, quantile(peaks, USUAL_QUANTILE)
    suspects = odds > (-SURE_SWAP_ODDS if usual < QUIET_CONTRASTS * contrast else 0)
    return bool((peaks[suspects] > max(SWAP_CONTRASTS * contrast, SWAP_TIMES_USUAL * usual)).any())


def ink_change(before: View, after: View, later: View) -> float:
    """How much the ink differs, as a share of the line's contrast; 0 if the scenery differs nearly as much.

    This finds what the matcher overlooks: an accent, a point, an e for a c. Light and dark ink are judged apart, which
    leaves out most of the scenery, as does taking off whatever differs again in the `later` view.
    """
    darkest, brightest, _, _ = cv2.minMaxLoc(before.pixels)
    middle, scenery, found = (darkest + brightest) / 2, _scenery_change(before, after), 0.0
    for ink in (np.maximum, np.minimum):
        old, new, newer = (ink(view.pixels, middle) for view in (before, after, later))
        lasting = abs(strokes(old - new)) - MOVEMENT_WEIGHT * cv2.dilate(abs(strokes(new - newer)), _NEIGHBOURS)
        peaks = _column_peaks(np.maximum(lasting, 0)).tolist()
        spot = peaks.index(max(peaks))
        beside = peaks[: max(spot - SPOT_REACH_COLUMNS, 0)] + peaks[spot + SPOT_REACH_COLUMNS + 1 :]
        if peaks[spot] > SPOT_TIMES_SCENERY * min(max(beside, default=0), scenery):
            found = max(found, peaks[spot])
    return found / before.contrast


def difference(before: View, after: View) -> float:
    """The largest, as a share of the line's contrast."""
    return cv2.norm(cv2.blur(cv2.absdiff(before.pixels, after.pixels), _SMOOTHING), cv2.NORM_INF) / before.contrast


def is_rewritten(before: View, after: View) -> bool:
    """Whether other strokes, about as strong, stand where the line stood, in front of the same scenery."""
    same_scenery = _scenery_change(before, after) < SAME_SCENERY_CONTRASTS * before.contrast
    return same_scenery and clarity(after, after) > REWRITTEN_CLARITY_SHARE * clarity(before, before)


def _scenery_change(before: View, after: View) -> float:
    """In grey levels, along the views' top and bottom edges, which few letters reach."""
    edges = slice(None, None, VIEW_HEIGHT - 1)
    return quantile(cv2.absdiff(before.pixels[edges], after.pixels[edges]), SCENERY_QUANTILE)


def _column_peaks(differences: Array, rows: slice = slice(None)) -> Array:
    """The largest difference in each of the matcher's columns."""
    return cv2.blur(differences, _SMOOTHING)[rows].max(axis=0).reshape(-1, COLUMN).max(axis=1)
