"""Where buildings can stand: in rows along the streets, clear of the map and of everything that moves.

The lots follow the map alone. A track only sets back or removes the buildings that it touches, so two scenarios that
differ in one road user look alike everywhere else.
"""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.random import Generator
from shapely.geometry.base import BaseGeometry

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.geometry.rectangles import corners_of
from scenegauge.render.street.ground import Ground
from scenegauge.render.street.signals import Signal
from scenegauge.scene.traffic import Scenario

# From the ego's path. A lot that touches the reach lies wholly where `Ground` knows the map.
_REACH_M = 150.0
_KNOWN_M = 200.0
_ROW_SETBACKS_M = 5.0, 31.0  # from the paved area
_FRONTAGE_M = 9.0, 26.0
_DEPTH_M = 11.0, 20.0
_LEAST_SIDE_M = 6.0
_UNMAPPED_HALF_STREET_M = 7.0
_FROM_MAP_M = 2.5
_FROM_EGO_M = 6.0
_FROM_OTHERS_M = 1.0
_CHASE_M = 9.0  # behind the ego, where another camera may be
# Where a map or a log ends, the street and its traffic go on.
_ONWARD_M = 80.0
_ONWARD_S = 4.0
_SIMPLIFIED_M = 0.2
# Pairs of shares of a lot's depth, from its front: what is tried, in turn, where the whole does not fit.
_CUTS = (0.0, 1.0), (0.2, 1.0), (0.0, 0.6), (0.45, 1.0)


def _tree(rectangles: FloatArray) -> shapely.STRtree:
    return shapely.STRtree(np.asarray(shapely.polygons(corners_of(rectangles))))


class _Obstacles:
    """Shapes, each with the distance that buildings keep from it."""

    def __init__(self) -> None:
        self._shapes: list[BaseGeometry] = []
        self._gaps_m: list[float] = []

    def add(self, shapes: Sequence[BaseGeometry], gap_m: float) -> None:
        self._shapes += list(shapes)
        self._gaps_m += [gap_m] * len(shapes)

    def add_line(self, points: FloatArray, gap_m: float) -> None:
        line = shapely.LineString(points if len(points) > 1 else points[[0, 0]])
        simple = line.simplify(_SIMPLIFIED_M, preserve_topology=False)
        self.add([simple if simple.length else shapely.Point(points[0])], gap_m + _SIMPLIFIED_M)

    def add_segments(self, ends: FloatArray, gap_m: float) -> None:
        # Where both ends are the same, the hull is a point.
        self.add(np.asarray(shapely.convex_hull(shapely.multipoints(ends))).tolist(), gap_m)

    def touch(self, rectangles: FloatArray) -> BoolArray:
        tree = _tree(rectangles)
        touched = np.zeros(len(rectangles), bool)
        if self._shapes:
            touched[tree.query(self._shapes, "dwithin", self._gaps_m)[1]] = True
        return touched


def _forward(headings_rad: FloatArray) -> FloatArray:
    return np.stack([np.cos(headings_rad), np.sin(headings_rad)], axis=-1)


def _ego_poses(scenario: Scenario) -> FloatArray:
    tracks = scenario.tracks
    poses = np.column_stack([tracks.xy_m[scenario.ego], tracks.heading_rad[scenario.ego]])
    return np.asarray(poses[tracks.valid[scenario.ego]])


def _unmapped_street(ego: FloatArray, onward_m: float) -> BaseGeometry:
    """The ego's path, drawn out at both ends, stands in for a map."""
    first, last = ego[[0, -1], :2] + _forward(ego[[0, -1], 2]) * [[-onward_m], [onward_m]]
    line = shapely.LineString([first, *ego[:, :2], last]).simplify(0.5)
    return line.buffer(_UNMAPPED_HALF_STREET_M, quad_segs=2)


def _dead_ends(ground: Ground) -> FloatArray:
    """(K, 2, 2) segments that carry on the lanes which run off the map."""
    lanes = [f.polyline for f in ground.features if f.is_lane and f.polyline is not None]
    pairs = np.array([lane[at] for lane in lanes for at in ([1, 0], [-2, -1])]).reshape(-1, 2, 2)
    ends = pairs[:, 1]
    onward = _forward(np.arctan2(*(ends - pairs[:, 0]).T[::-1]))
    is_dead = ~shapely.contains_xy(ground.road, ends + 6 * onward)
    return np.stack([ends, ends + _ONWARD_M * onward], axis=1)[is_dead]


def _map_obstacles(ground: Ground, street: BaseGeometry) -> _Obstacles:
    obstacles = _Obstacles()
    obstacles.add([street], _FROM_MAP_M)
    for feature in ground.features:
        if feature.polygon is not None and len(feature.polygon) > 2:
            obstacles.add([shapely.Polygon(feature.polygon)], _FROM_OTHERS_M)
        if feature.polyline is not None and not feature.is_lane:
            obstacles.add_line(feature.polyline, _FROM_OTHERS_M)
    if ground.road is not None:
        obstacles.add_segments(_dead_ends(ground), 2 + _FROM_MAP_M)
    return obstacles


