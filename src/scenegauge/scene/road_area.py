"""Where a map says that one can drive."""

from functools import reduce

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from scenegauge.core.arrays import FloatArray
from scenegauge.scene.traffic import MapFeature, Scenario

_HALF_LANE_M = 2.1
_SHOULDER_M = 4.0  # road edges have the road on their left; parking strips there belong to no lane
_GAP_M = 1.5  # slivers up to twice this wide, between lanes in a junction, are road too
_PATCH_M2 = 200.0
_REACH_M = 200.0


def is_outline(feature: MapFeature) -> bool:
    """nuScenes scenarios give the outline of the drivable area as white lines with these ids."""
    return (
        feature.id.startswith("boundary_")
        and feature.polyline is not None
        and len(feature.polyline) > 3
    )


def is_kerb(feature: MapFeature) -> bool:
    edge = feature.type in ("ROAD_EDGE_BOUNDARY", "ROAD_EDGE_MEDIAN") or is_outline(feature)
    return edge and feature.polyline is not None and len(feature.polyline) > 1


def _piece(feature: MapFeature) -> BaseGeometry | None:
    paved = feature.is_lane or feature.type in ("CROSSWALK", "DRIVEWAY", "SPEED_BUMP")
    if paved and feature.polygon is not None and len(feature.polygon) > 2:
        return shapely.Polygon(feature.polygon).buffer(0.1, quad_segs=1)
    if feature.is_lane:
        return shapely.LineString(feature.polyline).simplify(0.1).buffer(_HALF_LANE_M, quad_segs=2)
    if is_kerb(feature) and not is_outline(feature):
        return (
            shapely.LineString(feature.polyline)
            .simplify(0.05)
            .buffer(_SHOULDER_M, quad_segs=2, single_sided=True)
        )
    return None


def features_near_ego(scenario: Scenario) -> list[MapFeature]:
    """The features within sight of the ego's logged path; a nuScenes scenario holds a whole district."""
    path = scenario.tracks.xy_m[scenario.ego, scenario.tracks.valid[scenario.ego]]
    if not len(path):
        return []
    low = path.min(axis=0) - _REACH_M
    high = path.max(axis=0) + _REACH_M
    return [
        feature
        for feature in scenario.features
        if (points := feature.polygon if feature.polyline is None else feature.polyline) is not None
        and np.all((points.max(axis=0) > low) & (points.min(axis=0) < high))
    ]


def _without_bare_patches(area: BaseGeometry, kerbs: list[FloatArray]) -> BaseGeometry:
    """A small hole that kerbs do not surround is a part of a wide junction that no lane crosses, not an island."""
    parts = [part for part in shapely.get_parts(area) if isinstance(part, shapely.Polygon)]
    edges = shapely.MultiLineString(kerbs)

    def is_island(ring: shapely.LinearRing) -> bool:
        if shapely.Polygon(ring).area > _PATCH_M2:
            return True
        points = shapely.line_interpolate_point(ring, np.arange(12) / 12, normalized=True)
        return bool((shapely.distance(points, edges) < 1).mean() > 0.6)

    return shapely.union_all(
        [
            shapely.Polygon(part.exterior, [ring for ring in part.interiors if is_island(ring)])
            for part in parts
        ]
    )


def road_area(features: list[MapFeature]) -> BaseGeometry | None:
    """The paved area; None for a map without lanes, which says nothing about it."""
    if not any(feature.is_lane for feature in features):
        return None
    pieces = [piece for feature in features if (piece := _piece(feature)) is not None]
    area = shapely.union_all(shapely.make_valid(np.array(pieces, object), method="structure"))
    rings = [f.polyline for f in features if is_outline(f) and f.polyline is not None]
    closed: list[BaseGeometry] = [
        shapely.Polygon(ring).buffer(0)
        for ring in rings
        if np.allclose(ring[0], ring[-1], rtol=0, atol=0.01)
    ]
    if closed:
        return area.union(reduce(BaseGeometry.symmetric_difference, closed)).simplify(0.03)
    area = area.buffer(_GAP_M, quad_segs=2).buffer(-_GAP_M, quad_segs=2)
    return _without_bare_patches(
        area, [f.polyline for f in features if is_kerb(f) and f.polyline is not None]
    ).simplify(0.03)
