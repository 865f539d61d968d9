"""What files hold, as digests that do not depend on where the files lie."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from scenegauge.core.digest_cache import DigestCache
from scenegauge.core.errors import InputError
from scenegauge.core.ledger import STATE
from scenegauge.core.limits import GIGABYTE, MEGABYTE
from scenegauge.core.seeding import digest_of

# Footage is nearly all of a dataset's bytes, and commands read little of it. Labels and poses are always read whole.
MOST_FOOTAGE_BYTES = 64 * MEGABYTE  # of one scene
MOST_FILE_BYTES = GIGABYTE
_PICTURES = ".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"
_FOOTAGE = *_PICTURES, ".mp4", ".mov", ".mkv", ".avi", ".webm", ".sens", ".bin"
_SAMPLE_BLOCKS = 16
_BLOCK_BYTES = 64 * 1024
_SAMPLED_FROM_BYTES = 8 * MEGABYTE
_CLUTTER = ("Thumbs.db", "desktop.ini", "__pycache__", "__MACOSX")
_UNREADABLE = "unreadable"  # whoever needs the file reports it, with a better message


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """Another `content` is a change. Another `stamp` may be one, in the files that were too large to read whole."""

    content: str
    stamp: str = ""
    touched_ns: int = 0  # when one of the files last changed in any way


class _ListedFile(NamedTuple):
    name: str  # within the folder that was given
    path: Path
    status: os.stat_result


def _whole(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


def _sampled(path: Path) -> str:
    with path.open("rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        digest = hashlib.sha256(str(size).encode())
        for step in range(_SAMPLE_BLOCKS):
            stream.seek(max(0, size - _BLOCK_BYTES) * step // (_SAMPLE_BLOCKS - 1))
            digest.update(stream.read(_BLOCK_BYTES))
    return digest.hexdigest()[:16]


def _below(folder: Path, prefix: str, seen: set[str]) -> Iterator[_ListedFile]:
    """Links are followed, once. Hidden files and the outputs of other commands are no part of an input."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if not path.name.startswith(".") and path.name not in _CLUTTER:
            yield from _files_of(path, prefix + ascii(path.name)[1:-1], seen)


def _files_of(path: Path, name: str, seen: set[str]) -> list[_ListedFile]:
    """Through `Path`'s own methods, so that an archive gives the digests of what it would unpack to."""
    with suppress(OSError, InputError):  # whoever needs the file reports it
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            return [_ListedFile(name, path, status)]
        real = os.path.realpath(path)
        if (
            stat.S_ISDIR(status.st_mode)
            and real not in seen
            and not (name and (path / STATE).exists())
        ):
            seen.add(real)
            return list(_below(path, f"{name}/" if name else "", seen))
    return []


def _is_footage(file: _ListedFile) -> bool:
    return file.path.name.lower().endswith(_FOOTAGE)


def _joined(parts: Sequence[tuple[str, str]]) -> str:
    """One file goes by its own digest, which `sha256sum` confirms."""
    if len(parts) == 1 and not parts[0][0]:
        return parts[0][1]
    return digest_of(parts)


class Fingerprints:
    """One look at the disk: each path is listed and read at most once, however many scenes share it."""

    def __enter__(self) -> Self:
        self._cache = DigestCache()
        self._digests: dict[Path, str] = {}
        self._folders: dict[Path, list[_ListedFile]] = {}
        return self

    def __exit__(self, *_: object) -> None:
        self._cache.close()

    def exact(self, *paths: Path) -> str:
        """The digest of every byte of some files and folders."""
        return _joined([(file.name, self._digest(file)) for file in self._listed(paths)])

    def bounded(self, paths: Iterable[Path]) -> Fingerprint:
        """The same at a bounded cost: bulky files go by their size, samples of their bytes, and their times."""
        files = self._listed(paths)
        footage_bytes = sum(file.status.st_size for file in files if _is_footage(file))
        parts = []
        stamps = []
        for file in files:
            is_bulk = footage_bytes > MOST_FOOTAGE_BYTES and _is_footage(file)
            if is_bulk or file.status.st_size > MOST_FILE_BYTES:
                digest, stamp = self._glance(file)
                stamps.append(stamp)
            else:
                digest = self._digest(file)
            parts.append((file.name, digest))
        touched_ns = max(
            (max(file.status.st_mtime_ns, file.status.st_ctime_ns) for file in files), default=0
        )
        return Fingerprint(_joined(parts), digest_of(stamps) if stamps else "", touched_ns)

    def _listed(self, paths: Iterable[Path]) -> list[_ListedFile]:
        files = []
        for path in paths:
            found = self._folders.get(path) or _files_of(path.absolute(), "", set())
            if len(found) > 1:
                # Scenes share a few folders, and have thousands of their own.
                if len(self._folders) > 8:
                    del self._folders[next(iter(self._folders))]
                self._folders[path] = self._folders.pop(path, found)
            files += found
        return files

    def _digest(self, file: _ListedFile) -> str:
        if file.path not in self._digests:
            try:
                self._digests[file.path] = self._cache.digest(file.path, file.status, _whole).digest
            except (OSError, InputError):
                return _UNREADABLE
        return self._digests[file.path]

    def _glance(self, file: _ListedFile) -> tuple[str, str]:
        is_packed = not os.path.lexists(file.path)  # samples of it would take unpacking it whole
        if file.status.st_size < _SAMPLED_FROM_BYTES or is_packed:
            return str(file.status.st_size), str(file.status.st_mtime_ns)
        try:
            return self._cache.digest(file.path, file.status, _sampled)
        except OSError:
            return _UNREADABLE, ""
