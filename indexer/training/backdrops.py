"""Text-free pictures: photographs, clips, and graphics that look like text without being any."""

from pathlib import Path
from random import Random

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.errors import UsageError
from indexer.video import probe, read_frames
from indexer.video.info import IMAGE_EXTENSIONS, VIDEO_EXTENSIONS

LONGEST_SIDE = 1280
FRAMES_A_CLIP = 4


def load_pictures(folder: Path) -> list[Grey]:
    """Every photograph in `folder`, and a few frames of every clip."""
    pictures = []
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() not in {*IMAGE_EXTENSIONS, *VIDEO_EXTENSIONS}:
            continue
        info = probe(path)
        count = FRAMES_A_CLIP if path.suffix.lower() in VIDEO_EXTENSIONS else 1
        for n in range(count):
            with read_frames(path, info, n * (info.duration or 0) / count) as frames:
                grey = next(iter(frames)).grey
                scale = min(1, LONGEST_SIDE / max(grey.shape))
                pictures.append(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    if not pictures:
        raise UsageError(f"no pictures or clips in {folder}")
    return pictures


def cut(random: Random, picture: Grey, height: int, width: int) -> Grey:
    """A piece of `picture` at a random place, scale and angle."""
    scale = 2 ** random.uniform(-1.7, 1.0)
    if scale < 0.6:
        picture, scale = cv2.pyrDown(picture), scale * 2
    centre = (random.uniform(0.1, 0.9) * picture.shape[1], random.uniform(0.1, 0.9) * picture.shape[0])
    view = cv2.getRotationMatrix2D(centre, random.choice([0, 0, 0, 90, 180, random.uniform(0, 360)]), scale)
    view[:, 2] += (width / 2 - centre[0], height / 2 - centre[1])
    piece = cv2.warpAffine(picture, view, (width, height), borderMode=cv2.BORDER_REFLECT)
    return cv2.flip(piece, 1) if random.random() < 0.5 else piece


def add_thumbnails(random: Random, picture: Array, sources: list[Grey]) -> None:
    """Paste a row of small pictures, square or round, or a banner, in place. From afar these pass for letters."""
    height = round(2 ** random.uniform(3, 6.2))
    width = round(height * random.choice([1, 1, random.uniform(0.6, 1.8), random.uniform(2, 6)]))
    x, y, source = random.randrange(picture.shape[1]) // 2, random.randrange(picture.shape[0]), random.choice(sources)
    shape, gap, alike = np.ones((height, width), np.uint8), random.randint(1, height), random.random() < 0.4
    if random.random() < 0.3:
        shape[:] = 0
        cv2.ellipse(shape, ((width / 2, height / 2), (width, height), 0), 1, -1)
    for left in range(x, picture.shape[1], width + gap)[: random.choice([1, 1, 2, 3, 5, 8])]:
        source = source if alike else random.choice(sources)
        small = cv2.resize(source[::4, ::4], (width, height), interpolation=cv2.INTER_AREA)
        place = picture[y : y + height, left : left + width]
        rows, columns = place.shape
        np.copyto(place, small[:rows, :columns], where=shape[:rows, :columns] > 0)


def add_graphics(random: Random, picture: Array) -> None:
    """Draw rules, boxes, scribbles and rows of repeated shapes (windows, railings, meters), in place."""
    height, width = picture.shape
    layer = picture.clip(0, 255).astype(np.uint8)
    for _ in range(random.randint(1, 5)):
        x, y, size = random.randrange(width), random.randrange(height), round(2 ** random.uniform(1.5, 5.5))
        grey, pen, kind = random.randrange(256), random.choice([-1, -1, 1, 1, 2, 3]), random.randrange(6)
        if kind == 0:
            end = random.choice([(width, y), (x, height), (random.randrange(width), random.randrange(height))])
            cv2.line(layer, (x - size, y), end, grey, abs(pen), cv2.LINE_AA)
        elif kind == 1:
            cv2.rectangle(layer, (x, y), (x + size * random.randint(1, 8), y + size * random.randint(1, 3)), grey, pen)
        elif kind == 2:
            trace = [(x + n * size // 3, y + random.randint(-size, size)) for n in range(random.randint(3, 25))]
            cv2.polylines(layer, [np.array(trace)], False, grey, abs(pen), cv2.LINE_AA)
        else:
            _add_pattern(random, layer, x, y, size, grey, pen)
    picture[:] = layer


def _add_pattern(random: Random, layer: Grey, x: int, y: int, size: int, grey: int, pen: int) -> None:
    across = max(1, round(size * random.uniform(0.1, 1.2)))
    pitch, corners = across + max(2, round(size * random.uniform(0.1, 0.8))), random.choice([0, 0, 3, 5, 24])
    # One or two rings or strokes would be an honest "o" or "l".
    count, uneven = random.randint(5, 20) if pen > 0 else random.randint(1, 20), random.choice([0, 0, 0.6])
    for row in range(random.choice([1, 1, 2, 5])):
        for column in range(count):
            left, bottom = x + column * pitch, y + row * round(size * 1.6)
            tall = size * (1 - uneven * random.random())
            if corners:
                angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
                shape = np.stack([left + across / 2 * np.sin(angles), bottom - tall / 2 * np.cos(angles)], 1)
                cv2.drawContours(layer, [shape.round().astype(np.int32)], 0, grey, pen, cv2.LINE_AA)
            else:
                cv2.rectangle(layer, (left, round(bottom - tall)), (left + across, bottom), grey, pen)


def add_weave(random: Random, region: Array) -> None:
    """Cover `region` with fine stripes, checks or dots, as of cloth, a grille or a wall of lamps, in place."""
    down, across = np.indices(region.shape, np.float32)
    angle, pitch = random.choice([0, 0, np.pi / 4, random.uniform(0, np.pi)]), random.uniform(3, 14)
    one = np.sin((across * np.cos(angle) + down * np.sin(angle)) * 2 * np.pi / pitch)
    two = np.sin((down * np.cos(angle) - across * np.sin(angle)) * 2 * np.pi / (pitch * random.choice([1, 1, 1.5])))
    wave = random.choice([one, two, one * two, np.minimum(one, two)])
    pattern = random.uniform(80, 170) + random.uniform(30, 90) * np.tanh(3 * wave)
    region += (pattern - region) * random.uniform(0.5, 1)


def wear(random: Random, picture: Array, strength: float) -> Grey:
    """The picture after lenses, tape and codecs. A `strength` of 0 suits the smallest print, 1 a caption."""
    height, width = picture.shape
    if random.random() < 0.5:
        down = random.uniform(0.3, 0.5 + 0.8 * strength)
        picture = cv2.GaussianBlur(picture, (0, 0), down * random.choice([1, 1, 1.6]), sigmaY=down)
    if random.random() < 0.15:  # sharpening rings, and a ghost of the signal
        picture = picture + random.uniform(0.3, 1.5) * (picture - cv2.blur(picture, (5, 3)))
        picture += random.uniform(0, 0.15) * (np.roll(picture, random.randint(2, 6), 1) - picture)
    if random.random() < 0.08:  # combed fields
        picture[::2] = np.roll(picture[::2], random.randint(1, 1 + round(2 * strength)), 1)
    if random.random() < 0.4:
        grain = np.empty((height // random.choice([1, 1, 2]), width // random.choice([1, 2, 3])), np.float32)
        cv2.setRNGSeed(random.getrandbits(31))
        cv2.randn(grain, np.zeros(1), np.array([random.uniform(1, 4 + 9 * min(strength, 1))]))
        picture = picture + cv2.resize(grain, (width, height))
    grey = picture.clip(0, 255).astype(np.uint8)
    if random.random() < 0.6:
        _, jpeg = cv2.imencode(
            ".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, random.randint(max(12, round(45 - 33 * strength)), 90)]
        )
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return grey
