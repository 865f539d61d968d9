"""Finding the items of rows that have no id: by a number that their questions confirm, or by their scenes.

A number may count the rows of a subset or of a shuffled set, and many questions have the same words in other scenes.
So one way of numbering must fit every row, and the rows must be too distinct to fit it by chance.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scenegauge.core.errors import InputError
from scenegauge.formats.questions.result_rows import ReplyRow, text_of
from scenegauge.questions.results.checking import RowChecker
from scenegauge.questions.results.statements import (
    first_mismatch,
    scene_names,
    squeezed,
    stated_scenes,
    states_options,
)

# How likely rows of another order may be to fit as well. A part of a benchmark has many more ways to be misplaced.
_MOST_CHANCE_WHOLE = 0.02
_MOST_CHANCE_PART = 0.005

Numbering = Callable[[int], int | None]  # from a file's number to a row of the benchmark


@dataclass(frozen=True, slots=True)
class Placed:
    positions: list[int]  # a row of the benchmark for each of the file's
    note: str


def row_number(value: object) -> int | None:
    whole, _, fraction = text_of(value).partition(".")
    if whole.isdecimal() and len(whole) < 19 and not fraction.strip("0"):
        return int(whole)
    return None


class RowPlacer:
    def __init__(self, path: Path, rows: Sequence[ReplyRow], checker: RowChecker) -> None:
        self._path = path
        self._rows = rows
        self._checker = checker
        self._benchmark = checker.benchmark
        self._index = checker.benchmark.index

    def _numberings(self) -> list[Numbering]:
        """As ids; or as rows, from 0 or from 1, of the benchmark or of one of its splits."""

        def counted(positions: Sequence[int], first: int) -> Numbering:
            return dict(enumerate(positions, first)).get

        index = self._index
        sets = [index.rows()]
        if len(index.split.names) > 1:
            sets += [index.rows([name]) for name in index.split.names]
        by_rows = [counted(rows.tolist(), first) for rows in sets for first in (0, 1)]
        return [lambda number: index.row_of.get(str(number)), *by_rows]

    def _position(self, row: ReplyRow, numbering: Numbering) -> int | None:
        number = row_number(row.numbers[0].value) if row.numbers else None
        if number is None:
            return None
        return numbering(number)

    def _while_it_fits(self, numbering: Numbering) -> list[int]:
        positions = []
        for row in self._rows:
            position = self._position(row, numbering)
            if position is None or self._checker.mismatch(row, position):
                break
            positions.append(position)
        return positions

    def _twin_counts(self, positions: Sequence[int]) -> list[int]:
        """For each row, how many items are like its own in all that it states."""
        everything = range(len(self._index))
        items = self._benchmark.items_at(everything)

        @cache
        def looks(has_options: bool, has_scene: bool, has_truth: bool) -> list[Hashable]:
            columns = [[squeezed(item.question) for item in items]]
            if has_options:
                columns.append([str(item.options) for item in items])
            if has_scene:
                columns.append([item.scene for item in items])
            if has_truth:
                columns.append(
                    [str(each.answer) for each in self._benchmark.answers_at(everything)]
                )
            return list(zip(*columns, strict=True))

        @cache
        def counts(*stated: bool) -> Counter[Hashable]:
            return Counter(looks(*stated))

        twins = []
        for row, position in zip(self._rows, positions, strict=True):
            has_truth = bool(row.truths) and self._checker.checks_truth
            stated = states_options(row), bool(stated_scenes(row)), has_truth
            twins.append(counts(*stated)[looks(*stated)[position]])
        return twins

    def _is_confirmed(self, positions: Sequence[int], twins: Sequence[int]) -> bool:
        if max(twins) == 1:
            return True
        chance = 1.0
        if len(positions) == len(self._index):
            for count in twins:
                chance *= count / len(positions)
            return chance < _MOST_CHANCE_WHOLE
        # Files keep a task's questions together, so it is no evidence that the task fits.
        sizes = self._index.task.counts()
        for count, position in zip(twins, positions, strict=True):
            chance *= min(1, count / sizes[self._index.task[position]])
        return chance < _MOST_CHANCE_PART

    def _by_scene(self) -> list[int] | None:
        """Where each row's scene and question fit one item alone."""
        by_scene = self._index.by_scene(self._index.rows())
        wanted: dict[str, list[int]] = defaultdict(list)
        for number, row in enumerate(self._rows):
            names = {name for each in stated_scenes(row) for name in scene_names(each.value)}
            for scene in names & by_scene.keys():
                wanted[scene].append(number)
        fitting: list[list[int]] = [[] for _ in self._rows]
        for scene, numbers in wanted.items():
            items = self._benchmark.items_at(by_scene[scene])
            for number in numbers:
                row = self._rows[number]
                for position, item in zip(by_scene[scene], items, strict=True):
                    if not (
                        first_mismatch(row, item, None) or self._checker.mismatch(row, position)
                    ):
                        fitting[number].append(position)
        if any(len(each) != 1 for each in fitting):
            return None
        return [position for (position,) in fitting]

    def _unconfirmed(self, row: ReplyRow, why: str) -> InputError:
        if not row.numbers:
            cause = f"it has no id, and {why}; name the id's field with --set id_field=NAME"
            return InputError(self._path, cause, row.place)
        field = row.numbers[0].field
        cure = f"Add each question's id to the file; or, if {field} is that id, add --set id_field={field}"
        return InputError(
            self._path, f"{field} may be only a row number, and {why}. {cure}", row.place
        )

    def _first_misfit(self, numbering: Numbering, fitting: int) -> InputError:
        row = self._rows[fitting]
        position = self._position(row, numbering)
        mismatch = None if position is None else self._checker.mismatch(row, position)
        if mismatch is None:
            return self._unconfirmed(row, "what it states does not single out an item")
        field, number = row.numbers[0]
        cause = self._checker.cause(f"{field} {text_of(number)}", mismatch)
        cure = "If it counts the rows of a subset or of a shuffled set, add each question's id to the file"
        return InputError(
            self._path, f"{cause}. {field} is taken as a row number. {cure}", row.place
        )

    def _note(self, twins: Sequence[int]) -> str:
        field = self._rows[0].numbers[0].field
        note = f"Replies were matched to items by {field}, which the stated questions confirm."
        if alike := sum(count > 1 for count in twins):
            note += f" {alike:,} of the rows also fit another item, and rest on the order of the others."
        return note

    def place(self) -> Placed:
        for row in self._rows:
            if not row.questions and not row.prompts:
                raise self._unconfirmed(row, "no question is stated beside it")
        attempts = [(each, self._while_it_fits(each)) for each in self._numberings()]
        whole = [found for _, found in attempts if len(found) == len(self._rows)]
        if whole and all(each == whole[0] for each in whole):
            twins = self._twin_counts(whole[0])
            if self._is_confirmed(whole[0], twins):
                return Placed(whole[0], self._note(twins))
        if found := self._by_scene():
            return Placed(
                found, "Replies were matched to items by their stated scenes and questions."
            )
        if whole:
            raise self._unconfirmed(self._rows[0], "its questions fit other items as well")
        numbering, found = max(attempts, key=lambda attempt: len(attempt[1]))
        raise self._first_misfit(numbering, len(found))
