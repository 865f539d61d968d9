"""The files of a tar archive, listed within limits."""

import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from scenegauge.core.errors import InputError
from scenegauge.core.files import open_stream
from scenegauge.core.limits import MAX_ARCHIVE_MEMBERS, MEGABYTE, most_unpacked_bytes, spoken_size


@dataclass(frozen=True, slots=True)
class ArchiveEntry:
    name: str  # as the archive spells it
    size: int
    offset: int = 0  # of its data in the plain stream of a tar


class _BoundedHeaders:
    """A stream for `tarfile`, which would read a long-name record of any claimed size into memory."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.seek = stream.seek
        self.tell = stream.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MEGABYTE:
            raise tarfile.ReadError("a header is too long")
        return self._stream.read(size)


def _entries(archive: tarfile.TarFile, path: Path) -> Iterator[ArchiveEntry]:
    allowed = most_unpacked_bytes(path.stat().st_size)
    for count, info in enumerate(archive):
        if count >= MAX_ARCHIVE_MEMBERS:
            raise InputError(path, f"holds more than {MAX_ARCHIVE_MEMBERS:,} files")
        if info.size < 0 or info.offset_data + info.size > allowed:
            raise InputError(path, f"expands past the limit of {spoken_size(allowed)}", info.name)
        if info.isreg() and not info.issparse():
            yield ArchiveEntry(info.name, info.size, info.offset_data)


def list_tar(path: Path) -> list[ArchiveEntry]:
    """The regular files in stored order, without links."""
    try:
        with open_stream(path) as stream:
            archive = tarfile.TarFile(fileobj=cast(IO[bytes], _BoundedHeaders(stream)))
            return list(_entries(archive, path))
    except (tarfile.TarError, RecursionError) as error:
        raise InputError(path, f"the archive is damaged or cut short ({error})") from error
