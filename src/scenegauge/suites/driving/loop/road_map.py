"""What the map near a route says. Each part is worked out when it is first needed, and then kept."""

import math
from collections import defaultdict
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.polylines import arc_lengths, directions, joining_curve, resampled
from scenegauge.scene.road_area import features_near_ego, road_area
from scenegauge.scene.traffic import MapFeature, Scenario

HALF_LANE_M = 1.8
_SPACING_M = 0.5
_MOST_POINTS = 5000  # of one line


def _missing_connectors(lanes: list[MapFeature]) -> list[MapFeature]:
    """The published nuScenes scenarios name the lanes across a junction, but leave them out."""
    known = {lane.id for lane in lanes}
    entered: dict[str, list[MapFeature]] = defaultdict(list)
    for lane in lanes:
        for name in set(lane.entries) - known:
            entered[name].append(lane)
    connectors = []
    for lane in lanes:
        for name in lane.exits:
            for after in entered.pop(name, [])[:1]:
                ends = [resampled(each.centre_line, 1.0) for each in (lane, after)]
                if all(arc_lengths(end)[-1] > 0 for end in ends):
                    line = joining_curve(*ends)
                    connectors.append(
                        MapFeature(name, lane.type, line, None, (lane.id,), (after.id,))
                    )
    return connectors


class LanePoints:
    """Points along lanes and a route, each with the way in which it is driven."""

    def __init__(self, lanes: list[MapFeature], route: FloatArray) -> None:
        lines = [
            resampled(line, max(_SPACING_M, arc_lengths(line)[-1] / _MOST_POINTS))
            for line in (*(lane.centre_line for lane in lanes), route)
        ]
        self._ways = np.concatenate([directions(line) for line in lines])
        self._tree = KDTree(np.concatenate(lines))

    def agreements(self, poses: FloatArray, reach_m: float) -> list[FloatArray]:
        """For each x, y and heading: the cosine of its angle to the lines, at each point within reach."""
        found = self._tree.query_ball_point(poses[:, :2], reach_m)
        return [
            self._ways[near] @ (math.cos(heading), math.sin(heading))
            for near, heading in zip(found, poses[:, 2].tolist(), strict=True)
        ]


class RoadMap:
    def __init__(self, scenario: Scenario, route: FloatArray) -> None:
        self._scenario = scenario
        self._route = route

    @cached_property
    def features(self) -> list[MapFeature]:
        return features_near_ego(self._scenario)

    @cached_property
    def lanes(self) -> list[MapFeature]:
        return [feature for feature in self.features if feature.is_lane]

    @cached_property
    def road(self) -> BaseGeometry | None:
        """The paved area; None without lanes."""
        road = road_area(self.features)
        shapely.prepare(road)
        return road

    @cached_property
    def joined_lanes(self) -> list[MapFeature]:
        """The lanes, and a smooth curve for each connector that they name but the map lacks."""
        return [*self.lanes, *_missing_connectors(self.lanes)]

    @cached_property
    def mapped_ways(self) -> LanePoints:
        return LanePoints(self.lanes, self._route)

    @cached_property
    def ways(self) -> LanePoints:
        return LanePoints(self.joined_lanes, self._route)
