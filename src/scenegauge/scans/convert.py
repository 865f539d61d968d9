"""From one raw scan to a room, with its files written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.geometry.boxes import upright_box
from scenegauge.geometry.walkable import floor_height_m
from scenegauge.render.visibility import BoxObserver, MeshObserver, Observer, label_by_boxes
from scenegauge.scans.captures import cloud_from_depth
from scenegauge.scans.checked_capture import checked_capture
from scenegauge.scans.conventions import POSE_SETTINGS
from scenegauge.scans.frame_writing import write_frames, write_frames_without_objects
from scenegauge.scans.geometry_file import write_geometry
from scenegauge.scans.layout import DEFAULT_SPLIT, SceneLayout
from scenegauge.scans.measures import (
    annotated_objects,
    area_and_centre,
    check_plausible,
    check_stands_upright,
    named_objects,
)
from scenegauge.scans.reader import Capture, FoundScan, Scan
from scenegauge.scans.rendered import rendered_capture
from scenegauge.scans.settings import ScanSettings
from scenegauge.scene.mesh import NO_INSTANCE, LabelledMesh
from scenegauge.scene.room import Recording, Room, RoomObject, StandIns


def layout_for(
    output: Path, scene_id: str, split: str | None, settings: ScanSettings
) -> SceneLayout:
    return SceneLayout(
        output, scene_id, (split or DEFAULT_SPLIT) if settings.layout == "published" else None
    )


def _labelled(
    mesh: LabelledMesh, objects: Sequence[RoomObject]
) -> tuple[LabelledMesh, Observer | None]:
    """Geometry without labels takes them from the boxes, and comes with the observer that suits it."""
    mesh = replace(mesh, categories={thing.instance_id: thing.category for thing in objects})
    if (mesh.instance_ids != NO_INSTANCE).any():
        return mesh, None
    floor_m = floor_height_m(mesh.vertices[:: max(1, len(mesh.vertices) // 300_000)])
    mesh = replace(mesh, instance_ids=label_by_boxes(mesh.vertices, objects, floor_m))
    return mesh, BoxObserver(objects, floor_m, mesh)


def _room_of_boxes(
    found: FoundScan, scan: Scan, objects: Sequence[RoomObject], layout: SceneLayout
) -> Room:
    return Room(
        id=found.id,
        dataset=scan.dataset,
        place=found.place or found.id,
        area_m2=None,
        centre=None,
        objects=tuple(objects),
        counts=Counter(thing.category for thing in objects),
        split=found.split or layout.split,
        regions=scan.regions,
        is_variant=found.is_variant,
    )


def _wants_rendering(settings: ScanSettings, capture: Capture | None) -> bool:
    if settings.render == "missing":
        return capture is None
    return settings.render == "always"


def _with_recording(room: Room, recording: Recording, layout: SceneLayout) -> Room:
    video_path = None
    if recording.video:
        video_path = layout.video_path(room.dataset)
    return replace(room, recording=recording, video_path=video_path)


def _with_geometry(
    room: Room, scan: Scan, mesh: LabelledMesh, path: Path, layout: SceneLayout
) -> Room:
    """`mesh` is the scan's own, or else a cloud made from its depth."""
    if scan.plan:
        source = "plan"
        area_m2, centre = scan.plan.area_m2, upright_box(mesh.vertices).centre
        outline = scan.plan.outline
    else:
        source = _kind(mesh) if scan.mesh else "depth"
        area_m2, centre, outline = area_and_centre(mesh, path)
    write_geometry(layout.geometry, mesh)
    return replace(
        room,
        area_m2=area_m2,
        area_outline=outline,
        centre=centre,
        area_source=source,
        geometry=layout.geometry,
    )


def _kind(mesh: LabelledMesh) -> str:
    return "mesh" if len(mesh.faces) else "points"


