"""What a walk would show and run into, judged by boxes. It only guides the changes: a build checks the frames."""

from collections.abc import Sequence

import numpy as np
import shapely

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.geometry.boxes import CORNER_SIGNS
from scenegauge.geometry.cameras import Camera
from scenegauge.procedural.rooms.pieces import Piece
from scenegauge.procedural.rooms.plans import FloorPlan
from scenegauge.scene.walkthrough import BODY_RADIUS_M, Walk

_STEPPED_OVER_M = 0.1
_OVERHEAD_M = 0.25  # above the camera
_LEAST_IMAGE_SHARE = 0.006
_LEAST_SHOWN = 0.6  # of an object's probes, in one frame
_LEAST_HIDING_M2 = 0.25  # a smaller piece hides nothing
_KEY_VIEWS = 32  # as many as `ingest` samples


def _face_m2(bounds: FloatArray) -> float:
    return float(np.sort(bounds[1] - bounds[0])[1:].prod())


def _are_hidden(eyes: FloatArray, probes: FloatArray, boxes: FloatArray) -> BoolArray:
    """(eyes, probes): whether one of the (boxes, 2, 3) bounds lies between the two."""
    rays = (probes - eyes[:, None])[:, :, None, None] + 1e-9
    reached = (boxes - eyes[:, None, None, None]) / rays
    enters = reached.min(axis=3).max(axis=-1)
    leaves = reached.max(axis=3).min(axis=-1)
    return np.asarray(((enters < leaves) & (enters > 0) & (leaves < 1)).any(axis=-1))


class Sight:
    def __init__(self, plan: FloorPlan, camera: Camera, walk: Walk) -> None:
        self._camera = camera
        places = np.array([pose.translation for pose in walk.poses])
        self._path = shapely.LineString(places[:, :2])
        self._stops = shapely.MultiPoint(places[:, :2])
        self._highest_m = float(places[:, 2].max()) + _OVERHEAD_M
        keys = np.unique(np.linspace(0, len(places) - 1, _KEY_VIEWS).astype(int))
        self._eyes = places[keys]
        self._rotations = np.array([walk.poses[key].rotation for key in keys])
        rooms = [shapely.Polygon(space.outline) for space in plan.spaces]
        doorways = [shapely.box(*each) for each in plan.doorways]
        self._floor = shapely.union_all([*rooms, *doorways]).buffer(0.01)
        shapely.prepare(self._floor)

    @property
    def is_within_the_walls(self) -> bool:
        return bool(self._floor.contains(self._stops.buffer(BODY_RADIUS_M - 0.05)))

    def is_in_the_way(self, piece: Piece) -> bool:
        (x0, y0, bottom), (x1, y1, top) = piece.bounds.tolist()
        if top < _STEPPED_OVER_M or bottom > self._highest_m:
            return False
        return bool(self._path.distance(shapely.box(x0, y0, x1, y1)) < BODY_RADIUS_M)

    def shows(self, piece: Piece, among: Sequence[Piece]) -> bool:
        """Whether one key view has most of it, and large enough."""
        camera = self._camera
        centre = piece.bounds.mean(axis=0)
        probes = centre + 0.35 * CORNER_SIGNS * (piece.bounds[1] - piece.bounds[0])
        in_camera = (probes - self._eyes[:, None]) @ self._rotations
        shown = camera.contains(camera.project(in_camera))
        distances_m = np.linalg.norm(centre - self._eyes, axis=1)
        pixels = 0.5 * _face_m2(piece.bounds) * camera.fx * camera.fy / distances_m**2
        is_large = pixels >= _LEAST_IMAGE_SHARE * camera.width * camera.height
        # A large piece may be seen in parts.
        least = _LEAST_SHOWN if _face_m2(piece.bounds) < 1 else 0.5
        views = np.flatnonzero(is_large & (shown.mean(axis=1) >= least))
        lines = [shapely.LineString([self._eyes[view, :2], centre[:2]]) for view in views]
        views = views[shapely.covers(self._floor, np.array(lines, object))]
        if not len(views):
            return False
        boxes = [
            each.bounds
            for each in among
            if each.shape not in (piece.shape, piece.support)
            and _face_m2(each.bounds) > _LEAST_HIDING_M2
        ]
        hidden = _are_hidden(self._eyes[views], probes, np.array(boxes).reshape(-1, 2, 3))
        return bool((shown[views] & ~hidden).mean(axis=1).max() >= least)
