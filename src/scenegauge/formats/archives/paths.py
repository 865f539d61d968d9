"""An archive as a folder: paths such as `data.zip/set/pairs.json` can be listed and read like any others."""

import errno
import io
import os
import re
import shutil
import stat
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self

from scenegauge.core.atomic import atomic_path, copy_file
from scenegauge.core.errors import InputError, ScenegaugeError, describe, is_out_of_room
from scenegauge.core.files import file_version, open_member, open_stream, open_zip
from scenegauge.core.limits import MAX_EXPANSION, MEGABYTE, spoken_size
from scenegauge.formats.archives.members import is_archive, list_members

_ENDING = re.compile(r"\.(zip|tar|tgz|txz|tar\.gz|tar\.xz)$", re.IGNORECASE)
_ReadAt = Callable[[int, int], bytes]  # offset, size


class _Unpacked:
    """A compressed stream can only be read forwards, so what has come out of it is kept in a temporary file."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self._name, self._stream, self._fault = name, stream, ""
        self._kept, self._lock = SpooledTemporaryFile(16 * MEGABYTE), threading.Lock()  # noqa: SIM115 (closed below)
        weakref.finalize(self, self._kept.close)

    def read_at(self, offset: int, size: int) -> bytes:
        with self._lock:
            while not self._fault and (lacking := offset + size - self._kept.seek(0, io.SEEK_END)) > 0:
                try:
                    if not self._kept.write(self._stream.read(min(lacking, MEGABYTE))):
                        self._fault = "it is cut short"
                except Exception as error:  # each compression has its own
                    if is_out_of_room(error):
                        raise
                    self._fault = describe(error)
            if self._fault:
                raise InputError(self._name, f"cannot be unpacked ({self._fault})")
            self._kept.seek(offset)
            return self._kept.read(size)


def _plain_read_at(path: Path, offset: int, size: int) -> bytes:
    with path.open("rb") as stream:
        stream.seek(offset)
        return stream.read(size)


class _MemberStream(io.RawIOBase):
    def __init__(self, name: str, read_at: _ReadAt, start: int, size: int) -> None:
        self.name, self._read_at, self._start, self._size, self._at = name, read_at, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (target := offset + (0, self._at, self._size)[whence]) < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._at = target
        return target

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._size - self._at)
        data = self._read_at(self._start + self._at, size) if size > 0 else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


class _Archive:
    """The listing of a zip or tar, and its open file."""

    def __init__(self, path: Path) -> None:
        self._path, self.status, self._closer = path, path.stat(), ExitStack()
        weakref.finalize(self, self._closer.close)
        with path.open("rb") as stream:
            head = stream.read(262)
        self.files: dict[str, tuple[int, int, str]] = {}  # path -> size, offset in a tar, name in a zip
        self.folders: dict[str, set[str]] = defaultdict(set, {"": set()})
        self._source: Callable[[str], _ReadAt]
        if head.startswith(b"PK") and head[257:] != b"ustar":
            self._list_zip()
        else:
            self._list_tar(is_plain=head[257:] == b"ustar")

    def _list_zip(self) -> None:
        path, archive = self._path, self._closer.enter_context(open_zip(self._path))
        allowed = max(64 * MEGABYTE, path.stat().st_size * MAX_EXPANSION)
        if sum(info.file_size for info in archive.filelist) > allowed:
            raise InputError(path, f"expands past the limit of {spoken_size(allowed)}")
        for info in archive.filelist:
            if not info.filename.endswith(("/", "\\")):
                self._add(info.filename, info.file_size, 0)
        self._source = lru_cache(4)(
            lambda name: _Unpacked(f"{path}/{name}", open_member(archive, name, allowed)).read_at
        )

    def _list_tar(self, is_plain: bool) -> None:
        for member in list_members(self._path):
            self._add(member.name, member.size, member.offset or 0)
        read_at: _ReadAt = partial(_plain_read_at, self._path)
        if not is_plain:
            read_at = _Unpacked(str(self._path), self._closer.enter_context(open_stream(self._path))).read_at
        self._source = lambda _: read_at

    def _add(self, name: str, size: int, offset: int) -> None:
        parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
        if parts and ".." not in parts and parts[0] != "__MACOSX":
            self.files["/".join(parts)] = size, offset, name
            for depth, part in enumerate(parts):
                self.folders["/".join(parts[:depth])].add(part)

    def open(self, inner: str) -> IO[bytes]:
        size, offset, name = self.files[inner]
        return io.BufferedReader(_MemberStream(f"{self._path}/{inner}", self._source(name), offset, size))


@lru_cache(maxsize=64)
def _is_archive(path: str, _modified_ns: int) -> bool:
    return _ENDING.search(path) is not None and is_archive(Path(path))


@lru_cache(maxsize=4)
def _opened(path: str, _version: int, _size: int, _process: int) -> _Archive:
    """A forked process opens its own, since it would share the position in the file."""
    return _Archive(Path(path))


def _missing(path: Path, code: int = errno.ENOENT) -> OSError:
    return OSError(code, os.strerror(code), str(path))


class ArchivedPath(type(Path())):  # type: ignore[misc]
    """A path that may lead through an archive, for reading. It holds only its text, so it can be sent to a worker."""

    def _inside(self) -> tuple[_Archive, str] | None:
        """None where the path leads through no archive, as do the folders above one."""
        outer, inner = os.path.normpath(self), list[str]()
        while True:
            try:
                status = os.stat(outer)  # noqa: PTH116 (called for every file of a dataset)
                break
            except NotADirectoryError:
                outer, name = os.path.split(outer)
                inner.insert(0, name)
            except OSError:
                return None
        if not stat.S_ISREG(status.st_mode) or not _is_archive(outer, version := file_version(Path(outer))):
            return None
        return _opened(outer, version, status.st_size, os.getpid()), "/".join(inner)

    def is_dir(self, **_: Any) -> bool:
        return inside[1] in inside[0].folders if (inside := self._inside()) else Path(self).is_dir()

    def is_file(self, **_: Any) -> bool:
        return inside[1] in inside[0].files if (inside := self._inside()) else Path(self).is_file()

    def exists(self, **_: Any) -> bool:
        return self.is_file() or self.is_dir()

    def stat(self, **options: Any) -> os.stat_result:
        if (inside := self._inside()) is None:
            return Path(self).stat(**options)
        archive, inner = inside
        if inner not in archive.files and inner not in archive.folders:
            raise _missing(self)
        mode, size = (stat.S_IFREG, archive.files[inner][0]) if inner in archive.files else (stat.S_IFDIR, 0)
        times = {"st_mtime_ns": archive.status.st_mtime_ns, "st_ctime_ns": archive.status.st_ctime_ns}
        return os.stat_result((mode | 0o555, 0, 0, 1, 0, 0, size, 0, 0, 0), times)

    def iterdir(self) -> Iterator[Self]:
        inside = self._inside()
        names = inside[0].folders.get(inside[1], ()) if inside else [each.name for each in Path(self).iterdir()]
        return (self / name for name in sorted(names))

    def rglob(self, pattern: str, **_: Any) -> Iterator[Self]:
        for each in self.iterdir():
            if each.match(pattern):
                yield each
            if each.is_dir():
                yield from each.rglob(pattern)

    def open(self, mode: str = "rb", *options: Any, **named: Any) -> IO[Any]:
        if (inside := self._inside()) is None:
            return Path(self).open(mode, *options, **named)
        archive, inner = inside
        if mode != "rb":
            raise ScenegaugeError(f"{self} is in an archive, and can only be read as bytes")
        if inner not in archive.files:
            raise _missing(self, errno.EISDIR if inner in archive.folders else errno.ENOENT)
        return archive.open(inner)


def entered(path: Path) -> Path:
    """An archive as the folder of its contents; any other path as it is."""
    return ArchivedPath(path.absolute()) if is_named_archive(path) and is_archive(path) else path


def is_archived(path: Path) -> bool:
    return isinstance(path, ArchivedPath)


def is_named_archive(path: Path) -> bool:
    return not is_archived(path) and _ENDING.search(path.name) is not None and path.is_file()


def folder_name(folder: Path) -> str:
    """An archive goes by the name that it would be unpacked to."""
    return _ENDING.sub("", folder.name) if is_archived(folder) else folder.name


def copy_out(source: Path, target: Path) -> None:
    """As `copy_file`, for a file that may be in an archive."""
    if not is_archived(source):
        copy_file(source, target)
        return
    with source.open("rb") as stream, atomic_path(target) as scratch, scratch.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
