"""What each item showed a model, so that an answer is only ever scored against the item that it was given for."""

import hashlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.records import Item
from scenegauge.benchmark.suite import suite_of
from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.core.fingerprints import Fingerprints
from scenegauge.core.garbage_collection import rare_collections
from scenegauge.core.seeding import digest_of
from scenegauge.pipeline.scope import chunks

ASKED = "asked.txt"
_ABSENT = 0  # media that was not at hand
_encode = msgspec.json.Encoder(order="sorted").encode


@dataclass(frozen=True, slots=True)
class ItemDigests:
    """One entry an item. An odd `media` digest is that of a zip, and compares only with another such."""

    text: NDArray[np.int64]
    media: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.text)

    def at(self, positions: IntArray) -> "ItemDigests":
        return ItemDigests(self.text[positions], self.media[positions])

    def found_in(self, others: "ItemDigests") -> BoolArray:
        """Which of these items are among `others`, with the same media as far as both had it at hand."""
        if not len(others):
            return np.zeros(len(self), bool)
        order = np.argsort(others.text)
        twins = order[np.searchsorted(others.text, self.text, sorter=order) % len(order)]
        ours = self.media
        theirs = others.media[twins]
        compares = (ours != _ABSENT) & (theirs != _ABSENT) & (ours % 2 == theirs % 2)
        return np.asarray((others.text[twins] == self.text) & ((ours == theirs) | ~compares))


@dataclass(frozen=True, slots=True)
class AskedItems:
    """The items that a run set out to answer."""

    build: str  # differs between builds that shuffle their options differently
    items: ItemDigests
    media: str = ""  # see `own_media_state`


def own_media_state(benchmark: Benchmark) -> str:
    """While this and the items stay the same, no item needs comparing. Empty for media elsewhere, or in bulk."""
    if benchmark.media_root is not None:
        return ""
    with Fingerprints() as fingerprints:
        found = fingerprints.bounded([benchmark.folder / "media"])
    if found.stamp:
        return ""
    return found.content


def build_of(benchmark: Benchmark) -> str:
    manifest = benchmark.manifest
    return digest_of(manifest.suite, manifest.seed, manifest.imported)


def text_digest(item: Item) -> int:
    """Empty fields are left out, so that a later release may add some. The split says nothing to a model."""
    fields = {
        name: value for name, value in msgspec.structs.asdict(item).items() if value is not None
    }
    fields = {
        name: value
        for name, value in fields.items()
        if name != "split" and value is not False and value is not msgspec.UNSET
    }
    return int.from_bytes(hashlib.sha256(_encode(fields)).digest()[:8]) >> 1


def _media_digest(benchmark: Benchmark, fingerprints: Fingerprints, names: tuple[str, ...]) -> int:
    files = [benchmark.find(name) for name in names]
    holders = [file or benchmark.archive_of(name) for name, file in zip(names, files, strict=True)]
    if not holders or None in holders:
        return _ABSENT
    digest = int(fingerprints.exact(*filter(None, holders)), 16)
    return digest >> 2 << 1 | (None in files)


@rare_collections()
def item_digests(benchmark: Benchmark, rows: IntArray) -> ItemDigests:
    """In the order of `rows`, which ascend."""
    suite = suite_of(benchmark)
    text, media = np.zeros((2, len(benchmark)), np.int64)
    with Fingerprints() as fingerprints:
        media_digest = lru_cache(maxsize=256)(
            lambda names: _media_digest(benchmark, fingerprints, names)
        )
        for _, part in chunks(benchmark, rows):
            items = benchmark.items_at(part)
            text[part] = [text_digest(item) for item in items]
            media[part] = [media_digest(tuple(suite.shown_media(item))) for item in items]
    return ItemDigests(text[rows], media[rows])


def write_asked(run: Path, asked: AskedItems) -> None:
    pairs = zip(asked.items.text.tolist(), asked.items.media.tolist(), strict=True)
    with (
        atomic_path(run / ASKED) as scratch,
        scratch.open("w", encoding="ascii", newline="\n") as stream,
    ):
        stream.write(f"{asked.build} {asked.media}\n")
        stream.writelines(f"{text:x} {media:x}\n" for text, media in pairs)


def _numbers(lines: Iterator[bytes], path: Path) -> Iterator[int]:
    for number, line in enumerate(lines, 2):
        try:
            text, media = line.split()
            yield from array("q", (int(text, 16), int(media, 16)))
        except (ValueError, OverflowError):
            raise InputError(
                path, "expected two digests; restore this file, or delete it", number
            ) from None


def _heading(line: bytes) -> tuple[str, str]:
    build, _, media = line.strip().decode(errors="replace").partition(" ")
    return build, media


def asked_media(run: Path) -> str:
    """`AskedItems.media`, without reading the items. Empty for a run of release 0.1.0."""
    if not (run / ASKED).is_file():
        return ""
    with (run / ASKED).open("rb") as stream:
        return _heading(stream.readline())[1]


def read_asked(run: Path) -> AskedItems | None:
    """None for a run of release 0.1.0."""
    path = run / ASKED
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        build, media = _heading(stream.readline())
        table = np.fromiter(_numbers(stream, path), np.int64).reshape(-1, 2)
    return AskedItems(build, ItemDigests(table[:, 0], table[:, 1]), media)
