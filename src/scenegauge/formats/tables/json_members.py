"""The members of one large JSON object, each readable on its own and cheap to send to another process."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_bytes
from scenegauge.core.jsonio import encode, parse_json

_NOT_FINITE = re.compile(rb"(?<=[\[,:\s])(?:-?Infinity|NaN)(?=\s*[,\]}])")


@dataclass(frozen=True, slots=True)
class JsonMember:
    """A span of a plain file, or the compressed value itself where the file had to be unpacked or repaired."""

    path: Path
    span: tuple[int, int] | bytes

    def read(self) -> bytes:
        if isinstance(self.span, bytes):
            return zlib.decompress(self.span)
        with self.path.open("rb") as stream:
            stream.seek(self.span[0])
            return stream.read(self.span[1])


def _split(data: bytes) -> dict[str, msgspec.Raw] | None:
    try:
        return msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def _address(buffer: bytes | msgspec.Raw) -> int:
    return np.frombuffer(buffer, np.uint8).ctypes.data


def read_members(path: Path) -> Iterator[tuple[str, bytes, JsonMember]]:
    """Each key with its value as strict JSON (NaN and infinities become null) and a handle to read it again."""
    data = read_bytes(path)
    members = _split(data)
    with path.open("rb") as stream:
        in_place = members is not None and stream.read(8) == data[:8]
    if members is None:
        members = _split(_NOT_FINITE.sub(b"null", data)) or _split(encode(parse_json(data, path)))
    if members is None:
        raise InputError(path, "must be a JSON object with one entry for each scene")
    for key, raw in members.items():
        offset, value = _address(raw) - _address(data), bytes(raw)
        spanned = in_place and 0 <= offset < len(data)
        yield key, value, JsonMember(path, (offset, len(value)) if spanned else zlib.compress(value, 1))


def write_members(path: Path, members: Iterable[tuple[str, object]]) -> None:
    """Write one JSON object, a member to a line, without holding it in memory."""
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        stream.write(b"{")
        for index, (key, value) in enumerate(members):
            stream.write((b",\n" if index else b"\n") + encode(key) + b": " + encode(value))
        stream.write(b"\n}\n")
