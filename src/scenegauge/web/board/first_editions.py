"""Editions for entries from before they were recorded. The downloads that the board then offered tell them."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import update
from sqlalchemy.orm import Session

from scenegauge.benchmark.folder import ITEMS, MANIFEST, Benchmark
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import ScenegaugeError, describe
from scenegauge.core.jsonio import encode_lines, read_records
from scenegauge.core.notices import warn
from scenegauge.pipeline.handouts import Handout, handouts_with
from scenegauge.pipeline.participant import recover_released_copy, remember_released_copy
from scenegauge.pipeline.scope import chosen_splits
from scenegauge.web.board.contest import add_edition
from scenegauge.web.board.editions import Edition, EditionRecord, store_edition
from scenegauge.web.board.tables import StoredSubmission


@dataclass(frozen=True, slots=True)
class FirstEdition:
    edition: Edition
    copy_id: str
    since_s: float


def _as_edition(folder: Path, handout: Handout, current: Edition) -> Edition:
    """The copy in `folder`, whose items get their own ids back."""
    copy = open_benchmark(folder)
    asked = {copy.index.ids[row] for row in copy.index.rows(chosen_splits(copy))}
    own_ids = dict(zip(handout.opaque_ids, handout.item_ids, strict=True))
    items = [item | {"id": own_ids[item["id"]]} for _, item in read_records(folder / ITEMS)]
    (folder / ITEMS).write_bytes(encode_lines(items))
    record = EditionRecord(
        suite=copy.manifest.suite,
        build=current.record.build,  # a copy hides its seed
        benchmark_id=handout.benchmark_id,
        ids=list(handout.item_ids),
        text=handout.digests.text.tolist(),
        media=handout.digests.media.tolist(),
        is_asked=[name in asked for name in handout.opaque_ids],
    )
    return store_edition(current.folder.parent, record, folder)


def _known_handout(copy: Benchmark) -> Handout | None:
    for each in reversed(handouts_with(copy.index.ids[0])):
        # Release 0.1.0 recorded no id for its copies.
        if each.copy_id in (copy.id, "") and set(each.opaque_ids) == set(copy.index.ids):
            return each
    return None


def _from_download(
    path: Path, name: str, benchmark: Benchmark, current: Edition
) -> FirstEdition | None:
    """None if neither the host's file nor the benchmark knows that copy."""
    with TemporaryDirectory() as scratch, zipfile.ZipFile(path) as archive:
        archive.extractall(scratch, [f"{name}/{MANIFEST}", f"{name}/{ITEMS}"])
        copy = open_benchmark(Path(scratch, name))
        handout = _known_handout(copy)
        if handout is None and copy.manifest.suite == benchmark.manifest.suite:
            archive.extractall(scratch)  # its pictures count too
            handout = recover_released_copy(open_benchmark(copy.folder), benchmark)
        if handout is None:
            return None
        edition = current
        if handout.benchmark_id != current.record.benchmark_id:
            edition = _as_edition(copy.folder, handout, current)
        return FirstEdition(edition, copy.id, path.stat().st_mtime)


def first_editions(
    downloads: Path, benchmark: Benchmark, current: Edition, name: str
) -> list[FirstEdition]:
    """The oldest first. Call it before the current download is made."""
    remember_released_copy(benchmark)
    pattern = re.compile(rf"{re.escape(name)}-[0-9a-f]+\.zip")
    found = []
    for path in downloads.glob("*.zip"):
        if pattern.fullmatch(path.name):
            try:
                found.append(_from_download(path, name, benchmark, current))
            except (ScenegaugeError, zipfile.BadZipFile, KeyError) as error:
                warn(f"{path} is passed over: {describe(error)}")
    return sorted(filter(None, found), key=lambda each: each.since_s)


def assign_editions(session: Session, key: str, editions: list[FirstEdition]) -> None:
    """Each upload gets the edition of its time, and any that is older than all of them the first."""
    for position, each in enumerate(editions):
        chosen = update(StoredSubmission).where(StoredSubmission.board == key)
        if position:
            chosen = chosen.where(StoredSubmission.created_s >= each.since_s)
        number = add_edition(session, key, each.edition, each.copy_id)
        session.execute(chosen.values(edition=number))
