"""Walls with windows, as textures that repeat: one for a facade's street floor, and one for the floors above."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import Image
from scenegauge.core.seeding import rng_for
from scenegauge.render.street.painter import Rgb
from scenegauge.render.street.parts import Span
from scenegauge.render.textures import TextureAtlas, pack_textures

TILE_CELLS = 4  # bays across a texture, and floors up the upper one
DUSK_LIGHT = np.array([0.66, 0.62, 0.69])
_CELL_PX = 64
_LIT_SHARE = 0.42
_FRAME_PX = 2


@dataclass(frozen=True, slots=True)
class Facade:
    wall: Rgb
    frame: Rgb
    # A window's extent, in shares of its bay from the left and of its floor from the top.
    across: Span
    down: Span
    panes: int = 2
    glass: Rgb = (70, 88, 108)
    has_shops: bool = False


_PALE = (226, 224, 216)
_DARK = (74, 76, 82)
_SASH = (0.3, 0.7), (0.2, 0.72)
_WIDE = (0.17, 0.83), (0.24, 0.7)
_RIBBON = (0.0, 1.0), (0.26, 0.7)
_CURTAIN = (0.0, 1.0), (0.04, 0.86)
# The colours are dull, so that no wall is taken for a vehicle, a cone or a light.
HOUSES = (
    Facade((158, 102, 84), _PALE, *_SASH),
    Facade((218, 204, 172), _PALE, *_SASH),
    Facade((158, 174, 186), _PALE, *_WIDE, panes=3),
    Facade((172, 180, 156), _PALE, *_SASH),
    Facade((222, 218, 210), _DARK, *_WIDE),
)
BLOCKS = (
    Facade((136, 92, 78), _PALE, *_WIDE, panes=3, has_shops=True),
    Facade((196, 170, 136), _DARK, *_SASH, has_shops=True),
    Facade((204, 164, 148), _PALE, *_SASH, has_shops=True),
    Facade((128, 120, 116), _PALE, *_WIDE),
)
OFFICES = (
    Facade((192, 192, 188), _DARK, *_RIBBON, has_shops=True),
    Facade((96, 112, 128), _DARK, *_CURTAIN, glass=(112, 148, 178), has_shops=True),
    Facade((170, 176, 176), _PALE, *_CURTAIN, panes=1, glass=(88, 124, 128), has_shops=True),
)
FACADES = (*HOUSES, *BLOCKS, *OFFICES)
_SIGNS = ((92, 108, 128), (122, 88, 84), (92, 116, 100), (200, 192, 172), (70, 70, 76))
_LAMPLIGHT = ((250, 220, 156), (240, 226, 190), (214, 190, 140))


def _pixels(span: Span) -> slice:
    return slice(round(span[0] * _CELL_PX), round(span[1] * _CELL_PX))


class _Joiner:
    """Fits the openings of one facade, by day or at dusk."""

    def __init__(self, facade: Facade, is_dusk: bool, rng: Generator) -> None:
        self._facade = facade
        self._is_dusk = is_dusk
        self._light = DUSK_LIGHT if is_dusk else np.ones(3)
        self._rng = rng

    def _wall(self, shade: float) -> Image:
        cell = np.empty((_CELL_PX, _CELL_PX, 3), np.uint8)
        cell[:] = self._light * self._facade.wall * shade
        cell[:2] = cell[:2] * 0.88
        return cell

    def _glaze(self, cell: Image, across: Span, down: Span, panes: int, lit_share: float) -> None:
        window = cell[_pixels(down), _pixels(across)]
        window[:] = self._light * self._facade.frame
        glass = self._light * self._facade.glass * self._rng.uniform(0.8, 1.2)
        if self._is_dusk and self._rng.random() < lit_share:
            glass = np.array(_LAMPLIGHT[self._rng.integers(len(_LAMPLIGHT))])
        inside = window[_FRAME_PX:-_FRAME_PX, 1:-1]
        fading = np.linspace(1, 0.8, len(inside))[:, None, None]
        for pane in np.array_split(inside, panes, axis=1):
            pane[:, 1:-1] = glass * fading

    def upper_cell(self) -> Image:
        facade = self._facade
        cell = self._wall(1.0)
        self._glaze(cell, facade.across, facade.down, facade.panes, _LIT_SHARE)
        return cell

    def street_cell(self, is_door: bool) -> Image:
        facade = self._facade
        cell = self._wall(0.9)
        cell[-6:] = cell[-6:] * 0.75
        trim = self._light * _SIGNS[self._rng.integers(len(_SIGNS))]
        if facade.has_shops:
            cell[_pixels((0.08, 0.22)), _pixels((0.06, 0.94))] = trim
            across, sill = ((0.22, 0.78), 1.0) if is_door else ((0.06, 0.94), 0.84)
            self._glaze(cell, across, (0.28, sill), 2, 0.6)
        elif is_door:
            cell[_pixels((0.27, 1.0)), _pixels((0.3, 0.7))] = self._light * facade.frame
            cell[_pixels((0.31, 1.0)), _pixels((0.34, 0.66))] = trim
        else:
            self._glaze(cell, facade.across, facade.down, facade.panes, _LIT_SHARE)
        return cell


@cache
def facade_textures(is_dusk: bool) -> TextureAtlas:
    """Texture 2n is the street floor of `FACADES[n]`, and 2n + 1 the floors above."""
    textures = []
    cells = range(TILE_CELLS)
    for number, facade in enumerate(FACADES):
        joiner = _Joiner(facade, is_dusk, rng_for(0, "facade", number))
        textures.append(np.hstack([joiner.street_cell(is_door=bay == 1) for bay in cells]))
        textures.append(np.vstack([np.hstack([joiner.upper_cell() for _ in cells]) for _ in cells]))
    return pack_textures(textures)
