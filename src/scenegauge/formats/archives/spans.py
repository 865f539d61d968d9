"""Reading any span of a file's plain bytes, though a compressed stream can only be read forwards."""

import errno
import io
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from scenegauge.core.errors import InputError, describe, is_out_of_room
from scenegauge.core.files import file_version, open_stream, read_head
from scenegauge.core.limits import MEGABYTE

ReadAt = Callable[[int, int], bytes]  # offset, size


class Unpacked:
    """What has come out of a compressed stream is kept in a temporary file. `owned` is closed with it."""

    def __init__(self, name: str, stream: IO[bytes], owned: ExitStack | None = None) -> None:
        self._name = name
        self._stream = stream
        self._fault = ""
        self._lock = threading.Lock()
        closer = owned or ExitStack()
        self._kept = closer.enter_context(SpooledTemporaryFile(16 * MEGABYTE))  # noqa: SIM115 (closed below)
        weakref.finalize(self, closer.close)

    def _unpack(self, size: int) -> None:
        try:
            if not self._kept.write(self._stream.read(size)):
                self._fault = "it is cut short"
        except Exception as error:  # each compression has its own
            if is_out_of_room(error):
                raise
            self._fault = describe(error)

    def read_at(self, offset: int, size: int) -> bytes:
        with self._lock:
            while (
                not self._fault and (lacking := offset + size - self._kept.seek(0, io.SEEK_END)) > 0
            ):
                self._unpack(min(lacking, MEGABYTE))
            if self._fault:
                raise InputError(self._name, f"cannot be unpacked ({self._fault})")
            self._kept.seek(offset)
            return self._kept.read(size)


def _plain_read_at(path: Path, offset: int, size: int) -> bytes:
    with path.open("rb") as stream:
        stream.seek(offset)
        return stream.read(size)


@lru_cache(maxsize=2)
def _span_reader(path: Path, _version: int, _process: int) -> ReadAt:
    if _plain_read_at(path, 0, 512) == read_head(path, 512):
        return partial(_plain_read_at, path)
    owned = ExitStack()
    return Unpacked(str(path), owned.enter_context(open_stream(path)), owned).read_at


def span_reader(path: Path) -> ReadAt:
    """For a file that may be compressed. A forked process gets its own, since it would share the position."""
    return _span_reader(path, file_version(path), os.getpid())


class SpanStream(io.RawIOBase):
    def __init__(self, name: str, read_at: ReadAt, start: int, size: int) -> None:
        self.name = name
        self._read_at = read_at
        self._start = start
        self._size = size
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        target = offset + (0, self._at, self._size)[whence]
        if target < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._at = target
        return target

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._size - self._at)
        data = b""
        if size > 0:
            data = self._read_at(self._start + self._at, size)
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
