"""The file behind a decoded frame, so that a frame which nothing has changed is copied and not encoded again.

A frame is known by its identity. Scaling or turning it makes another array, and it cannot be changed in place.
"""

import io
import weakref
from typing import Any

import PIL.Image
from numpy.typing import NDArray

_originals: dict[int, bytes] = {}
# Anything else in a JPEG may turn or tint it in other programs, or tell where it was taken.
_PLAIN_SEGMENTS = {"APP0"}


def note_original(pixels: NDArray[Any], data: bytes) -> None:
    pixels.flags.writeable = False
    _originals[id(pixels)] = data
    weakref.finalize(pixels, _originals.pop, id(pixels), None)


def original_of(pixels: NDArray[Any]) -> bytes | None:
    return _originals.get(id(pixels))


def is_plain_jpeg(data: bytes) -> bool:
    """Whether it holds colour pixels and nothing more, so that every program shows what we decode."""
    if not (data.startswith(b"\xff\xd8") and data.endswith(b"\xff\xd9")):
        return False
    with PIL.Image.open(io.BytesIO(data)) as image:
        segments = {name for name, _ in getattr(image, "applist", ())}
        return image.mode == "RGB" and segments <= _PLAIN_SEGMENTS
