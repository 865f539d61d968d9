"""What boards are called, and which of the database's boards each benchmark continues."""

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select
from sqlalchemy.orm import Session

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.web.board.accounts import clean_name
from scenegauge.web.board.contest import Contest, stored_editions
from scenegauge.web.board.editions import Edition, is_kept, keep_edition, open_edition
from scenegauge.web.board.first_editions import FirstEdition, first_editions
from scenegauge.web.board.reading import read_upload
from scenegauge.web.board.storage import Storage
from scenegauge.web.board.tables import IS_LIVE_ENTRY, StoredBoard, StoredSubmission

NamedFolder = Path | tuple[str, Path]
_UPLOADS_TRIED = 3


@dataclass(frozen=True)
class Offer:
    """A benchmark that the host asks to serve."""

    title: str
    name: str  # in addresses
    folder_name: str  # the name that it would have had without a title
    benchmark: Benchmark
    edition: Edition
    first_editions: Callable[[str], list[FirstEdition]]  # by a board's key; each is read once


def _for_addresses(title: str) -> str:
    return re.sub(r"[^\w.-]+", "-", title, flags=re.ASCII).strip(".-") or "board"


def offers_of(folders: Sequence[NamedFolder], storage: Storage) -> list[Offer]:
    offers: dict[str, Offer] = {}
    for given in folders:
        if isinstance(given, tuple):
            title = clean_name(given[0])
            folder = given[1]
        else:
            title = _for_addresses(given.name)
            folder = given
        name = _for_addresses(title)
        if name in offers:
            cure = f"give each board a name of its own, as in `scenegauge serve NAME={folder} ...`"
            raise InputError(folder, f"the board name {name!r} is taken; {cure}")
        benchmark = open_benchmark(folder)
        benchmark.require_answers()
        edition = keep_edition(benchmark, storage.editions)
        earlier = cache(partial(first_editions, storage.downloads, benchmark, edition))
        offers[name] = Offer(title, name, _for_addresses(folder.name), benchmark, edition, earlier)
    return list(offers.values())


class _Matcher:
    def __init__(self, session: Session, storage: Storage) -> None:
        self._session = session
        self._storage = storage

    def _has_served(self, stored: StoredBoard, offer: Offer) -> bool:
        """These very items, or an earlier build of them from the same folder."""
        ours = offer.edition.record
        is_same_folder = stored.folder == str(offer.benchmark.folder)
        for each in stored_editions(self._session, stored.key):
            folder = self._storage.editions / each.content
            if is_kept(folder):
                theirs = open_edition(folder).record
                if theirs.benchmark_id == ours.benchmark_id:
                    return True
                if is_same_folder and theirs.build == ours.build:
                    return True
        return False

    def _has_answers_to(self, stored: StoredBoard, offer: Offer) -> bool:
        """Also true of a board without uploads."""
        scored = select(StoredSubmission.id).where(
            StoredSubmission.board == stored.key, IS_LIVE_ENTRY, StoredSubmission.counted
        )
        best_first = scored.order_by(
            StoredSubmission.status != "scored", StoredSubmission.created_s.desc()
        )
        tried = self._session.scalars(best_first.limit(_UPLOADS_TRIED)).all()
        if not tried:
            return True
        # The benchmark may have been corrected since they were made.
        earlier = offer.first_editions(stored.key)
        contest = Contest.of_one(offer.edition, [(each.edition, each.copy_id) for each in earlier])
        for submission_id in tried:
            upload = self._storage.uploads(submission_id)
            with TemporaryDirectory(prefix="scenegauge-") as scratch, collected_warnings():
                try:
                    read_upload(
                        offer.benchmark, contest, offer.edition.digests, upload, Path(scratch)
                    )
                except ScenegaugeError:
                    continue
            return True
        return False

    def is_related(self, stored: StoredBoard, offer: Offer) -> bool:
        if stored.folder is not None:
            return self._has_served(stored, offer)
        # A database from before names says only what the folder was called, and many are called alike.
        return stored.name == offer.folder_name and self._has_answers_to(stored, offer)


def _new_board(offer: Offer, taken: set[str]) -> StoredBoard:
    key = offer.name
    if key in taken:
        key = f"{key}-{secrets.token_hex(4)}"
    return StoredBoard(key=key, name=offer.name, former_names=[])


def _paired(
    offers: Sequence[Offer], stored: Sequence[StoredBoard], matcher: _Matcher
) -> dict[str, StoredBoard]:
    """By the offer's name. The surest evidence is used first."""

    def is_namesake(board: StoredBoard, offer: Offer) -> bool:
        return board.name == offer.name

    def is_both(board: StoredBoard, offer: Offer) -> bool:
        has_no_rival = len(offers) == len(stored) == 1
        return is_namesake(board, offer) and (has_no_rival or matcher.is_related(board, offer))

    tests: list[Callable[[StoredBoard, Offer], bool]] = [is_both, matcher.is_related, is_namesake]
    paired: dict[str, StoredBoard] = {}
    for fits in tests:
        for offer in offers:
            if offer.name in paired:
                continue
            free = (each for each in stored if each not in paired.values())
            if board := next((each for each in free if fits(each, offer)), None):
                paired[offer.name] = board
    return paired


def stored_boards(session: Session, offers: Sequence[Offer], storage: Storage) -> list[StoredBoard]:
    """The record of each offer, under the name that it has now. Entries stay with their benchmark."""
    stored = list(session.scalars(select(StoredBoard).order_by(StoredBoard.key)))
    paired = _paired(offers, stored, _Matcher(session, storage))
    boards = []
    for offer in offers:
        board = paired.get(offer.name) or _new_board(offer, {each.key for each in stored})
        if board.name != offer.name:
            warn(f"the board {board.name} is now called {offer.name}, and keeps its entries")
            names = dict.fromkeys([*board.former_names, board.name])
            board.former_names = [name for name in names if name != offer.name]
            board.name = offer.name
        board.folder = str(offer.benchmark.folder)
        session.add(board)
        boards.append(board)
    session.flush()
    return boards
