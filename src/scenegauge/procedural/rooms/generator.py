"""`scenegauge synth rooms`. Each room is written as a user's own scene is, and is read back by the same code."""

import math
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.atomic import atomic_path, write_text
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import write_json
from scenegauge.core.producers import Generator, Produced
from scenegauge.core.seeding import digest_of, rng_for
from scenegauge.core.settings import Rules
from scenegauge.formats.media.images import write_image
from scenegauge.formats.media.video import video_writer
from scenegauge.formats.meshes.ply import write_ply
from scenegauge.formats.tables.number_text import matrix_text
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.surfaces import surface_points
from scenegauge.geometry.walkable import walkable_floor
from scenegauge.procedural.rooms.assembly import Assembly, assemble
from scenegauge.procedural.rooms.design import Design, RoomSettings, draw_design
from scenegauge.render.shading import Renderer
from scenegauge.scene.walkthrough import Walk, plan_walk

_SHELL = "wall", "floor", "ceiling"


@dataclass(frozen=True, slots=True, eq=False)
class GeneratedRoom:
    design: Design
    assembly: Assembly
    camera: Camera
    walk: Walk


def generate_room(index: int, seed: int, settings: RoomSettings) -> GeneratedRoom:
    rng = rng_for(seed, "room", index)
    design = draw_design(rng, settings)
    assembly = assemble(design, rng)
    camera = Camera.from_fov(
        settings.image_px, settings.image_px * 3 // 4, math.radians(rng.uniform(68, 78))
    )
    points, _ = surface_points(assembly.mesh.vertices, assembly.mesh.faces, 0.04)
    targets = [
        thing.box for thing in assembly.objects if thing.category not in (*_SHELL, "ceiling light")
    ]
    floor = walkable_floor(points, points[:, 2] < 0.02)
    walk = None
    if floor:
        walk = plan_walk(floor, points, targets, camera, rng, settings.key_views, settings.steps)
    if walk is None:
        raise ScenegaugeError(
            f"room {index} has no floor left to walk on; raise area_m2, or lower clutter"
        )
    return GeneratedRoom(design, assembly, camera, walk)


def _write_geometry(room: GeneratedRoom, folder: Path) -> None:
    mesh = room.assembly.mesh
    classes = ["none", *sorted(set(mesh.categories.values()))]
    class_of = np.array([classes.index(name) for name in mesh.categories.values()], np.uint16)
    columns: dict[str, NDArray[Any]] = dict(
        zip("xyz", mesh.vertices.astype(np.float32).T, strict=True)
    )
    if mesh.colors is not None:
        columns |= dict(zip(("red", "green", "blue"), mesh.colors.T, strict=True))
    columns |= {"class": class_of[mesh.instance_ids], "instance_id": mesh.instance_ids}
    write_ply(folder / "scene.ply", columns, mesh.faces)
    write_text(
        folder / "classes.txt", "".join(f"{number} {name}\n" for number, name in enumerate(classes))
    )
    regions = [
        {"name": space.kind, "outline": space.outline.round(6)} for space in room.design.plan.spaces
    ]
    write_json(
        folder / "scene.json", {"dataset": "generated", "fps": room.walk.fps, "regions": regions}
    )


def _write_truth(room: GeneratedRoom, folder: Path) -> None:
    objects = [
        {
            "instance_id": thing.instance_id,
            "category": thing.category,
            "centroid": thing.box.centre.round(6),
            "axesLengths": thing.box.lengths.round(6),
            "normalizedAxes": thing.box.axes.ravel().round(9),
            "stands_on": room.assembly.supports.get(thing.instance_id),
        }
        for thing in room.assembly.objects
    ]
    counts = Counter(thing.category for thing in room.assembly.objects)
    write_json(
        folder / "truth.json",
        {"area_m2": room.design.plan.area_m2, "counts": counts, "objects": objects},
        0,
    )


def _write_recording(room: GeneratedRoom, folder: Path, settings: RoomSettings) -> None:
    camera = room.camera
    poses = room.walk.poses
    renderer = Renderer(room.assembly.model)
    write_text(folder / "intrinsics.txt", matrix_text(camera.matrix))
    lines = (
        f"{index:06d} {matrix_text(pose.matrix.reshape(1, 16))}" for index, pose in enumerate(poses)
    )
    write_text(folder / "poses.txt", "".join(lines))
    with (
        video_writer(folder / "video.mp4", room.walk.fps, "ultrafast")
        if settings.video
        else nullcontext() as add
    ):
        for index, pose in enumerate(poses):
            image = renderer.render(
                camera, pose, (0.5, 0.5, 0.5), supersample=settings.supersample
            ).color
            write_image(folder / "color" / f"{index:06d}.jpg", image)
            if add:
                add(image)


class RoomGenerator(Generator[RoomSettings]):
    name = "rooms"
    suite = "indoor"

    def settings(self, rules: Rules) -> RoomSettings:
        return RoomSettings()

    def generate(self, index: int, seed: int, output: Path, settings: RoomSettings) -> Produced:
        room = generate_room(index, seed, settings)
        name = f"room_{index:04d}_{digest_of('room', seed, index, length=8)}"
        with atomic_path(output / name) as folder:
            _write_geometry(room, folder)
            _write_truth(room, folder)
            _write_recording(room, folder, settings)
        things = sum(thing.category not in _SHELL for thing in room.assembly.objects)
        return Produced(name, counts={"objects": things, "frames": len(room.walk.poses)})
