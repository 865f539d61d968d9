"""What a question's text gives away, as features of each option for `choice_model`."""

import math
import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import combinations, product

import msgspec

from scenegauge.questions.records import QuestionAnswer, QuestionHints, categories_of

MIN_PLACES = 20  # with fewer, no model is fitted and each scene is balanced by itself
_FRAME = re.compile(r"frame (\d+) of \d+", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(\.\d+)?")


class BalanceRow(msgspec.Struct, frozen=True):
    """A candidate as balancing sees it."""

    cues: tuple[str, ...]
    options: tuple[str, ...] | None  # None where answers fall into ordered bins
    truth: int  # the option's position, or the bin
    bin_share: float = 0.0  # given the text, no bin keeps more than this share of the candidates
    clues: Sequence[Sequence[str]] = ()  # for each option, what other questions say of it


def cues_of(answer: QuestionAnswer, hints: QuestionHints) -> tuple[str, ...]:
    if hints.cues is None:
        return categories_of(answer)
    return tuple(hints.cues)


def frame_numbers(question: str) -> tuple[int, ...]:
    return tuple(map(int, _FRAME.findall(question)))


def log_bin(value: float, ratio: float) -> int:
    return round(math.log(max(value, 1e-3)) / math.log(ratio))


def contexts_of(cues: Sequence[str]) -> list[Hashable]:
    """Each cue in its role, and each pair of the first few."""
    roles = list(enumerate(cues))
    return [*roles, *combinations(roles[:4], 2)]


@lru_cache(maxsize=4096)
def _traits_of_text(option: str) -> Sequence[Hashable]:
    parts = option.strip("[]").split(", ")
    if len(parts) == 1:
        return (option,)
    first = parts[:6]
    return (
        option,
        *[("part", position, part) for position, part in enumerate(parts)],
        *[("before", *pair) for pair in combinations(first, 2)],
        *[("earlier", part) for position, part in enumerate(first) for _ in range(position)],
        ("length", len(parts)),
    )


def traits_of(options: Sequence[str]) -> list[Sequence[Hashable]]:
    """Each option's content. The first trait is the main one, which is also paired with the cues."""
    if all(map(_NUMBER.fullmatch, options)):
        values = [float(option) for option in options]
        ranks = [sorted(values).index(value) for value in values]
        return [
            [
                ("size", log_bin(value, 1.6)),
                ("rank", rank),
                ("at", log_bin(value, 1.2), rank),
                ("ends", option[-1]),
            ]
            for option, value, rank in zip(options, values, ranks, strict=True)
        ]
    return list(map(_traits_of_text, options))


def features_of(cues: Sequence[str], traits: Sequence[Sequence[Hashable]]) -> list[list[Hashable]]:
    """A feature is a pair whose first half is None for a trait by itself."""
    contexts = contexts_of(cues)
    roles = contexts[: len(cues)]
    features = []
    for own in traits:
        found: list[Hashable] = [*product([None], own), *product(contexts, own[:1])]
        if len(own) > 1:
            steps = [trait for trait in own if isinstance(trait, tuple) and trait[0] == "part"]
            found += product(roles, steps)
        features.append(found)
    return features
