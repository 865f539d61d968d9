"""Keypoints and matches: checking them, and the published `<split>.json` and result line."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.files import as_utf8, read_bytes
from scenegauge.core.jsonio import JsonObject, decode, encode, is_strict_json, parse_json

FIELDS = ("keypoints1", "keypoints2", "matches")
MAX_ROWS = 2_000_000  # keypoints of one view, or matches of one pair

Size = tuple[int, int]  # width, height
# As lists, thousands of rows would keep the garbage collector busy for half the time.
Rows = list[tuple[Any, ...]]
# Any JSON fits `_Entry`, so that `checked` words the faults; the type only makes the rows tuples.
_Scalar = int | float | str | bool | None
_Field = list[tuple[Any, ...] | JsonObject | _Scalar] | JsonObject | _Scalar
_Entry: Any = dict[str, _Field] | list[Any] | _Scalar


@dataclass(frozen=True, slots=True, eq=False)
class Matched:
    """What a method gives for one pair."""

    keypoints1: FloatArray  # (N1, 2): x, y
    keypoints2: FloatArray
    matches: IntArray  # (M, 2) rows of the two

    @staticmethod
    def nothing() -> "Matched":
        return Matched(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros((0, 2), np.int64))

    @staticmethod
    def one_to_one(starts: FloatArray, ends: FloatArray) -> "Matched":
        rows = np.arange(len(starts))
        return Matched(starts, ends, np.column_stack([rows, rows]))

    def ends(self) -> tuple[FloatArray, FloatArray]:
        """The (M, 2) positions of the matches in each view."""
        return self.keypoints1[self.matches[:, 0]], self.keypoints2[self.matches[:, 1]]

    def keeping(self, chosen: Any) -> "Matched":
        return Matched(self.keypoints1, self.keypoints2, self.matches[chosen])

    def fields(self) -> JsonObject:
        return {name: list(zip(*getattr(self, name).T.tolist(), strict=True)) for name in FIELDS}


def _fault(field: str, rows: Sequence[Any], row: int, cause: str) -> ScenegaugeError:
    if isinstance(rows[row], tuple):
        value = list(rows[row])
    else:
        value = rows[row]
    return ScenegaugeError(f"field {field}[{row}] is {str(value)[:80]}: {cause}")


def _as_rows(field: str, rows: Any) -> Sequence[Any]:
    if not isinstance(rows, list | tuple):
        raise ScenegaugeError(
            f"field {field} must be a list, not {'null' if rows is None else type(rows).__name__}"
        )
    if len(rows) > MAX_ROWS:
        raise ScenegaugeError(f"field {field} has {len(rows):,} entries; the limit is {MAX_ROWS:,}")
    return rows


def _table(rows: Sequence[Any], kind: type[float | int]) -> NDArray[Any] | None:
    """(N, 2) at speed; None if a row is anything but two of `kind`, and so has to be looked at."""
    try:
        pairs = msgspec.convert(rows, list[tuple[kind, kind]])  # type: ignore[valid-type]
        return np.fromiter(chain.from_iterable(pairs), kind, 2 * len(pairs)).reshape(-1, 2)
    except (msgspec.ValidationError, OverflowError):
        return None


def _keypoints(field: str, given: Any, size: Size) -> FloatArray:
    rows = _as_rows(field, given)
    (width, height) = size
    table = _table(rows, float)
    if table is not None and ((table >= 0) & (table < size)).all():
        return table
    for number, row in enumerate(rows):
        if type(row) not in (list, tuple) or len(row) != 2:
            raise _fault(field, rows, number, "a keypoint must be [x, y]")
        x, y = row
        if type(x) not in (float, int) or type(y) not in (float, int):
            raise _fault(field, rows, number, "x and y must be numbers")
        if not (0 <= x < width and 0 <= y < height):
            finite = all(type(value) is int or math.isfinite(value) for value in row)
            cause = "x and y must be finite"
            if finite:
                cause = f"it lies outside the {width} x {height} image"
            raise _fault(field, rows, number, cause)
    return np.array(rows, np.float64).reshape(-1, 2)


def _matches(given: Any, counts: tuple[int, int]) -> IntArray:
    rows = _as_rows("matches", given)
    table = _table(rows, int)
    if table is not None and ((table >= 0) & (table < counts)).all():
        return table
    for number, row in enumerate(rows):
        if type(row) not in (list, tuple) or len(row) not in (2, 3):
            raise _fault("matches", rows, number, "a match must be [i, j]")
        if type(row[0]) is not int or type(row[1]) is not int:
            raise _fault("matches", rows, number, "i and j must be integers")
        if not (0 <= row[0] < counts[0] and 0 <= row[1] < counts[1]):
            cause = (
                f"out of range for {counts[0]} and {counts[1]} keypoints, which are numbered from 0"
            )
            raise _fault("matches", rows, number, cause)
    return np.array([row[:2] for row in rows], np.int64).reshape(-1, 2)


def checked(keypoints1: Any, keypoints2: Any, matches: Any, sizes: Sequence[Size]) -> Matched:
    """From plain lists. A fault raises `ScenegaugeError` naming the field; the caller adds the pair."""
    first = _keypoints("keypoints1", keypoints1, sizes[0])
    second = _keypoints("keypoints2", keypoints2, sizes[1])
    return Matched(first, second, _matches(matches, (len(first), len(second))))


class SplitFile:
    """A published `<split>.json`. Entries are parsed one at a time, since a split can take hundreds of megabytes."""

    def __init__(self, path: Path, pairs: int) -> None:
        self.path = path
        data = as_utf8(read_bytes(path), path).removesuffix(b"\x1a")
        if re.match(rb'\s*[{"\d]', data):
            raise InputError(path, "must be a list with one object for each pair")
        self._entries: Sequence[object]
        if is_strict_json(data):
            self._entries = decode(data, list[msgspec.Raw], path)
        else:
            self._entries = parse_json(data, path)
        count = len(self._entries)
        if count != pairs:
            place = (
                f"pair {min(count, pairs)} is {'missing' if count < pairs else 'not in the split'}"
            )
            raise InputError(
                path, f"the file has {count:,} entries, but the split has {pairs:,} pairs", place
            )

    def matched(self, position: int, sizes: Sequence[Size]) -> Matched:
        entry = self._entries[position]
        if isinstance(entry, msgspec.Raw):
            entry = decode(bytes(entry), _Entry, f"{self.path}: pair {position}")
        if not isinstance(entry, dict):
            raise InputError(
                self.path, f"must be an object with {', '.join(FIELDS)}", f"pair {position}"
            )
        absent = [name for name in FIELDS if name not in entry]
        if absent:
            raise InputError(self.path, f"field {absent[0]} is missing", f"pair {position}")
        try:
            return checked(entry["keypoints1"], entry["keypoints2"], entry["matches"], sizes)
        except ScenegaugeError as error:
            raise InputError(self.path, str(error), f"pair {position}") from None


def encode_entry(matched: Matched) -> bytes:
    return encode(matched.fields())


def write_split_file(path: Path, entries: Iterable[bytes]) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        stream.write(b"[")
        stream.writelines(
            (b",\n" if position else b"") + entry for position, entry in enumerate(entries)
        )
        stream.write(b"]\n")


def result_line(pairs: Sequence[Mapping[str, float]]) -> str:
    """From the scores of a split's pairs in their listed order, on which the last digit of a mean depends."""
    return ",".join(
        repr(float(np.mean([pair[name] for pair in pairs]))) for name in ("ms", "ma", "rr")
    )