def _capture_to_write(
    found: FoundScan,
    scan: Scan,
    recorded: Capture | None,
    drawable: LabelledMesh | None,
    objects: Sequence[RoomObject],
    settings: ScanSettings,
) -> Capture | None:
    if not settings.frames:
        return None
    if settings.frames_folder and scan.capture is None:
        warn(f"{settings.frames_folder}: holds no frames of scene {found.id}")
    if not (drawable and _wants_rendering(settings, recorded)):
        return recorded
    if scan.plan is None:
        return rendered_capture(drawable, objects, found.path, settings)
    capture = rendered_capture(drawable, objects, found.path, settings, scan.plan.model)
    return capture and replace(capture, stand_ins=StandIns(scan.plan.unmodelled))


def _room_without_objects(
    found: FoundScan, scan: Scan, layout: SceneLayout, settings: ScanSettings
) -> Room:
    capture = scan.capture
    mesh = scan.mesh
    if mesh:
        mesh = replace(
            mesh, instance_ids=np.full_like(mesh.instance_ids, NO_INSTANCE), categories={}
        )
        geometry: LabelledMesh | None = mesh
    elif capture:
        geometry = cloud_from_depth(capture)
    else:
        raise InputError(found.path, "has no annotation, no mesh and no frames with poses")
    room = _room_of_boxes(found, scan, (), layout)
    room_sized = False
    if geometry:
        room = _with_geometry(room, scan, geometry, found.path, layout)
        room_sized = check_plausible(geometry, (), found.path)
    if mesh and not (room_sized and (capture or check_stands_upright(mesh, scan, found.path))):
        # With no objects to judge by, a doubtful figure is left out.
        room = replace(room, area_m2=None, area_outline=())
    drawable = geometry if room_sized else None
    capture = _capture_to_write(found, scan, capture, drawable, (), settings)
    if capture is None:
        return room
    surface = geometry if capture.rendered else mesh
    recording = write_frames_without_objects(capture, surface, layout, settings)
    return _with_recording(room, recording, layout)


def convert_scan(found: FoundScan, scan: Scan, output: Path, settings: ScanSettings) -> Room:
    layout = layout_for(output, found.id, found.split, settings)
    unused = [name for name in POSE_SETTINGS if getattr(settings, name) is not None]
    if unused and not (scan.capture or scan.conventions):
        warn(f"{found.path}: no recording was read, so {', '.join(unused)} had no effect")
    scan = replace(scan, labelled=scan.labelled and settings.reads_labels)
    scan = replace(scan, capture=checked_capture(scan, settings))
    if not scan.labelled:
        return _room_without_objects(found, scan, layout, settings)
    annotated = annotated_objects(scan)
    if not annotated:
        raise InputError(found.path, "has no annotated objects")
    objects = named_objects(annotated, scan, settings)
    if not objects:
        warn(f"{found.path}: none of its {len(annotated)} objects is in the published class list")
    room = _room_of_boxes(found, scan, objects, layout)

    capture = scan.capture
    geometry = scan.mesh
    if not geometry and capture:
        geometry = cloud_from_depth(capture)
    if geometry is None:
        warn(
            f"{found.path}: there is neither a mesh nor depth, so the scene has boxes but no area and no frames"
        )
        return room
    room_sized = check_plausible(geometry, annotated, found.path)
    mesh, box_observer = _labelled(geometry, annotated)
    kind = _kind(mesh)
    room = _with_geometry(room, scan, mesh, found.path, layout)
    drawable = mesh if room_sized else None
    capture = _capture_to_write(found, scan, capture, drawable, annotated, settings)
    if capture is None:
        return room
    if box_observer:
        recording = write_frames(capture, box_observer, "boxes", layout, settings)
    elif scan.plan and not capture.rendered:
        # Stand-ins tell roughly what a photograph shows, but not how far away each pixel is.
        recording = write_frames(
            capture, MeshObserver(mesh), "boxes", layout, settings, draws_depth=False
        )
    else:
        recording = write_frames(capture, MeshObserver(mesh), kind, layout, settings)
    return _with_recording(room, recording, layout)
