"""The three images of a frame: colour, depth in millimetres, and instance masks."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_bytes
from scenegauge.formats.media.images import (
    decode_color,
    decode_unchanged,
    image_size,
    write_image,
)
from scenegauge.formats.media.originals import is_plain_jpeg, note_original, original_of

MAX_INSTANCE_ID = 65534  # masks hold the id + 1 in 16 bits
_MOST_DEPTH_M = 65.5  # likewise, in millimetres


def resize_color(image: Image, size: tuple[int, int]) -> Image:
    if image.shape[1::-1] == size:
        return image
    if image.shape[1] > 1.5 * size[0]:
        method = cv2.INTER_AREA
    else:
        method = cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)


def resize_nearest(image: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """For depth and masks, whose values must not be mixed."""
    height, width = image.shape[:2]
    if (width, height) == size:
        return image
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for new, old in ((size[1], height), (size[0], width))
    )
    return np.asarray(image[rows][:, columns])


def has_shape(size: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether one size is the other, made larger or smaller."""
    return abs(size[0] * other[1] - size[1] * other[0]) <= 0.05 * size[1] * other[0]


def decode_color_at(data: bytes, path: Path | str, size: tuple[int, int]) -> Image:
    """A colour image at `size`. A JPEG that is twice as large is halved as it is decoded, which is much faster."""
    width, height = image_size(data, path)
    if not has_shape((width, height), size):
        raise InputError(
            path, f"is {width} x {height}, which is not the shape of its camera's images"
        )
    if data.startswith(b"\xff\xd8") and b"\xff\xd9" not in data[len(data) // 2 :]:
        raise InputError(path, "the image is cut short")
    if data.startswith(b"\xff\xd8") and width >= 2 * size[0] and width % 2 == height % 2 == 0:
        half = cv2.imdecode(
            np.frombuffer(data, np.uint8),
            cv2.IMREAD_REDUCED_COLOR_2 | cv2.IMREAD_IGNORE_ORIENTATION,
        )
        if half is not None:
            return resize_color(np.asarray(cv2.cvtColor(half, cv2.COLOR_BGR2RGB), np.uint8), size)
    pixels = decode_color(data, path)
    if (width, height) == size:
        note_original(pixels, data)
    return resize_color(pixels, size)


def write_color(path: Path, pixels: Image) -> None:
    """As a JPEG."""
    original = original_of(pixels)
    if original and is_plain_jpeg(original):
        write_bytes(path, original)
    else:
        write_image(path, pixels)


def read_depth_m(path: Path) -> FloatArray:
    """(H, W) metres; 0 where there is no reading."""
    data = read_bytes(path)
    stored = decode_unchanged(data, path)
    if stored.dtype != np.uint16 or stored.ndim != 2:
        raise InputError(path, "depth must be a 16-bit grey image in millimetres")
    depth_m = stored.astype(np.float32) / 1000
    if data.startswith(b"\x89PNG") and stored.max() < _MOST_DEPTH_M * 1000:
        note_original(depth_m, data)
    return depth_m


def write_depth(path: Path, depth_m: FloatArray) -> None:
    """As a PNG."""
    if original := original_of(depth_m):
        write_bytes(path, original)
        return
    with np.errstate(invalid="ignore"):
        is_measured = (depth_m > 0) & (depth_m < _MOST_DEPTH_M)
        write_image(path, np.where(is_measured, depth_m * 1000 + 0.5, 0).astype(np.uint16))


def decode_mask(data: bytes, path: Path | str) -> IntArray:
    """(H, W) instance ids, -1 for none."""
    stored = decode_unchanged(data, path)
    if stored.ndim != 2:
        raise InputError(path, "an instance mask must be a grey image")
    return stored.astype(np.int32) - 1


def write_mask(path: Path, instance_ids: IntArray) -> None:
    write_image(
        path, (instance_ids + 1).astype(np.uint8 if instance_ids.max() < 255 else np.uint16)
    )
