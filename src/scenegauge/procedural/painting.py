"""Colours and noise for painted textures."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import FloatArray, Image

Rgb = tuple[float, ...]  # from 0 to 255


def hsv_color(hue: float, saturation: float, value: float) -> Rgb:
    return tuple(255 * channel for channel in colorsys.hsv_to_rgb(hue % 1, saturation, value))


def as_image(values: FloatArray) -> Image:
    return np.asarray(np.clip(values, 0, 255), np.uint8)


def fractal_noise(
    rng: Generator, width: int, height: int, cells: int, roughness: float = 0.6
) -> FloatArray:
    """Of unit spread, with `cells` bumps across at its coarsest."""
    total = np.zeros((1, 1), np.float32)
    weight = 1.0
    while cells <= width:
        size = cells, max(2, cells * height // width)
        grown = np.asarray(cv2.resize(total, size, interpolation=cv2.INTER_CUBIC), np.float32)
        total = grown + weight * rng.standard_normal(size[::-1], np.float32)
        cells = cells * 2
        weight = weight * roughness
    total = np.asarray(
        cv2.resize(total, (width, height), interpolation=cv2.INTER_CUBIC), np.float32
    )
    return np.asarray((total - total.mean()) / total.std())


def tiling_noise(rng: Generator, rows: int, columns: int, side: int) -> FloatArray:
    """A square of smooth noise from -1 to 1, with `rows` by `columns` bumps, that repeats without a seam."""
    cells = np.tile(rng.uniform(-1, 1, (rows, columns)).astype(np.float32), (2, 2))
    middle = slice(side // 2, -side // 2)
    return np.asarray(cv2.resize(cells, (2 * side, 2 * side))[middle, middle], np.float32)
