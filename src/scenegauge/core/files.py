"""Reading files as people save them: compressed or not, as Unicode text, within limits."""

import gzip
import hashlib
import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from scenegauge.core.errors import InputError
from scenegauge.core.limits import (
    MAX_ARCHIVE_MEMBERS,
    MAX_FILE_BYTES,
    MAX_LINE_BYTES,
    MAX_SETTINGS_BYTES,
    MEGABYTE,
    most_unpacked_bytes,
    spoken_size,
)

_DAMAGED = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)
_WHOLE_DIGEST_BYTES = 64 * MEGABYTE


@contextmanager
def _blaming(path: Path | str) -> Iterator[None]:
    """Name the file whose compressed data turns out to be damaged."""
    try:
        yield
    except _DAMAGED as error:
        raise InputError(path, f"the compressed data is damaged or cut short ({error})") from error


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise InputError(path, "no such file") from None
    except IsADirectoryError:
        raise InputError(path, "is a folder, but a file is needed") from None
    except OSError as error:
        raise InputError(path, f"cannot be opened: {error.strerror}") from error


def is_zip(path: Path) -> bool:
    """By its first bytes. An empty zip has other ones."""
    with path.open("rb") as stream:
        return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip archive; read its members with `read_member`."""
    with _open(path) as raw, _blaming(path), zipfile.ZipFile(raw) as archive:
        if len(archive.filelist) > MAX_ARCHIVE_MEMBERS:
            raise InputError(path, f"holds more than {MAX_ARCHIVE_MEMBERS:,} files")
        yield archive


def open_member(archive: zipfile.ZipFile, name: str, limit: int = MAX_FILE_BYTES) -> IO[bytes]:
    """One member of an archive as a stream, refused if it would expand past `limit`."""
    where = archive.filename or "archive"
    try:
        info = archive.getinfo(name)
    except KeyError:
        raise InputError(where, "not in the archive", name) from None
    if info.file_size > limit:
        raise InputError(
            where,
            f"expands to {spoken_size(info.file_size)}; the limit is {spoken_size(limit)}",
            name,
        )
    try:
        return archive.open(info)
    except (RuntimeError, NotImplementedError) as error:
        raise InputError(where, f"cannot be unpacked ({error})", name) from error


def read_member(archive: zipfile.ZipFile, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
    with _blaming(archive.filename or "archive"), open_member(archive, name, limit) as stream:
        return stream.read()


def file_members(archive: zipfile.ZipFile) -> list[str]:
    """The files of an archive, without folders and the clutter that macOS adds."""
    return [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not name.startswith("__MACOSX/")
    ]


@contextmanager
def open_stream(path: Path) -> Iterator[IO[bytes]]:
    """The plain bytes of a file. Gzip, xz and a `.zip` of one file are unpacked on the way."""
    with _open(path) as raw, _blaming(path):
        magic = raw.read(6)
        raw.seek(0)
        if magic.startswith(b"\x1f\x8b\x08"):
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw))
        elif magic == b"\xfd7zXZ\x00":
            with lzma.LZMAFile(raw) as unpacked:
                yield cast(IO[bytes], unpacked)
        elif magic.startswith(b"PK\x03\x04") and path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(raw)
            members = file_members(archive)
            if len(members) == 1:
                yield open_member(archive, members[0])
            else:
                yield _rewound(raw)
        else:
            yield raw


def _rewound(stream: IO[bytes]) -> IO[bytes]:
    stream.seek(0)
    return stream


def read_head(path: Path, size: int = 4096) -> bytes:
    """The first plain bytes of a file, for telling formats apart."""
    with open_stream(path) as stream:
        return stream.read(size)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """The plain bytes of a whole file, refused as soon as they pass `limit`."""
    with open_stream(path) as stream:
        stored = path.stat().st_size
        if stored > limit:
            raise InputError(path, f"is {spoken_size(stored)}; the limit is {spoken_size(limit)}")
        allowed = min(limit, most_unpacked_bytes(stored))
        parts = []
        total = 0
        while part := stream.read(max(stored, 4 * MEGABYTE)):
            total += len(part)
            if total > allowed:
                raise InputError(path, f"expands past the limit of {spoken_size(allowed)}")
            parts.append(part)
    if len(parts) == 1:
        return parts[0]
    return b"".join(parts)


def decode_text(data: bytes, path: Path | str, line: int | None = None) -> str:
    """Unicode text without its byte-order mark, and with "\\n" line ends. `line` says that `data` is one line."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise _not_text(error, data, path, line) from None
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text


def _not_text(
    error: UnicodeDecodeError, data: bytes, path: Path | str, line: int | None
) -> InputError:
    # The decoder does not count a byte-order mark.
    offset = error.start + len(data) - len(error.object)
    within = "the line"
    if line is None:
        within = "the file"
    if line is None:
        line = data.count(b"\n", 0, offset) + 1
    cause = (
        f"byte {offset} of {within} (0x{data[offset]:02X}) is not valid {error.encoding.upper()}"
    )
    return InputError(path, f"{cause}; mend that character, or save the file as UTF-8", line)


def as_utf8(data: bytes, path: Path | str) -> bytes:
    """For a parser that takes bytes. Plain UTF-8, and binary data, come back as they are."""
    if json.detect_encoding(data) == "utf-8":
        return data
    return decode_text(data, path).encode()


def read_text_head(path: Path, size: int = 4096) -> str:
    """The start of a file that may be binary, for telling formats apart. Never read values from it."""
    head = read_head(path, size)
    return head.decode(json.detect_encoding(head), "ignore")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode_text(read_bytes(path, limit), path)


def text_lines(path: Path) -> Iterator[str]:
    """The lines of `read_text` with their ends, for a file that may be too large to hold."""
    encoding = json.detect_encoding(read_head(path, 4))
    with open_stream(path) as stream, io.TextIOWrapper(stream, encoding) as text:
        try:
            while line := text.readline(MAX_LINE_BYTES):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError(path, f"a line is longer than {spoken_size(MAX_LINE_BYTES)}")
                yield line.lstrip("\ufeff").removesuffix("\x1a")
        except UnicodeDecodeError:
            read_text(path)  # which says where
            raise


def read_names(path: Path) -> list[str]:
    """A list with one name to a line; blank lines and `#` comments are passed over."""
    lines = (
        line.strip().strip("\"'\u200b").strip()
        for line in read_text(path, MAX_SETTINGS_BYTES).split("\n")
    )
    return [line for line in lines if line and not line.startswith("#")]


def digest_path(path: Path) -> str:
    """SHA-256 of a file. Past 64 MB it covers the size and 64 spaced blocks; of a folder, names and sizes.

    Stored names and records hold it, so it cannot change. To notice an edit, use `Fingerprints`.
    """
    digest = hashlib.sha256()
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file():
                digest.update(
                    f"{file.relative_to(path)}:{file.stat().st_size};".encode(errors="replace")
                )
        return digest.hexdigest()
    with _open(path) as stream:
        size = path.stat().st_size
        if size <= _WHOLE_DIGEST_BYTES:
            while part := stream.read(MEGABYTE):
                digest.update(part)
            return digest.hexdigest()
        digest.update(str(size).encode())
        block = MEGABYTE // 4
        for step in range(64):
            stream.seek((size - block) * step // 63)
            digest.update(stream.read(block))
    return digest.hexdigest()


def file_version(path: Path) -> int:
    """Changes with every write, even one that puts the file's time back. For what a process keeps in memory."""
    status = path.stat()
    return status.st_mtime_ns + status.st_ctime_ns
