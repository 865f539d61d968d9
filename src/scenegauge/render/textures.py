"""Textures packed for the shader, each with its chain of halved copies."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from scenegauge.core.arrays import Image, IntArray

LEVELS = 12


@dataclass(frozen=True, slots=True, eq=False)
class TextureAtlas:
    # (T,), every level of every texture, row by row; red, green and blue lie 20 bits apart.
    texels: IntArray
    levels: IntArray  # (textures, LEVELS, 3): first texel, width, height


def pack_textures(textures: Sequence[Image]) -> TextureAtlas:
    parts: list[Image] = [np.full((1, 3), 255, np.uint8)]
    levels = np.ones((max(len(textures), 1), LEVELS, 3), np.int64)
    start = 1
    for index, image in enumerate(textures):
        for level in range(LEVELS):
            height, width = image.shape[:2]
            levels[index, level] = start, width, height
            parts.append(image.reshape(-1, 3))
            start += width * height
            halved = max(width // 2, 1), max(height // 2, 1)
            image = np.asarray(cv2.resize(image, halved, interpolation=cv2.INTER_AREA), np.uint8)
    texels = np.concatenate(parts)
    packed = texels[:, 2].astype(np.int64)
    for channel in (1, 0):
        packed <<= 20
        packed |= texels[:, channel]
    return TextureAtlas(packed, levels)
