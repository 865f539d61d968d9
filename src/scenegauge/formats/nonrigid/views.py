"""The images of one view. They share a folder and a number, and differ in the prefix of their names."""

import colorsys
import io
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TypeVar

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from scenegauge.core.arrays import BoolArray, FloatArray, Image, IntArray
from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError
from scenegauge.formats.media.images import read_unchanged, write_image

BACKGROUND_ID = 1
P = TypeVar("P", bound=PurePath)
_HUES = [colorsys.hsv_to_rgb(number * 0.618 % 1, 0.7, 0.95) for number in range(254)]
_PALETTE = bytes([0, 0, 0, 40, 40, 40, *(round(255 * value) for hue in _HUES for value in hue)])


def sibling(rgba: P, prefix: str, suffix: str = ".png") -> P:
    """Another file of the same view. Only the file's own name changes, whatever its folders are called."""
    return rgba.with_name(rgba.stem.replace("rgba", prefix, 1) + suffix)


def read_mask(path: Path) -> BoolArray:
    """True on the objects."""
    pixels = read_unchanged(path)
    return np.asarray((pixels if pixels.ndim == 2 else pixels[..., :3].max(axis=2)) > 0)


def read_uv(path: Path) -> NDArray[np.uint16]:
    """(H, W, 3) in the file's order: u, v and a constant."""
    pixels = read_unchanged(path)
    if pixels.dtype != np.uint16 or pixels.ndim != 3:
        raise InputError(
            path, "must be a 16-bit RGB image; a tool that saves 8 bits has ruined it as truth"
        )
    return pixels[..., :3]


def read_segmentation(path: Path) -> IntArray:
    pixels = read_unchanged(path)
    if pixels.ndim == 3:
        if (pixels[..., :3] != pixels[..., :1]).any():
            raise InputError(path, "must hold grey instance ids, not colours")
        return pixels[..., 0]
    return pixels


@dataclass(frozen=True, slots=True, eq=False)
class ObjectView:
    color: Image
    distance: FloatArray  # (H, W) along the ray, in scene units
    normals: NDArray[np.uint16]  # (H, W, 3), world frame; 0 stands for -1 and 65535 for 1
    segmentation: NDArray[np.uint16]
    uv: NDArray[np.uint16]  # (H, W, 3)


def _write_with_pillow(path: Path, image: PIL.Image.Image, kind: str) -> None:
    data = io.BytesIO()
    image.save(data, kind, compress_level=1)
    write_bytes(path, data.getvalue())


def write_view(rgba: Path, view: ObjectView) -> None:
    ids = view.segmentation
    write_image(sibling(rgba, "bgmask"), (ids > BACKGROUND_ID).astype(np.uint8) * np.uint8(255))
    write_image(sibling(rgba, "segmentation"), ids)
    write_image(sibling(rgba, "uv"), view.uv)
    write_image(sibling(rgba, "normal"), view.normals)
    _write_with_pillow(
        sibling(rgba, "depth", ".tiff"),
        PIL.Image.fromarray(view.distance.astype(np.float32)),
        "TIFF",
    )
    palette = PIL.Image.fromarray(ids.astype(np.uint8))
    palette.putpalette(_PALETTE)
    _write_with_pillow(sibling(rgba, "segmentation", "_palette.png"), palette, "PNG")
    write_image(rgba, np.dstack([view.color, np.full(ids.shape, 255, np.uint8)]))
