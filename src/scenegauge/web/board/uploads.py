"""Taking an upload: within its size, under safe names, checked, and on disk before it is accepted."""

import os
import re
import shutil
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import HTTPException, Request
from starlette.datastructures import FormData, UploadFile
from starlette.types import Message

from scenegauge.core.atomic import remove
from scenegauge.core.errors import ScenegaugeError, describe
from scenegauge.core.files import open_stream, open_zip, read_head
from scenegauge.core.limits import MEGABYTE, spoken_size
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.tables.workbook import is_workbook
from scenegauge.web.board import submissions
from scenegauge.web.board.accounts import clean_name
from scenegauge.web.board.hosted import Board, Leaderboard
from scenegauge.web.board.scorer import read_upload, without_paths
from scenegauge.web.board.tables import StoredSubmission, User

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


def _safe_name(given: str) -> Path:
    """The file's name and up to two folders above it, which some formats go by."""
    parts = [
        re.sub(r"[^\w.-]", "_", part, flags=re.ASCII).lstrip(".")[-100:]
        for part in re.split(r"[/\\]", given)
    ]
    return Path(*[part for part in parts if part][-3:] or ["upload"])


def _plain_size(path: Path, most: int) -> int:
    """The size after unpacking, counted no further than past `most`."""
    if read_head(path, 4) == b"PK\x03\x04" or path.suffix.lower() == ".zip":
        with open_zip(path) as archive:
            return sum(member.file_size for member in archive.filelist)
    size = 0
    with open_stream(path) as stream:
        while size <= most and (part := stream.read(MEGABYTE)):
            size += len(part)
    return size


def _store(files: Sequence[UploadFile], folder: Path, most: int) -> int:
    size = 0
    for file in files:
        path = folder / _safe_name(file.filename or "")
        if path.exists() or any(parent.is_file() for parent in path.parents):
            raise ScenegaugeError(f"Two files are named {path.name}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as stream:
            shutil.copyfileobj(file.file, stream)
            stream.flush()
            os.fsync(stream.fileno())
        size += _plain_size(path, most - size)
        if size > most:
            raise HTTPException(
                413, f"Unpacked, the upload is larger than the limit of {spoken_size(most)}."
            )
    return size


def _holds_workbook(folder: Path) -> bool:
    """Its size says little about the time that it takes to read, so that is left to the worker."""
    return any(is_workbook(path) for path in folder.rglob("*") if path.is_file())


def _check(board: Board, folder: Path) -> None:
    with _checking, TemporaryDirectory(prefix="scenegauge-") as scratch, collected_warnings():
        try:
            read_upload(board.benchmark, folder, Path(scratch))
        except ScenegaugeError:
            raise
        except Exception as error:
            raise ScenegaugeError(f"The upload cannot be read ({describe(error)}).") from error


def take_upload(site: Leaderboard, board: Board, user: User, form: FormData) -> StoredSubmission:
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
    try:
        size = _store(files, folder, site.settings.max_upload_bytes)
        if size <= _CHECKED_AT_ONCE_BYTES and not _holds_workbook(folder):
            _check(board, folder)
        with site.storage.session() as session:
            submissions.accept(session, submission, user, board, site.settings)
    except BaseException as error:
        remove(folder)
        if isinstance(error, ScenegaugeError):
            raise ScenegaugeError(without_paths(str(error), folder, board.benchmark)) from None
        raise
    return submission
