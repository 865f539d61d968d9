"""ScanNet's `.sens` recordings. The file is indexed by its frame heads; only wanted frames are decoded."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.core.errors import InputError
from scenegauge.core.limits import MEGABYTE
from scenegauge.formats.media.frame_images import decode_color_at, resize_color
from scenegauge.formats.tables.number_text import pose_or_lost
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose

MAX_SIDE_PX = 8192
MAX_FRAME_BYTES = 256 * MEGABYTE
_START = struct.Struct("<IQ")
_HEADER = struct.Struct("<64f2i4IfQ")
_FRAME_HEAD = struct.Struct("<16f4Q")
_RAW = 0
_PNG = 1
_JPEG = 2
_ZLIB = 1


@dataclass(frozen=True, slots=True)
class SensFrame:
    world_from_camera: Pose | None  # None where tracking was lost
    offset: int
    color_bytes: int
    depth_bytes: int


def _take(stream: IO[bytes], size: int, path: Path, place: str) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise InputError(path, "is cut short", place)
    return data


class SensFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        size = path.stat().st_size
        with path.open("rb", buffering=0) as stream:
            version, name_bytes = _START.unpack(_take(stream, _START.size, path, "header"))
            if version != 4 or name_bytes > 4096:
                raise InputError(path, "is not a .sens file of version 4")
            stream.seek(name_bytes, 1)
            header = _HEADER.unpack(_take(stream, _HEADER.size, path, "header"))
            self._color_coding, self._depth_coding, *sides, self._units_per_m, count = header[64:]
            if self._color_coding not in (_RAW, _PNG, _JPEG) or self._depth_coding not in (
                _RAW,
                _ZLIB,
            ):
                raise InputError(
                    path,
                    "uses a compression other than raw, PNG or JPEG colour and raw or zlib depth",
                )
            if (
                not all(0 < side <= MAX_SIDE_PX for side in sides)
                or not 1e-3 < self._units_per_m < 1e9
            ):
                raise InputError(
                    path, f"has image sizes {sides} and depth shift {self._units_per_m:g}", "header"
                )
            if count * _FRAME_HEAD.size > size:
                raise InputError(
                    path,
                    f"is cut short: it cannot hold the {count:,} frames that its header declares",
                )
            self.camera = Camera.from_matrix(sides[0], sides[1], np.reshape(header[:16], (4, 4)))
            self._depth_shape = sides[3], sides[2]
            self.frames = [
                self._index_frame(stream, f"frame {n} of {count}", size) for n in range(count)
            ]

    def _index_frame(self, stream: IO[bytes], place: str, size: int) -> SensFrame:
        *matrix, _, _, color_bytes, depth_bytes = _FRAME_HEAD.unpack(
            _take(stream, _FRAME_HEAD.size, self.path, place)
        )
        offset = stream.tell()
        if color_bytes + depth_bytes > min(size - offset, MAX_FRAME_BYTES):
            raise InputError(
                self.path, "is cut short or damaged: the frame's data does not fit", place
            )
        stream.seek(color_bytes + depth_bytes, 1)
        return SensFrame(pose_or_lost(matrix, self.path, place), offset, color_bytes, depth_bytes)

    def _read(self, offset: int, size: int, index: int) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(offset)
            return _take(stream, size, self.path, f"frame {index}")

    def color(self, index: int, size: tuple[int, int]) -> Image:
        data = self._read(self.frames[index].offset, self.frames[index].color_bytes, index)
        if self._color_coding != _RAW:
            return decode_color_at(data, f"{self.path}: frame {index}", size)
        if len(data) != self.camera.width * self.camera.height * 3:
            raise InputError(self.path, "the colour image has the wrong size", f"frame {index}")
        return resize_color(np.frombuffer(data, np.uint8).reshape(self.camera.height, -1, 3), size)

    def depth_m(self, index: int) -> FloatArray:
        frame = self.frames[index]
        expected = 2 * self._depth_shape[0] * self._depth_shape[1]
        data = self._read(frame.offset + frame.color_bytes, frame.depth_bytes, index)
        try:
            if self._depth_coding == _ZLIB:
                data = zlib.decompressobj().decompress(data, expected + 1)
        except zlib.error:
            data = b""
        if len(data) != expected:
            raise InputError(self.path, "the depth image is damaged", f"frame {index}")
        units = np.frombuffer(data, "<u2").reshape(self._depth_shape)
        return units.astype(np.float32) / float(self._units_per_m)
