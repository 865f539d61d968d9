"""Procedural textures. Patterns are near white and take a finish's colour; pictures carry their own."""

import math
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.procedural.painting import Rgb, as_image, hsv_color, tiling_noise

SIDE = 256
_ROWS, _COLUMNS = np.indices((SIDE, SIDE))
_noise = partial(tiling_noise, side=SIDE)


def _grey(values: FloatArray) -> Image:
    return np.repeat(as_image(values * 255)[..., None], 3, axis=2)


def _hue(hue: float, saturation: float, value: float) -> Rgb:
    return tuple(map(int, hsv_color(hue, saturation, value)))


def _blend(top: Rgb, bottom: Rgb) -> Image:
    return np.repeat(np.linspace(top, bottom, SIDE).astype(np.uint8)[:, None], SIDE, axis=1)


def _grain(rng: Generator) -> FloatArray:
    rings = np.sin(9 * _noise(rng, 2, 9))
    return np.asarray(0.9 + 0.04 * rings + 0.05 * _noise(rng, 2, 12) + 0.05 * _noise(rng, 6, 110))


def _mottle(rng: Generator, cells: int, roughness: float = 0.7) -> FloatArray:
    """Noise at every scale from `cells` bumps across to a few texels."""
    octaves = [cells << octave for octave in range(6) if cells << octave <= SIDE // 2]
    layers = [roughness**number * _noise(rng, side, side) for number, side in enumerate(octaves)]
    return np.asarray(np.sum(layers, axis=0))


def _creases(rng: Generator) -> Image:
    """Cloth, shaded as if lit from one side."""
    relief = cv2.GaussianBlur(np.abs(_noise(rng, 3, 7) + 0.5 * _noise(rng, 9, 6)), (0, 0), 2)
    slope = np.roll(relief, 2, axis=1) - relief
    return _grey(0.88 + 1.7 * slope + 0.03 * _noise(rng, 128, 128))


def _quilting(rng: Generator) -> Image:
    puffs = np.sin((_ROWS + _COLUMNS) * np.pi / 64) * np.sin((_ROWS - _COLUMNS) * np.pi / 64)
    return _grey(0.76 + 0.22 * np.abs(puffs) ** 0.35 + 0.03 * _noise(rng, 20, 20))


def _motif(rng: Generator) -> FloatArray:
    """Mirrored both ways, as a woven pattern is."""
    quarter = _mottle(rng, 12, 0.5)[: SIDE // 2, : SIDE // 2]
    half = np.hstack([quarter, quarter[:, ::-1]])
    return np.vstack([half, half[::-1]])


def _weave(_: Generator) -> Image:
    over = np.sin(_COLUMNS * np.pi / 16 + _ROWS // 8 * np.pi)
    return _grey(0.62 + 0.24 * np.abs(np.sin(_ROWS * np.pi / 8)) + 0.14 * over)


def _print(rng: Generator) -> Image:
    """Packaging: panels of colour with lines of lettering."""
    image = _blend((235, 232, 225), (235, 232, 225))
    for x, y, width, height in rng.integers(
        (-30, -30, 25, 20), (240, 240, 130, 90), (36, 4)
    ).tolist():
        color = _hue(
            rng.choice([0, 0.06, 0.13, 0.35, 0.6]), rng.uniform(0, 0.85), rng.uniform(0.2, 0.95)
        )
        cv2.rectangle(image, (x, y), (x + width, y + height), color, -1)
    lettering = (_ROWS % 14 < 6) & (_noise(rng, 18, 90) > 0) & (_noise(rng, 8, 6) > 0.1)
    return np.where(
        lettering[..., None], 255 - image.max(axis=2, keepdims=True) // 160 * 215, image
    ).astype(np.uint8)


def _page(rng: Generator) -> Image:
    inside = (abs(_ROWS - 128) < 105) & (abs(_COLUMNS - 128) < 100)
    ink = inside & (_ROWS % 12 < 4) & (_noise(rng, 22, 50) > -0.4) & (_noise(rng, 6, 2) > -0.4)
    return _grey(np.where(ink, 0.45, 0.95))


def _photograph(rng: Generator) -> Image:
    """Blots of a few colours, as a picture is from across a room."""
    hue = rng.random()
    colors = [
        _hue(hue + rng.choice([0, 0.1, 0.5]), rng.uniform(0.1, 0.6), value)
        for value in (0.15, 0.4, 0.6, 0.8, 0.95)
    ]
    blots = np.clip(2.5 + 2.5 * _mottle(rng, 3), 0, 4).astype(int)
    return as_image(np.array(colors)[blots] * (1 + 0.15 * _noise(rng, 30, 30))[..., None])


def _blinds(rng: Generator) -> Image:
    slats = (_ROWS % 10 < 7) & (rng.uniform(0.3, 1.3) * SIDE > _ROWS)
    return np.where(slats[..., None], _grey(0.66 + 0.03 * (_ROWS % 10)), _outdoors(rng))


def _planks(rng: Generator) -> Image:
    plank = _COLUMNS // 32
    along = (_ROWS + rng.integers(0, SIDE, 8)[plank]) % SIDE
    joints = (_COLUMNS % 32 == 0) | (along == 0)
    return _grey(_grain(rng) * rng.uniform(0.86, 1.06, 8)[plank] * np.where(joints, 0.62, 1))


def _tiles(rng: Generator) -> Image:
    tiles = rng.uniform(0.91, 0.99, (4, 4))[_ROWS // 64, _COLUMNS // 64]
    tone = tiles + rng.uniform(0.02, 0.1) * (_mottle(rng, 12) - 0.4)
    return _grey(np.where((_ROWS % 64 < 2) | (_COLUMNS % 64 < 2), rng.uniform(0.5, 0.85), tone))


def _bricks(rng: Generator) -> Image:
    row = _ROWS // 32
    across = (_COLUMNS + _ROWS // 32 * 32) % SIDE
    return _grey(
        np.where(
            (_ROWS % 32 < 4) | (across % 64 < 3),
            1.0,
            rng.uniform(0.6, 0.85, (8, 4))[row, across // 64],
        )
    )


def _hills(image: Image, rng: Generator, colors: list[Rgb], horizon: int) -> None:
    for layer, color in enumerate(colors):
        image[horizon + 36 * layer + (26 - 6 * layer) * _noise(rng, 1, 4 + layer) < _ROWS] = color


def _landscape(rng: Generator) -> Image:
    hue = rng.choice([0.58, 0.58, 0.06, 0.75])
    image = _blend(_hue(hue, 0.6, 0.9), _hue(0.11, 0.25, 1))
    cv2.circle(
        image,
        (int(rng.integers(40, 216)), int(rng.integers(35, 80))),
        20,
        (255, 236, 160),
        -1,
        cv2.LINE_AA,
    )
    _hills(
        image,
        rng,
        [_hue(0.62, 0.35, 0.55), _hue(rng.uniform(0.2, 0.4), 0.5, 0.55), _hue(0.3, 0.6, 0.33)],
        125,
    )
    return image


def _abstract(rng: Generator) -> Image:
    image = _blend((238, 230, 214), (225, 215, 200))
    hue = rng.random()
    for index in range(7):
        x, y, size = map(int, (*rng.integers(30, 226, 2), rng.integers(22, 62)))
        color = _hue(
            hue + rng.choice([0, 0.08, 0.5]), rng.uniform(0.4, 0.85), rng.uniform(0.3, 0.95)
        )
        if index % 2:
            cv2.circle(image, (x, y), size, color, -1, cv2.LINE_AA)
        else:
            cv2.rectangle(image, (x - size, y - size // 2), (x + size // 2, y + size), color, -1)
    return image


def _outdoors(rng: Generator) -> Image:
    clouds = np.clip(_noise(rng, 7, 4) + 0.4 * _noise(rng, 16, 12), 0, 1)[..., None]
    sky = _blend((140, 190, 250), (245, 250, 255))
    image = (sky * (1 - clouds) + 255 * clouds).astype(np.uint8)
    for x in rng.integers(0, SIDE, 26).tolist():
        green = _hue(rng.uniform(0.22, 0.32), 0.42, rng.uniform(0.6, 0.85))
        cv2.circle(
            image,
            (x, int(rng.integers(190, 260))),
            int(rng.integers(14, 30)),
            green,
            -1,
            cv2.LINE_AA,
        )
    # Indoors, a camera shows the outside too bright.
    glare = 0.25 + 0.25 * np.clip(_mottle(rng, 16), -1, 1)[..., None]
    return as_image(cv2.GaussianBlur(image, (0, 0), 2) * (1 - glare) + 255 * glare)


def _desktop(rng: Generator) -> Image:
    image = _blend(_hue(hue := rng.uniform(0.5, 0.75), 0.8, 0.45), _hue(hue, 0.6, 0.8))
    for x, y in rng.integers((10, 10), (120, 100), (2, 2)).tolist():
        image[y : y + 125, x : x + 125] = 240
        image[y : y + 14, x : x + 125] = 90
        for line in range(y + 26, y + 118, 14):
            image[line : line + 4, x + 8 : x + int(rng.integers(50, 118))] = 140
    image[-20:] = 35
    return image


def _dial(rng: Generator) -> Image:
    image = _blend((250, 248, 240), (250, 248, 240))
    marks = [(hour / 12, 92, 116, 7) for hour in range(12)] + [
        (rng.random(), 0, 62, 13),
        (rng.random(), 0, 96, 8),
    ]
    for share, inner, outer, thickness in marks:
        x, y = math.sin(share * math.tau), math.cos(share * math.tau)
        ends = [(int(128 + radius * x), int(128 + radius * y)) for radius in (inner, outer)]
        cv2.line(image, ends[0], ends[1], (25, 25, 25), thickness, cv2.LINE_AA)
    return image


def _keys(_: Generator) -> Image:
    gaps = ((_COLUMNS + _ROWS // 51 * 6) % 18 < 4) & ~((_ROWS > 204) & (abs(_COLUMNS - 120) < 55))
    return _grey(np.where(gaps | (_ROWS % 51 < 11), 0.2, 0.92))


def _piano_keys(_: Generator) -> Image:
    black = (
        (abs(_COLUMNS % 8 - 4) > 1.5)
        & (_ROWS < 160)
        & np.isin((_COLUMNS + 4) // 8 % 7, (1, 2, 4, 5, 6))
    )
    return _grey(np.where(black, 0.05, np.where(_COLUMNS % 8 == 0, 0.55, 1.0)))


def _rug(rng: Generator) -> Image:
    hue = rng.random()
    inset = np.minimum(np.minimum(_ROWS, 255 - _ROWS), np.minimum(_COLUMNS, 255 - _COLUMNS))
    colors = np.array([_hue(hue, 0.35, 0.45), (165, 150, 125), _hue(hue + 0.5, 0.3, 0.3)])
    diamonds = (abs(_ROWS % 64 - 32) + abs(_COLUMNS % 64 - 32)) // 13 % 3
    woven = np.digitize(_motif(rng), (0.1, 0.45))
    middle = (diamonds, _COLUMNS // 16 % 3, woven, woven, woven)[rng.integers(5)]
    pattern = colors[np.where(inset < 22, inset // 11 % 2, middle)]
    return np.asarray(pattern * (0.88 + 0.12 * _noise(rng, 128, 128))[..., None], np.uint8)


def _scribbles(rng: Generator) -> Image:
    image = _blend((252, 252, 252), (244, 246, 248))
    for y in range(40, 200, 32):
        xs = np.arange(18, rng.integers(70, 140), 3)
        line = np.column_stack([xs, y + rng.integers(-7, 8, len(xs))]).astype(np.int32)
        cv2.polylines(image, [line], False, (40, 60, 170), 1, cv2.LINE_AA)
    chart = np.array(
        [(160, 50), (160, 170), (240, 170), (160, 170), (185, 110), (205, 135), (235, 65)], np.int32
    )
    cv2.polylines(image, [chart], False, (200, 40, 40), 2, cv2.LINE_AA)
    return image


def _glass(_: Generator) -> Image:
    glints = np.isin((_ROWS + _COLUMNS) // 12, (11, 12, 13, 15, 27, 29))
    sheen = cv2.GaussianBlur(glints.astype(np.float32), (0, 0), 5)[..., None]
    return as_image(_blend((205, 216, 220), (150, 164, 172)) + 35 * sheen)


TEXTURES: dict[str, Callable[[Generator], Image]] = {
    "wood": lambda rng: _grey(_grain(rng)),
    "fabric": lambda rng: _grey(0.9 + 0.08 * _noise(rng, 128, 128) + 0.04 * _mottle(rng, 4)),
    "plaster": lambda rng: _grey(0.975 + 0.012 * _noise(rng, 96, 96) + 0.008 * _noise(rng, 5, 5)),
    "stone": lambda rng: _grey(0.86 + 0.1 * _mottle(rng, 8, 0.9)),
    "stripes": lambda _: _grey(np.where(_COLUMNS % 64 < 24, 0.92, 1.0)),
    "checks": lambda _: _grey(1 - 0.14 * (_COLUMNS % 64 < 24) - 0.14 * (_ROWS % 64 < 24)),
    "brushed": lambda rng: _grey(0.82 + 0.2 * _noise(rng, 1, 7) + 0.03 * _noise(rng, 90, 3)),
    "carpet": lambda rng: _grey(0.86 + 0.13 * _noise(rng, 128, 128) + 0.05 * _mottle(rng, 4, 0.9)),
    "ornament": lambda rng: _grey(np.where(_motif(rng) > 0.2, 0.72, 0.97)),
    "creases": _creases,
    "quilting": _quilting,
    "weave": _weave,
    "print": _print,
    "page": _page,
    "photograph": _photograph,
    "blinds": _blinds,
    "planks": _planks,
    "tiles": _tiles,
    "bricks": _bricks,
    "landscape": _landscape,
    "abstract": _abstract,
    "outdoors": _outdoors,
    "desktop": _desktop,
    "dial": _dial,
    "keys": _keys,
    "piano keys": _piano_keys,
    "rug": _rug,
    "scribbles": _scribbles,
    "glass": _glass,
}
