"""Making a trajectory for a scene that has none: from a scan's own frames, or from a planned walk."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.core.sampling import evenly
from scenegauge.core.seeding import rng_for
from scenegauge.formats.media.images import read_color, read_unchanged
from scenegauge.formats.rooms.trajectory import TrajectoryFrame, write_trajectory
from scenegauge.geometry.boxes import BOX_TRIANGLES, OrientedBox
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.geometry.surfaces import thin_out
from scenegauge.render.raster import rasterise
from scenegauge.render.surfels import drawable
from scenegauge.scans.floors import scan_floor
from scenegauge.scans.rendered import mesh_renderer
from scenegauge.scene.graph import SceneGraph, UprightBox
from scenegauge.scene.mesh import NO_INSTANCE, LabelledMesh
from scenegauge.scene.room import Frame
from scenegauge.scene.walkthrough import Walk, plan_walk, why_no_walk
from scenegauge.suites.grounding.language.labels import NEVER_MENTIONED
from scenegauge.suites.grounding.loop.classes import OTHER_OBJECT, class_of, drawn_class
from scenegauge.suites.grounding.loop.noise import Labeller, noise_of
from scenegauge.suites.grounding.loop.settings import EpisodeSettings
from scenegauge.suites.grounding.places.zones import bottom_m

_MAX_CLOUD_POINTS = 600_000
_FRAMES_PER_KEY_VIEW = 4
_LEAST_POSES = 1200  # of the walk that frames are taken from
_DEPTH_STEPS = 1024  # to a metre; floats that are rounded in binary compress several times better


def solid_box(box: UprightBox) -> OrientedBox:
    return OrientedBox.upright(box.center, box.size, box.heading)


def mesh_of_boxes(graph: SceneGraph) -> LabelledMesh:
    """A stand-in for a scene without geometry: each object's box, and a slab under each room."""
    things = [thing for thing in graph.objects if thing.label not in NEVER_MENTIONED]
    slab = max(graph.object_by_id, default=0) + 1
    floors = [
        OrientedBox.upright((*r.center[:2], bottom_m(r)), (*r.size[:2], 0.02), r.heading)
        for r in graph.regions
    ]
    corners = np.concatenate([box.corners for box in (*map(solid_box, things), *floors)])
    faces = np.concatenate([BOX_TRIANGLES + start for start in range(0, len(corners), 8)])
    ids = np.repeat([thing.id for thing in things] + [slab] * len(floors), 8)
    return LabelledMesh(corners, faces, ids, {slab: "floor"})


def prepared(geometry: LabelledMesh, graph: SceneGraph) -> LabelledMesh:
    names = {**geometry.categories, **{thing.id: thing.label for thing in graph.objects}}
    if len(geometry.faces) or len(geometry.vertices) <= _MAX_CLOUD_POINTS:
        return replace(geometry, categories=names)
    kept = thin_out(geometry.vertices, 0.02, _MAX_CLOUD_POINTS)
    colors = None
    if geometry.colors is not None:
        colors = geometry.colors[kept]
    return LabelledMesh(
        geometry.vertices[kept], geometry.faces, geometry.instance_ids[kept], names, colors
    )


def vertex_classes(mesh: LabelledMesh, graph: SceneGraph) -> IntArray:
    def class_id(key: int) -> int:
        if key == NO_INSTANCE:
            return 0
        if key in graph.object_by_id:
            return drawn_class(graph.object_by_id[key])
        return class_of(mesh.categories.get(key, "")) or OTHER_OBJECT

    present, codes = np.unique(mesh.instance_ids, return_inverse=True)
    return np.asarray(np.array([class_id(key) for key in present.tolist()], np.int32)[codes])


def _look_around(graph: SceneGraph, frames: int) -> list[Pose]:
    """A full turn in the middle of each room."""
    poses = []
    for progress in np.linspace(0, len(graph.regions), frames, endpoint=False):
        region = graph.regions[int(progress)]
        eye = (*region.center[:2], bottom_m(region) + 1.4)
        poses.append(camera_pose(eye, 2 * math.pi * progress, math.radians(-20)))
    return poses


def _frames_of(walk: Walk, frames: int, share: float) -> Walk:
    """Evenly along its first part. Four times as many frames include these."""
    step = share * len(walk.poses) / frames
    return Walk(tuple(walk.poses[int(step * n + 1e-9)] for n in range(frames)), walk.fps / step)


