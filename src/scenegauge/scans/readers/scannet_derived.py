"""ScanNet as other tools store it: the ScanNet200 labelled PLY, and the VoteNet arrays."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.formats.folders import above, child, needed, plain_name
from scenegauge.formats.meshes.ply import read_ply
from scenegauge.formats.meshes.point_table import to_bytes
from scenegauge.formats.rooms.class_names import NYU40, read_label_table
from scenegauge.formats.rooms.room_metadata import place_of
from scenegauge.formats.tables.npy import read_array
from scenegauge.formats.tables.number_text import pose_or_lost
from scenegauge.scans.reader import Capture, FoundScan, Scan, ScanReader
from scenegauge.scans.readers.clouds import (
    header_words,
    unlabelled_mesh,
    whole_numbers,
    with_instances,
)
from scenegauge.scans.readers.scannet import label_table_path, read_alignment
from scenegauge.scans.readers.scannet_frames import FrameSource, find_frames, read_frames
from scenegauge.scans.settings import ScanSettings
from scenegauge.scene.mesh import LabelledMesh

_ARRAYS = re.compile(r"(.+)_vert(_all)?\.npy")


def _frames(scene_id: str, path: Path, settings: ScanSettings) -> FrameSource | None:
    """These clouds are aligned already, so only frames with aligned poses are taken without being asked for."""
    source = None
    if settings.frames:
        source = find_frames(scene_id, None, path.parents[:3], settings)
    if source and (source.layout == "vlm3r" or settings.frames_folder):
        return source
    return None


def _found(
    scene_id: str, path: Path, others: Sequence[Path | None], settings: ScanSettings
) -> FoundScan:
    frames = _frames(scene_id, path, settings)
    split = path.parent.name
    files = tuple(filter(None, (*others, frames.path if frames else None)))
    text = None
    if frames:
        text = _scan_text(frames, scene_id)
    more = tuple(filter(None, (text, child(path.parent, f"{scene_id}_axis_align_matrix.npy"))))
    known_split = None
    if split in ("train", "val", "test"):
        known_split = split
    return FoundScan(scene_id, path, place_of(scene_id), known_split, files, more)


def _scan_text(frames: FrameSource, scene_id: str) -> Path | None:
    name = f"{scene_id}.txt"
    return child(frames.path, name) or above(frames.path.parent, name, f"scans/{scene_id}/{name}")


def _capture(found: FoundScan, settings: ScanSettings) -> Capture | None:
    source = _frames(found.id, found.path, settings)
    if source is None:
        return None
    name = f"{found.id}.txt"
    text = _scan_text(source, found.id)
    if source.layout != "vlm3r" and text is None:
        raise InputError(
            source.path,
            f"its poses are raw, and {name}, which aligns them with the cloud, was not found",
        )
    return read_frames(source, found.id, None, read_alignment(text), settings.scannet_fps)


class ScanNet200Reader(ScanReader):
    uses = ("labels_file", "frames_folder", "scannet_fps")

    def find(self, path: Path, settings: ScanSettings) -> Sequence[FoundScan]:
        own_labels = settings.class_names_file or settings.class_field or settings.instance_field
        if own_labels or not re.fullmatch(r"scene\d{4}_\d{2}\.ply", plain_name(path)):
            return []
        table = label_table_path(path.parent, settings)
        if not header_words(path) >= {"label", "instance_id"} or (
            not table and child(path.parent, "classes.txt")
        ):
            return []  # named like a ScanNet scan, but labelled in the user's own way
        return [_found(plain_name(path)[:-4], path, [table], settings)]

    def read(self, found: FoundScan, settings: ScanSettings) -> Scan:
        path = found.path
        table = read_ply(found.path)
        if not table.columns.keys() >= {"label", "instance_id"}:
            raise InputError(
                path, "a ScanNet200 cloud has the fields label and instance_id on its vertices"
            )
        table_path = label_table_path(path.parent, settings)
        if table_path is None:
            raise InputError(
                path, "its classes are numbers: give scannetv2-labels.combined.tsv with --labels"
            )
        names = read_label_table(table_path).by_id
        classes, instances = (
            whole_numbers(table.columns[name], path, name) for name in ("label", "instance_id")
        )
        lost = len(np.setdiff1d(instances[classes == 0], np.append(instances[classes != 0], 0)))
        if lost:
            warn(f"{path}: {lost} instances have label 0, which is no class, and were left out")
        # Unlabelled vertices share instance 0 with the first real object.
        classes[classes == 0] = -1
        mesh = with_instances(
            unlabelled_mesh(table), instances, classes, lambda n: names.get(n, f"class {n}"), path
        )
        return Scan("scannet", mesh, capture=_capture(found, settings))


class VoteNetReader(ScanReader):
    uses = ("labels_file", "frames_folder", "scannet_fps")

    def find(self, path: Path, settings: ScanSettings) -> Sequence[FoundScan]:
        match = _ARRAYS.fullmatch(plain_name(path))
        if not match:
            return []
        labels = [
            child(path.parent, f"{match[1]}_{kind}_label{match[2] or ''}.npy")
            for kind in ("ins", "sem")
        ]
        return [_found(match[1], path, labels, settings)]

    def read(self, found: FoundScan, settings: ScanSettings) -> Scan:
        path = found.path
        points = read_array(found.path)
        labels = []
        if points.ndim != 2 or points.shape[1] < 3 or not len(points):
            raise InputError(
                path, f"has shape {points.shape}; expected a row of x y z r g b for each point"
            )
        for kind, what in (("ins", "instance"), ("sem", "class")):
            name = plain_name(path).replace("_vert", f"_{kind}_label")
            array = read_array(file := needed(path.parent, f"the {what} of each point", name))
            if array.size != len(points):
                raise InputError(
                    file, f"has {array.size:,} labels, but {path.name} has {len(points):,} points"
                )
            labels.append(whole_numbers(array.ravel(), file, what))
        colors = None
        if points.shape[1] >= 6:
            colors = to_bytes(points[:, 3:6])
        with np.errstate(invalid="ignore"):
            mesh = LabelledMesh(
                points[:, :3].astype(np.float64), np.zeros((0, 3), np.int32), labels[0], {}, colors
            )
        mesh = with_instances(
            mesh, labels[0] - 1, labels[1], lambda n: NYU40[n] if 0 < n <= 40 else "object", path
        )
        # Written beside unaligned points.
        matrix = child(path.parent, f"{found.id}_axis_align_matrix.npy")
        if matrix:
            aligned_from_raw = pose_or_lost(read_array(matrix), matrix)
            if aligned_from_raw:
                mesh = mesh.moved(aligned_from_raw)
        return Scan("scannet", mesh, capture=_capture(found, settings))
