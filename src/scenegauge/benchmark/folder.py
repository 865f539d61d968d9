"""A benchmark folder, read scene by scene."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Generic

from scenegauge.benchmark.line_index import ItemIndex, LineIndex, has_digest
from scenegauge.benchmark.manifests import BenchmarkManifest, read_manifest
from scenegauge.benchmark.ratings import RatingNotes
from scenegauge.benchmark.records import AnswerT_co, Item, ItemT_co
from scenegauge.benchmark.twins import find_twins
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import InputError
from scenegauge.formats.archives.finding import FileFinder
from scenegauge.formats.archives.paths import is_named_archive, unpacked_name

MANIFEST = "benchmark.json"
ITEMS = "items.jsonl"
ANSWERS = "answers.jsonl"


def read_benchmark_manifest(folder: Path) -> BenchmarkManifest:
    if not folder.exists():
        raise InputError(folder, "no such folder")
    if not (folder / MANIFEST).is_file():
        raise InputError(
            folder,
            f"has no {MANIFEST}; make a benchmark with `build` or `import`, or finish that command",
        )
    return read_manifest(folder / MANIFEST, BenchmarkManifest)


class Benchmark(Generic[ItemT_co, AnswerT_co]):
    """Items and answers stay on disk; only an index of them is held. Open one with `open_benchmark`."""

    def __init__(
        self,
        folder: Path,
        item_type: type[ItemT_co],
        answer_type: type[AnswerT_co],
        media: Path | None = None,
    ) -> None:
        self.manifest = read_benchmark_manifest(folder)
        self.folder = folder.resolve()
        self.item_type = item_type
        self.answer_type = answer_type
        self.media_root: Path | None = None
        if media:
            self.media_root = media.resolve()
        elif self.manifest.media_root:
            self.media_root = self.folder / self.manifest.media_root

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.folder, self.item_type, self.answer_type, self.media_root)

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def index(self) -> ItemIndex:
        """Each item's id, scene, task, split and fold, by row."""
        index = ItemIndex(self.folder / ITEMS, RatingNotes.of(self.manifest.notes).unrated)
        built = self.manifest.item_count
        if built is not None and len(index) < built:
            cure = f"restore it or build again. If you removed them on purpose, lower counts.items in {MANIFEST}"
            raise InputError(
                self.folder / ITEMS,
                f"is cut short: it has {len(index):,} of {built:,} items; {cure}",
            )
        return index

    @property
    def id(self) -> str:
        """The digest of the items as they are now, which is the manifest's unless they were edited."""
        return self.index.digest

    @cached_property
    def twins(self) -> IntArray:
        """For each row, that of its twin, or `ABSENT`."""
        return find_twins(self.index, self.manifest)

    def edited_files(self) -> list[str]:
        """Those of the items and the answers that are no longer as they were written."""
        edited = []
        if self.manifest.id not in ("", self.id):
            edited.append(ITEMS)
        written = self.manifest.answers_digest
        if written and self.has_answers and not has_digest(self.folder / ANSWERS, written):
            edited.append(ANSWERS)
        return edited

    @cached_property
    def answer_lines(self) -> LineIndex:
        self.require_answers()
        return self.index.align(self.folder / ANSWERS)

    def require_answers(self) -> None:
        if not self.has_answers:
            cause = "is a participant copy"
            if not self.manifest.participant:
                cause = f"has no {ANSWERS}"
            raise InputError(
                self.folder, f"{cause}, so the answers are not here; submit the run to their holder"
            )

    @property
    def has_answers(self) -> bool:
        return (self.folder / ANSWERS).is_file()

    @property
    def is_of_first_release(self) -> bool:
        """Made, with its answers, by release 0.1.0."""
        return self.has_answers and not self.manifest.answers_digest

    def place_of(self, scene: str) -> str:
        return self.manifest.places.get(scene, scene)

    def items_at(self, rows: Sequence[int]) -> list[ItemT_co]:
        return self.index.lines.read(rows, self.item_type)

    def answers_at(self, rows: Sequence[int]) -> list[AnswerT_co]:
        return self.answer_lines.read(rows, self.answer_type)

    def answers_for(self, items: Sequence[Item]) -> list[AnswerT_co]:
        return self.answers_at([self.index.row_of[item.id] for item in items])

    def _rows_by_scene(self, split: str | None) -> Iterable[list[int]]:
        return self.index.by_scene(self.index.rows(splits=[split] if split else [])).values()

    def items(self, split: str | None = None) -> Iterator[ItemT_co]:
        """Every item, or those of one split, scene by scene."""
        for rows in self._rows_by_scene(split):
            yield from self.items_at(rows)

    def pairs(self, split: str | None = None) -> Iterator[tuple[ItemT_co, AnswerT_co]]:
        """The same with their answers."""
        for rows in self._rows_by_scene(split):
            yield from zip(self.items_at(rows), self.answers_at(rows), strict=True)

    def find(self, relative: str) -> Path | None:
        """A file that an item or answer names: in the folder, or else under the media root without `media/`."""
        path = PurePosixPath(relative)
        if (
            path.is_absolute()
            or ".." in path.parts
            or not path.parts
            or "\\" in relative
            or "\0" in relative
        ):
            raise InputError(
                self.folder / ITEMS, f"the media path {relative!r} leaves the benchmark"
            )
        choices = [self.folder / path]
        if self.media_root is not None:
            choices.append(self.media_root / relative.removeprefix("media/"))
        found = next((choice for choice in choices if choice.exists()), None)
        if found is None and self._finder is not None:
            return self._finder.find(relative.removeprefix("media/"))
        return found

    @cached_property
    def _finder(self) -> FileFinder | None:
        if self.media_root is None or self.manifest.media_prefix is None:
            return None
        return FileFinder(self.media_root, self.manifest.media_prefix)

    @cached_property
    def _archives(self) -> list[Path]:
        """In the media root, or the root itself. Zips come first, since they are quicker to read."""
        root = self.media_root
        if root is None or not root.exists() or self._finder is not None:
            return []
        if root.is_file():
            return [root]
        found = filter(is_named_archive, root.iterdir())
        return sorted(found, key=lambda archive: (archive.suffix != ".zip", archive))

    def archive_of(self, relative: str) -> Path | None:
        """Published videos come as one archive for each dataset, named like the folder that it would unpack to."""
        folder = relative.removeprefix("media/").partition("/")[0].casefold()
        for archive in self._archives:
            if archive == self.media_root or unpacked_name(archive).casefold() == folder:
                return archive
        return None

    def path(self, relative: str) -> Path:
        """The same, for a file that must be there."""
        found = self.find(relative)
        if found is None:
            elsewhere = ""
            if self.media_root:
                elsewhere = f" or under {self.media_root}"
            cure = "give its folder with --media"
            if self._archives:
                likely = self.archive_of(relative) or self._archives[0]
                cure = f"if it is in {likely.name}, unpack that, and {cure}"
            raise InputError(self.folder / relative, f"not found there{elsewhere}; {cure}")
        return found
