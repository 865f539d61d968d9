"""Point Cloud Library files: `ascii`, `binary` and `binary_compressed`."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.compiled import kernel
from scenegauge.core.errors import InputError
from scenegauge.formats.meshes.point_table import PointTable, from_text, header_count, header_lines, read_cloud_bytes
from scenegauge.formats.tables.number_text import bulk_numbers

MAX_VALUES_PER_FIELD = 4096
_MAX_LZF_EXPANSION = 88  # three bytes can stand for 264
_KINDS = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}
_Fields = list[tuple[str, str, int]]  # name, type, values per point


@kernel
def _expand_lzf(packed: NDArray[np.uint8], out: NDArray[np.uint8]) -> bool:
    """Whether `packed` is sound and fills `out` exactly."""
    read = written = 0
    while read < len(packed):
        control = np.int64(packed[read])
        read += 1
        if control < 32:
            if read + control >= len(packed) or written + control >= len(out):
                return False
            for _ in range(control + 1):
                out[written] = packed[read]
                read, written = read + 1, written + 1
            continue
        length = (control >> 5) + 2
        if length == 9 and read < len(packed):
            length += np.int64(packed[read])
            read += 1
        if read >= len(packed):
            return False
        back = ((control & 31) << 8) + np.int64(packed[read]) + 1
        read += 1
        if back > written or written + length > len(out):
            return False
        for _ in range(length):
            out[written] = out[written - back]
            written += 1
    return written == len(out)


def _layout(header: dict[str, tuple[int, list[str]]], path: Path) -> tuple[_Fields, int]:
    def counts(key: str) -> list[int]:
        line, words = header.get(key, (0, []))
        return [header_count(word, path, line) for word in words]

    names, types = (header.get(key, (0, []))[1] for key in ("fields", "type"))
    sizes, repeats = counts("size"), counts("count") or [1] * len(names)
    if not names or not len(names) == len(types) == len(sizes) == len(repeats):
        raise InputError(path, "FIELDS, SIZE, TYPE and COUNT must each have one entry for every field")
    fields = [(name, f"{kind}{size}", n) for name, kind, size, n in zip(names, types, sizes, repeats, strict=True)]
    for name, kind, repeat in fields:
        if kind not in _KINDS or not 1 <= repeat <= MAX_VALUES_PER_FIELD:
            raise InputError(path, f"field {name} has a type or count that PCD does not allow ({kind} x {repeat})")
    grid = [width * height for width, height in zip(counts("width"), counts("height") or [1], strict=False)]
    points = counts("points") or grid
    if not points or not points[0]:
        raise InputError(path, "has no points")
    return fields, points[0]


def _text_column(values: NDArray[Any], name: str, kind: str, path: Path) -> NDArray[Any]:
    if name in ("rgb", "rgba") and kind == "f4" and np.all((values >= 0) & (values < 2**32) & (values % 1 == 0)):
        return values.astype(np.uint32)  # declared as a float, but printed as the packed word
    return from_text(values, kind, path, name)


def read_pcd(path: Path) -> PointTable:
    data = read_cloud_bytes(path)
    lines = list(header_lines(data, path, "DATA"))
    header = {words[0].lower(): (line, [word.lower() for word in words[1:]]) for line, words, _ in lines}
    fields, points = _layout(header, path)
    (last_line, _, offset), encoding = lines[-1], " ".join(header["data"][1])
    row = np.dtype([(str(i), "<" + kind, (repeat,)) for i, (_, kind, repeat) in enumerate(fields)])
    cut_short = InputError(path, f"is cut short: it cannot hold the {points:,} points that its header declares")
    if encoding == "ascii":
        values, starts = bulk_numbers(data[offset:], path, last_line + 1), np.cumsum([0, *(f[2] for f in fields)])
        if len(values) != (expected := points * int(starts[-1])):
            raise cut_short if len(values) < expected else InputError(path, "holds more data than its header declares")
        rows = values.reshape(points, -1)
        with np.errstate(invalid="ignore"):
            columns = [_text_column(rows[:, at], *f[:2], path) for f, at in zip(fields, starts, strict=False)]
    elif encoding == "binary":
        if points * row.itemsize > len(data) - offset:
            raise cut_short
        records = np.frombuffer(data, row, points, offset)
        columns = [records[str(i)][:, 0] for i in range(len(fields))]
    elif encoding == "binary_compressed":
        packed_size, plain_size = struct.unpack_from("<II", data[offset : offset + 8].ljust(8, b"\xff"))
        if packed_size > len(data) - offset - 8 or plain_size > packed_size * _MAX_LZF_EXPANSION:
            raise cut_short
        if plain_size != points * row.itemsize:  # padding is left out of compressed data
            fields = [field for field in fields if field[0] != "_"]
        sizes = [points * repeat * int(kind[1]) for _, kind, repeat in fields]
        if plain_size != sum(sizes):
            raise InputError(path, f"expands to {plain_size:,} bytes, but its header describes {sum(sizes):,}")
        plain = np.empty(plain_size, np.uint8)
        if not _expand_lzf(np.frombuffer(data, np.uint8, packed_size, offset + 8), plain):
            raise InputError(path, "the compressed data is damaged")
        blocks = np.split(plain, np.cumsum(sizes)[:-1])
        columns = [block.view("<" + kind)[::repeat] for block, (_, kind, repeat) in zip(blocks, fields, strict=True)]
    else:
        raise InputError(path, f"DATA is {encoding[:40]!r}; expected ascii, binary or binary_compressed", last_line)
    named = zip(fields, columns, strict=True)
    return PointTable(path, {name: column for (name, _, repeat), column in named if repeat == 1 and name != "_"})
