"""Random access to JSON lines files, at a few dozen bytes an item."""

import codecs
import hashlib
import io
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import accumulate, compress, count
from operator import attrgetter
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import msgspec
import numpy as np

from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.core.errors import InputError, unknown_name
from scenegauge.core.jsonio import decode, decode_each, try_decode_lines
from scenegauge.core.limits import MAX_LINE_BYTES, spoken_size

T = TypeVar("T")
ABSENT = -1
_BLOCK_BYTES = 1 << 18
_USUAL_LINE_BYTES = 2048  # few lines are longer
_COLUMNS = ("scene", "task", "split", "fold")


class Identified(msgspec.Struct, gc=False):
    id: str


class _ItemHead(Identified, gc=False):
    scene: str
    task: str
    split: str = "test"
    fold: str | None = None


class LineBlock(NamedTuple):
    """Lines that are not blank, each with its end."""

    numbers: Sequence[int]
    offsets: Sequence[int]
    lines: list[bytes]

    def decoded(self, kind: type[T], path: Path) -> list[T]:
        return decode_each(self.lines, kind, path, self.numbers)

    def plain(self) -> bytes:
        """For a digest, to which other line ends are no edit."""
        return b"\n".join([*map(bytes.rstrip, self.lines), b""])


def scan_blocks(path: Path) -> Iterator[LineBlock]:
    """The lines of one of our own files, many at a time, since a step of Python for each would outlast parsing."""
    if not path.is_file():
        raise InputError(path, "no such file")
    with path.open("rb") as stream:
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        offset = stream.tell()
        number = 1
        while data := stream.read(_BLOCK_BYTES):
            lines = io.BytesIO(data + stream.readline(MAX_LINE_BYTES + 1)).readlines()
            offsets = list(accumulate(map(len, lines), initial=offset))
            offset = offsets.pop()
            block = LineBlock(range(number, number + len(lines)), offsets, lines)
            number += len(lines)
            if max(map(len, lines)) > MAX_LINE_BYTES:
                longest = block.numbers[lines.index(max(lines, key=len))]
                cause = f"the line is longer than {spoken_size(MAX_LINE_BYTES)}"
                raise InputError(path, cause, longest)
            if any(map(bytes.isspace, lines)):
                is_filled = [not line.isspace() for line in lines]
                block = LineBlock._make(list(compress(each, is_filled)) for each in block)
            if block.lines:
                yield block


def has_digest(path: Path, start_of_digest: str) -> bool:
    """Other line ends are no edit. Few files have them, and the bytes as they lie are quicker to digest."""
    with path.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest().startswith(start_of_digest):
            return True
    digest = hashlib.sha256()
    for block in scan_blocks(path):
        digest.update(block.plain())
    return digest.hexdigest().startswith(start_of_digest)


