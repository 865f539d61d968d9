"""Painted textures: product labels, ground and skyline."""

import cv2
import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import Image
from scenegauge.procedural.painting import Rgb, as_image, fractal_noise, hsv_color

_SYLLABLES = [consonant + vowel for consonant in "bcdfgklmnprstvz" for vowel in "aeiou"]
_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX)


def _words(rng: Generator, count: int) -> str:
    return " ".join("".join(rng.choice(_SYLLABLES, rng.integers(1, 4))) for _ in range(count))


def _decorate(patch: Image, inks: list[Rgb], rng: Generator) -> None:
    """One element of a label, filling `patch`."""
    height, width = patch.shape[:2]
    paper = int(rng.integers(len(inks)))
    kind = rng.choice(["title", "text", "emblem", "picture", "plain"])
    # The inks run from dark to light.
    if paper >= 2:
        ink = inks[0]
    else:
        ink = inks[-1]
    patch[:] = inks[paper]
    if kind == "title":
        for row in range(lines := max(1, height // 55)):
            word = _words(rng, 2).upper()[: max(3, width // 24)]
            font = _FONTS[rng.integers(3)]
            scale = 0.9 * width / cv2.getTextSize(word, font, 1, 2)[0][0]
            origin = width // 20, int(height * (row + 0.75) / lines)
            cv2.putText(
                patch, word, origin, font, min(scale, height / lines / 32), ink, 2, cv2.LINE_AA
            )
    elif kind == "text":
        step = int(rng.integers(13, 22))
        for y in range(step, height, step):
            cv2.putText(
                patch,
                _words(rng, width // 40 + 1),
                (5, y),
                _FONTS[0],
                step / 36,
                ink,
                1,
                cv2.LINE_AA,
            )
    elif kind == "picture":
        mixture = np.dstack([fractal_noise(rng, width, height, 3, 0.7) for _ in range(2)])
        patch[:] = as_image(np.array(inks)[2] + np.tanh(2 * mixture) @ rng.normal(45, 25, (2, 3)))
    for _ in range({"emblem": 6 + width * height // 900, "plain": 2}.get(kind, 0)):
        centre = rng.uniform(0, (width, height))
        radius = rng.uniform(5, 22)
        fill = inks[rng.integers(len(inks))]
        if rng.random() < 0.35:
            cv2.circle(patch, centre.astype(int).tolist(), int(radius * 0.7), fill, -1, cv2.LINE_AA)
        else:
            outline = centre + rng.normal(0, radius * 0.7, (rng.integers(3, 6), 2))
            cv2.fillPoly(patch, [outline.astype(np.int32)], fill, cv2.LINE_AA)


def _lay_out(patch: Image, inks: list[Rgb], rng: Generator) -> None:
    axis = int(patch.shape[1] > 1.8 * patch.shape[0])
    if patch.shape[axis] < rng.uniform(70, 170) * (1 + axis * 0.6):
        element = patch.copy()
        _decorate(element, inks, rng)
        patch[:] = element
        return
    for part in np.split(patch, [int(patch.shape[axis] * rng.uniform(0.35, 0.65))], axis):
        _lay_out(part, inks, rng)


def label(rng: Generator, side: int = 768) -> Image:
    """Panels of invented words, emblems and pictures in one scheme of colours."""
    hue = rng.random()
    inks = [
        hsv_color(hue, 0.6, 0.14),
        hsv_color(hue, 0.85, 0.55),
        hsv_color(hue + rng.uniform(0.05, 0.5), 0.75, 0.85),
    ]
    inks += [hsv_color(hue, 0.55, 0.9), hsv_color(hue + 0.1, 0.08, 0.96)]
    image = np.zeros((side, side, 3), np.uint8)
    _lay_out(image, inks, rng)
    return as_image(
        image.astype(np.float32) * (1 + 0.035 * fractal_noise(rng, side, side, 12, 0.8))[..., None]
    )


def ground(rng: Generator, side: int = 768) -> Image:
    """Soil, gravel, paving or boards."""
    hue = rng.choice([0.06, 0.09, 0.12, 0.25, 0.58]) + rng.normal(0, 0.015)
    kind = rng.integers(4)
    shade = 1 + 0.13 * fractal_noise(rng, side, side, 6, rng.uniform(0.75, 1.0))
    if kind == 1:
        for x, y, radius, tone in rng.uniform(
            (0, 0, 1, 0.55), (side, side, 6, 1.4), (3000, 4)
        ).tolist():
            cv2.circle(shade, (int(x), int(y)), int(radius), (tone,), -1)
    elif kind >= 2:
        high = side // int(rng.choice([8, 12, 16]))
        wide = high * (4 if kind == 3 else 1)
        for y in range(0, side, high):
            for x in range(-int(rng.integers(wide)) if kind == 3 else 0, side, wide):
                shade[y : y + high, max(x, 0) : x + wide] *= rng.uniform(0.8, 1.15)
                cv2.rectangle(shade, (x, y), (x + wide, y + high), (0.55,), 1)
    tint = np.array(hsv_color(hue, rng.uniform(0.08, 0.5), rng.uniform(0.45, 0.75)), np.float32)
    return as_image(shade[..., None] * tint)


def skyline(rng: Generator, width: int = 1024, height: int = 192) -> Image:
    """Clouds above ranges of hills or roofs."""
    down = np.linspace(0, 1, height, dtype=np.float32)[:, None, None]
    zenith = np.array(hsv_color(rng.uniform(0.55, 0.65), rng.uniform(0.2, 0.7), 0.85))
    haze = np.array([225, 225, 230])
    clouds = np.clip(fractal_noise(rng, width, height, 16) * 0.4, 0, 0.8)[..., None]
    image = (zenith * (1 - down) + haze * down) * (1 - clouds) + 245 * clouds
    is_town = rng.random() < 0.4
    hue = rng.uniform(0.05, 0.35)
    grain = fractal_noise(rng, width, height, 32, 0.85)
    for top, value in ((0.72, 0.65), (0.83, 0.5), (0.92, 0.38)):
        ridge = top + 0.045 * fractal_noise(rng, width, 2, 8, 0.55)[0]
        if is_town:
            ridge = np.repeat(top + rng.normal(0, 0.06, width // 16), 16)
        below = down[..., 0] > ridge
        image[below] = (1 + 0.12 * grain[below, None]) * hsv_color(
            hue, 0.15 if is_town else 0.9 - value, value
        )
    return as_image(image)
