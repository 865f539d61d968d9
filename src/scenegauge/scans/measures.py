"""A scan's objects, area and centre, with warnings where the figures cannot be those of a room."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.notices import warn
from scenegauge.geometry.boxes import upright_box
from scenegauge.geometry.outline import trace_outline
from scenegauge.geometry.surfaces import points_on_long_edges
from scenegauge.scans.published_classes import published_naming
from scenegauge.scans.reader import Scan
from scenegauge.scans.settings import ScanSettings
from scenegauge.scans.vocabulary import canonical_name
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.scene.room import RoomObject

LEAST_EDGE_M = 0.001  # a flat instance gets this thickness, since readers refuse a zero edge
_DOORWAY_M = 1.3


def annotated_objects(scan: Scan) -> list[RoomObject]:
    """Every instance, under the dataset's own names."""
    if scan.objects is not None or scan.mesh is None:
        return list(scan.objects or ())
    mesh = scan.mesh
    members = scan.mesh.vertices_by_instance()
    return [
        RoomObject(i, mesh.categories.get(i, "object"), upright_box(mesh.vertices[v]))
        for i, v in members.items()
    ]


def named_objects(
    objects: Sequence[RoomObject], scan: Scan, settings: ScanSettings
) -> list[RoomObject]:
    """The objects that the rules keep, under the names that the rules give them."""
    published = published_naming(scan.dataset, scan.published_classes)
    kept = []
    for thing in objects:
        raw = thing.raw_label or thing.category
        if settings.classes == "published":
            name = published(thing.category, raw)
        else:
            name = canonical_name(thing.category)
        if name is not None:
            box = replace(thing.box, lengths=np.maximum(thing.box.lengths, LEAST_EDGE_M))
            kept.append(RoomObject(thing.instance_id, name, box, None if raw == name else raw))
    return kept


def _bounds(mesh: LabelledMesh) -> FloatArray:
    """The low and the high corner, without stray points."""
    some = mesh.vertices[:: max(1, len(mesh.vertices) // 20_000)]
    return np.percentile(some, (0.5, 99.5), axis=0)


def check_stands_upright(mesh: LabelledMesh, scan: Scan, path: Path) -> bool:
    """With no floor label and no cameras, only the shape tells: most rooms are wider than high."""
    if scan.conventions is None or scan.conventions.up:
        return True
    low, high = _bounds(mesh)
    sides = high - low
    shortest = int(sides.argmin())
    if shortest == 2:
        return True
    size = " x ".join(f"{side:.3g}" for side in sides)
    warn(
        f"{path}: the scan measures {size} m, so {'xy'[shortest]} may be up and the room's area is "
        "left unknown; state the axis with the setting up"
    )
    return False


def check_plausible(mesh: LabelledMesh, objects: Sequence[RoomObject], path: Path) -> bool:
    """Warn of wrong units or a wrong up axis. False if the scan is not even near the size of a room."""
    low, high = _bounds(mesh)
    sides = high - low
    usual_m = 1.0
    if objects:
        usual_m = float(np.median([thing.box.lengths.max() for thing in objects]))
    if sides.max() > 150 or sides.min() > 15 or usual_m > 12 or sides.max() < 1:
        size = " x ".join(f"{side:.3g}" for side in sides)
        warn(
            f"{path}: the scan measures {size}, which is no room in metres; if its units differ, give --units. "
            "If they are right, it is too large or too small for a rendered walk"
        )
        return False
    if 6.5 < sides[2] < min(sides[:2]) and usual_m > 2.5:
        warn(
            f"{path}: the scan is {sides[2]:.3g} high and its objects are huge; if its units differ, give --units"
        )
    floors = [thing.box for thing in objects if canonical_name(thing.category) == "floor"]
    if floors:
        floor = max(floors, key=lambda box: float(np.sort(box.lengths)[1:].prod()))
        extent = np.subtract(*floor.bounds[::-1])
        if (
            extent[2] > 2 * extent[:2].min()
            or floor.centre[2] > low[2] + 0.8 * sides[2] > low[2] + 1
        ):
            warn(f"{path}: the floor is not at the bottom, so z is not up; give --up")
    return True


class MeasuredFloor(NamedTuple):
    area_m2: float | None
    centre: FloatArray
    outline: tuple[FloatArray, ...]  # that the area lies inside


def area_and_centre(mesh: LabelledMesh, path: Path) -> MeasuredFloor:
    """The area inside the outline of all points, and the centre of their upright box."""
    xy = np.concatenate(
        [mesh.vertices[:, :2], points_on_long_edges(mesh.vertices, mesh.faces, 0.15)[:, :2]]
    )
    outline = trace_outline(xy)
    area_m2 = outline.area_m2
    hull_m2 = outline.hull_area_m2
    rim = np.concatenate(outline.rings)
    centre = upright_box(np.column_stack([rim, np.zeros(len(rim))])).centre
    centre[2] = (mesh.vertices[:, 2].min() + mesh.vertices[:, 2].max()) / 2
    if area_m2 >= 0.5 * hull_m2 > 0:
        return MeasuredFloor(area_m2, centre, outline.simplified())
    problem = f"{path}: the scanned surface covers {area_m2:.1f} m2, far below its convex hull of {hull_m2:.1f} m2"
    bridged = trace_outline(xy, _DOORWAY_M / 2)
    bridged_m2 = bridged.area_m2
    if bridged_m2 > max(1.5 * area_m2, 0.3 * hull_m2):
        warn(
            f"{problem}; the floor seems to be missing, so gaps were bridged, which gives {bridged_m2:.1f} m2"
        )
        return MeasuredFloor(bridged_m2, centre, bridged.simplified())
    if area_m2 <= 0.15 * hull_m2 or not hull_m2:
        warn(f"{problem}; the room's area is left unknown")
        return MeasuredFloor(None, centre, ())
    warn(f"{problem}; check that the whole floor was scanned")
    return MeasuredFloor(area_m2, centre, outline.simplified())
