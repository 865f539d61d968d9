"""The map as layers of flat polygons: road, pavements, markings and kerbs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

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
    return (slice(start, start + _PIECE_POINTS + 1) for start in range(0, len(line) - 1, _PIECE_POINTS))


def _strip(line: FloatArray, one_m: float, other_m: float) -> list[FloatArray]:
    one, other = offset_left(line, one_m), offset_left(line, other_m)
    return [np.vstack([one[piece], other[piece][::-1]]) for piece in _pieces(line)]


def _dashes(line: FloatArray, middle_m: float) -> list[FloatArray]:
    starts = np.arange(0, min(arc_lengths(line)[-1], 20_000), 7.0)
    one, other = (points_at(offset_left(line, middle_m + side), starts[:, None] + [0, 3.0]) for side in (0.07, -0.07))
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
        rings += _dashes(line, middle) if broken else _strip(line, middle + 0.07, middle - 0.07)
    return rings


def _zebra(outline: FloatArray) -> list[FloatArray]:
    area = shapely.Polygon(outline).buffer(0)
    if not 1 < area.area < 5000:
        return []
    corners = shapely.get_coordinates(area.minimum_rotated_rectangle)
    short, long = sorted((corners[1] - corners[0], corners[3] - corners[0]), key=lambda side: float(np.hypot(*side)))
    count = min(200, max(1, round(float(np.hypot(*long)) / 1.1)))
    bar = np.array([0.25 * long / count, 0.75 * long / count, 0.75 * long / count + short, 0.25 * long / count + short])
    bars = shapely.polygons(corners[0] + bar + np.arange(count)[:, None, None] * long / count)
    return _outlines(shapely.intersection(bars, area))


def _outlines(areas: object) -> list[FloatArray]:
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(areas))]  # type: ignore[call-overload]


def _raised(ring: FloatArray) -> FloatArray:
    return np.column_stack([ring, np.full(len(ring), _KERB_HEIGHT_M)])


class Ground:
    """Nothing is prepared until a picture needs it."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario

    @cached_property
    def features(self) -> list[MapFeature]:
        return features_near_ego(self._scenario)

    @cached_property
    def road(self) -> shapely.Geometry | None:
        return road_area(self.features)

    @cached_property
    def layers(self) -> list[Layer]:
        """In painting order."""
        areas = [(f.type, f.polygon) for f in self.features if f.polygon is not None and len(f.polygon) > 2]
        lines = [
            f for f in self.features if f.type.startswith("ROAD_LINE") and f.polyline is not None and not is_kerb(f)
        ]
        kerbs = [_evenly(f.polyline) for f in self.features if is_kerb(f) and f.polyline is not None]
        faces = [np.vstack([np.pad(k[p], ((0, 0), (0, 1))), _raised(k[p][::-1])]) for k in kerbs for p in _pieces(k)]
        white, yellow = (
            [ring for line in lines if ("YELLOW" in line.type) == is_yellow for ring in _markings(line)]
            for is_yellow in (False, True)
        )
        stripes = [bar for kind, outline in areas if kind == "CROSSWALK" for bar in _zebra(outline)]
        return [
            Layer(
                "sidewalk", (176, 172, 164), Rings([area for kind, area in areas if kind == "ROAD_EDGE_SIDEWALK"]), 300
            ),
            Layer("road", ASPHALT, Rings([] if self.road is None else _outlines(self.road), holes=True), np.inf),
            Layer("crosswalk", (214, 214, 210), Rings(stripes), 90),
            Layer("lane line", (232, 232, 228), Rings(white), 110),
            Layer("lane line", (232, 190, 56), Rings(yellow), 110),
            Layer("kerb", (136, 134, 130), Rings(faces)),
            Layer("kerb", (200, 198, 190), Rings([_raised(top) for k in kerbs for top in _strip(k, 0, -0.22)])),
        ]
