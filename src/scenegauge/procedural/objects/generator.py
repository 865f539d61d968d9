"""`synth objects`. One scene is a sequence in each of the sets: the object alone, in a pile, and from further away."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from msgspec import Meta
from threadpoolctl import threadpool_limits

from scenegauge.core.errors import InputError, unknown_name
from scenegauge.core.jsonio import write_json
from scenegauge.core.notices import warn
from scenegauge.core.producers import Generator, Produced
from scenegauge.core.seeding import digest_of, rng_for
from scenegauge.core.settings import Rules, Settings
from scenegauge.formats.folders import IMAGE_SUFFIXES, files_with
from scenegauge.formats.meshes.textured_mesh import find_meshes
from scenegauge.formats.nonrigid.geometry import write_camera, write_geometry
from scenegauge.formats.nonrigid.pairs import PAIRS, Pair, write_pairs
from scenegauge.formats.nonrigid.views import BACKGROUND_ID, write_view
from scenegauge.procedural.objects.arranging import arrange, rest_mesh
from scenegauge.procedural.objects.capture_setup import CaptureSetup
from scenegauge.procedural.objects.conditions import (
    Plan,
    ViewCondition,
    is_relit,
    published_plan,
)
from scenegauge.procedural.objects.crumpling import crumpled
from scenegauge.procedural.objects.handheld import handheld
from scenegauge.procedural.objects.object_models import ObjectModel, load_thing, package
from scenegauge.procedural.objects.viewpoints import Framing

_SETS = {"single": "single_obj", "multiple": "multiple_obj", "scale": "scale"}
_Share = Annotated[float, Meta(ge=0, le=1)]


class ObjectSettings(Settings, frozen=True, kw_only=True):
    meshes_folder: str | None = None  # or a single file
    backgrounds_folder: str | None = None
    sets: str | list[str] = "single,multiple,scale"
    splits: str | list[str] = ""  # empty: every published split
    pairs: Literal["all", "first"] = "all"  # of a sequence in each split
    image_px: Annotated[int, Meta(ge=64, le=2048)] = 512
    camera: Literal["mixed", "clean"] = "mixed"
    pile_size: Annotated[int, Meta(ge=2, le=20)] = 5
    strength: Annotated[float, Meta(ge=0, le=2)] = 1.0
    train_share: _Share = 0.2  # of the sequences
    train_mesh_share: _Share | None = None  # of the user's meshes; None: as `train_share`

    formerly: ClassVar[Mapping[str, object]] = {"camera": "clean"}


def _listed(names: str | list[str]) -> list[str]:
    return [
        name.strip()
        for name in (names.split(",") if isinstance(names, str) else names)
        if name.strip()
    ]


def _plans(settings: ObjectSettings) -> dict[str, Plan]:
    kinds = _listed(settings.sets) or list(_SETS)
    wanted = _listed(settings.splits)
    for kind in kinds:
        if kind not in _SETS:
            raise unknown_name("set", kind, _SETS)
    known = {name for kind in kinds for name in published_plan(kind)}
    for name in wanted:
        if name not in known:
            raise unknown_name("split", name, known)
    most = None if settings.pairs == "all" else 1
    plans = {
        kind: {
            name: pairs[:most]
            for name, pairs in published_plan(kind).items()
            if not wanted or name in wanted
        }
        for kind in kinds
    }
    return {kind: plan for kind, plan in plans.items() if plan}


def _mesh_pools(settings: ObjectSettings) -> dict[str, dict[str, Path]]:
    """Part -> name -> file. The parts share no mesh, and no seed changes them."""
    root = Path(settings.meshes_folder or "")
    named = {
        path.relative_to(root if root.is_dir() else root.parent).as_posix(): path
        for path in find_meshes(root)
    }
    order = sorted(named, key=digest_of)
    if settings.train_mesh_share is None:
        share = settings.train_share
    else:
        share = settings.train_mesh_share
    count = round(share * len(order))
    if 0 < share < 1:
        count = min(max(count, 1), len(order) - 1)
    parts = {"train": order[:count], "test": order[count:]}
    return {part: {name: named[name] for name in sorted(names)} for part, names in parts.items()}


def _cast(
    index: int, seed: int, settings: ObjectSettings, count: int
) -> tuple[str, int, list[ObjectModel]]:
    """The part that a scene belongs to, its number there, and `count` different objects, or as many as there are."""
    pools = None
    if settings.meshes_folder:
        pools = _mesh_pools(settings)
    share = settings.train_share
    if pools is not None and 0 < share < 1 and not all(pools.values()):
        share = 0 if pools["test"] else 1
        warn(
            f"training and test sets cannot share meshes, so every sequence is for {'training' if share else 'test'}"
        )
    trained = math.floor(index * share + 1e-9)
    if math.floor((index + 1) * share + 1e-9) > trained:
        part = "train"
        number = trained
    else:
        part = "test"
        number = index - trained
    if pools is None:
        keys = [("package", part, number, place) for place in range(count)]
        return (
            part,
            number,
            [package(f"package-{digest_of(seed, key)}", rng_for(seed, key)) for key in keys],
        )
    names = list(pools[part])
    if not names:
        raise InputError(
            settings.meshes_folder or "", f"train_mesh_share leaves no mesh for the {part} sets"
        )
    first = names.pop(number % len(names))
    things = [load_thing(pools[part][first], first)]
    for other in rng_for(seed, "company", part, number).permutation(len(names)):
        if len(things) == count:
            break
        try:
            things.append(load_thing(pools[part][names[other]], names[other]))
        except InputError as error:  # it fails its own scene, and need not fail this one
            warn(f"left out of piles: {error}")
    return part, number, things


def _backgrounds(settings: ObjectSettings) -> list[Path]:
    if not settings.backgrounds_folder:
        return []
    found = files_with(Path(settings.backgrounds_folder), IMAGE_SUFFIXES)
    if not found:
        raise InputError(settings.backgrounds_folder, "is not a folder of images")
    return found


def _write_sequence(
    folder: Path,
    sequence: str,
    kind: str,
    things: list[ObjectModel],
    shots: set[ViewCondition],
    key: str,
    settings: ObjectSettings,
) -> None:
    placed = arrange(things, rng_for(0, key, "arrangement"))
    studio = rng_for(0, key, "studio")
    framing = Framing.drawn(*rest_mesh(placed), len(things) > 1, studio)
    arrangement = crumpled(placed, framing, kind, settings.strength, rng_for(0, key, "crumpling"))
    setup = CaptureSetup(arrangement, framing, settings.image_px, _backgrounds(settings), studio)
    for shot in sorted(
        shots, key=lambda shot: (shot.level, is_relit(kind, shot.scenario), shot.scenario)
    ):
        relit = is_relit(kind, shot.scenario)
        pose = framing.pose(kind, shot.scenario)
        images = setup.render(shot.level, relit, pose)
        if settings.camera == "mixed":
            images = replace(images, color=handheld(images.color, key, shot))
        write_view(folder / shot.path(sequence), images)
        write_camera(folder / shot.path(sequence), sequence, shot.level, setup.camera, pose)
    write_geometry(
        folder / sequence, arrangement.levels, arrangement.mesh.faces, arrangement.instances
    )
    names = {str(BACKGROUND_ID + 1 + number): thing.name for number, thing in enumerate(things)}
    write_json(folder / sequence / "objects.json", names)


def _pairs_of(
    sequences: list[str], shots: list[tuple[ViewCondition, ViewCondition]]
) -> Iterator[Pair]:
    return (
        (first.path(sequence), second.path(sequence))
        for sequence in sequences
        for first, second in shots
    )


class ObjectGenerator(Generator[ObjectSettings]):
    name = "objects"
    suite = "matching"
    default_count = 5

    def settings(self, rules: Rules) -> ObjectSettings:
        return ObjectSettings(camera="clean" if rules == "published" else "mixed")

    def generate(self, index: int, seed: int, output: Path, settings: ObjectSettings) -> Produced:
        plans = _plans(settings)
        counts = Counter[str]()
        with threadpool_limits(1):  # sums must not depend on the number of threads
            part, number, things = _cast(
                index, seed, settings, settings.pile_size - 1 if "multiple" in plans else 1
            )
            sequence = f"sequence_{number:03d}"
            # Two copies of the scene's own object are dropped last, so that both show.
            pile = [
                things[place % len(things)] for place in range(1, settings.pile_size - 1)
            ] + 2 * things[:1]
            for kind, plan in plans.items():
                shots = {shot for pairs in plan.values() for pair in pairs for shot in pair}
                folder = output / f"{part}_{_SETS[kind]}"
                key = digest_of(seed, part, number, kind, length=32)
                _write_sequence(
                    folder,
                    sequence,
                    kind,
                    pile if kind == "multiple" else pile[-1:],
                    shots,
                    key,
                    settings,
                )
                counts.update({"views": len(shots), f"{part}_pairs": sum(map(len, plan.values()))})
        return Produced(f"{part}_{sequence}", [part, sequence], dict(counts))

    def finish(self, produced: Iterable[Produced], output: Path, settings: ObjectSettings) -> None:
        sequences: dict[str, list[str]] = {}
        for scene in produced:
            sequences.setdefault(scene.record[0], []).append(scene.record[1])
        for part, names in sequences.items():
            for kind, plan in _plans(settings).items():
                splits = {split: _pairs_of(names, shots) for split, shots in plan.items()}
                write_pairs(output / f"{part}_{_SETS[kind]}" / PAIRS, splits)
