"""The `depth.bin` of a ScanNet++ phone recording, in each of its encodings, read as a stream."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError

_SHAPE = 192, 256
_PIXELS = _SHAPE[0] * _SHAPE[1]
_MAX_RECORD_BYTES = 5 * _PIXELS


def _records(stream: IO[bytes], size: int) -> list[tuple[int, int]] | None:
    """Offset and length of each record; None unless records fill the file exactly."""
    records = []
    offset = 0
    while offset + 4 < size:
        stream.seek(offset)
        (length,) = struct.unpack("<I", stream.read(4))
        if not 0 < length <= _MAX_RECORD_BYTES:
            return None
        records.append((offset + 4, length))
        offset += 4 + length
    if offset != size:
        return None
    return records


def _lz4_block(payload: bytes, room: int) -> bytes | None:
    import pyarrow  # slow to load, and few scans need it

    try:
        return bytes(pyarrow.decompress(payload, room, "lz4_raw"))
    except OSError:
        return None


def _from_record(payload: bytes) -> FloatArray | None:
    plain = _lz4_block(payload, 2 * _PIXELS)
    # pyarrow pads a short block without a word; a whole one does not fit into a byte less.
    if plain is not None and _lz4_block(payload, 2 * _PIXELS - 1) is None:
        return np.frombuffer(plain, "<u2").reshape(_SHAPE).astype(np.float32) / 1000
    try:
        return _from_floats(zlib.decompressobj(-15).decompress(payload, 4 * _PIXELS + 1))
    except zlib.error:
        return None


def _from_floats(plain: bytes) -> FloatArray | None:
    if len(plain) != 4 * _PIXELS:
        return None
    return np.asarray(
        np.nan_to_num(np.frombuffer(plain, "<f4").reshape(_SHAPE), posinf=0, neginf=0)
    )


def _from_one_stream(stream: IO[bytes]) -> Iterator[bytes]:
    stream.seek(0)
    inflater = zlib.decompressobj(-15)
    plain = b""
    try:
        while not inflater.eof:
            packed = inflater.unconsumed_tail or stream.read(1 << 16)
            more = inflater.decompress(packed, 4 * _PIXELS - len(plain))
            if not packed and not more:
                return
            plain += more
            if len(plain) == 4 * _PIXELS:
                yield plain
                plain = b""
    except zlib.error:
        return


def read_phone_depths(path: Path, indices: Sequence[int]) -> Iterator[FloatArray]:
    """(192, 256) metres for each of the ascending frame numbers."""
    with path.open("rb") as stream:
        records = _records(stream, path.stat().st_size)
        frames = enumerate(_from_one_stream(stream))
        for index in indices:
            depth_m = None
            if records is None:
                depth_m = _from_floats(next((plain for at, plain in frames if at == index), b""))
            elif index < len(records):
                stream.seek(records[index][0])
                depth_m = _from_record(stream.read(records[index][1]))
            if depth_m is None:
                raise InputError(
                    path,
                    "is cut short or damaged: there is no depth for this frame",
                    f"frame {index}",
                )
            yield depth_m
