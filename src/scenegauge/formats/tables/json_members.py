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
from scenegauge.core.files import as_utf8, read_bytes
from scenegauge.core.jsonio import JsonObject, decode, encode, is_strict_json, parse_typed

_OTHER_VALUE = re.compile(rb'\s*[\["\d]')


@dataclass(frozen=True, slots=True)
class JsonMember:
    """A span of a plain file, or the compressed value itself where the file is not plain, strict JSON."""

    path: Path
    span: tuple[int, int] | bytes

    def read(self) -> bytes:
        if isinstance(self.span, bytes):
            return zlib.decompress(self.span)
        with self.path.open("rb") as stream:
            stream.seek(self.span[0])
            return stream.read(self.span[1])


def _split(data: bytes, path: Path) -> dict[str, msgspec.Raw]:
    data = as_utf8(data, path).removesuffix(b"\x1a")
    if _OTHER_VALUE.match(data):
        raise InputError(path, "must be a JSON object with one entry for each scene")
    if is_strict_json(data):
        return decode(data, dict[str, msgspec.Raw], path)
    values = parse_typed(data, JsonObject, path)
    return {key: msgspec.Raw(encode(value)) for key, value in values.items()}


def _address(buffer: bytes | msgspec.Raw) -> int:
    return np.frombuffer(buffer, np.uint8).ctypes.data


def read_members(path: Path) -> Iterator[tuple[str, bytes, JsonMember]]:
    """Each key with its value as strict JSON (NaN and infinities become null) and a handle to read it again."""
    data = read_bytes(path)
    with path.open("rb") as stream:
        is_plain = stream.read(8) == data[:8]
    for key, raw in _split(data, path).items():
        value = bytes(raw)
        offset = _address(raw) - _address(data)
        if is_plain and 0 <= offset < len(data):
            yield key, value, JsonMember(path, (offset, len(value)))
        else:
            yield key, value, JsonMember(path, zlib.compress(value, 1))


def write_members(path: Path, members: Iterable[tuple[str, object]]) -> None:
    """Write one JSON object, a member to a line, without holding it in memory."""
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        stream.write(b"{")
        for index, (key, value) in enumerate(members):
            stream.write((b",\n" if index else b"\n") + encode(key) + b": " + encode(value))
        stream.write(b"\n}\n")
