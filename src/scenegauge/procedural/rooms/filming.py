"""A hand-held recording of a generated room."""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from numpy.random import Generator

from scenegauge.core.atomic import write_text
from scenegauge.formats.media.images import write_image
from scenegauge.formats.media.video import video_writer
from scenegauge.formats.tables.number_text import matrix_text
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.surfaces import surface_points
from scenegauge.geometry.walkable import walkable_floor
from scenegauge.procedural.rooms.assembly import Assembly
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.render.shading import Renderer
from scenegauge.scene.walkthrough import Walk, plan_walk

_NOT_AIMED_AT = "wall", "floor", "ceiling", "ceiling light"


@dataclass(frozen=True, slots=True)
class Rig:
    """One camera, and the way that it is carried."""

    camera: Camera


def draw_rig(rng: Generator, settings: RoomSettings) -> Rig:
    fov_rad = math.radians(rng.uniform(68, 78))
    return Rig(Camera.from_fov(settings.image_px, settings.image_px * 3 // 4, fov_rad))


def walk_in(assembly: Assembly, rig: Rig, rng: Generator, settings: RoomSettings) -> Walk | None:
    """None if the room has no floor to walk on."""
    points, _ = surface_points(assembly.mesh.vertices, assembly.mesh.faces, 0.04)
    floor = walkable_floor(points, points[:, 2] < 0.02)
    if floor is None:
        return None
    targets = [thing.box for thing in assembly.objects if thing.category not in _NOT_AIMED_AT]
    return plan_walk(floor, points, targets, rig.camera, rng, settings.key_views, settings.steps)


def write_recording(
    assembly: Assembly, rig: Rig, walk: Walk, folder: Path, settings: RoomSettings
) -> None:
    renderer = Renderer(assembly.model)
    write_text(folder / "intrinsics.txt", matrix_text(rig.camera.matrix))
    lines = (
        f"{index:06d} {matrix_text(pose.matrix.reshape(1, 16))}"
        for index, pose in enumerate(walk.poses)
    )
    write_text(folder / "poses.txt", "".join(lines))
    with (
        video_writer(folder / "video.mp4", walk.fps, "ultrafast")
        if settings.video
        else nullcontext() as add
    ):
        for index, pose in enumerate(walk.poses):
            image = renderer.render(
                rig.camera, pose, (0.5, 0.5, 0.5), supersample=settings.supersample
            ).color
            write_image(folder / "color" / f"{index:06d}.jpg", image)
            if add:
                add(image)
