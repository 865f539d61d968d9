"""An edition is the items of a benchmark as a board once served them. A copy of each outlasts any rebuild."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.benchmark.folder import ITEMS, MANIFEST, Benchmark
from scenegauge.core.arrays import IntArray
from scenegauge.core.atomic import atomic_path, copy_file
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.seeding import digest_of
from scenegauge.pipeline.item_digests import ItemDigests, build_of, item_digests
from scenegauge.pipeline.participant import shareable_rows
from scenegauge.pipeline.scope import chosen_splits

# In the manifest of a download, since two editions that differ only in their pictures have one id.
EDITION_NOTE = "edition"
_RECORD = "edition.json"


class EditionRecord(msgspec.Struct, frozen=True):
    """The four lists run along the items."""

    suite: str
    build: str  # see `build_of`
    benchmark_id: str
    ids: list[str]
    text: list[int]
    media: list[int]
    is_asked: list[bool]  # in the participant copy, and not for training


@dataclass(frozen=True)
class Edition:
    folder: Path  # opens as a benchmark without answers or media
    record: EditionRecord

    @cached_property
    def digests(self) -> ItemDigests:
        return ItemDigests(
            np.array(self.record.text, np.int64), np.array(self.record.media, np.int64)
        )

    @cached_property
    def ids(self) -> frozenset[str]:
        return frozenset(self.record.ids)

    @cached_property
    def asked_ids(self) -> frozenset[str]:
        pairs = zip(self.record.ids, self.record.is_asked, strict=True)
        return frozenset(name for name, is_asked in pairs if is_asked)

    @cached_property
    def asked_digests(self) -> ItemDigests:
        return self.digests.at(np.flatnonzero(self.record.is_asked))


def is_kept(folder: Path) -> bool:
    return (folder / _RECORD).is_file()


@lru_cache(maxsize=32)
def open_edition(folder: Path) -> Edition:
    """A folder is named after its content, so it never changes."""
    return Edition(folder, read_typed(folder / _RECORD, EditionRecord))


def store_edition(home: Path, record: EditionRecord, source: Path) -> Edition:
    """Copy the manifest and the items in `source` into a folder under `home`."""
    content = msgspec.json.encode(record) + (source / MANIFEST).read_bytes()
    folder = home / digest_of(hashlib.sha256(content).hexdigest())
    if not is_kept(folder):
        with atomic_path(folder) as scratch:
            copy_file(source / MANIFEST, scratch / MANIFEST)
            copy_file(source / ITEMS, scratch / ITEMS)
            write_json(scratch / _RECORD, record, indent=0)
    return Edition(folder, record)


def keep_edition(benchmark: Benchmark, home: Path) -> Edition:
    """The benchmark as it is now."""
    index = benchmark.index
    asked = np.intersect1d(index.rows(chosen_splits(benchmark)), shareable_rows(benchmark))
    digests = item_digests(benchmark, index.rows())
    record = EditionRecord(
        suite=benchmark.manifest.suite,
        build=build_of(benchmark),
        benchmark_id=benchmark.id,
        ids=list(index.ids),
        text=digests.text.tolist(),
        media=digests.media.tolist(),
        is_asked=np.isin(index.rows(), asked).tolist(),
    )
    return store_edition(home, record, benchmark.folder)


def rows_asked_by_all(digests: ItemDigests, editions: Iterable[Edition]) -> IntArray:
    """The positions in `digests` of the items that every edition asked, in the same words and pictures."""
    is_common = np.ones(len(digests), bool)
    for edition in editions:
        is_common &= digests.found_in(edition.asked_digests)
    return np.flatnonzero(is_common)