def _traffic_obstacles(scenario: Scenario, signals: Sequence[Signal]) -> _Obstacles:
    obstacles = _Obstacles()
    tracks = scenario.tracks
    for row in np.flatnonzero(tracks.valid.any(axis=1)):
        valid = tracks.valid[row]
        path = tracks.xy_m[row, valid]
        later = path[-1] + _ONWARD_S * tracks.velocity_mps[row, valid][-1]
        radius_m = np.hypot(*tracks.size_m[row, valid, :2].T).max() / 2
        gap_m = max(radius_m + _FROM_OTHERS_M, _FROM_EGO_M * (row == scenario.ego))
        obstacles.add_line(np.vstack([path, later]), gap_m)
    ego = _ego_poses(scenario)
    obstacles.add_line(ego[:, :2] - _CHASE_M * _forward(ego[:, 2]), _FROM_MAP_M)
    for signal in signals:
        obstacles.add_line(np.array([signal.line[:2], signal.head[:2]]), _FROM_MAP_M)
    return obstacles


def _row_fronts(street: BaseGeometry, setback_m: float) -> FloatArray:
    """(K, 2, 2) straight stretches at this distance from the street, which lies on their right."""
    grown = street.buffer(setback_m, quad_segs=2).simplify(0.9)
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(grown, exterior_cw=True)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    return np.asarray(np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]])


def _divided(fronts: FloatArray, rng: Generator) -> FloatArray:
    """(K, 5) lots side by side on the left of each front, heading along it."""
    spans = fronts[:, 1] - fronts[:, 0]
    lengths_m = np.hypot(*spans.T)
    counts = np.maximum(np.round(lengths_m / np.mean(_FRONTAGE_M)), 1).astype(int)
    counts[lengths_m < _LEAST_SIDE_M] = 0
    front = np.repeat(np.arange(len(fronts)), counts)
    drawn = rng.uniform(*_FRONTAGE_M, len(front))
    shares = drawn / np.bincount(front, drawn)[front]
    # Each front's shares add up to one, so the fraction of their running sum is a place on the front.
    middles = (np.cumsum(shares) - shares / 2) % 1
    widths_m = shares * lengths_m[front]
    gaps_m = np.maximum(rng.uniform(-0.5, 0.3, len(front)) * widths_m, 0.1)
    depths_m = rng.uniform(*_DEPTH_M, len(front))
    aside_m = depths_m / 2 + 3 * rng.random(len(front)) ** 2
    headings = np.arctan2(spans[front, 1], spans[front, 0])
    centres = fronts[front, 0] + spans[front] * middles[:, None]
    centres += _forward(headings + np.pi / 2) * aside_m[:, None]
    return np.column_stack([centres, headings, widths_m - gaps_m, depths_m])


def _cut(lots: FloatArray, front: float, back: float) -> FloatArray:
    cut = lots.copy()
    cut[:, :2] += _forward(lots[:, 2] + np.pi / 2) * lots[:, 4:] * (front + back - 1) / 2
    cut[:, 4] *= back - front
    return cut


def _fitted(lots: FloatArray, obstacles: _Obstacles) -> tuple[FloatArray, BoolArray]:
    """The first part of each lot that is free, and whether there is one."""
    options = np.stack([_cut(lots, *shares) for shares in _CUTS])
    touched = obstacles.touch(options.reshape(-1, 5)).reshape(options.shape[:2])
    is_free = ~touched & (options[..., 3:].min(axis=2) >= _LEAST_SIDE_M)
    return options[is_free.argmax(axis=0), np.arange(len(lots))], is_free.any(axis=0)


def _apart(lots: FloatArray) -> FloatArray:
    """Of lots that overlap, the earliest."""
    tree = _tree(lots)
    pairs = tree.query(tree.geometries, "intersects")
    kept = np.ones(len(lots), bool)
    for one, other in sorted(pairs.T.tolist()):
        if one < other and kept[one]:
            kept[other] = False
    return lots[kept]


def lots_along_streets(scenario: Scenario, ground: Ground, rng: Generator) -> FloatArray:
    """(K, 5) rectangles off the map. Each heads along its street, which lies on its right."""
    ego = _ego_poses(scenario)
    if not len(ego):
        return np.zeros((0, 5))
    lined = street = ground.road
    if lined is None or street is None:
        lined = _unmapped_street(ego, _REACH_M)
        street = _unmapped_street(ego, 2 * _REACH_M)
    # A map can hold a whole district, or a lane of any length.
    known = shapely.box(*ego[:, :2].min(axis=0) - _KNOWN_M, *ego[:, :2].max(axis=0) + _KNOWN_M)
    street = street.intersection(known)
    lined = lined.intersection(known).simplify(0.5)
    lots = np.concatenate([_divided(_row_fronts(lined, each), rng) for each in _ROW_SETBACKS_M])
    surroundings = _Obstacles()
    surroundings.add_line(ego[:, :2], _REACH_M)
    lots, fits = _fitted(lots[surroundings.touch(lots)], _map_obstacles(ground, street))
    return _apart(lots[fits])


def footprints_on(
    lots: FloatArray, scenario: Scenario, signals: Sequence[Signal], keep_clear: FloatArray
) -> tuple[FloatArray, IntArray]:
    """(B, 5) rectangles that leave room for the traffic and the lights, and the lot of each."""
    if not len(lots):
        return lots, np.zeros(0, int)
    obstacles = _traffic_obstacles(scenario, signals)
    obstacles.add_segments(keep_clear, _FROM_OTHERS_M)
    footprints, fits = _fitted(lots, obstacles)
    return footprints[fits], np.flatnonzero(fits)
