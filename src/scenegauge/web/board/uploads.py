"""Taking an upload: within its size, under safe names, checked, and on disk before it is accepted."""

import os
import re
import shutil
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO

from fastapi import HTTPException, Request
from starlette.datastructures import FormData, UploadFile
from starlette.types import Message

from scenegauge.core.atomic import remove
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.files import is_zip, open_member, open_stream, open_zip
from scenegauge.core.limits import MEGABYTE, spoken_size
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.tables.workbook import is_workbook
from scenegauge.web.board import submissions
from scenegauge.web.board.accounts import clean_name
from scenegauge.web.board.hosted import Board, Leaderboard
from scenegauge.web.board.notes import entry_notes
from scenegauge.web.board.reading import read_upload
from scenegauge.web.board.run_zips import check_zip, run_members
from scenegauge.web.board.tables import StoredSubmission, User
from scenegauge.web.board.telling import is_site_fault, without_paths

MAX_FILES = 200
_FORM_BYTES = 256 * 1024  # fields and part headers
# A larger upload is first read by the worker, within its limits.
_CHECKED_AT_ONCE_BYTES = 16 * MEGABYTE
_checking = threading.Semaphore(2)


@asynccontextmanager
async def limited_form(request: Request, file_bytes: int = 0) -> AsyncIterator[FormData]:
    """The request's form, refused as soon as it is known to be too large."""
    too_large = HTTPException(
        413, f"The upload is larger than the limit of {spoken_size(file_bytes or _FORM_BYTES)}."
    )
    left = file_bytes + _FORM_BYTES
    if int(request.headers.get("content-length") or 0) > left:
        raise too_large

    async def receive() -> Message:
        nonlocal left
        message = await request.receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise too_large
        return message

    async with Request(request.scope, receive).form(
        max_files=MAX_FILES if file_bytes else 0, max_fields=20
    ) as form:
        yield form


def _safe_part(given: str) -> str:
    part = re.sub(r"[^\w.-]", "_", given, flags=re.ASCII).strip(".")[-100:]
    if PureWindowsPath(part).is_reserved():
        return f"_{part}"
    return part


def _safe_name(given: str) -> Path:
    """The file's name and up to two folders above it, which some formats go by."""
    parts = map(_safe_part, re.split(r"[/\\]", given))
    return Path(*[part for part in parts if part][-3:] or ["upload"])


class _Store:
    """The folder of one upload, which takes files until they pass the limit when unpacked."""

    def __init__(self, folder: Path, most: int) -> None:
        self._folder = folder
        self._most = most
        self.size = 0

    def _check_room(self, size: int) -> None:
        if self.size + size > self._most:
            limit = spoken_size(self._most)
            raise HTTPException(413, f"Unpacked, the upload is larger than the limit of {limit}.")

    def _write(self, source: IO[bytes], name: Path) -> Path:
        path = self._folder / name
        if path.exists() or any(parent.is_file() for parent in path.parents):
            raise ScenegaugeError(f"Two files are named {path.name}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as stream:
            shutil.copyfileobj(source, stream)
            stream.flush()
            os.fsync(stream.fileno())
        return path

    def _count(self, path: Path) -> None:
        """Add the size after unpacking, which is counted no further than past the limit."""
        size = 0
        if _claims_to_be_zip(path):
            with open_zip(path) as archive:
                check_zip(archive, path)
                size = sum(member.file_size for member in archive.filelist)
        else:
            with open_stream(path) as stream:
                while self.size + size <= self._most and (part := stream.read(MEGABYTE)):
                    size += len(part)
        self._check_room(size)
        self.size += size

    def _unpack_runs(self, path: Path) -> bool:
        """Put the runs of a zip into a folder in its place. False if it holds none."""
        with open_zip(path) as archive:
            check_zip(archive, path)
            members = run_members(archive, path)
            if len(members) > MAX_FILES:
                raise InputError(path, f"holds more than {MAX_FILES} files of runs")
            unpacked = path.with_name(f".{path.name}")  # no uploaded name starts with a dot
            for member in members:
                self._check_room(member.file_size)
                name = unpacked.relative_to(self._folder) / _safe_name(member.filename)
                with open_member(archive, member.filename) as source:
                    self._count(self._write(source, name))
        if members:
            path.unlink()
            unpacked.rename(path)
        return bool(members)

    def add(self, file: UploadFile) -> None:
        path = self._write(file.file, _safe_name(file.filename or ""))
        if not (_claims_to_be_zip(path) and self._unpack_runs(path)):
            self._count(path)


def _claims_to_be_zip(path: Path) -> bool:
    """One that is only named so is refused as damaged when it is opened."""
    return is_zip(path) or path.suffix.lower() == ".zip"


def _holds_workbook(folder: Path) -> bool:
    """Its size says little about the time that it takes to read, so that is left to the worker."""
    return any(is_workbook(path) for path in folder.rglob("*") if path.is_file())


def _check(board: Board, folder: Path) -> list[str]:
    """Returns what can be said of it already."""
    with _checking, TemporaryDirectory(prefix="scenegauge-") as scratch, collected_warnings():
        digests = board.edition.digests
        try:
            upload = read_upload(board.benchmark, board.contest, digests, folder, Path(scratch))
        except ScenegaugeError as error:
            if is_site_fault(error, folder):
                return []  # the worker tells the host
            raise
        except Exception as error:
            raise ScenegaugeError(f"The upload cannot be read ({type(error).__name__}).") from error
    upload.refuse_if_unsure()
    return entry_notes(len(board.scored_rows), upload.missing, upload.not_asked, upload.surplus)


def take_upload(
    site: Leaderboard, board: Board, user: User, form: FormData
) -> tuple[StoredSubmission, list[str]]:
    """The new entry, and notes for its owner."""
    files = [
        each for each in form.getlist("files") if isinstance(each, UploadFile) and each.filename
    ]
    if not files:
        raise ScenegaugeError("Choose at least one file.")
    is_public = str(form.get("public", "")).lower() in ("true", "on", "1")
    submission = submissions.new_submission(
        board, user, clean_name(str(form.get("name", ""))), is_public
    )
    folder = site.storage.uploads(submission.id)
    notes = []
    try:
        store = _Store(folder, site.settings.max_upload_bytes)
        for file in files:
            store.add(file)
        is_quick = store.size <= _CHECKED_AT_ONCE_BYTES and not _holds_workbook(folder)
        if is_quick and not board.is_rebuilt():
            notes = _check(board, folder)
        with site.storage.session() as session:
            submissions.accept(session, submission, user, board, site.settings)
    except BaseException as error:
        remove(folder)
        if isinstance(error, ScenegaugeError):
            hidden = [board.benchmark.folder, *(Path(each.folder) for each in board.contest.served)]
            raise ScenegaugeError(without_paths(str(error), folder, hidden)) from None
        raise
    return submission, notes
