"""An archive as a folder: paths such as `data.zip/set/pairs.json` can be listed and read like any others."""

import errno
import io
import os
import re
import shutil
import stat
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from scenegauge.core.atomic import atomic_path, copy_file
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.files import file_version, is_zip, open_member, open_zip, read_head
from scenegauge.core.limits import most_unpacked_bytes, spoken_size
from scenegauge.formats.archives.spans import ReadAt, SpanStream, Unpacked, span_reader
from scenegauge.formats.archives.tar_listing import ArchiveEntry, list_tar

_ENDING = re.compile(r"\.(zip|tar|tgz|txz|tar\.gz|tar\.xz)$", re.IGNORECASE)


def is_archive(path: Path) -> bool:
    """Whether a file is a zip, or a tar that is plain or compressed with gzip or xz."""
    return path.is_file() and (is_zip(path) or read_head(path, 262)[257:] == b"ustar")


class _Archive:
    """The listing of a zip or tar, and its open file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.status = path.stat()
        self.files: dict[str, ArchiveEntry] = {}
        self.folders: dict[str, set[str]] = defaultdict(set, {"": set()})
        self._source: Callable[[str], ReadAt]
        if is_zip(path):
            self._list_zip()
        else:
            self._list_tar()

    def _list_zip(self) -> None:
        path = self._path
        closer = ExitStack()
        weakref.finalize(self, closer.close)
        archive = closer.enter_context(open_zip(path))
        allowed = most_unpacked_bytes(self.status.st_size)
        if sum(info.file_size for info in archive.filelist) > allowed:
            raise InputError(path, f"expands past the limit of {spoken_size(allowed)}")
        for info in archive.filelist:
            if not info.filename.endswith(("/", "\\")):
                self._add(ArchiveEntry(info.filename, info.file_size))

        @lru_cache(4)
        def source(name: str) -> ReadAt:
            return Unpacked(f"{path}/{name}", open_member(archive, name, allowed)).read_at

        self._source = source

    def _list_tar(self) -> None:
        for entry in list_tar(self._path):
            self._add(entry)
        read_at = span_reader(self._path)
        self._source = lambda _: read_at

    def _add(self, entry: ArchiveEntry) -> None:
        parts = PurePosixPath(entry.name.replace("\\", "/").lstrip("/")).parts
        if not parts or ".." in parts:
            return
        if parts[0] == "__MACOSX" or parts[-1].startswith("._"):
            return
        self.files["/".join(parts)] = entry
        for depth, part in enumerate(parts):
            self.folders["/".join(parts[:depth])].add(part)

    def open(self, inner: str) -> IO[bytes]:
        entry = self.files[inner]
        span = SpanStream(
            f"{self._path}/{inner}", self._source(entry.name), entry.offset, entry.size
        )
        return io.BufferedReader(span)


@lru_cache(maxsize=64)
def _is_archive(path: str, _modified_ns: int) -> bool:
    return is_archive(Path(path))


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
        outer = os.path.normpath(self)
        inner = list[str]()
        while True:
            try:
                status = os.stat(outer)  # noqa: PTH116 (called for every file of a dataset)
                break
            except NotADirectoryError:
                outer, name = os.path.split(outer)
                inner.insert(0, name)
            except OSError:
                return None
        # A zip of another name, such as an `.npz`, is a file until a path leads into it.
        if not stat.S_ISREG(status.st_mode) or not (inner or _ENDING.search(outer)):
            return None
        version = file_version(Path(outer))
        if not _is_archive(outer, version):
            return None
        return _opened(outer, version, status.st_size, os.getpid()), "/".join(inner)

    def is_dir(self, **_: Any) -> bool:
        inside = self._inside()
        if inside:
            return inside[1] in inside[0].folders
        return Path(self).is_dir()

    def is_file(self, **_: Any) -> bool:
        inside = self._inside()
        if inside:
            return inside[1] in inside[0].files
        return Path(self).is_file()

    def exists(self, **_: Any) -> bool:
        return self.is_file() or self.is_dir()

    def stat(self, **options: Any) -> os.stat_result:
        inside = self._inside()
        if inside is None:
            return Path(self).stat(**options)
        archive, inner = inside
        if inner not in archive.files and inner not in archive.folders:
            raise _missing(self)
        if inner in archive.files:
            mode = stat.S_IFREG
            size = archive.files[inner].size
        else:
            mode = stat.S_IFDIR
            size = 0
        times = {
            "st_mtime_ns": archive.status.st_mtime_ns,
            "st_ctime_ns": archive.status.st_ctime_ns,
        }
        return os.stat_result((mode | 0o555, 0, 0, 1, 0, 0, size, 0, 0, 0), times)

    def iterdir(self) -> Iterator[Self]:
        inside = self._inside()
        names = (
            inside[0].folders.get(inside[1], ())
            if inside
            else [each.name for each in Path(self).iterdir()]
        )
        return (self / name for name in sorted(names))

    def rglob(self, pattern: str, **_: Any) -> Iterator[Self]:
        for each in self.iterdir():
            if each.match(pattern):
                yield each
            if each.is_dir():
                yield from each.rglob(pattern)

    def open(self, mode: str = "rb", *options: Any, **named: Any) -> IO[Any]:
        inside = self._inside()
        if inside is None:
            return Path(self).open(mode, *options, **named)
        archive, inner = inside
        if mode != "rb":
            raise ScenegaugeError(f"{self} is in an archive, and can only be read as bytes")
        if inner not in archive.files:
            raise _missing(self, errno.EISDIR if inner in archive.folders else errno.ENOENT)
        return archive.open(inner)


def entered(path: Path) -> Path:
    """An archive as the folder of its contents; any other path as it is."""
    if is_named_archive(path) and is_archive(path):
        return ArchivedPath(path.absolute())
    return path


def archived_files(archive: Path) -> list[Path]:
    """Every file of an archive, in stored order."""
    archive = archive.absolute()
    listing = _opened(
        os.path.normpath(archive), file_version(archive), archive.stat().st_size, os.getpid()
    )
    return [ArchivedPath(archive, name) for name in listing.files]


def is_archived(path: Path) -> bool:
    return isinstance(path, ArchivedPath)


def is_named_archive(path: Path) -> bool:
    return not is_archived(path) and _ENDING.search(path.name) is not None and path.is_file()


def unpacked_name(archive: Path) -> str:
    return _ENDING.sub("", archive.name)


def folder_name(folder: Path) -> str:
    """An archive goes by the name that it would be unpacked to."""
    if not is_archived(folder):
        return folder.name
    return unpacked_name(folder)


def copy_out(source: Path, target: Path) -> None:
    """As `copy_file`, for a file that may be in an archive."""
    if not is_archived(source):
        copy_file(source, target)
        return
    with source.open("rb") as stream, atomic_path(target) as scratch, scratch.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
