"""NumPy's `.npy` files. A header's shape is checked against the file before memory is taken."""

import io
import math
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_bytes
from scenegauge.core.limits import MAX_FILE_BYTES


@dataclass(frozen=True, slots=True)
class NpyHeader:
    shape: tuple[int, ...]
    by_columns: bool
    dtype: np.dtype[Any]
    size: int  # in bytes; the array's data follows


def parse_header(data: bytes, path: Path | str) -> NpyHeader:
    stream = io.BytesIO(data)
    try:
        if npy.read_magic(stream) == (1, 0):
            read = npy.read_array_header_1_0
        else:
            read = npy.read_array_header_2_0
        return NpyHeader(*read(stream), stream.tell())
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError, RecursionError):
        raise InputError(path, "is not a NumPy file, or is damaged or cut short") from None


def parse_numbers(data: bytes, path: Path | str) -> NDArray[Any]:
    """A read-only array of integers or floats."""
    header = parse_header(data, path)
    shape = header.shape
    dtype = header.dtype
    if dtype.kind not in "iuf" or len(shape) > 32 or not all(0 <= side < 1 << 40 for side in shape):
        raise InputError(path, f"holds {dtype} of shape {shape}, but an array of numbers is needed")
    if math.prod(shape) * dtype.itemsize > len(data) - header.size:
        raise InputError(
            path,
            f"is cut short: it cannot hold the array of shape {shape} that its header declares",
        )
    return np.frombuffer(data, dtype, math.prod(shape), header.size).reshape(
        shape, order="F" if header.by_columns else "C"
    )


def read_array(path: Path, limit: int = MAX_FILE_BYTES) -> NDArray[Any]:
    return parse_numbers(read_bytes(path, limit), path)


def write_array(path: Path, array: NDArray[Any]) -> None:
    data = io.BytesIO()
    np.save(data, array)  # straight to a file, NumPy would not say that the disk is full
    write_bytes(path, data.getvalue())
