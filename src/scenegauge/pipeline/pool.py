"""The candidates of a build on disk: one file a scene, task after task, one line a candidate."""

import copy
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Self, TypeVar, cast

import msgspec
import numpy as np

from scenegauge.benchmark.jobs import Pool, scene_spans
from scenegauge.benchmark.records import Answer, Candidate, Item, Skip
from scenegauge.benchmark.suite import Suite
from scenegauge.core.arrays import BoolArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, encode
from scenegauge.core.notices import warn
from scenegauge.core.progress import progress
from scenegauge.pipeline.execution.scenewise import SceneResults
from scenegauge.pipeline.execution.workers import Workers

R = TypeVar("R")


class _Header(msgspec.Struct):
    tasks: dict[str, tuple[int, int]]  # task -> candidates, bytes
    skipped: list[tuple[str, str, int]]


@dataclass(frozen=True, slots=True)
class CandidateBlock:
    """Where one task's candidates of one scene lie."""

    file: Path
    offset: int
    size: int

    def read(
        self, suite: Suite, wanted: Iterable[int] | None = None
    ) -> Iterator[tuple[int, Candidate]]:
        """Each candidate, or just those at `wanted`, with its position among all of the scene's."""
        decode = _decoder(cast(type, suite.item_type), cast(type, suite.answer_type))
        with self.file.open("rb") as stream:
            stream.seek(self.offset)
            lines = stream.read(self.size).split(b"\n")[:-1]
        for line in lines if wanted is None else (lines[row] for row in wanted):
            position, item, answer, hints = decode(line)
            yield position, Candidate(item, answer, hints)


@cache
def _decoder(item: type, answer: type) -> Callable[[bytes], tuple[int, Item, Answer, JsonObject]]:
    return msgspec.json.Decoder(tuple[int, item, answer, JsonObject]).decode  # type: ignore[valid-type]


def pack(suite: Suite, made: Iterable[Candidate | Skip], tasks: Collection[str]) -> bytes:
    """One scene's candidates as `DiskPool` reads them. With `tasks`, the others are dropped."""
    rows: dict[str, list[bytes]] = defaultdict(list)
    skipped: Counter[tuple[str, str]] = Counter()
    ids: set[str] = set()
    for position, each in enumerate(made):
        if isinstance(each, Skip):
            if not tasks or each.task in tasks or each.task == "all":
                skipped[each.task, each.reason] += each.count
        elif not tasks or each.item.task in tasks:
            if each.item.id in ids or each.item.id != each.answer.id:
                raise ScenegaugeError(
                    f"the item id {each.item.id!r} is used twice, or is not its answer's"
                )
            suite.check_candidate(each)
            ids.add(each.item.id)
            rows[each.item.task].append(encode((position, each.item, each.answer, each.hints)))
    lines = {task: b"\n".join(parts) + b"\n" for task, parts in rows.items()}
    header = _Header(
        {task: (len(rows[task]), len(line)) for task, line in lines.items()},
        [(task, reason, int(count)) for (task, reason), count in skipped.items() if count],
    )
    return encode(header) + b"\n" + b"".join(lines.values())


class DiskPool:
    """Implements `Pool`."""

    def __init__(
        self, suite: Suite, done: SceneResults, places: Mapping[str, str], workers: Workers
    ) -> None:
        self._suite = suite
        self._workers = workers
        self.places = {scene: places[scene] for scene in done.files}
        self.failed = done.failures
        self.skipped: Counter[tuple[str, str]] = Counter()
        self.blocks: dict[str, dict[str, CandidateBlock]] = defaultdict(dict)
        self.counts: dict[str, dict[str, int]] = {}
        for scene, file in done.files.items():
            with file.open("rb") as stream:
                stream.readline()
                header = msgspec.json.decode(stream.readline(), type=_Header)
                offset = stream.tell()
            for task, (count, size) in header.tasks.items():
                self.counts.setdefault(task, {})[scene] = count
                self.blocks[task][scene] = CandidateBlock(file, offset, size)
                offset += size
            for task, reason, count in header.skipped:
                self.skipped[task, reason] += count

    def read(self, task: str, wanted: BoolArray | None = None) -> Iterator[Candidate]:
        for scene, span in scene_spans(self.counts.get(task, {})):
            rows = None
            if wanted is not None:
                rows = np.flatnonzero(wanted[span]).tolist()
            for _, candidate in self.blocks[task][scene].read(self._suite, rows):
                yield candidate

    def each_task(self, step: Callable[[Pool, str], R], tasks: Sequence[str]) -> dict[str, R]:
        # The largest first, so that no worker is left alone with it at the end.
        order = sorted(tasks, key=lambda task: -sum(self.counts[task].values()))
        calls = [partial(step, self._only(task), task) for task in order]
        found = {}
        with progress("select", len(order)) as advance:
            for task, attempt in zip(
                order, self._workers.map_in_order(operator.call, calls), strict=True
            ):
                if attempt.error is not None:
                    raise ScenegaugeError(
                        f"selecting among the candidates of {task} failed: {attempt.error}"
                    )
                found[task] = attempt
                advance(1)
        for task in tasks:
            for message in found[task].warnings:
                warn(message)
        return {task: cast(R, found[task].value) for task in tasks}

    def _only(self, task: str) -> Self:
        part = copy.copy(self)
        part.blocks = {task: self.blocks[task]}
        part.counts = {task: self.counts[task]}
        part._workers = Workers(1)
        return part
