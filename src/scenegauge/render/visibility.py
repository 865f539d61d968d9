"""What each frame shows of each object: its mask, 2D box, pixel count and the share of it that is in sight."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.geometry.surfaces import face_areas, spread_on_faces
from scenegauge.render.raster import project_points, rasterise
from scenegauge.render.surfels import drawable
from scenegauge.scene.mesh import NO_INSTANCE, LabelledMesh
from scenegauge.scene.room import RoomObject, Sighting

PROBES_PER_OBJECT = 343
_SAME_SURFACE_M = 0.05
_BOX_MARGIN_M = 0.03  # depth noise, and boxes drawn a little tight
_FLOOR_CLEARANCE_M = 0.05


@dataclass(frozen=True, slots=True, eq=False)
class FrameVisibility:
    """One frame, at the camera's size."""

    mask: IntArray  # instance ids, `NO_INSTANCE` for none
    depth_m: FloatArray
    # (objects, PROBES_PER_OBJECT): which of the points spread over each object are in sight.
    probes_seen: BoolArray


class Observer(Protocol):
    instance_ids: Sequence[int]

    def look(
        self, camera: Camera, world_from_camera: Pose, measured_depth_m: FloatArray | None
    ) -> FrameVisibility: ...


def _probe_depths(
    probes: FloatArray, camera: Camera, world_from_camera: Pose
) -> tuple[FloatArray, tuple[IntArray, IntArray], BoolArray]:
    """Depth, pixel (rows, columns) and whether it is on the image, for (objects, probes, 3) points."""
    points, pixels = project_points(probes.reshape(-1, 3), camera, world_from_camera, 0.02)
    inside = camera.contains(pixels)
    shape = probes.shape[:2]
    columns, rows = np.where(inside[:, None], pixels + 0.5, 0).astype(int).T
    return (
        points[:, 2].reshape(shape),
        (rows.reshape(shape), columns.reshape(shape)),
        inside.reshape(shape),
    )


class MeshObserver:
    """Sight from labelled geometry. A probe is in sight when its pixel shows its object at about its depth."""

    def __init__(self, mesh: LabelledMesh) -> None:
        self._mesh = drawable(mesh)
        members = mesh.vertices_by_instance()
        self.instance_ids: Sequence[int] = list(members)
        owners = mesh.instance_ids[mesh.faces[:, 0]]
        order = np.argsort(owners, kind="stable")
        areas = face_areas(mesh.vertices, mesh.faces)
        owners = owners[order]
        self._probes = np.zeros((len(members), PROBES_PER_OBJECT, 3))
        for probes, (instance_id, vertices) in zip(self._probes, members.items(), strict=True):
            own = order[slice(*np.searchsorted(owners, [instance_id, instance_id + 1]))]
            if areas[own].sum() > 0:
                probes[:] = spread_on_faces(
                    mesh.vertices, mesh.faces[own], areas[own], PROBES_PER_OBJECT
                )[0]
            else:
                probes[:] = mesh.vertices[
                    vertices[np.linspace(0, len(vertices) - 1, PROBES_PER_OBJECT).astype(int)]
                ]

    def look(
        self, camera: Camera, world_from_camera: Pose, measured_depth_m: FloatArray | None = None
    ) -> FrameVisibility:
        raster = rasterise(self._mesh.vertices, self._mesh.faces, camera, world_from_camera)
        mask = raster.vertex_labels(self._mesh.instance_ids, NO_INSTANCE)
        depth_m = raster.depth_m
        probe_m, pixels, inside = _probe_depths(self._probes, camera, world_from_camera)
        own_pixel = mask[pixels] == np.array(self.instance_ids, int)[:, None]
        return FrameVisibility(
            mask, depth_m, inside & own_pixel & (probe_m <= depth_m[pixels] + _SAME_SURFACE_M)
        )


