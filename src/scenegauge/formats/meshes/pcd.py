"""Point Cloud Library files: `ascii`, `binary` and `binary_compressed`. pypcd4 reads the points."""

import io
import struct
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.errors import InputError
from scenegauge.formats.meshes.point_table import (
    Columns,
    PointTable,
    from_text,
    header_count,
    header_lines,
    read_cloud_bytes,
    text_rows,
)

MAX_VALUES_PER_FIELD = 4096
_MAX_LZF_EXPANSION = 88  # three bytes can stand for 264
_KINDS = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}


@dataclass(frozen=True, slots=True)
class _Field:
    name: str  # "_" for padding
    kind: str  # such as "f4"
    repeat: int  # values for each point

    @property
    def size(self) -> int:
        return int(self.kind[1]) * self.repeat


class _PcdHeader:
    def __init__(self, data: bytes, path: Path) -> None:
        lines = list(header_lines(data, path, "DATA"))
        self._path = path
        self._lines = {words[0].lower(): (line, words[1:]) for line, words, _ in lines}
        self.last_line, _, self.end = lines[-1]
        self.fields = self._fields()
        self.points = self._points()
        self.encoding = " ".join(self._words("data"))

    def _words(self, key: str) -> list[str]:
        _, words = self._lines.get(key, (0, []))
        return [word.lower() for word in words]

    def _counts(self, key: str) -> list[int]:
        return [header_count(word, self._path, self._lines[key][0]) for word in self._words(key)]

    def _fields(self) -> list[_Field]:
        names = self._words("fields")
        types = self._words("type")
        sizes = self._counts("size")
        repeats = self._counts("count") or [1] * len(names)
        if not names or not len(names) == len(types) == len(sizes) == len(repeats):
            raise InputError(
                self._path, "FIELDS, SIZE, TYPE and COUNT must each have one entry for every field"
            )
        kinds = [f"{letter}{size}" for letter, size in zip(types, sizes, strict=True)]
        fields = list(map(_Field, names, kinds, repeats))
        for each in fields:
            if each.kind not in _KINDS or not 1 <= each.repeat <= MAX_VALUES_PER_FIELD:
                cause = f"has a type or count that PCD does not allow ({each.kind} x {each.repeat})"
                raise InputError(self._path, f"field {each.name} {cause}")
        return fields

    def _points(self) -> int:
        sides = zip(self._counts("width"), self._counts("height") or [1], strict=False)
        grid = [width * height for width, height in sides]
        points = self._counts("points") or grid
        if not points or not points[0]:
            raise InputError(self._path, "has no points")
        return points[0]

    def cut_short(self) -> InputError:
        cause = f"is cut short: it cannot hold the {self.points:,} points that its header declares"
        return InputError(self._path, cause)


def _load(header: _PcdHeader, fields: list[_Field], body: bytes, path: Path) -> Columns:
    """The fields of one value. pypcd4 gets a header in the one spelling that it takes, with numbered fields."""
    from pypcd4 import PointCloud

    lines = [
        ["FIELDS", *(f"f{number}" for number in range(len(fields)))],
        ["SIZE", *(each.kind[1] for each in fields)],
        ["TYPE", *(each.kind[0].upper() for each in fields)],
        ["COUNT", *(str(each.repeat) for each in fields)],
        ["WIDTH", str(header.points)],
        ["POINTS", str(header.points)],
        ["DATA", header.encoding],
    ]
    head = "".join(" ".join(words) + "\n" for words in lines)
    try:
        points = np.atleast_1d(PointCloud.from_fileobj(io.BytesIO(head.encode() + body)).pc_data)
    except (ValueError, RuntimeError, TypeError) as error:
        raise InputError(path, f"its points are damaged ({error})") from None
    single = {
        number: each for number, each in enumerate(fields) if each.repeat == 1 and each.name != "_"
    }
    return {each.name: points[f"f{number}"] for number, each in single.items()}


def _text_column(values: NDArray[Any], name: str, kind: str, path: Path) -> NDArray[Any]:
    if (
        name in ("rgb", "rgba")
        and kind == "f4"
        and np.all((values >= 0) & (values < 2**32) & (values % 1 == 0))
    ):
        return values.astype(np.uint32)  # declared as a float, but printed as the packed word
    return from_text(values, kind, path, name)


def _ascii_columns(header: _PcdHeader, body: bytes, path: Path) -> Columns:
    rows = text_rows(body, path, header.last_line + 1)
    values = sum(row.count(b" ") + 1 for row in rows)
    expected = header.points * sum(each.repeat for each in header.fields)
    if values < expected:
        raise header.cut_short()
    if values > expected:
        raise InputError(path, "holds more data than its header declares")
    # Read as doubles, so that a value which does not fit its declared type is seen and not wrapped.
    doubles = [replace(each, kind="f8") for each in header.fields]
    columns = _load(header, doubles, b"\n".join(rows), path)
    kinds = {each.name: each.kind for each in header.fields}
    with np.errstate(invalid="ignore"):
        return {
            name: _text_column(column, name, kinds[name], path) for name, column in columns.items()
        }


def _binary_columns(header: _PcdHeader, body: bytes, path: Path) -> Columns:
    if header.points * sum(each.size for each in header.fields) > len(body):
        raise header.cut_short()
    return _load(header, header.fields, body, path)


def _compressed_columns(header: _PcdHeader, body: bytes, path: Path) -> Columns:
    packed_size, plain_size = struct.unpack_from("<II", body[:8].ljust(8, b"\xff"))
    if packed_size > len(body) - 8 or plain_size > packed_size * _MAX_LZF_EXPANSION:
        raise header.cut_short()
    fields = header.fields
    # Padding is left out of compressed data.
    if plain_size != header.points * sum(each.size for each in fields):
        fields = [each for each in fields if each.name != "_"]
    described = header.points * sum(each.size for each in fields)
    if plain_size != described:
        raise InputError(
            path, f"expands to {plain_size:,} bytes, but its header describes {described:,}"
        )
    return _load(header, fields, body, path)


_ENCODINGS = {
    "ascii": _ascii_columns,
    "binary": _binary_columns,
    "binary_compressed": _compressed_columns,
}


def read_pcd(path: Path) -> PointTable:
    data = read_cloud_bytes(path)
    header = _PcdHeader(data, path)
    if header.encoding not in _ENCODINGS:
        cause = f"DATA is {header.encoding[:40]!r}; expected ascii, binary or binary_compressed"
        raise InputError(path, cause, header.last_line)
    return PointTable(path, _ENCODINGS[header.encoding](header, data[header.end :], path))
