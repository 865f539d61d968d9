"""Changes to a question that show what a model really uses."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import msgspec

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import uniform_for
from scenegauge.formats.media.images import decode_color, encode_image
from scenegauge.questions.kinds import answer_kinds, kind_of
from scenegauge.questions.records import LETTERS, AnswerValue, Question, Response

Control = Literal[
    "single-frame", "shuffled-frames", "other-scene", "rotated-options", "mirrored", "boxes-as-text"
]
_SIDE = re.compile(r"(?<![a-zA-Z])(left|right|Left|Right|LEFT|RIGHT)(?=most|[^a-zA-Z]|$)")
_OTHER_SIDE = {
    "left": "right",
    "right": "left",
    "Left": "Right",
    "Right": "Left",
    "LEFT": "RIGHT",
    "RIGHT": "LEFT",
}


@dataclass(frozen=True)
class Reworded:
    """The question as shown. `stands_for` gives, for each shown option, the letter that it is scored as."""

    item: Question
    stands_for: str | None = None


def rotated(item: Question, seed: int) -> Reworded:
    """Every option under another letter."""
    if not item.options:
        return Reworded(item)
    if kind_of(item) is not answer_kinds.get("choice"):
        raise ScenegaugeError(
            f"item {item.id} is no plain choice, so its options cannot be rotated"
        )
    if item.verbatim:
        raise ScenegaugeError(
            f"item {item.id} holds its options in its text, so they cannot be rotated"
        )
    count = len(item.options)
    by = 1 + int(uniform_for(seed, "rotation", item.id) * (count - 1))
    order = [(position + by) % count for position in range(count)]
    shown = msgspec.structs.replace(item, options=[item.options[position] for position in order])
    return Reworded(shown, "".join(LETTERS[position] for position in order))


def _other_side(text: str) -> str:
    return _SIDE.sub(lambda match: _OTHER_SIDE[match[0]], text)


def mirrored(item: Question) -> Reworded:
    """The question about the mirror image, in which left and right answers swap."""
    if not kind_of(item).survives_mirroring:
        raise ScenegaugeError(
            f"item {item.id}: a mirror image may change an answer of its kind; choose other --tasks"
        )
    options = item.options or []
    swapped = [_other_side(option) for option in options]
    if swapped != options and sorted(swapped) == sorted(options) and not item.verbatim:
        return Reworded(item, "".join(LETTERS[options.index(option)] for option in swapped))
    # The mirror image of the truth may not be on offer, so every word changes sides and the letters stay.
    shown = msgspec.structs.replace(
        item, question=_other_side(item.question), options=swapped or None
    )
    return Reworded(shown, LETTERS[: len(options)] if swapped != options else None)


@lru_cache(maxsize=128)
def flipped(image: bytes) -> bytes:
    return encode_image(decode_color(image, "a frame")[:, ::-1], quality=95)


def as_shown(item: Question, prediction: Response) -> Question:
    """With the options that a control put to the model."""
    if prediction.stands_for is None:
        return item
    letters = list(LETTERS[: len(item.options or ())])
    shown = prediction.shown_options or ()
    if sorted(prediction.stands_for) != letters or len(shown) != len(letters):
        raise ScenegaugeError(
            f"item {item.id}: stands_for and shown_options do not match its options"
        )
    return msgspec.structs.replace(item, options=prediction.shown_options)


def as_meant(reading: AnswerValue | None, stands_for: str | None) -> AnswerValue | None:
    """The item's own letter for one of those that were shown."""
    for letter, meant in zip(LETTERS, stands_for or "", strict=False):
        if reading == letter:
            return meant
    return reading
