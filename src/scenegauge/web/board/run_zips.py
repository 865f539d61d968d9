"""Zips among uploads: their limits, and taking a run out of one."""

import stat
import zipfile
from pathlib import Path, PurePosixPath

from scenegauge.benchmark import runs
from scenegauge.core.errors import InputError
from scenegauge.core.files import file_members
from scenegauge.pipeline.item_digests import ASKED

MAX_ZIP_MEMBERS = 10_000
_RUN_FILES = (runs.PREDICTIONS, runs.MANIFEST, ASKED)
# Python unpacks the other methods in one piece, whatever size the member declares.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _path_of(member: str) -> PurePosixPath:
    return PurePosixPath(member.replace("\\", "/"))


def check_zip(archive: zipfile.ZipFile, path: Path) -> None:
    if len(archive.filelist) > MAX_ZIP_MEMBERS:
        raise InputError(path, f"holds more than {MAX_ZIP_MEMBERS:,} files")
    for member in archive.filelist:
        inner = _path_of(member.filename)
        if inner.is_absolute() or ".." in inner.parts or member.filename[1:2] == ":":
            raise InputError(path, "this path leads out of the zip", member.filename)
        if stat.S_ISLNK(member.external_attr >> 16) and inner.name in _RUN_FILES:
            raise InputError(path, "is a link; pack the file itself", member.filename)
        if member.compress_type not in _METHODS:
            cause = "is packed by another method than deflate, which is the usual one"
            raise InputError(path, cause, member.filename)


def run_members(archive: zipfile.ZipFile, path: Path) -> list[zipfile.ZipInfo]:
    """The files of its runs that scoring reads. None for a zip of anything else."""
    members = {
        name: _path_of(name)
        for name in file_members(archive)
        if not any(part.startswith(".") for part in _path_of(name).parts)
    }
    folders = {inner.parent for inner in members.values() if inner.name == runs.PREDICTIONS}
    if not folders and any(inner.name == runs.MANIFEST for inner in members.values()):
        raise InputError(path, f"holds a {runs.MANIFEST}, but no {runs.PREDICTIONS}")
    return [
        member
        for member in archive.filelist
        if (inner := members.get(member.filename))
        and inner.parent in folders
        and inner.name in _RUN_FILES
    ]
