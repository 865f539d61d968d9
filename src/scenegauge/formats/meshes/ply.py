"""PLY files in all three encodings. Once the header's counts are known to fit the body, trimesh reads a text one."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import IntArray
from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.formats.meshes.ply_binary import BinaryBody
from scenegauge.formats.meshes.ply_header import (
    MAX_LIST_LENGTH,
    TYPE_NAMES,
    PlyElement,
    PlyHeader,
    PlyProperty,
    read_ply_header,
)
from scenegauge.formats.meshes.point_table import (
    Columns,
    PointTable,
    from_text,
    read_cloud_bytes,
    text_rows,
)

_Runs = dict[str, list[Columns]]  # element -> its rows, in runs whose lists have the same lengths


def _load_text(properties: Sequence[PlyProperty], rows: Sequence[bytes]) -> Any:
    """The columns by "p0", "p1" and so on. With no names that it knows, trimesh changes nothing.

    They are read as doubles, since it would wrap a value that its type cannot hold.
    """
    from trimesh.exchange.ply import load_ply

    lines = ["ply", "format ascii 1.0", f"element rows {len(rows)}"]
    for position, each in enumerate(properties):
        length = ""
        if each.length_kind:
            length = f"list {np.dtype(each.length_kind).name} "
        lines.append(f"property {length}float64 p{position}")
    head = "\n".join([*lines, "end_header\n"]).encode()
    loaded = load_ply(io.BytesIO(head + b"\n".join(rows)), skip_materials=True)
    return loaded["metadata"]["_ply_raw"]["rows"]["data"]


def _binary_runs(header: PlyHeader, body: memoryview, path: Path) -> _Runs:
    left = len(body)
    for element in header.elements:
        left -= element.count * element.least_row_bytes
        if left < 0:
            raise element.cut_short(path)
    binary = BinaryBody(body, header.byte_order, path)
    runs = {element.name: binary.runs(element) for element in header.elements}
    binary.require_end()
    return runs


def _text_run(element: PlyElement, rows: list[bytes], path: Path) -> Columns:
    """Rows of one length."""
    misfit = InputError(
        path, f"a {element.name} row has too few or too many values: {rows[0][:80].decode()!r}"
    )
    try:
        loaded = _load_text(list(element.properties.values()), rows)
        columns = {name: loaded[f"p{position}"] for position, name in enumerate(element.properties)}
        columns = {
            name: np.asarray(column, float).reshape(len(rows), -1)
            for name, column in columns.items()
        }
    except (ValueError, LookupError, OverflowError):
        raise misfit from None
    widths = [column.shape[1] for column in columns.values()]
    if sum(widths) + len(element.lists) != rows[0].count(b" ") + 1 or max(widths) > MAX_LIST_LENGTH:
        raise misfit
    is_one_list = len(element.lists) == len(columns) == 1
    if is_one_list and any(float(row.partition(b" ")[0]) != widths[0] for row in rows):
        raise misfit
    for name, each in element.properties.items():
        if each.length_kind is None:
            columns[name] = from_text(columns[name][:, 0], each.kind, path, name)
    return columns


def _text_runs(header: PlyHeader, body: bytes, path: Path) -> _Runs:
    rows = text_rows(body, path, header.body_line)
    runs: _Runs = {}
    start = 0
    for element in header.elements:
        if start + element.count > len(rows):
            raise element.cut_short(path)
        by_length = defaultdict(list)
        for row in rows[start : start + element.count]:
            by_length[row.count(b" ")].append(row)
        runs[element.name] = [_text_run(element, alike, path) for alike in by_length.values()]
        start += element.count
    if start < len(rows):
        raise InputError(path, "holds more data than its header declares")
    return runs


def _scalars(run: Columns) -> Columns:
    return {name: column for name, column in run.items() if column.ndim == 1}


def _triangles(runs: Sequence[Columns], vertex_count: int, path: Path) -> tuple[IntArray, Columns]:
    """Each polygon as a fan, with the other properties of its face."""
    triangles = []
    properties = []
    for run in runs:
        lists = [name for name, column in run.items() if column.ndim == 2]
        lists.sort(key=lambda name: not name.startswith("vertex_ind"))
        if not lists:
            continue
        corners = run[lists[0]]
        if corners.size and not (corners.min() >= 0 and corners.max() < vertex_count):
            raise InputError(
                path, f"a face names a vertex outside the {vertex_count:,} that the file has"
            )
        for corner in range(1, corners.shape[1] - 1):
            triangles.append(
                corners[:, [0, corner, corner + 1]].astype(np.int32, order="C", copy=False)
            )
            properties.append(_scalars(run))
    if not triangles:
        return np.zeros((0, 3), np.int32), {}
    if len(triangles) == 1:
        return triangles[0], properties[0]
    joined = {name: np.concatenate([part[name] for part in properties]) for name in properties[0]}
    return np.concatenate(triangles), joined


def _read_runs(path: Path) -> _Runs:
    data = read_cloud_bytes(path)
    header = read_ply_header(data, path)
    if header.byte_order:
        return _binary_runs(header, memoryview(data)[header.end :], path)
    return _text_runs(header, data[header.end :], path)


def read_ply(path: Path) -> PointTable:
    """Vertices in file order with all their properties, and faces as triangles."""
    runs = _read_runs(path)
    if "vertex" not in runs:
        raise InputError(path, "has no vertices")
    if len(runs["vertex"]) > 1:
        raise InputError(path, "its vertex rows differ in length")
    (vertices,) = runs["vertex"]
    count = len(next(iter(vertices.values())))
    return PointTable(path, _scalars(vertices), *_triangles(runs.get("face", ()), count, path))


def write_ply(path: Path, columns: Mapping[str, NDArray[Any]], faces: IntArray) -> None:
    """A binary PLY with one vertex property for each column, in the column's type."""
    kinds = {name: column.dtype.str[1:] for name, column in columns.items()}
    vertices = np.rec.fromarrays(
        list(columns.values()), np.dtype([(name, "<" + k) for name, k in kinds.items()])
    )
    triangles = np.empty(len(faces), [("length", "u1"), ("corners", "<i4", 3)])
    triangles["length"] = 3
    triangles["corners"] = faces
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [f"property {TYPE_NAMES[kind]} {name}" for name, kind in kinds.items()]
    header += [
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        stream.write("\n".join(header).encode())
        # NumPy's own `tofile` would not say that the disk is full.
        stream.write(vertices.view(np.uint8).data)
        stream.write(triangles.view(np.uint8).data)
