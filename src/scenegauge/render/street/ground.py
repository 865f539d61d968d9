"""The map as layers of flat polygons: road, pavements, markings and kerbs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.polylines import arc_lengths, offset_left, points_at, resampled
from scenegauge.render.street.painter import Rgb, Rings
from scenegauge.scene.road_area import features_near_ego, is_kerb, road_area
from scenegauge.scene.traffic import MapFeature, Scenario

ASPHALT: Rgb = (88, 90, 96)
VERGE: Rgb = (128, 146, 108)
_KERB_HEIGHT_M = 0.12
_PIECE_POINTS = 16  # long lines are cut up so that far pieces can be left out


@dataclass(frozen=True, slots=True)
class Layer:
    name: str  # its class in a semantic image
    color: Rgb
    rings: Rings
    reach_m: float = 130.0


def _pieces(line: FloatArray) -> Iterator[slice]:
    return (
        slice(start, start + _PIECE_POINTS + 1) for start in range(0, len(line) - 1, _PIECE_POINTS)
    )


def _between(one: FloatArray, other: FloatArray) -> list[FloatArray]:
    return [np.concatenate([one[piece], other[piece][::-1]]) for piece in _pieces(one)]


def _strip(line: FloatArray, one_m: float, other_m: float) -> list[FloatArray]:
    return _between(offset_left(line, one_m), offset_left(line, other_m))


def _dashes(line: FloatArray, middle_m: float) -> list[FloatArray]:
    starts = np.arange(0, min(arc_lengths(line)[-1], 20_000), 7.0)
    one, other = (
        points_at(offset_left(line, middle_m + side), starts[:, None] + [0, 3.0])
        for side in (0.07, -0.07)
    )
    return list(np.concatenate([one, other[:, ::-1]], axis=1))


def _evenly(line: FloatArray) -> FloatArray:
    return resampled(line, max(1.0, arc_lengths(line)[-1] / 20_000))


def _markings(feature: MapFeature) -> list[FloatArray]:
    assert feature.polyline is not None
    line = _evenly(feature.polyline)
    middles = (0.17, -0.17) if "DOUBLE" in feature.type else (0.0,)
    rings = []
    for middle in middles:
        broken = "BROKEN" in feature.type or ("PASSING" in feature.type and middle < 0)
        if broken:
            rings += _dashes(line, middle)
        else:
            rings += _strip(line, middle + 0.07, middle - 0.07)
    return rings


def _zebra(outline: FloatArray) -> list[FloatArray]:
    area = shapely.Polygon(outline).buffer(0)
    if not 1 < area.area < 5000:
        return []
    corners = shapely.get_coordinates(area.minimum_rotated_rectangle)
    short, long = sorted(
        (corners[1] - corners[0], corners[3] - corners[0]), key=lambda side: float(np.hypot(*side))
    )
    count = min(200, max(1, round(float(np.hypot(*long)) / 1.1)))
    bar = np.array(
        [
            0.25 * long / count,
            0.75 * long / count,
            0.75 * long / count + short,
            0.25 * long / count + short,
        ]
    )
    bars = shapely.polygons(corners[0] + bar + np.arange(count)[:, None, None] * long / count)
    return _outlines(shapely.intersection(bars, area))


def _outlines(areas: object) -> list[FloatArray]:
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(areas))]  # type: ignore[call-overload]


def _raised(line: FloatArray, height_m: float = _KERB_HEIGHT_M) -> FloatArray:
    return np.column_stack([line, np.full(len(line), height_m)])


class Ground:
    """Nothing is prepared until a picture needs it."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario

    @cached_property
    def features(self) -> list[MapFeature]:
        return features_near_ego(self._scenario)

    @cached_property
    def road(self) -> BaseGeometry | None:
        return road_area(self.features)

    def _areas(self, kind: str) -> list[FloatArray]:
        outlines = [feature.polygon for feature in self.features if feature.type == kind]
        return [outline for outline in outlines if outline is not None and len(outline) > 2]

    def _lane_lines(self, yellow: bool) -> list[FloatArray]:
        rings = []
        for feature in self.features:
            is_painted = feature.type.startswith("ROAD_LINE") and not is_kerb(feature)
            if is_painted and feature.polyline is not None and ("YELLOW" in feature.type) == yellow:
                rings += _markings(feature)
        return rings

    def _kerbs(self) -> tuple[list[FloatArray], list[FloatArray]]:
        """Their upright faces, and their tops."""
        faces = []
        tops = []
        for feature in self.features:
            if not is_kerb(feature) or feature.polyline is None:
                continue
            line = _evenly(feature.polyline)
            faces += _between(_raised(line, 0), _raised(line))
            tops += _between(_raised(line), _raised(offset_left(line, -0.22)))
        return faces, tops

    @cached_property
    def layers(self) -> list[Layer]:
        """In painting order."""
        road = []
        if self.road is not None:
            road = _outlines(self.road)
        stripes = [bar for outline in self._areas("CROSSWALK") for bar in _zebra(outline)]
        kerb_faces, kerb_tops = self._kerbs()
        return [
            Layer("sidewalk", (176, 172, 164), Rings(self._areas("ROAD_EDGE_SIDEWALK")), 300),
            Layer("road", ASPHALT, Rings(road, holes=True), np.inf),
            Layer("crosswalk", (214, 214, 210), Rings(stripes), 90),
            Layer("lane line", (232, 232, 228), Rings(self._lane_lines(yellow=False)), 110),
            Layer("lane line", (232, 190, 56), Rings(self._lane_lines(yellow=True)), 110),
            Layer("kerb", (136, 134, 130), Rings(kerb_faces)),
            Layer("kerb", (200, 198, 190), Rings(kerb_tops)),
        ]
