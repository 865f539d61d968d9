"""Binary PLY bodies. trimesh refuses faces of mixed size, and takes longer to load than a scan does to read."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.errors import InputError
from scenegauge.formats.meshes.ply_header import MAX_LIST_LENGTH, PlyElement
from scenegauge.formats.meshes.point_table import Columns


def _joined(parts: list[NDArray[np.void]]) -> NDArray[np.void]:
    """As bytes, which NumPy copies many times faster than fields."""
    data = np.concatenate([part.view(np.uint8) for part in parts])
    return data.view(parts[0].dtype)


class BinaryBody:
    def __init__(self, data: memoryview, byte_order: str, path: Path) -> None:
        self._data = data
        self._order = byte_order
        self._path = path
        self._offset = 0

    def _row_type(self, element: PlyElement) -> np.dtype[np.void]:
        """The layout of the row at the offset, with its lists as long as they are there."""
        fields: list[tuple[str, str, tuple[int, ...]]] = []
        at = self._offset
        for name, each in element.properties.items():
            shape: tuple[int, ...] = ()
            if each.length_kind is not None:
                shape = (self._list_length(element, name, self._order + each.length_kind, at),)
                fields.append((f"{name} length", self._order + each.length_kind, ()))
                at += int(each.length_kind[1])
            fields.append((name, self._order + each.kind, shape))
            at += int(each.kind[1]) * math.prod(shape)
        return np.dtype(fields)

    def _list_length(self, element: PlyElement, name: str, kind: str, at: int) -> int:
        if at + np.dtype(kind).itemsize > len(self._data):
            raise element.cut_short(self._path)
        length = np.frombuffer(self._data, kind, 1, at)[0]
        if not 0 <= length <= MAX_LIST_LENGTH or length % 1:
            raise InputError(
                self._path, f"a {name} list has length {length}; the limit is {MAX_LIST_LENGTH}"
            )
        return int(length)

    def runs(self, element: PlyElement) -> list[Columns]:
        """The next element's rows, in runs whose lists have the same lengths."""
        runs: dict[np.dtype[np.void], list[NDArray[np.void]]] = {}
        left = window = element.count
        while left:
            row = self._row_type(element)
            fitting = min(left, window, (len(self._data) - self._offset) // row.itemsize)
            if not fitting:
                raise element.cut_short(self._path)
            rows = np.frombuffer(self._data, row, fitting, self._offset)
            for name in element.lists:
                lengths = rows[f"{name} length"]
                first_other = int(np.argmax(lengths != lengths[0]))
                rows = rows[: first_other or len(rows)]
            runs.setdefault(row, []).append(rows)
            self._offset += rows.nbytes
            left -= len(rows)
            window = 4 * len(rows)
        joined = map(_joined, runs.values())
        return [{name: rows[name] for name in element.properties} for rows in joined]

    def require_end(self) -> None:
        if bytes(self._data[self._offset :]).strip(b"\0\x1a \r\n"):
            raise InputError(self._path, "holds more data than its header declares")
