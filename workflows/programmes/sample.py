"""Make the sample archive: four short programmes over painted landscapes. All names and events are invented."""

from pathlib import Path

import click
import numpy as np
from PIL import ImageFont
from studio import WHITE, Programme, encode, lettering

WIDTH, HEIGHT, RATE = 960, 540, 25
GOLD, INK = (255, 214, 102), (24, 34, 58)
DAWN = ((250, 190, 130), (90, 130, 190), (24, 52, 84))
DUSK = ((240, 120, 90), (60, 40, 110), (22, 16, 44))
NOON = ((200, 232, 240), (70, 150, 215), (24, 96, 78))


def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.load_default(size)


def landscape(palette: tuple, seed: int) -> np.ndarray:
    """Sky, sun and four ranges of hills, twice as wide as the frame so that the camera can pan."""
    horizon, zenith, land = np.array(palette, float)
    y, x = np.mgrid[:HEIGHT, : 2 * WIDTH] / HEIGHT
    picture = zenith + (horizon - zenith) * np.clip(y / 0.6, 0, 1)[..., None]
    picture += 150 * np.exp(-((np.hypot(x - 1.35, y - 0.3) / 0.07) ** 4))[..., None]
    phases = np.random.default_rng(seed).uniform(0, 7, (4, 4))
    for n, row in enumerate(phases):
        ridge = 0.45 + 0.11 * n + sum(0.06 / 2**k * np.sin(x * 2.3 ** (k + 1) + p) for k, p in enumerate(row))
        colour, below = horizon + (land - horizon) * (n + 1.5) / 4.5, np.clip((y - ridge) * HEIGHT, 0, 1)
        picture += (colour - picture) * below[..., None]
    return picture.clip(0, 255).astype(np.uint8)


def news() -> Programme:
    show = Programme(WIDTH, HEIGHT, 24)
    show.caption("COAST NEWS", lettering("COAST NEWS", font(24)), (44, 32), 0, 24)
    stories = [
        ("Harbour bridge reopens", "Traffic returns after two years of repairs", 1, 7),
        ("Ines Navarro", "Harbour master, Port Ellery", 8.5, 14),
        ("Lighthouse turns 150", "Keepers' families gather on the island", 16, 22.5),
    ]
    for headline, detail, start, end in stories:
        show.panel((44, 366, 620, 58), start, end, (*WHITE, 245), "wipe")
        show.panel((44, 424, 620, 38), start, end, (190, 40, 50, 255), "wipe")
        show.caption(headline, lettering(headline, font(38), INK), (60, 371), start, end, "wipe")
        show.caption(detail, lettering(detail, font(22)), (60, 429), start, end, "wipe")
    show.panel((0, 484, WIDTH, 38), 0, 24, (*INK, 255))
    items = [
        "Ferry timetable changes on Monday",
        "Storm warning lifted for the outer harbour",
        "Library wins regional design award",
        "Rovers beat Athletic 3-1 in the cup",
        "Night market returns to Quay Street",
    ]
    show.crawl(items, font(23), 489, 150, " " * 9)
    return show


def film() -> Programme:
    show = Programme(WIDTH, HEIGHT, 24)
    title = lettering("THE LAST LIGHTHOUSE", font(68), GOLD)
    show.caption("THE LAST LIGHTHOUSE", title, ((WIDTH - title.width) / 2, 120), 0.5, 4, "fade")
    dialogue = [("We left the harbour before dawn.", 5, 8), ("Did you see the light?", 8, 10.5), ("No.", 11, 11.8)]
    for text, start, end in dialogue:
        sprite = lettering(text, font(32), outline=2)
        show.caption(text, sprite, ((WIDTH - sprite.width) / 2, 460), start, end)
    credits = Programme(WIDTH, HEIGHT, 12)
    cast = [("The keeper", "Tomas Lindqvist"), ("Harbour pilot", "Amara Okafor"), ("Adviser", "Ines Navarro")]
    credits.roll([*cast, ("Music", "Wen Jiang"), ("Director", "Maeve Calloway")], font(30), 75)
    for layer in credits.layers:
        layer.start, layer.end = layer.start + 13, layer.end + 13
    show.layers += credits.layers
    return show


def lecture() -> Programme:
    show = Programme(WIDTH, HEIGHT, 16)
    show.panel((40, 40, 600, 460), 0, 16, (252, 250, 244, 255))
    slides = [
        ("How tides work", "The moon pulls the sea into two bulges", "Spring tides come twice a month"),
        ("Measuring a harbour", "Gauges log the level every six minutes", "The record here is 5.8 m, set in 1953"),
    ]
    for start, (title, *points) in zip((0, 8), slides, strict=True):
        show.caption(title, lettering(title, font(44), INK), (76, 80), start, start + 8)
        for n, point in enumerate(points):
            show.caption(point, lettering(point, font(26), INK), (76, 190 + 60 * n), start + 2 * n + 1, start + 8)
    return show


def tape() -> Programme:
    show = Programme(WIDTH, HEIGHT, 12)

    def write(text: str, size: int, at: tuple[float, float], start: float, end: float) -> None:
        show.caption(text, lettering(text, font(size)), at, start, end)

    show.panel((0, 0, WIDTH, HEIGHT), 0, 4, (*INK, 255))
    slate = {"Programme:": "Island Voices", "Tape:": "IV-0412", "Taped:": "14 May 1987", "Length:": "27:40"}
    for n, (label, value) in enumerate(slate.items()):
        write(label, 34, (190, 140 + 64 * n), 0, 4)
        write(value, 34, (470, 140 + 64 * n), 0, 4)
    show.panel((60, 390, 420, 96), 5, 8, (*INK, 220))
    write("Tomas Lindqvist", 38, (78, 396), 5, 8)
    write("Lighthouse keeper", 24, (78, 446), 5, 8)
    show.panel((0, 0, WIDTH, HEIGHT), 9, 12, (*INK, 255))
    for text, size, top in ("Photography", 28, 190), ("AMARA OKAFOR", 38, 236), ("WEN JIANG", 38, 286):
        write(text, size, ((WIDTH - font(size).getlength(text)) / 2, top), 9, 12)
    return show


@click.command(help=__doc__)
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
def main(output: Path) -> None:
    schedule = [
        ("news/evening_news.mov", news(), DAWN, "18:00:00:00"),
        ("films/the_last_lighthouse.mkv", film(), DUSK, None),
        ("lectures/tides.mp4", lecture(), NOON, None),
        ("tapes/island_voices.mov", tape(), NOON, "09:59:56:00"),
    ]
    for seed, (name, show, palette, timecode) in enumerate(schedule):
        view = landscape(palette, seed)
        frames = (show.frame(view[:, n : n + WIDTH], n / RATE) for n in range(int(show.seconds * RATE)))
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        encode(output / name, frames, RATE, "libx264", {"crf": "26", "preset": "fast"}, timecode)


if __name__ == "__main__":
    main()
