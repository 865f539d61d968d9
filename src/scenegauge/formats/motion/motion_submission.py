"""The two `.npy` forms of the THÖR-MAGNI challenge. Both are pickles, which are read without running anything."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from scenegauge.core.arrays import FloatArray
from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_bytes, read_head
from scenegauge.core.limits import MEGABYTE
from scenegauge.core.unpickle import looks_like_pickle, unpickle
from scenegauge.formats.tables.npy import parse_header, parse_numbers

MAX_BYTES = 256 * MEGABYTE  # a real one has 2 MB
_MAX_VALUES = 5_000_000


@dataclass(frozen=True, slots=True)
class ChallengeFile:
    blocks: list[FloatArray]  # one (N, steps, 2) array for each scenario, in order
    team: str | None = None
    method: str | None = None


def is_challenge_file(path: Path) -> bool:
    if not path.is_file():
        return False
    head = read_head(path, 8)
    return (
        head.startswith(npy.MAGIC_PREFIX)
        or looks_like_pickle(head)
        or path.suffix.lower() == ".npy"
    )


def _content(path: Path) -> Any:
    data = read_bytes(path, MAX_BYTES)
    if looks_like_pickle(data):
        return unpickle(data, path, _MAX_VALUES)
    header = parse_header(data, path)
    if header.dtype.hasobject:
        return unpickle(data[header.size :], path, _MAX_VALUES)
    return parse_numbers(data, path)


def _block(value: Any, path: Path, number: int) -> FloatArray:
    try:
        block = np.asarray(value)
        if block.dtype.kind not in "fiuO":
            raise TypeError
        return block.astype(np.float64)
    except (ValueError, TypeError, OverflowError):
        raise InputError(
            path, "is not an array of numbers with one shape", f"Scenario_{number}"
        ) from None


def read_challenge_file(path: Path) -> ChallengeFile:
    """A prediction file or a packaged submission. A plain (N, steps, 2) array gives one block."""
    content = _content(path)
    names = [None, None]
    if isinstance(content, np.ndarray) and content.shape == ():
        content = content.item()
    if isinstance(content, dict):
        if "predictions" not in content:
            raise InputError(path, "the packaged submission has no `predictions`")
        given = content.get("team_name"), content.get("method_name")
        names = [name[:200] if isinstance(name, str) else None for name in given]  # type: ignore[misc]
        content = content["predictions"]
    if isinstance(content, np.ndarray) and content.ndim == 3:
        content = [content]
    if not isinstance(content, list | tuple | np.ndarray) or getattr(content, "ndim", 1) == 0:
        raise InputError(
            path, "holds no list of scenarios, each an array of shape (tracklets, 12, 2)"
        )
    if len(content) > 100:
        raise InputError(path, f"has {len(content)} scenarios, expected 5")
    return ChallengeFile(
        [_block(value, path, number) for number, value in enumerate(content, 1)], *names
    )


def write_challenge_file(
    path: Path, blocks: Sequence[FloatArray], names: tuple[str, str] | None = None
) -> None:
    """A prediction file, or with team and method `names` a packaged submission."""
    # np.array() would merge blocks that happen to have one length.
    content = np.empty(len(blocks), object)
    for number, block in enumerate(blocks):
        content[number] = np.ascontiguousarray(block, np.float64)
    if names is not None:
        content = np.array(
            {"team_name": names[0], "method_name": names[1], "predictions": content}, object
        )
    header = io.BytesIO()
    npy.write_array_header_1_0(
        header, {"descr": "|O", "fortran_order": False, "shape": content.shape}
    )
    # NumPy 1 and 2 both know the module by its older name.
    body = pickle.dumps(content, 3).replace(
        b"cnumpy._core.multiarray\n", b"cnumpy.core.multiarray\n", 1
    )
    write_bytes(path, header.getvalue() + body)
