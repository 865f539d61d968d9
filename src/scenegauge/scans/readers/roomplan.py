"""Apple RoomPlan's JSON: labelled boxes from a user's own phone, with or without a recording."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from scenegauge.core.errors import InputError
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.archives.paths import folder_name
from scenegauge.formats.folders import child, files_with, plain_name, plain_stem
from scenegauge.formats.rooms.roomplan import (
    PlanPart,
    Storey,
    in_words,
    looks_like_roomplan,
    read_roomplan,
)
from scenegauge.geometry.boxes import OrientedBox, upright_box
from scenegauge.geometry.outline import rings_of
from scenegauge.scans.conventions import POSE_SETTINGS, Conventions
from scenegauge.scans.plan_floor import PlanFloor, plan_floor
from scenegauge.scans.reader import Capture, FoundScan, ModelledPlan, Scan, ScanReader
from scenegauge.scans.readers.own_frames import has_posed_frames, read_own_frames, recording_files
from scenegauge.scans.readers.scene_file import read_scene_file
from scenegauge.scans.settings import ScanSettings
from scenegauge.scans.vocabulary import canonical_name
from scenegauge.scene.mesh import NO_INSTANCE
from scenegauge.scene.room import RoomObject

MAX_ACROSS_M = 50.0
MAX_HEIGHT_M = 10.0
_NAMES = {"storage": "storage unit", "washerDryer": "washing machine"}


def _is_roomplan(path: Path) -> bool:
    return plain_name(path).endswith(".json") and path.is_file() and looks_like_roomplan(path)


def _plans_in(folder: Path) -> list[Path]:
    return [file for file in files_with(folder, (".json",)) if _is_roomplan(file)]


def _name(part: PlanPart) -> str:
    return _NAMES.get(part.kind) or in_words(part.kind)


def _check_size(storey: Storey, path: Path) -> None:
    points = [
        *(part.box.corners for part in storey.parts),
        *(part.corners for part in storey.parts),
    ]
    across, deep, high = np.ptp(np.concatenate(points), axis=0)
    if max(across, deep) > MAX_ACROSS_M or high > MAX_HEIGHT_M:
        raise InputError(
            path,
            f"measures {across:.0f} x {deep:.0f} x {high:.0f} m; a storey may be "
            f"{MAX_ACROSS_M:.0f} m across and {MAX_HEIGHT_M:.0f} m high",
        )


def _floor_box(floor: PlanFloor) -> OrientedBox:
    corners = shapely.get_coordinates(floor.shape)
    return upright_box(np.insert(corners, 2, floor.height_m, axis=1))


def _recording(path: Path, settings: ScanSettings) -> tuple[Capture | None, Conventions]:
    """That of its folder, if it is the only plan there. Its poses are in RoomPlan's world, with y up."""
    folder = path.parent
    if not (has_posed_frames(folder) and len(_plans_in(folder)) == 1):
        return None, Conventions()
    described = read_scene_file(folder)
    conventions = described.conventions(settings)
    if conventions.units != "m" or conventions.up not in (None, "y"):
        cause = "RoomPlan's scans are in metres with y up; for other poses, set poses_units and poses_up"
        raise InputError(path, cause)
    conventions = replace(conventions, up="y")
    if not settings.frames or settings.render == "always":
        return None, conventions
    return read_own_frames(folder, conventions, labelled=True), conventions


class RoomPlanReader(ScanReader):
    uses = (*POSE_SETTINGS, "fps")

    def find(self, path: Path, settings: ScanSettings) -> Sequence[FoundScan]:
        name = plain_stem(path, (".json",))
        if path.is_dir():
            # A folder is claimed only for the sake of its recording, which is no scene of its own.
            plans = [] if files_with(path, (".ply", ".pcd")) else _plans_in(path)
            if len(plans) != 1 or not has_posed_frames(path):
                return []
            name, path = folder_name(path), plans[0]
        elif not _is_roomplan(path):
            return []
        try:
            with collected_warnings():
                suffixes = [storey.suffix for storey in read_roomplan(path)]
        except InputError:
            suffixes = [""]  # the fault is this scene's alone: reading it reports it
        others: tuple[Path, ...] = ()
        if has_posed_frames(path.parent):
            others = (
                *recording_files(path.parent),
                *filter(None, [child(path.parent, "scene.json")]),
            )
        return [FoundScan(name + suffix, path, name, None, others) for suffix in suffixes]

    def read(self, found: FoundScan, settings: ScanSettings) -> Scan:
        from scenegauge.procedural.rooms.scanned_plan import furnished_plan

        storeys = read_roomplan(found.path)
        storey = next(each for each in storeys if found.id == f"{found.place}{each.suffix}")
        _check_size(storey, found.path)
        floor = plan_floor(storey, found.path)
        parts = [part for part in storey.parts if part.kind not in ("floor", "opening")]
        objects = [RoomObject(n, _name(part), part.box, part.kind) for n, part in enumerate(parts)]
        objects.append(RoomObject(len(parts), "floor", _floor_box(floor)))
        furnished = furnished_plan(parts, storey.of_kind("opening"), floor.shape, floor.height_m)
        mesh = furnished.mesh
        is_ceiling = mesh.instance_ids > len(parts)
        mesh = replace(mesh, instance_ids=np.where(is_ceiling, NO_INSTANCE, mesh.instance_ids))
        unmodelled = sorted({canonical_name(_name(part)) for part in furnished.without_model})
        outline = rings_of(floor.shape) if floor.area_m2 else ()
        plan = ModelledPlan(floor.area_m2, furnished.model, tuple(unmodelled), outline)
        scan = Scan("roomplan", mesh, objects, regions=floor.regions, plan=plan)
        capture, conventions = _recording(found.path, settings)
        if capture is None:
            return scan
        if len(storeys) > 1:
            raise InputError(
                found.path, "has several storeys or rooms, but its folder has one recording"
            )
        # Measured depth shows the real things. Without it, the stand-ins give their shapes but no colours.
        geometry = None if capture.depths_m else replace(mesh, colors=None)
        return replace(scan, mesh=geometry, capture=capture, conventions=conventions)
