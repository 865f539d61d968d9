"""What the other questions about a place say of one question: the features of the `scene` model.

Only texts and options are read, never an answer.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

from scenegauge.questions.blind.counting import BlindQuestion
from scenegauge.questions.blind.cues import frame_numbers, log_bin

_MARK = re.compile(r"<\d+>")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_MOST_NEIGHBOURS = 16  # of one question, so that the cost does not grow with the square of a place

_Parts = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Clues:
    question: list[Hashable]
    options: list[list[Hashable]]


@dataclass(frozen=True, slots=True, eq=False)
class _Text:
    task: str
    unit: str | None
    scope: Hashable  # within which a name means one thing
    subjects: _Parts
    frames: tuple[int, ...]
    options: tuple[_Parts, ...]
    numbers: tuple[float, ...]  # the options, if all of them are

    @classmethod
    def of(cls, question: BlindQuestion, scope: Hashable) -> "_Text":
        item = question.item
        options = tuple(tuple(each.strip("[]").split(", ")) for each in item.options or ())
        numbers: tuple[float, ...] = ()
        if all(map(_NUMBER.fullmatch, item.options or ())):
            numbers = tuple(map(float, item.options or ()))
        return cls(
            item.task,
            item.unit,
            scope,
            question.subjects or tuple(dict.fromkeys(_MARK.findall(item.question))),
            frame_numbers(item.question),
            options,
            numbers,
        )

    @property
    def topic(self) -> Hashable:
        return self.scope, frozenset(self.subjects), self.frames

    @property
    def offered(self) -> dict[str, None]:
        return dict.fromkeys(part for option in self.options for part in option)

    @property
    def is_ordering(self) -> bool:
        first = self.options[0] if self.options else ()
        return len(set(first)) > 2 and all(sorted(each) == sorted(first) for each in self.options)


def _is_offered(text: _Text, position: int, other: _Text) -> bool:
    """A number need only be close."""
    if not text.numbers:
        return text.options[position] in other.options
    own = text.numbers[position]
    return any(abs(own - each) <= 0.05 * own for each in other.numbers)


def _others(text: _Text, found: Iterable[_Text]) -> list[_Text]:
    return list(
        islice((each for each in dict.fromkeys(found) if each is not text), _MOST_NEIGHBOURS)
    )


def _against_ordering(option: _Parts, other: _Text) -> Iterator[Hashable]:
    """Whether some option of the other question has the names in this order, or in its reverse."""
    shared = tuple(part for part in option if part in other.options[0])
    if len(option) == 1 and shared:
        yield "first in", other.task, any(each[0] == option[0] for each in other.options)
        yield "last in", other.task, any(each[-1] == option[0] for each in other.options)
    elif len(shared) > 1:
        theirs = [tuple(part for part in each if part in shared) for each in other.options]
        yield "same order", other.task, len(shared), theirs.count(shared)
        yield "reverse order", other.task, len(shared), theirs.count(shared[::-1])
        yield "no such order", other.task, shared not in theirs
        yield "no reverse order", other.task, shared[::-1] not in theirs


class PlaceTexts:
    """The questions about one place, each with the scope of its names."""

    def __init__(self, questions: Sequence[BlindQuestion], scopes: Sequence[Hashable]) -> None:
        self._texts = list(map(_Text.of, questions, scopes))
        self._naming: dict[Hashable, dict[str, list[_Text]]] = defaultdict(dict)
        self._offering: dict[Hashable, list[_Text]] = defaultdict(list)
        self._orderings: dict[Hashable, list[_Text]] = defaultdict(list)
        self._by_topic: dict[Hashable, list[_Text]] = defaultdict(list)
        self._first_frame: dict[Hashable, int] = {}
        self._of_names: dict[Hashable, list[Hashable]] = {}
        for text in self._texts:
            self._add(text)

    def _add(self, text: _Text) -> None:
        for name in text.subjects:
            self._naming[text.scope, name].setdefault(text.task, []).append(text)
        for part in text.offered:
            self._offering[text.scope, part].append(text)
        if text.is_ordering:
            for part in text.options[0]:
                self._orderings[text.scope, part].append(text)
        if text.options:
            self._by_topic[text.topic].append(text)
        if len(text.frames) == 1:
            for name in (*text.subjects, *text.offered):
                key = text.scope, name
                self._first_frame[key] = min(self._first_frame.get(key, 10**9), text.frames[0])

    def _about_name(self, text: _Text, name: str) -> list[Hashable]:
        """Which other tasks name it: "the chair" says that there is one."""
        key = text.scope, name, text.task
        if key not in self._of_names:
            self._of_names[key] = self._other_tasks_naming(text, name)
        return self._of_names[key]

    def _other_tasks_naming(self, text: _Text, name: str) -> list[Hashable]:
        naming = self._naming.get((text.scope, name), {})
        others = [each[0] for task, each in naming.items() if task != text.task]
        in_room = any(each.unit != "count" and not each.frames for each in others)
        in_frame = (text.scope, name) in self._first_frame
        return [("named", in_room, in_frame), *(("named by", each.task) for each in others)]

    def _about_question(self, text: _Text, topic: Sequence[_Text]) -> list[Hashable]:
        found: list[Hashable] = [("names", log_bin(1 + len(self._naming), 1.5))]
        for name in text.subjects[:4]:
            found += self._about_name(text, name)
        return found + [("also asked as", each.task) for each in topic]

    def _by_first_frames(self, text: _Text) -> list[list[Hashable]]:
        """A name in a question about frame 3 came into view by then."""
        known = {name: self._first_frame.get((text.scope, name)) for name in text.options[0]}
        if not any(known.values()):
            return [[] for _ in text.options]
        found: list[list[Hashable]] = []
        for option in text.options:
            frames = [known[name] for name in option]
            named = [frame for frame in frames if frame is not None]
            found.append([("against frames",) for a, b in combinations(named, 2) if a > b])
            found[-1] += [
                ("seen by", position, frame and log_bin(frame, 2))
                for position, frame in enumerate(frames)
            ]
        return found

    def _about_options(self, text: _Text, topic: Sequence[_Text]) -> list[list[Hashable]]:
        found: list[list[Hashable]] = [[] for _ in text.options]
        if text.is_ordering:
            found = self._by_first_frames(text)
        nearby = (
            each
            for part in text.offered
            for each in self._orderings.get((text.scope, part), ())[:_MOST_NEIGHBOURS]
        )
        orderings = _others(text, nearby) if self._orderings else []
        for position, (option, own) in enumerate(zip(text.options, found, strict=True)):
            for other in topic:
                is_offered = _is_offered(text, position, other)
                own += [("again", is_offered), ("again in", other.task, is_offered)]
            for other in orderings:
                own += _against_ordering(option, other)
            if len(option) == 1:
                offers = len(self._offering[text.scope, option[0]])
                own += [("offers", log_bin(offers, 2)), *self._about_name(text, option[0])]
        return found

    def clues(self, position: int) -> Clues:
        text = self._texts[position]
        topic = _others(text, self._by_topic.get(text.topic, ())[: _MOST_NEIGHBOURS + 1])
        return Clues(self._about_question(text, topic), self._about_options(text, topic))
