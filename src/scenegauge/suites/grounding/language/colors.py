"""Colour words for an object, from the colours of its points."""

import colorsys
from functools import cache

import numpy as np
from numpy.typing import NDArray

from scenegauge.scene.graph import Color, vector

COLOR_WORDS = (
    *("aqua", "black", "blue", "brown", "gray", "green", "maroon", "navy"),
    *("olive", "orange", "pink", "purple", "red", "white", "yellow"),
)
MIN_SHARE = 0.1
_MAX_POINTS = 2000
# Upper ends in degrees, with the word for a bright and for a dark shade.
_HUES = (
    (12, "red", "maroon"),
    (42, "orange", "brown"),
    (70, "yellow", "olive"),
    (165, "green", "green"),
    (195, "aqua", "green"),
    (255, "blue", "navy"),
    (305, "purple", "purple"),
    (340, "pink", "purple"),
    (361, "red", "maroon"),
)


def _word(hue_deg: float, saturation: float, value: float) -> str:
    if value < 0.16:
        return "black"
    if saturation < 0.18:
        return "white" if value > 0.82 else "gray"
    bright, dark = next((bright, dark) for end, bright, dark in _HUES if hue_deg < end)
    if bright == "orange" and saturation < 0.65:
        return "brown"
    if bright == "red" and saturation < 0.45:
        return "pink" if value > 0.7 else "brown"
    if value > (0.72 if dark in ("brown", "olive") else 0.45):
        return bright
    return dark


@cache
def _word_codes() -> NDArray[np.int8]:
    """(16, 16, 16) indices into `COLOR_WORDS`, by the top four bits of red, green and blue."""
    codes = np.zeros((16, 16, 16), np.int8)
    for cell in np.ndindex(codes.shape):
        hue, saturation, value = colorsys.rgb_to_hsv(*((level + 0.5) / 16 for level in cell))
        codes[cell] = COLOR_WORDS.index(_word(360 * hue, saturation, value))
    return codes


def main_colors(rgb: NDArray[np.uint8]) -> tuple[Color, ...]:
    """The three commonest words that each hold a tenth of the (N, 3) colours."""
    rgb = rgb[:: max(1, len(rgb) // _MAX_POINTS)]
    codes = _word_codes()[tuple((rgb >> 4).T)]
    shares = np.bincount(codes, minlength=len(COLOR_WORDS)) / max(1, len(codes))
    return tuple(
        Color(
            COLOR_WORDS[code],
            round(float(shares[code]), 3),
            vector(rgb[codes == code].mean(axis=0).round()),
        )
        for code in np.argsort(-shares, kind="stable")[:3]
        if shares[code] >= MIN_SHARE
    )