def label_by_boxes(points: FloatArray, objects: Sequence[RoomObject], floor_m: float) -> IntArray:
    """The instance of each (N, 3) point: the smallest box that holds it. The floor under a box belongs to none."""
    labels = np.full(len(points), NO_INSTANCE, np.int32)
    x, y, z = np.ascontiguousarray(points.T)
    for thing in sorted(objects, key=lambda thing: -float(thing.box.lengths.prod())):
        low, high = thing.box.bounds
        low = low - 2 * _BOX_MARGIN_M
        high = high + 2 * _BOX_MARGIN_M
        near = (
            (x >= low[0])
            & (x <= high[0])
            & (y >= low[1])
            & (y <= high[1])
            & (z > floor_m + _FLOOR_CLEARANCE_M)
        )
        indices = np.flatnonzero(near)
        labels[indices[thing.box.contains(points[indices], _BOX_MARGIN_M)]] = thing.instance_id
    return labels


def _grid_in(box: OrientedBox) -> FloatArray:
    steps = (np.indices((7, 7, 7)).reshape(3, -1).T - 3) / 7
    points: FloatArray = box.centre + (steps * box.lengths) @ box.axes
    return points


class BoxObserver:
    """Sight from boxes and depth, where points have no labels. A pixel belongs to the box that holds its point.

    Probes fill each box, and one is in sight unless something other than its object stands in front of it.
    """

    def __init__(self, objects: Sequence[RoomObject], floor_m: float, mesh: LabelledMesh) -> None:
        self._objects = objects
        self._floor_m = floor_m
        self._mesh = mesh
        self._drawable: LabelledMesh | None = None
        self.instance_ids: Sequence[int] = [thing.instance_id for thing in objects]
        grids = [_grid_in(thing.box) for thing in objects]
        self._probes = np.array(grids).reshape(-1, PROBES_PER_OBJECT, 3)

    def look(
        self, camera: Camera, world_from_camera: Pose, measured_depth_m: FloatArray | None
    ) -> FrameVisibility:
        depth_m = measured_depth_m
        if depth_m is None:
            self._drawable = self._drawable or drawable(self._mesh)
            depth_m = rasterise(
                self._drawable.vertices, self._drawable.faces, camera, world_from_camera
            ).depth_m
        rows, columns = np.nonzero(depth_m > 0)
        points = world_from_camera.apply(
            camera.unproject(np.column_stack([columns, rows]), depth_m[rows, columns])
        )
        mask = np.full(depth_m.shape, NO_INSTANCE, np.int32)
        mask[rows, columns] = label_by_boxes(points, self._objects, self._floor_m)
        probe_m, pixels, inside = _probe_depths(self._probes, camera, world_from_camera)
        own_pixel = mask[pixels] == np.array(self.instance_ids, int)[:, None]
        return FrameVisibility(mask, depth_m, inside & (own_pixel | (probe_m <= depth_m[pixels])))


@kernel
def _measure(mask: IntArray, out: IntArray) -> None:
    for row in range(mask.shape[0]):
        start = 0
        for end in range(1, mask.shape[1] + 1):
            n = mask[row, start]
            if end < mask.shape[1] and mask[row, end] == n:
                continue
            if n >= 0:
                out[n, 0], out[n, 1] = min(out[n, 0], start), min(out[n, 1], row)
                out[n, 2], out[n, 3] = max(out[n, 2], end - 1), row
                out[n, 4] += end - start
            start = end


def sightings_in(mask: IntArray, seen_share: dict[int, float]) -> tuple[Sighting, ...]:
    """Every instance that has a pixel in the mask, in the order of their ids."""
    measured = np.zeros((int(mask.max(initial=0)) + 1, 5), np.int64)
    measured[:, :2] = max(mask.shape)
    _measure(np.require(mask, np.int32, ("C", "W")), measured)
    rows = ((int(n), *measured[n].tolist()) for n in np.flatnonzero(measured[:, 4]))
    return tuple(
        Sighting(n, (x0, y0, x1, y1), pixels, seen_share.get(n))
        for n, x0, y0, x1, y1, pixels in rows
    )


def shares(instance_ids: Sequence[int], probes_seen: BoolArray) -> dict[int, float]:
    return dict(zip(instance_ids, np.round(probes_seen.mean(axis=1), 3).tolist(), strict=True))
