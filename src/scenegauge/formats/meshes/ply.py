"""PLY files in all three encodings. Counts in the header are checked against the file before memory is taken."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import IntArray
from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.formats.meshes.point_table import PointTable, from_text, header_count, header_lines, read_cloud_bytes
from scenegauge.formats.tables.number_text import bulk_numbers

MAX_LIST_LENGTH = 255
_OLD_NAMES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort"}
_OLD_NAMES |= {"i4": "int", "u4": "uint", "f4": "float", "f8": "double"}
_TYPES = {name: kind for kind, name in _OLD_NAMES.items()} | {np.dtype(k).name: k for k in (*_OLD_NAMES, "i8", "u8")}
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass(frozen=True, slots=True)
class _Element:
    name: str
    count: int
    properties: dict[str, tuple[str | None, str]] = field(default_factory=dict)  # type of a list's length, value type


def _read_header(data: bytes, path: Path) -> tuple[str, list[_Element], int, int]:
    """Byte order (empty for text), elements, and the offset and line at which the body starts."""
    if not data[:64].lstrip().lower().startswith(b"ply"):
        raise InputError(path, "is not a PLY file" if data else "is empty")
    order, elements, body = None, [], (0, 0)
    for line, words, end in header_lines(data, path, "end_header"):
        body = end, line + 1
        match [word.lower() for word in words]:
            case ["format", encoding, *_] if encoding in _BYTE_ORDERS:
                order = _BYTE_ORDERS[encoding]
            case ["element", name, count]:
                elements.append(_Element(name, header_count(count, path, line)))
            case ["property", "list", length, kind, name] if elements and length in _TYPES and kind in _TYPES:
                _add_property(elements[-1], name, (_TYPES[length], _TYPES[kind]), path, line)
            case ["property", kind, name] if elements and kind in _TYPES:
                _add_property(elements[-1], name, (None, _TYPES[kind]), path, line)
            case ["ply" | "comment" | "obj_info" | "end_header", *_]:
                pass
            case _:
                raise InputError(path, f"this header line cannot be read: {' '.join(words)[:80]!r}", line)
    if order is None:
        raise InputError(path, "the header has no format line")
    return order, elements, *body


def _add_property(element: _Element, name: str, types: tuple[str | None, str], path: Path, line: int) -> None:
    if name in element.properties:
        raise InputError(path, f"the property {name} is declared twice", line)
    element.properties[name] = types


class _Body:
    """The packed rows. Text is first turned into doubles, so that one reader serves every encoding."""

    def __init__(self, data: memoryview, order: str, path: Path) -> None:
        self.data, self.order, self.path, self.offset = data, order, path, 0

    def _stored(self, kind: str) -> np.dtype[Any]:
        return np.dtype(self.order + kind if self.order else "f8")

    def _cut_short(self, element: _Element) -> InputError:
        cause = f"is cut short: it cannot hold the {element.count:,} {element.name} rows that its header declares"
        return InputError(self.path, cause)

    def _row_type(self, element: _Element) -> np.dtype[Any]:
        """The layout of the row at the offset, with its lists as long as they are there."""
        fields: list[Any] = []
        at = self.offset
        for name, (length_kind, kind) in element.properties.items():
            shape: tuple[int, ...] = ()
            if length_kind is not None:
                stored = self._stored(length_kind)
                if at + stored.itemsize > len(self.data):
                    raise self._cut_short(element)
                length = np.frombuffer(self.data, stored, 1, at)[0]
                if not 0 <= length <= MAX_LIST_LENGTH or length % 1:
                    raise InputError(self.path, f"a {name} list has length {length}; the limit is {MAX_LIST_LENGTH}")
                fields.append((f"{name} length", stored))
                at, shape = at + stored.itemsize, (int(length),)
            fields.append((name, self._stored(kind), shape))
            at += self._stored(kind).itemsize * (shape[0] if shape else 1)
        return np.dtype(fields)

    def runs(self, element: _Element) -> list[NDArray[Any]]:
        """An element's rows, in runs whose lists have the same lengths."""
        least = sum(self._stored(length or kind).itemsize for length, kind in element.properties.values())
        if least * element.count > len(self.data) - self.offset:
            raise self._cut_short(element)
        runs: dict[np.dtype[Any], list[NDArray[Any]]] = {}
        left = window = element.count if least else 0
        while left:
            row = self._row_type(element)
            if not (fitting := min(left, window, (len(self.data) - self.offset) // row.itemsize)):
                raise self._cut_short(element)
            rows = np.frombuffer(self.data, row, fitting, self.offset)
            for name in (name for name in row.names or () if name.endswith(" length")):
                rows = rows[: int(np.argmax(rows[name] != rows[name][0])) or len(rows)]
            runs.setdefault(row, []).append(rows)
            self.offset += rows.nbytes
            left, window = left - len(rows), 4 * len(rows)
        return [parts[0] if len(parts) == 1 else np.concatenate(parts) for parts in runs.values()]

    def columns(self, element: _Element, rows: NDArray[Any]) -> dict[str, NDArray[Any]]:
        scalars = {name: kind for name, (length, kind) in element.properties.items() if length is None}
        if self.order:
            return {name: rows[name] for name in scalars}
        return {name: from_text(rows[name], kind, self.path, name) for name, kind in scalars.items()}


def _triangles(
    body: _Body, element: _Element, runs: list[NDArray[Any]], vertex_count: int
) -> tuple[IntArray, dict[str, NDArray[Any]]]:
    lists = [name for name, (length, _) in element.properties.items() if length]
    name = next((name for name in lists if name.startswith("vertex_ind")), lists[0] if lists else "")
    triangles, columns = [], []
    for rows in runs if name else ():
        corners = rows[name]
        if corners.size and not (corners.min() >= 0 and corners.max() < vertex_count):
            raise InputError(body.path, f"a face names a vertex outside the {vertex_count:,} that the file has")
        for corner in range(1, corners.shape[1] - 1):
            triangles.append(corners[:, [0, corner, corner + 1]].astype(np.int32, order="C", copy=False))
            columns.append(body.columns(element, rows))
    if len(triangles) < 2:
        return (triangles[0], columns[0]) if triangles else (np.zeros((0, 3), np.int32), {})
    return np.concatenate(triangles), {name: np.concatenate([part[name] for part in columns]) for name in columns[0]}


def read_ply(path: Path) -> PointTable:
    """Vertices in file order with all their properties, and faces as triangles."""
    data = read_cloud_bytes(path)
    order, elements, offset, line = _read_header(data, path)
    packed = memoryview(data)[offset:] if order else bulk_numbers(data[offset:], path, line).view(np.uint8).data
    body = _Body(packed, order, path)
    read = {element.name: (element, body.runs(element)) for element in elements}
    if body.offset != len(packed) and (not order or bytes(packed[body.offset :]).strip(b"\0\x1a \r\n")):
        raise InputError(path, "holds more data than its header declares")
    element, runs = read.get("vertex", (_Element("vertex", 0), []))
    if len(runs) != 1:
        raise InputError(path, "its vertices have lists of differing length" if runs else "has no vertices")
    columns = body.columns(element, runs[0])
    if "face" not in read:
        return PointTable(path, columns)
    return PointTable(path, columns, *_triangles(body, *read["face"], element.count))


def write_ply(path: Path, columns: Mapping[str, NDArray[Any]], faces: IntArray) -> None:
    """A binary PLY with one vertex property for each column, in the column's type."""
    kinds = {name: column.dtype.str[1:] for name, column in columns.items()}
    vertices = np.rec.fromarrays(list(columns.values()), np.dtype([(name, "<" + k) for name, k in kinds.items()]))
    triangles = np.empty(len(faces), [("length", "u1"), ("corners", "<i4", 3)])
    triangles["length"], triangles["corners"] = 3, faces
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [f"property {_OLD_NAMES[kind]} {name}" for name, kind in kinds.items()]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"]
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        stream.write("\n".join(header).encode())
        # NumPy's own `tofile` would not say that the disk is full.
        stream.write(vertices.view(np.uint8).data)
        stream.write(triangles.view(np.uint8).data)
