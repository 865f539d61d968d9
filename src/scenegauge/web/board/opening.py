"""From the host's folders to boards, each with the entries and editions that it had."""

from collections.abc import Collection, Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from scenegauge.core.notices import warn
from scenegauge.pipeline.common import command_line
from scenegauge.web.board.contest import open_contest, stored_editions
from scenegauge.web.board.downloads import prepare_download
from scenegauge.web.board.first_editions import FirstEdition, assign_editions
from scenegauge.web.board.hosted import Board
from scenegauge.web.board.naming import NamedFolder, Offer, offers_of, stored_boards
from scenegauge.web.board.storage import Storage
from scenegauge.web.board.tables import IS_LIVE_ENTRY, StoredBoard, StoredSubmission


def _open_board(session: Session, offer: Offer, stored: StoredBoard, storage: Storage) -> Board:
    is_first_time = not stored_editions(session, stored.key)
    earlier = []
    if is_first_time:
        earlier = offer.first_editions(stored.key)
    download = prepare_download(offer.benchmark, offer.edition, offer.name, storage.downloads)
    if is_first_time:
        editions = earlier or [FirstEdition(offer.edition, download.copy_id, 0)]
        assign_editions(session, stored.key, editions)
    contest = open_contest(session, stored.key, offer.edition, download.copy_id)
    return Board(offer, stored, contest, download)


def _tell_of_unscored(board: Board, storage: Storage) -> None:
    if not board.unscored_items:
        return
    cure = command_line("admin", "new-round", board.name, "--data", storage.folder)
    warn(
        f"{board.name} scores the {len(board.scored_rows):,} items that all its entries were asked, "
        f"and not the {board.unscored_items:,} that are new or changed since. "
        f"To score them all, which makes earlier entries partial: {cure}"
    )


def _tell_of_unserved(session: Session, served: Collection[str]) -> None:
    counts = (
        select(StoredBoard.name, func.count())
        .join(StoredSubmission, StoredSubmission.board == StoredBoard.key)
        .where(StoredBoard.key.not_in(served), IS_LIVE_ENTRY)
        .group_by(StoredBoard.name)
    )
    for name, count in session.execute(counts):
        warn(
            f"the board {name} is not served, so its entries ({count:,}) are not listed. "
            f"If one of these benchmarks is that board, serve it as {name}=BENCH"
        )


def open_boards(folders: Sequence[NamedFolder], storage: Storage) -> dict[str, Board]:
    """By name."""
    offers = offers_of(folders, storage)
    with storage.session() as session:
        pairs = zip(offers, stored_boards(session, offers, storage), strict=True)
        boards = [_open_board(session, offer, stored, storage) for offer, stored in pairs]
        _tell_of_unserved(session, [board.key for board in boards])
    for board in boards:
        _tell_of_unscored(board, storage)
    return {board.name: board for board in boards}
