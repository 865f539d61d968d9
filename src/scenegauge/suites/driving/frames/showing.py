"""How large and how whole each object is in one image."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.render.street.choices import FIELD_OF_VIEW_RAD
from scenegauge.scene.street_graph import VIEW_YAW_DEG, Node, StreetFrame, View

CAMERA_HEIGHT_M = 1.5
Build = Literal["vehicle", "cycle", "person", "cone", "barrier"]
_BUILDS: dict[str, Build] = {
    "Bike": "cycle",
    "Motorcycle": "cycle",
    "Pedestrian": "person",
    "Police_officer": "person",
    "Construction_worker": "person",
    "Wheelchair": "person",
    "Stroller": "person",
    "Animal": "person",
    "Cone": "cone",
    "Warning": "cone",
    "Barrier": "barrier",
}
# How much of its box's outline a rendered body fills when nothing hides it.
_FILL: dict[Build, float] = {
    "vehicle": 0.76,
    "cycle": 0.36,
    "person": 0.46,
    "cone": 0.44,
    "barrier": 0.76,
}
# A photograph's box is marked when between half and all of it is in the image.
_SHARE_AT_THE_EDGE = 0.75
# An annotated box is larger than its object, and a photograph is softer and has deep shadows.
_PHOTO_HEIGHT_SHARE = 0.75
_USUAL_HEIGHT_M = 1.5  # for a graph that gives none


@dataclass(frozen=True, slots=True)
class Showing:
    """By default, an object is as plain as can be."""

    height_px: float = math.inf  # of the whole object, its hidden part included
    share: float = 1.0  # of it that is neither behind something nor outside the image

    def at_worst(self, other: "Showing") -> "Showing":
        return Showing(min(self.height_px, other.height_px), min(self.share, other.share))


def build_of(type_name: str) -> Build:
    return _BUILDS.get(type_name, "vehicle")


def ego_camera(
    ego: Node, heading_rad: float, view: View, width: int, height: int
) -> tuple[Camera, Pose]:
    """That of a rendered frame, with its `world_from_camera`."""
    pose = camera_pose((*ego.pos, CAMERA_HEIGHT_M), heading_rad + math.radians(VIEW_YAW_DEG[view]))
    return Camera.from_fov(width, height, FIELD_OF_VIEW_RAD), pose


def _of_silhouette(node: Node, pixels: int, camera: Camera, camera_from_world: Pose) -> Showing:
    import cv2

    height_m = node.height or _USUAL_HEIGHT_M
    corners = camera_from_world.apply(
        np.array([(x, y, z) for x, y in node.bbox for z in (0, height_m)])
    )
    depths_m = corners[:, 2]
    height_px = camera.fy * height_m / max(float(depths_m.mean()), 0.1)
    if depths_m.min() <= 0.1:
        return Showing(height_px, 0.0)
    outline = cv2.convexHull(camera.project(corners).astype(np.float32))
    whole = _FILL[build_of(node.type)] * cv2.contourArea(outline)
    return Showing(height_px, min(1.0, pixels / max(whole, 1)))


def _of_rectangle(box: FloatArray, pixels: int, width: int) -> Showing:
    left, top, right, bottom = box.astype(int).tolist()
    free = min(1.0, pixels / max((right - left) * (bottom - top), 1))
    # What stays free of a partly covered rectangle is often just its empty rim.
    share = free**2
    if left <= 0 or right >= width - 1:
        share *= _SHARE_AT_THE_EDGE
    return Showing(_PHOTO_HEIGHT_SHARE * (bottom - top), share)


@dataclass(frozen=True, slots=True)
class Coverage:
    """The pixels that each of a graph's objects has in one image."""

    frame: StreetFrame
    view: View
    pixels: IntArray
    camera: Camera
    world_from_camera: Pose

    @classmethod
    def of(cls, frame: StreetFrame, view: View) -> "Coverage":
        sight = frame.sights[view]
        if sight.rendering is not None:
            made = sight.rendering
            return cls(frame, view, made.pixel_counts, made.camera, made.world_from_camera)
        owners = sight.owners()
        pixels = np.bincount(owners[owners >= 0], minlength=len(frame.graph.objects))
        # An episode folder names no camera, so it is taken to have the published one.
        ego = frame.graph.ego
        height, width = owners.shape
        return cls(frame, view, pixels, *ego_camera(ego, ego.rectangle()[2], view, width, height))

    def showings(self, rows: Iterable[int]) -> dict[int, Showing]:
        boxes = self.frame.sights[self.view].boxes
        camera_from_world = self.world_from_camera.inverse()
        found = {}
        for row in rows:
            pixels = int(self.pixels[row])
            if row in boxes:
                found[row] = _of_rectangle(boxes[row], pixels, self.camera.width)
            else:
                node = self.frame.graph.objects[row]
                found[row] = _of_silhouette(node, pixels, self.camera, camera_from_world)
        return found
