"""The study with four walls, and what a camera sees in it."""

import math

import numpy as np

from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import camera_pose
from scenegauge.render.raster import rasterise
from scenegauge.suites.grounding import Mixture
from scenegauge.suites.grounding.loop.classes import OTHER_OBJECT, class_of
from scenegauge.suites.grounding.loop.recording import mesh_of_boxes
from tests.suites.grounding.helpers import room_of, study, thing

CAMERA = Camera.from_fov(160, 120, math.pi / 2)
BOUNDS = (-0.03, -0.02, -0.51), (6, 5, 3.3)
WALLS = [((0, 2.5), (0.05, 5)), ((6, 2.5), (0.05, 5)), ((3, 0), (6, 0.05)), ((3, 5), (6, 0.05))]
ROOM = room_of(
    *study().objects, *(thing(10 + n, "panel", (*at, 1.4), (*size, 2.8)) for n, (at, size) in enumerate(WALLS))
)
MESH, BED, EMPTY_CORNER = mesh_of_boxes(ROOM), ROOM.object_by_id[4], (5, 1, 0.5)
TOWARDS_CORNER, TOWARDS_BED = camera_pose((3, 2.3, 1.5), -0.8, -0.4), camera_pose((3.5, 1.5, 1.5), 1.35, -0.45)
UPWARDS = camera_pose((5, 4, 2.7), 0, 1.5)  # it shows nothing


def frame(pose, camera=CAMERA):
    names = {each.id: each.label for each in ROOM.objects} | MESH.categories
    classes = np.array([class_of(names[key]) or OTHER_OBJECT for key in MESH.instance_ids])
    raster = rasterise(MESH.vertices, MESH.faces, camera, pose)
    return camera, pose, raster.depth_m, raster.vertex_labels(classes, empty=0).astype(np.uint8)


def at(point, sigma_m=0.35):
    return Mixture.gaussian(point, sigma_m**2 * np.eye(3))
