"""What PLY and PCD files have in common: named columns, with a row for each point."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.files import as_utf8, read_bytes
from scenegauge.core.limits import MEGABYTE
from scenegauge.formats.tables.number_text import bulk_numbers

Columns = Mapping[str, NDArray[Any]]
MAX_HEADER_BYTES = MEGABYTE
_COLOR_NAMES = (
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)


@dataclass(frozen=True, slots=True, eq=False)
class PointTable:
    path: Path
    columns: Columns  # by lower-case name
    faces: IntArray = field(default_factory=lambda: np.zeros((0, 3), np.int32))  # triangles
    face_columns: Columns = field(default_factory=dict)

    def xyz(self) -> FloatArray:
        """(N, 3), in the file's units and axes; it may hold NaN."""
        if not all(axis in self.columns for axis in "xyz"):
            raise InputError(
                self.path, f"has no x, y and z; its fields are: {', '.join(self.columns) or 'none'}"
            )
        with np.errstate(invalid="ignore"):
            return np.stack([self.columns[axis] for axis in "xyz"], axis=1, dtype=np.float64)

    def colors(self) -> NDArray[np.uint8] | None:
        """(N, 3) from separate channels (bytes, 16 bits, or 0 to 1) or from one packed word."""
        for names in _COLOR_NAMES:
            if all(name in self.columns for name in names):
                return to_bytes(np.stack([self.columns[name] for name in names], axis=1))
        packed = self.columns.get("rgb", self.columns.get("rgba"))
        if packed is None or packed.dtype.itemsize != 4:
            return None
        words = packed.astype(packed.dtype.newbyteorder("=")).view(np.uint32)
        return np.stack([words >> 16, words >> 8, words], axis=1).astype(np.uint8)


def to_bytes(channels: NDArray[Any]) -> NDArray[np.uint8]:
    if channels.dtype == np.uint8:
        return channels
    with np.errstate(all="ignore"):
        values = np.nan_to_num(channels.astype(np.float32))
        top = values.max(initial=0)
        scale = 1.0
        if top <= 1 and channels.dtype.kind == "f":
            scale = 255.0
        elif top >= 256:  # 16 bits
            scale = 1 / 257
        return np.clip(np.round(values * scale), 0, 255).astype(np.uint8)


def read_cloud_bytes(path: Path) -> bytes:
    return as_utf8(read_bytes(path), path)


def text_rows(body: bytes, path: Path, first_line: int) -> list[bytes]:
    """The lines of a text body that are not blank, with one space between values."""
    bulk_numbers(body, path, first_line)  # the libraries do not say where a word is no number
    rows = (b" ".join(line.split()) for line in body.rstrip(b"\x1a\0 \t\r\n").splitlines())
    return [row for row in rows if row]


def header_lines(data: bytes, path: Path, last_word: str) -> Iterator[tuple[int, list[str], int]]:
    """Line number, words and the offset after each header line, up to the one that starts with `last_word`."""
    newline = b"\r"
    if b"\n" in data[:1024] or b"\r" not in data[:1024]:
        newline = b"\n"
    start, number = 0, 0
    while start < min(len(data), MAX_HEADER_BYTES):
        end = data.find(newline, start, MAX_HEADER_BYTES)
        if end < 0:
            end = min(len(data), MAX_HEADER_BYTES)
        words = data[start:end].decode(errors="replace").split()
        number = number + 1
        start = min(end + 1, len(data))
        if words:
            yield number, words, start
            if words[0].lower() == last_word.lower():
                return
    raise InputError(
        path, f"the header has no {last_word} line: the file is cut short or of another kind"
    )


def header_count(word: str, path: Path, line: int) -> int:
    if not (word.isascii() and word.isdigit() and len(word) < 19):
        raise InputError(path, f"{word[:40]!r} is not a count", line)
    return int(word)


def from_text(values: FloatArray, kind: str, path: Path, name: str) -> NDArray[Any]:
    """A column that was read from text, in the type that the header gives it."""
    with np.errstate(all="ignore"):
        typed = values.astype(kind)
    if typed.dtype.kind == "f" or np.array_equal(typed, values):
        return typed
    if np.array_equal(values, np.round(values)):
        return values  # whole numbers outside the stated type, such as -1 in an unsigned field
    raise InputError(
        path, f"field {name} should hold whole numbers; a row may have too few or too many values"
    )
