"""`scenegauge synth rooms`. Each room is written as a user's own scene is, and is read back by the same code."""

from collections import Counter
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
from scenegauge.formats.meshes.ply import write_ply
from scenegauge.procedural.rooms.assembly import Assembly, assemble
from scenegauge.procedural.rooms.design import Design, draw_design
from scenegauge.procedural.rooms.filming import draw_rig, walk_in, write_recording
from scenegauge.procedural.rooms.own_assets import find_assets
from scenegauge.procedural.rooms.rigs import Rig
from scenegauge.procedural.rooms.settings import RoomSettings
from scenegauge.procedural.rooms.variants.varying import vary
from scenegauge.scene.walkthrough import Walk

_SHELL = "wall", "floor", "ceiling"
# Not drawn, so that any few rooms give their share of pairs on the floor area.
_SAME_WALLS_EVERY = 6


@dataclass(frozen=True, slots=True, eq=False)
class GeneratedRoom:
    design: Design
    assembly: Assembly
    rig: Rig
    walk: Walk


def generate_room(index: int, seed: int, settings: RoomSettings) -> GeneratedRoom:
    rng = rng_for(seed, "room", index)
    design = draw_design(rng, settings)
    assembly = assemble(design)
    rig = draw_rig(rng_for(seed, "rig", index), settings)
    walk = walk_in(assembly, rig, rng_for(seed, "walk", index), settings)
    if walk is None:
        raise ScenegaugeError(
            f"room {index} has no floor left to walk on; raise area_m2, or lower clutter"
        )
    return GeneratedRoom(design, assembly, rig, walk)


def generate_variant(
    original: GeneratedRoom, index: int, variant: int, seed: int, settings: RoomSettings
) -> GeneratedRoom:
    """Variants count from 1, and each is the same however many there are."""
    rig = original.rig

    def plan_walk(design: Design) -> Walk | None:
        return walk_in(assemble(design), rig, rng_for(seed, "walk", index), settings)

    rng = rng_for(seed, "variant", index, variant)
    shifts = (index + variant) % _SAME_WALLS_EVERY != 0
    design, walk = vary(
        original.design, rig.camera, original.walk, plan_walk, rng, settings, shifts
    )
    return GeneratedRoom(design, assemble(design), rig, walk)


def room_name(index: int, seed: int, variant: int = 0) -> str:
    """Without the seed, a name does not tell which variant is the original."""
    keys = (variant,) if variant else ()
    return f"room_{index:04d}_{digest_of('room', seed, index, *keys, length=8)}"


def _write_geometry(room: GeneratedRoom, folder: Path, place: str | None) -> None:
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
    described = {"dataset": "generated", "fps": room.walk.fps, "regions": regions}
    if place:
        described |= {"place": place, "variant": True}
    write_json(folder / "scene.json", described)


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


class RoomGenerator(Generator[RoomSettings]):
    name = "rooms"
    suite = "indoor"

    def settings(self, rules: Rules) -> RoomSettings:
        return RoomSettings()

    def check(self, settings: RoomSettings) -> None:
        find_assets(settings.meshes_folder, settings.textures_folder)

    def generate(self, index: int, seed: int, output: Path, settings: RoomSettings) -> Produced:
        original = generate_room(index, seed, settings)
        # The place has the original's name, so it is known in a set that was made without variants.
        name = room_name(index, seed)
        place = name if settings.variants > 1 else None
        counts: Counter[str] = Counter()
        for variant in range(settings.variants):
            room = original
            if variant:
                room = generate_variant(original, index, variant, seed, settings)
            with atomic_path(output / room_name(index, seed, variant)) as folder:
                _write_geometry(room, folder, place)
                _write_truth(room, folder)
                write_recording(room.assembly, room.rig, room.walk, folder, settings)
            things = sum(thing.category not in _SHELL for thing in room.assembly.objects)
            counts.update(objects=things, frames=len(room.walk.poses))
        if place:
            counts["variants"] = settings.variants
        return Produced(name, counts=dict(counts))
