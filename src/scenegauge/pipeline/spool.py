"""The one file that all predictions are gathered in before they are scored."""

from collections.abc import Iterable
from itertools import accumulate
from operator import attrgetter
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import LocatedPrediction
from scenegauge.benchmark.line_index import ABSENT, LineBlock, LineIndex, scan_blocks
from scenegauge.benchmark.records import Prediction
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import encode, is_too_deep
from scenegauge.pipeline.handouts import FILE_VARIABLE
from scenegauge.pipeline.opaque_ids import OpaqueIds
from scenegauge.pipeline.participant import OPAQUE_PREFIX


def own_fields(kind: type[Prediction]) -> list[str]:
    """Those that a suite adds."""
    return [name for name in kind.__struct_fields__ if name not in Prediction.__struct_fields__]


class Spool:
    """Collects predictions into one file under the benchmark's own ids, refusing unknown and repeated ones."""

    def __init__(self, benchmark: Benchmark, path: Path, opaque: OpaqueIds | None = None) -> None:
        self.benchmark = benchmark
        self.opaque = opaque or OpaqueIds(benchmark)
        self.lines = LineIndex(
            path, np.full(len(benchmark), ABSENT), np.zeros(len(benchmark), np.int64)
        )
        self._starts: dict[Path, int] = {}  # of each source file's lines

    def own_id(self, name: str) -> str | None:
        if name in self.benchmark.index.row_of:
            return name
        return self.opaque.item_id(name)

    def take(self, located: Iterable[LocatedPrediction]) -> None:
        with self.lines.path.open("ab") as stream:
            for path, place, prediction in located:
                name = self.own_id(prediction.id)
                if name is None:
                    raise InputError(path, self.unknown(prediction.id), place)
                row = self.benchmark.index.row_of.get(name)
                if row is None:
                    continue  # handed out, and dropped since
                if self.lines.offsets[row] != ABSENT:
                    raise InputError(path, self._repeated(prediction.id, row, path), place)
                if path not in self._starts:
                    self._starts[path] = stream.tell()
                self.lines.offsets[row] = stream.tell()
                stream.write(encode(msgspec.structs.replace(prediction, id=name)) + b"\n")

    def _plain_rows(self, block: LineBlock, kind: type[Prediction]) -> IntArray | None:
        """Those of a block whose every line is a first, well-formed prediction under the benchmark's own id."""
        try:
            predictions = block.decoded(kind, self.lines.path)
            content = attrgetter("status", *own_fields(kind))
            is_any_blank = content(kind(id="")) in map(content, predictions)
            row_of = self.benchmark.index.row_of
            listed = [row_of[each.id] for each in predictions]
        except (InputError, KeyError, TypeError):
            return None
        if is_any_blank or len(set(listed)) < len(listed):
            return None
        if is_too_deep(b"".join(block.lines)):  # each line closes what it opens
            return None
        rows = np.array(listed)
        if (self.lines.offsets[rows] != ABSENT).any():
            return None
        return rows

    def take_as_it_is(self, path: Path, kind: type[Prediction]) -> bool:
        """Copy a file whose lines need no mending, which is several times as fast. From any other, nothing is taken."""
        if not path.is_file():
            return False
        with self.lines.path.open("ab") as stream:
            start = stream.tell()
            for block in scan_blocks(path):
                rows = self._plain_rows(block, kind)
                if rows is None:
                    self.lines.offsets[self.lines.offsets >= start] = ABSENT
                    stream.truncate(start)
                    return False
                ends = list(accumulate(map(len, block.lines), initial=stream.tell()))
                self.lines.offsets[rows] = ends[:-1]
                stream.write(b"".join(block.lines))
            stream.write(b"\n")  # the last line may lack its end
        self._starts.setdefault(path, start)
        return True

    def _repeated(self, name: str, row: int, path: Path) -> str:
        cause = f"a second prediction for the id {name!r}"
        *_, first = (
            each for each, start in self._starts.items() if start <= self.lines.offsets[row]
        )
        if first != path:
            cause += f", which is also in {first}"
        return cause

    def unknown(self, name: str) -> str:
        cause = f"no item of {self.benchmark.folder} has the id {name!r}"
        if name.startswith(OPAQUE_PREFIX) and not self.opaque.seen:
            cause += f", nor does a participant copy that this host knows of (see {FILE_VARIABLE} in the manual)"
        return cause

    def rows_of(self, ids: Iterable[str]) -> IntArray:
        rows = {self.benchmark.index.row_of.get(self.own_id(name) or "") for name in ids}
        return np.array(sorted(row for row in rows if row is not None), np.int64)
