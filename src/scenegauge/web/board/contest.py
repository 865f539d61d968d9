"""The items on which all entries of a board are scored.

They are those that every edition with an entry asked. Only the host makes editions, so nothing that an upload holds
or leaves out has a say in them.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from scenegauge.core.arrays import IntArray
from scenegauge.core.notices import warn
from scenegauge.pipeline.item_digests import ItemDigests
from scenegauge.web.board.editions import Edition, is_kept, open_edition, rows_asked_by_all
from scenegauge.web.board.tables import IS_ENTRY, IS_LIVE_ENTRY, StoredEdition, StoredSubmission


class Served(msgspec.Struct, frozen=True):
    """One stretch of time in which a board offered an edition."""

    number: int
    folder: str
    copy_id: str  # of its download

    @property
    def edition(self) -> Edition:
        return open_edition(Path(self.folder))

    @property
    def names(self) -> frozenset[str]:
        """What the manifests in an upload may call it."""
        edition = self.edition
        return frozenset({edition.record.benchmark_id, self.copy_id, edition.folder.name})


class Contest(msgspec.Struct, frozen=True):
    served: list[Served]  # the oldest first
    binding: list[Served]  # those that must all have asked an item for it to be scored

    @classmethod
    def of_one(cls, edition: Edition, earlier: Sequence[tuple[Edition, str]] = ()) -> Self:
        """It scores all that `edition` asks. Uploads may also be of `earlier` ones, each given with its copy's id."""
        served = [
            Served(number, str(each.folder), copy_id)
            for number, (each, copy_id) in enumerate([*earlier, (edition, "")])
        ]
        return cls(served, served[-1:])

    def until(self, number: int | None) -> Self:
        """For an upload that came in under that edition, and so cannot be of a later one."""
        earlier = [each for each in self.served if number is None or each.number <= number]
        return type(self)(earlier, self.binding)

    def scored_rows(self, digests: ItemDigests) -> IntArray:
        return rows_asked_by_all(digests, (each.edition for each in self.binding))


def retire_editions(session: Session, key: str) -> None:
    """From the next start, the board scores all that its benchmark asks."""
    session.execute(update(StoredEdition).where(StoredEdition.board == key).values(retired=True))


def stored_editions(session: Session, key: str) -> list[StoredEdition]:
    theirs = select(StoredEdition).where(StoredEdition.board == key)
    return list(session.scalars(theirs.order_by(StoredEdition.number)))


def add_edition(session: Session, key: str, edition: Edition, copy_id: str) -> int:
    """Make it the board's latest, unless it is that already, and return its number."""
    known = stored_editions(session, key)
    if known and (known[-1].content, known[-1].copy_id) == (edition.folder.name, copy_id):
        known[-1].retired = False
        return known[-1].number
    stored = StoredEdition(board=key, content=edition.folder.name, copy_id=copy_id, retired=False)
    session.add(stored)
    session.flush()
    return stored.number


def _binding(current: Served, entered: list[Served]) -> list[Served]:
    """An edition of another seed, or with no item in common, is another benchmark and binds nothing."""
    binding = [current]
    edition = current.edition
    for earlier in reversed(entered):
        if earlier.edition.record.build != edition.record.build or earlier == current:
            continue
        if len(rows_asked_by_all(edition.digests, (each.edition for each in [*binding, earlier]))):
            binding.append(earlier)
    return binding


def open_contest(session: Session, key: str, edition: Edition, copy_id: str) -> Contest:
    """Record that the board now serves `edition`."""
    entries = select(StoredSubmission.edition).where(
        StoredSubmission.board == key, IS_ENTRY, StoredSubmission.counted
    )
    if session.execute(entries.where(IS_LIVE_ENTRY)).first() is None:
        retire_editions(session, key)
    add_edition(session, key, edition, copy_id)
    # Deleted entries count too, or else one person's deleting would make the entries of others partial.
    numbers = set(session.scalars(entries.distinct()))
    served = []
    entered = []
    for stored in stored_editions(session, key):
        folder = edition.folder.with_name(stored.content)
        if not is_kept(folder):
            warn(f"{folder} is missing; restore it, or entries made on it may fail or be partial")
            continue
        served.append(Served(stored.number, str(folder), stored.copy_id))
        if stored.number in numbers and not stored.retired:
            entered.append(served[-1])
    return Contest(served, _binding(served[-1], entered))