def _walk(
    geometry: LabelledMesh, graph: SceneGraph, camera: Camera, settings: EpisodeSettings, seed: int
) -> Walk:
    floor, points, _ = scan_floor(geometry)
    things = [thing for thing in graph.objects if thing.label not in NEVER_MENTIONED]
    boxes = [solid_box(thing) for thing in things[:500]]
    toured = round(settings.frames / settings.walk_share)
    if settings.key_views:
        keys = max(2, settings.key_views)
        steps = math.ceil(max(_LEAST_POSES, toured) / (keys - 1))
    else:
        steps = max(_FRAMES_PER_KEY_VIEW, math.ceil(toured / 100))
        keys = math.ceil((toured - 1) / steps) + 1
    walk = None
    if floor:
        walk = plan_walk(floor, points, boxes, camera, rng_for(seed, "walk", graph.id), keys, steps)
    if walk is None:
        warn(f"{graph.id}: {why_no_walk(points)}, so the camera turns on the spot in each room")
        return Walk(tuple(_look_around(graph, toured)[: settings.frames]), 5.0)
    if settings.key_views:
        return _frames_of(walk, settings.frames, settings.walk_share)
    return Walk(walk.poses[: settings.frames], walk.fps)


def walk_camera(width: int) -> Camera:
    return Camera(width, width * 3 // 4, width / 2, width / 2, width / 2, width * 3 / 8)


def record_walk(
    folder: Path, geometry: LabelledMesh, graph: SceneGraph, settings: EpisodeSettings, seed: int
) -> None:
    """The walk is planned for all the objects, so it does not favour any episode's target."""
    geometry = prepared(geometry, graph)
    camera = walk_camera(settings.image_width_px)
    walk = _walk(geometry, graph, camera, settings, seed)
    noise = noise_of(settings, seed, graph.id)
    mesh = drawable(geometry)
    renderer = mesh_renderer(mesh)
    labeller = Labeller(mesh, vertex_classes(mesh, graph), noise)

    def shots() -> Iterator[TrajectoryFrame]:
        for number, pose in enumerate(walk.poses):
            view = renderer.render(camera, pose, (0.12, 0.12, 0.13))
            frame = labeller.frame(view.raster, pose)
            rounded = np.round(frame.depth_m * _DEPTH_STEPS)
            depth_m = (rounded / _DEPTH_STEPS).astype(np.float32)
            labels = frame.labels.astype(np.uint8)
            yield TrajectoryFrame(number / walk.fps, pose, view.color, depth_m, labels)

    write_trajectory(folder, camera, shots())


def _as_seen_by(
    camera: Camera, pixels: np.ndarray, taken_with: Camera, interpolation: int
) -> np.ndarray:
    """An image of any size from one lens, as another lens at the same pose would have it."""
    warp = taken_with.resized(pixels.shape[1], len(pixels)).matrix @ np.linalg.inv(camera.matrix)
    return cv2.warpAffine(pixels, warp[:2], camera.size, flags=interpolation | cv2.WARP_INVERSE_MAP)


def record_frames(
    folder: Path,
    frames: Sequence[Frame],
    geometry: LabelledMesh,
    graph: SceneGraph,
    settings: EpisodeSettings,
) -> None:
    """The scan's own poses, colour and depth; labels, and depth where a frame has none, are drawn from its geometry."""
    if not frames:
        raise ScenegaugeError(f"{graph.id} has no posed frames; use trajectory=walk")
    frames = evenly(frames, settings.frames)
    first = frames[0].camera
    mesh = drawable(prepared(geometry, graph))
    camera = first.resized(
        settings.image_width_px, max(1, round(settings.image_width_px * first.height / first.width))
    )
    classes = vertex_classes(mesh, graph)

    def shots() -> Iterator[TrajectoryFrame]:
        for number, frame in enumerate(frames):
            raster = rasterise(mesh.vertices, mesh.faces, camera, frame.world_from_camera)
            depth_m = raster.depth_m
            color = np.zeros((camera.height, camera.width, 3), np.uint8)
            if frame.depth:
                depth_mm = _as_seen_by(
                    camera, read_unchanged(frame.depth), frame.camera, cv2.INTER_NEAREST
                )
                depth_m = depth_mm / np.float32(1000)
            if frame.color:
                color = _as_seen_by(camera, read_color(frame.color), frame.camera, cv2.INTER_LINEAR)
            labels = raster.vertex_labels(classes, empty=0).astype(np.uint8)
            yield TrajectoryFrame(
                number if frame.time_s is None else frame.time_s,
                frame.world_from_camera,
                color,
                depth_m,
                labels,
            )

    write_trajectory(folder, camera, shots())