def scan_lines(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """Line number, byte offset and content of each line of one of our own files that is not blank."""
    for block in scan_blocks(path):
        yield from zip(*block, strict=True)


def _adjoining_records(stream: IO[bytes], offsets: IntArray, kind: type[T]) -> list[T] | None:
    """With one read, if the lines lie in order and no other record is among them."""
    size = offsets[-1] - offsets[0]
    if (np.diff(offsets) <= 0).any() or size > max(_BLOCK_BYTES, _USUAL_LINE_BYTES * len(offsets)):
        return None
    stream.seek(offsets[0])
    records = try_decode_lines(stream.read(size) + stream.readline(), kind)
    if records is None or len(records) != len(offsets):
        return None
    return records


def _scattered_lines(stream: IO[bytes], offsets: list[int]) -> list[bytes]:
    lines = []
    for offset in offsets:
        stream.seek(offset)
        lines.append(stream.readline())
    return lines


class LineIndex:
    """Where each row's line starts in a file; `ABSENT` for a row that has none."""

    def __init__(self, path: Path, offsets: IntArray, numbers: IntArray) -> None:
        self.path = path
        self.offsets = offsets
        self.numbers = numbers

    def read(self, rows: Iterable[int] | IntArray, kind: type[T]) -> list[T]:
        chosen = rows if isinstance(rows, np.ndarray) else np.fromiter(rows, np.int64)
        if not len(chosen):
            return []
        offsets = self.offsets[chosen]
        with self.path.open("rb") as stream:
            are_in_turn = chosen[-1] - chosen[0] == len(chosen) - 1
            if are_in_turn and (records := _adjoining_records(stream, offsets, kind)):
                return records
            lines = _scattered_lines(stream, offsets.tolist())
        return decode_each(lines, kind, self.path, self.numbers[chosen])


class Column:
    """One string per row, stored as a code into `names`, which are in order of first appearance."""

    def __init__(self, names: Iterable[str], codes: IntArray) -> None:
        self.names = list(names)
        self.codes = codes

    def __getitem__(self, row: int) -> str:
        return self.names[int(self.codes[row])]

    def counts(self, rows: IntArray | None = None) -> dict[str, int]:
        codes = self.codes if rows is None else self.codes[rows]
        totals = np.bincount(codes, minlength=len(self.names))
        return {name: int(total) for name, total in zip(self.names, totals, strict=True) if total}

    def holds(self, name: str) -> BoolArray:
        """Along the rows. All false for a name that the column lacks."""
        code = self.names.index(name) if name in self.names else ABSENT
        return np.asarray(self.codes == code)

    def rows_with(self, name: str) -> list[int]:
        rows: list[int] = np.flatnonzero(self.holds(name)).tolist()
        return rows

    def code_of(self, kind: str, name: str) -> int:
        if name not in self.names:
            raise unknown_name(kind, name, self.names)
        return self.names.index(name)


def count_items(path: Path) -> dict[str, Counter[str]]:
    """Items by scene, task and split, holding eight bytes an item rather than its id. A repeated id is refused."""
    hashes = array("q")
    groups = Counter[tuple[str, str, str]]()
    for number, _, line in scan_lines(path):
        head = decode(line, _ItemHead, path, number)
        hashes.append(hash(head.id))
        groups[head.scene, head.task, head.split] += 1
    if (np.diff(np.sort(hashes)) == 0).any():
        ItemIndex(path)  # names the id, unless two merely hash alike
    counts = {name: Counter[str]() for name in ("scene", "task", "split")}
    for group, items in groups.items():
        for tally, name in zip(counts.values(), group, strict=True):
            tally[name] += items
    return counts


class ItemIndex:
    """The rows of `items.jsonl`. An item without a fold has the fold ""."""

    def __init__(self, path: Path, as_digested: Callable[[bytes], bytes] = bytes) -> None:
        self.row_of: dict[str, int] = {}
        offsets = array("q")
        numbers = array("q")
        codes = {name: array("i") for name in _COLUMNS}
        names = {name: defaultdict[str, int](count().__next__) for name in _COLUMNS}
        digest = hashlib.sha256()
        for block in scan_blocks(path):
            digest.update(as_digested(block.plain()))
            heads = block.decoded(_ItemHead, path)
            numbers.extend(block.numbers)
            for row, head in enumerate(heads, len(offsets)):
                if self.row_of.setdefault(head.id, row) != row:
                    cause = f"the id {head.id!r} is also on line {numbers[self.row_of[head.id]]}"
                    raise InputError(path, cause, numbers[row])
            offsets.extend(block.offsets)
            for name in _COLUMNS:
                known = names[name]
                codes[name].extend([known[each or ""] for each in map(attrgetter(name), heads)])
        self.ids = list(self.row_of)
        self.digest = digest.hexdigest()[:16]
        self.lines = LineIndex(path, np.asarray(offsets), np.asarray(numbers))
        self.scene, self.task, self.split, self.fold = (
            Column(names[name], np.asarray(codes[name])) for name in _COLUMNS
        )

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, splits: Collection[str] = (), tasks: Collection[str] = ()) -> IntArray:
        """The rows in any of `splits` and any of `tasks`; an empty collection means all."""
        wanted = np.ones(len(self), bool)
        for kind, column, chosen in (("split", self.split, splits), ("task", self.task, tasks)):
            if chosen:
                wanted &= np.isin(column.codes, [column.code_of(kind, name) for name in chosen])
        return np.flatnonzero(wanted)

    def by_scene(self, rows: IntArray | Sequence[int]) -> dict[str, list[int]]:
        chosen = np.asarray(rows, np.int64)
        chosen = chosen[np.argsort(self.scene.codes[chosen], kind="stable")]
        starts = np.flatnonzero(np.diff(self.scene.codes[chosen])) + 1
        return {
            self.scene[part[0]]: part.tolist() for part in np.split(chosen, starts) if len(part)
        }

    def align(self, path: Path) -> LineIndex:
        """Index a file that must hold exactly one line for each item, in any order."""
        # Arrays of the standard library, whose single entries are quicker to reach than NumPy's.
        offsets = array("q", [ABSENT]) * len(self)
        numbers = array("q", [0]) * len(self)
        for block in scan_blocks(path):
            heads = block.decoded(Identified, path)
            for number, offset, head in zip(block.numbers, block.offsets, heads, strict=True):
                row = self.row_of.get(head.id)
                if row is None:
                    raise InputError(path, f"no item has the id {head.id!r}", number)
                if offsets[row] != ABSENT:
                    cause = f"the id {head.id!r} is also on line {numbers[row]}"
                    raise InputError(path, cause, number)
                offsets[row] = offset
                numbers[row] = number
        absent = np.flatnonzero(np.asarray(offsets) == ABSENT)
        if len(absent):
            raise InputError(
                path,
                f"has no line for {len(absent)} items, the first being {self.ids[absent[0]]!r}",
            )
        return LineIndex(path, np.asarray(offsets), np.asarray(numbers))
