"""A hand-held recording of a generated room."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from numpy.random import Generator

from scenegauge.core.arrays import Image
from scenegauge.core.atomic import write_text
from scenegauge.core.seeding import rng_for
from scenegauge.formats.media.images import write_image
from scenegauge.formats.media.video import video_writer
from scenegauge.formats.tables.number_text import matrix_text
from scenegauge.geometry.surfaces import surface_points
from scenegauge.geometry.walkable import walkable_floor
from scenegauge.procedural.rooms.assembly import Assembly
from scenegauge.procedural.rooms.rigs import Rig, rig_of
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.render.sensor import smear_between
from scenegauge.render.shading import Renderer
from scenegauge.scene.walkthrough import Walk, plan_walk

_NOT_AIMED_AT = "wall", "floor", "ceiling", "ceiling light", "doorframe", "object"


def draw_rig(rng: Generator, settings: RoomSettings) -> Rig:
    return rig_of(settings.camera, settings.image_px, rng)


def walk_in(assembly: Assembly, rig: Rig, rng: Generator, settings: RoomSettings) -> Walk | None:
    """None if the room has no floor to walk on."""
    points, _ = surface_points(assembly.mesh.vertices, assembly.mesh.faces, 0.04)
    floor = walkable_floor(points, points[:, 2] < 0.02)
    if floor is None:
        return None
    targets = [thing.box for thing in assembly.objects if thing.category not in _NOT_AIMED_AT]
    return plan_walk(
        floor, points, targets, rig.camera, rng, settings.key_views, settings.steps, rig.gait
    )


def _frames(assembly: Assembly, rig: Rig, walk: Walk, supersample: int) -> Iterator[Image]:
    renderer = Renderer(assembly.model)
    # Keyed by the camera, so that two rooms that share one differ only where their contents do.
    rng = rng_for(0, "frames", rig.camera.fx)
    for index, pose in enumerate(walk.poses):
        image = renderer.render(rig.camera, pose, (0.5, 0.5, 0.5), supersample=supersample).color
        if rig.sensor:
            other = walk.poses[index - 1 if index else 1]
            smear_px = smear_between(rig.camera, other, pose, rig.sensor.shutter_s * walk.fps)
            image = rig.sensor.develop(image, rng, smear_px)
        yield image


def write_recording(
    assembly: Assembly, rig: Rig, walk: Walk, folder: Path, settings: RoomSettings
) -> None:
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
        for index, image in enumerate(_frames(assembly, rig, walk, settings.supersample)):
            write_image(folder / "color" / f"{index:06d}.jpg", image)
            if add:
                add(image)
