"""Members of tar and zip archives, read in place and within limits. Nothing is ever unpacked to disk."""

import gzip
import lzma
import tarfile
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from scenegauge.core.errors import InputError
from scenegauge.core.files import (
    file_members,
    file_version,
    open_member,
    open_stream,
    open_zip,
    read_head,
    read_member,
)
from scenegauge.core.limits import MAX_ARCHIVE_MEMBERS, MAX_EXPANSION, MAX_FILE_BYTES, MEGABYTE, spoken_size

HEAD_BYTES = 64
_DAMAGED = (
    tarfile.TarError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    RecursionError,
)


@dataclass(frozen=True, slots=True)
class Member:
    """One file of an archive. It is small, so it can be sent to a worker process."""

    archive: Path
    name: str
    size: int
    head: bytes  # its first bytes, for telling formats apart
    offset: int | None = None  # of its data in the plain tar stream; None in a zip

    def __str__(self) -> str:
        return f"{self.archive}/{self.name}"

    def read(self, limit: int = MAX_FILE_BYTES) -> bytes:
        """Its bytes. Members of a compressed tar are quickest to read in their listed order."""
        if self.size > limit:
            raise InputError(str(self), f"is {spoken_size(self.size)}; the limit is {spoken_size(limit)}")
        if self.offset is None:
            with open_zip(self.archive) as archive:
                return read_member(archive, self.name, limit)
        with _blaming(self.archive):
            data = _last_tar.read(self.archive, self.offset, self.size)
        if len(data) < self.size:
            raise InputError(self.archive, "the archive is cut short", self.name)
        return data


class _OpenTar:
    """Keeps the last tar open: a compressed stream can only be sought by unpacking it from the start."""

    def __init__(self) -> None:
        self._lock, self._closer = threading.Lock(), ExitStack()
        self._open: tuple[tuple[Path, int, int], IO[bytes]] | None = None

    def read(self, path: Path, offset: int, size: int) -> bytes:
        key = path, file_version(path), path.stat().st_size
        with self._lock:
            opened, self._open = self._open, None
            if opened is None or opened[0] != key:
                self._closer.close()
                opened = key, self._closer.enter_context(open_stream(path))
            opened[1].seek(offset)
            data = opened[1].read(size)
            self._open = opened
            return data


_last_tar = _OpenTar()


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGED as error:
        raise InputError(path, f"the archive is damaged or cut short ({error})") from error


def _is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def is_archive(path: Path) -> bool:
    """Whether a file is a zip, or a tar that is plain or compressed with gzip or xz."""
    return path.is_file() and (_is_zip(path) or read_head(path, 262)[257:] == b"ustar")


class _BoundedHeaders:
    """A stream for `tarfile`, which would read a long-name record of any claimed size into memory."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.seek, self.tell = stream, stream.seek, stream.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MEGABYTE:
            raise tarfile.ReadError("a header is too long")
        return self._stream.read(size)


def _tar_members(path: Path) -> Iterator[Member]:
    allowed = max(64 * MEGABYTE, path.stat().st_size * MAX_EXPANSION)
    with open_stream(path) as stream, tarfile.TarFile(fileobj=_BoundedHeaders(stream)) as archive:  # type: ignore[arg-type]
        for count, info in enumerate(archive):
            if count >= MAX_ARCHIVE_MEMBERS:
                raise InputError(path, f"holds more than {MAX_ARCHIVE_MEMBERS:,} files")
            if info.size < 0 or info.offset_data + info.size > allowed:
                raise InputError(path, f"expands past the limit of {spoken_size(allowed)}", info.name)
            if info.isreg() and not info.issparse():
                stream.seek(info.offset_data)
                head = stream.read(min(info.size, HEAD_BYTES))
                yield Member(path, info.name.removeprefix("./"), info.size, head, info.offset_data)


def _zip_members(path: Path) -> Iterator[Member]:
    with open_zip(path) as archive:
        for name in file_members(archive):
            size = archive.getinfo(name).file_size
            with open_member(archive, name, size) as stream:
                yield Member(path, name, size, stream.read(HEAD_BYTES))


def list_members(path: Path) -> list[Member]:
    """The regular files of an archive in stored order, without links and the clutter that macOS adds."""
    path = path.resolve()
    with _blaming(path):
        members = _zip_members(path) if _is_zip(path) else _tar_members(path)
        return [member for member in members if not PurePosixPath(member.name).name.startswith("._")]
