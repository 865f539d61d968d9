"""The buildings of a scenario, and their mesh."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.seeding import rng_for
from scenegauge.geometry.rectangles import corners_of
from scenegauge.render.street.facades import DUSK_LIGHT, FACADES, HOUSES, OFFICES, TILE_CELLS
from scenegauge.render.street.ground import Ground
from scenegauge.render.street.lots import footprints_on, lots_along_streets
from scenegauge.render.street.painter import Rings
from scenegauge.render.street.scenery import Weather
from scenegauge.render.street.signals import Signal
from scenegauge.scene.traffic import Scenario

_BAY_M = 3.0
_MOST_FLOORS = 16
_CORNICE_M = 0.5
_FORECOURT_M = 3.0
_ROOFS = np.array([(0.5, 0.33, 0.28), (0.46, 0.5, 0.56), (0.52, 0.47, 0.41)])
_FLAT_ROOF = np.array([0.62, 0.61, 0.6])
_PLAN_SCALE = 0.01
# A building's quads: four walls in each of three bands, then two gables and two halves of a roof.
_STREET_FLOOR, _UPPER_FLOORS, _CORNICES = slice(0, 4), slice(4, 8), slice(8, 12)
_GABLES, _ROOF = slice(12, 14), slice(14, 16)
_QUADS = 16


@dataclass(frozen=True, slots=True)
class Buildings:
    footprints: FloatArray  # (B, 5); each heads along its street
    floors: IntArray
    floor_m: FloatArray
    ridge_m: FloatArray  # over the eaves; 0 for a flat roof
    facades: IntArray  # of `FACADES`
    quirks: FloatArray  # (B, 4) from 0 to 1: shade, roof colour, and where the two axes of its texture start


@dataclass(frozen=True, slots=True)
class Surfaces:
    """Quads, whose corners run anticlockwise from outside."""

    corners: FloatArray  # (Q, 4, 3)
    uv: FloatArray  # (Q, 4, 2)
    normals: FloatArray  # (Q, 3) outward; zero for a quad without area
    colors: FloatArray  # (Q, 3)
    textures: IntArray  # (Q,) of `facade_textures`; -1 for none

    def only(self, chosen: BoolArray) -> "Surfaces":
        return Surfaces(
            self.corners[chosen],
            self.uv[chosen],
            self.normals[chosen],
            self.colors[chosen],
            self.textures[chosen],
        )

    def flattened(self) -> "Surfaces":
        """As on a plan, where no roof leans over a street."""
        return replace(self, corners=self.corners * (1, 1, _PLAN_SCALE))

    def lit_colors(self, weather: Weather) -> FloatArray:
        light = 0.9 + (0.06 + weather.direct) * self.normals @ weather.sun
        colors = self.colors * light[:, None]
        if weather.is_dusk:
            colors[self.textures < 0] *= DUSK_LIGHT
        return np.asarray(colors)

    @property
    def faces(self) -> IntArray:
        """Two triangles to a quad."""
        first = 4 * np.arange(len(self.corners), dtype=np.int32)[:, None, None]
        return (first + np.array([(0, 1, 2), (0, 2, 3)], np.int32)).reshape(-1, 3)


def _designed(footprints: FloatArray, lots: IntArray, count: int, rng: Generator) -> Buildings:
    """Every one of the `count` lots gets its draws, so that a building that goes changes no other."""
    usual_floors = rng.choice([1.6, 2.4, 3.5, 5.5])
    floors = np.clip(np.round(usual_floors * rng.lognormal(0, 0.45, count)), 1, _MOST_FLOORS)
    first = np.where(floors <= 3, 0, len(HOUSES))
    last = np.where(floors <= 3, len(FACADES) - len(OFFICES), len(FACADES))
    facades = rng.integers(first, last)
    ridge_m = rng.uniform(1.8, 3.4, count) * (facades < len(HOUSES))
    floor_m = rng.uniform(2.9, 3.6, count)
    quirks = rng.random((count, 4))
    return Buildings(
        footprints,
        floors[lots].astype(int),
        floor_m[lots],
        ridge_m[lots],
        facades[lots],
        quirks[lots],
    )


def _raised(xy: FloatArray, heights_m: FloatArray) -> FloatArray:
    """(B, K, 3) from (B, K, 2) points and (B,) heights."""
    return np.dstack([xy, np.broadcast_to(heights_m[:, None], xy.shape[:2])])


def _quads(buildings: Buildings) -> FloatArray:
    """(B, `_QUADS`, 4, 3). A gable is a quad with its top corner twice."""
    starts = corners_of(buildings.footprints)
    ends = np.roll(starts, -1, axis=1)
    top_m = buildings.floors * buildings.floor_m
    eaves_m = top_m + _CORNICE_M
    levels = [0 * top_m, buildings.floor_m, top_m, eaves_m]
    bands = [
        np.stack(
            [_raised(starts, low), _raised(ends, low), _raised(ends, high), _raised(starts, high)],
            2,
        )
        for low, high in pairwise(levels)
    ]
    # Walls 0 and 2 run along the street, and so does the ridge.
    left, right = _raised(starts, eaves_m), _raised(ends, eaves_m)
    ridge = _raised((starts + ends)[:, [1, 3]] / 2, eaves_m + buildings.ridge_m)
    gables = np.stack([left[:, [1, 3]], right[:, [1, 3]], ridge, ridge], 2)
    roof = np.stack([left[:, [0, 2]], right[:, [0, 2]], ridge, ridge[:, ::-1]], 2)
    return np.concatenate([*bands, gables, roof], axis=1)


def _uv(buildings: Buildings) -> FloatArray:
    """Each wall holds a whole number of bays and floors."""
    bays = np.round(buildings.footprints[:, [3, 4, 3, 4]] / _BAY_M)
    first_bay, first_floor = np.floor(buildings.quirks[:, 2:] * TILE_CELLS).T[..., None, None]
    across = (first_bay + bays[..., None] * [0, 1, 1, 0]) / TILE_CELLS
    upper_floors = buildings.floors[:, None, None] - 1
    uv = np.zeros((len(bays), _QUADS, 4, 2))
    uv[:, _STREET_FLOOR, :, 0] = uv[:, _UPPER_FLOORS, :, 0] = across
    uv[:, _STREET_FLOOR, :, 1] = 0.99, 0.99, 0.01, 0.01
    uv[:, _UPPER_FLOORS, :, 1] = (first_floor + upper_floors * [1, 1, 0, 0]) / TILE_CELLS
    return uv


def _colors(buildings: Buildings) -> FloatArray:
    """(B, `_QUADS`, 3), white where a texture has the colour."""
    walls = np.array([facade.wall for facade in FACADES])[buildings.facades, None] / 255
    tiles = _ROOFS[(buildings.quirks[:, 1] * len(_ROOFS)).astype(int)]
    colors = np.ones((len(walls), _QUADS, 3))
    colors[:, _CORNICES] = 0.8 * walls
    colors[:, _GABLES] = walls
    colors[:, _ROOF] = np.where(buildings.ridge_m[:, None] > 0, tiles, _FLAT_ROOF)[:, None]
    return np.asarray(colors * (0.9 + 0.16 * buildings.quirks[:, :1, None]))


def _normals(corners: FloatArray) -> FloatArray:
    crossed = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return np.asarray(crossed / np.maximum(np.linalg.norm(crossed, axis=1, keepdims=True), 1e-9))


def _surfaces(buildings: Buildings) -> Surfaces:
    corners = _quads(buildings).reshape(-1, 4, 3)
    textures = np.full((len(buildings.floors), _QUADS), -1)
    textures[:, _STREET_FLOOR] = 2 * buildings.facades[:, None]
    textures[:, _UPPER_FLOORS] = 2 * buildings.facades[:, None] + 1
    uv = _uv(buildings).reshape(-1, 4, 2)
    colors = _colors(buildings).reshape(-1, 3)
    return Surfaces(corners, uv, _normals(corners), colors, textures.ravel())


def buildings_of(
    scenario: Scenario, ground: Ground, signals: Sequence[Signal], keep_clear: FloatArray
) -> Buildings:
    rng = rng_for(0, "town", scenario.id)
    lots = lots_along_streets(scenario, ground, rng)
    return _designed(*footprints_on(lots, scenario, signals, keep_clear), len(lots), rng)


class Town:
    def __init__(self, buildings: Buildings) -> None:
        self.buildings = buildings
        self._surfaces = _surfaces(buildings)

    @cached_property
    def forecourts(self) -> Rings:
        margins = 0, 0, 0, 2 * _FORECOURT_M, 2 * _FORECOURT_M
        return Rings(list(corners_of(self.buildings.footprints + margins)))

    def facing(self, position: FloatArray, chosen: BoolArray) -> Surfaces:
        """The surfaces of the chosen buildings that are turned to a camera. From inside one, it sees out."""
        towards = position - self._surfaces.corners[:, 0]
        is_facing = np.einsum("ij,ij->i", self._surfaces.normals, towards) > 0
        return self._surfaces.only(is_facing & chosen.repeat(_QUADS))
