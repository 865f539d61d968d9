"""Which items a run sets out to answer."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.suite import suite_of
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import uniform_for


def chosen_splits(benchmark: Benchmark, asked: Sequence[str] = ()) -> list[str]:
    """The splits asked for, or else all but those for training. An empty list means every split."""
    present = benchmark.index.split.names
    if asked:
        if list(asked) == ["all"] and "all" not in present:
            return []
        return sorted(asked)
    held_out = [name for name in present if name not in suite_of(benchmark).training_splits]
    if len(held_out) < len(present):
        return sorted(held_out)
    return []


def _in_turns(benchmark: Benchmark, rows: IntArray) -> list[list[int]]:
    """Each row, or each two twins, in an order that takes the tasks in turn."""
    index = benchmark.index
    waiting = set(rows.tolist())
    taken: dict[str, int] = defaultdict(int)
    turns: list[tuple[int, int, list[int]]] = []
    for row in sorted(rows.tolist(), key=lambda row: uniform_for(0, "limit", index.ids[row])):
        together = [each for each in (row, int(benchmark.twins[row])) if each in waiting]
        if together:
            waiting.difference_update(together)
            turns.append((taken[index.task[row]], len(turns), together))
            taken[index.task[row]] += len(together)
    return [together for *_, together in sorted(turns)]


def _in_twos(turns: Sequence[list[int]]) -> list[list[int]]:
    """A lone row takes the next lone one with it, so that no pair lies across an even limit."""
    twos = []
    lone: list[int] = []
    for together in turns:
        if len(together) == 2:
            twos.append(together)
        elif len(lone) == 1:
            lone += together
        else:
            lone = list(together)
            twos.append(lone)
    return sorted(twos, key=len, reverse=True)


def limited(benchmark: Benchmark, rows: IntArray, limit: int | None) -> IntArray:
    """`limit` rows spread evenly over tasks and at random over scenes. A larger limit keeps a smaller one's rows.

    An odd limit gives one row less where it would part two twins, unless that leaves none.
    """
    if limit is not None and limit < 1:
        raise ScenegaugeError(f"--limit must be at least 1, not {limit}")
    if limit is None or limit >= len(rows):
        return rows
    order = [row for two in _in_twos(_in_turns(benchmark, rows)) for row in two]
    if limit > 1 and benchmark.twins[order[limit - 1]] == order[limit]:
        limit -= 1
    return np.array(sorted(order[:limit]))


def chunks(benchmark: Benchmark, rows: IntArray, size: int = 4096) -> list[tuple[str, list[int]]]:
    """Rows by scene, with a very large scene cut up so that memory stays small."""
    return [
        (scene, each[start : start + size])
        for scene, each in benchmark.index.by_scene(rows).items()
        for start in range(0, len(each), size)
    ]


def chosen_tasks(benchmark: Benchmark, asked: Sequence[str]) -> list[str]:
    """The benchmark's own names for the tasks asked for. An imported one may hold a task under an alias."""
    suite = suite_of(benchmark)
    aliases = suite.task_aliases
    present = benchmark.index.task.names
    chosen = set()
    for name in asked:
        meant = suite.task_groups.get(name) or [aliases.get(name, name)]
        chosen |= {each for each in present if aliases.get(each, each) in meant} or {name}
    return sorted(chosen)
