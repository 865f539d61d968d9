"""Changes to a question that show what a model really uses."""

import re
from dataclasses import dataclass
from typing import Literal

import msgspec

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import uniform_for
from scenegauge.core.sized_cache import SizedCache
from scenegauge.questions.kinds import answer_kinds, kind_of
from scenegauge.questions.records import LETTERS, AnswerValue, Question, QuestionT, Response

Control = Literal[
    "single-frame",
    "shuffled-frames",
    "other-scene",
    "rotated-options",
    "circular",
    "mirrored",
    "boxes-as-text",
]
CONTROLS_OF_OPTIONS = ("rotated-options", "circular")  # they leave the frames alone
_OTHER_SIDE = {
    "left": "right",
    "right": "left",
    "east": "west",
    "west": "east",
    "clockwise": "counterclockwise",
    "counterclockwise": "clockwise",
    "anticlockwise": "clockwise",
}
_SIDE = re.compile(
    r"(?:(?<![a-z])|(?<=north)|(?<=south))"
    r"(?:left|right|east|west|(?:(?:counter|anti)[- ]?)?clockwise)"
    r"(?=most|ward|ern|[^a-z]|$)",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Reworded:
    """The question as shown. `stands_for` gives, for each shown option, the letter that it is scored as."""

    item: Question
    stands_for: str | None = None
    sides_swapped: bool = False


def turned(item: Question, steps: int) -> Reworded:
    """With the option that is `steps` from the first under the letter A."""
    if kind_of(item) is not answer_kinds.get("choice"):
        raise ScenegaugeError(
            f"item {item.id} is no plain choice, so its options cannot be rotated"
        )
    count = len(item.options or ())
    order = [(position + steps) % count for position in range(count)]
    return Reworded(item.in_order(order), "".join(LETTERS[position] for position in order))


def rotated(item: Question, seed: int) -> Reworded:
    """Every option under another letter."""
    if not item.options:
        return Reworded(item)
    return turned(item, 1 + int(uniform_for(seed, "rotation", item.id) * (len(item.options) - 1)))


def _other_word(side: re.Match[str]) -> str:
    other = _OTHER_SIDE[re.sub("[- ]", "", side[0].lower())]
    if side[0].isupper():
        return other.upper()
    if side[0][0].isupper():
        return other.capitalize()
    return other


def _other_side(text: str) -> str:
    return _SIDE.sub(_other_word, text)


def mirrored(item: Question) -> Reworded:
    """The question about the mirror image, in which left and right answers swap."""
    if not kind_of(item).survives_mirroring:
        raise ScenegaugeError(
            f"item {item.id}: a mirror image may change an answer of its kind; choose other --tasks"
        )
    options = item.options or []
    swapped = [_other_side(option) for option in options]
    offers_both_sides = swapped != options and sorted(swapped) == sorted(options)
    # A question about views may name a side as a premise: "turn left", "due east".
    if offers_both_sides and item.is_templated and not (item.verbatim or item.views):
        return Reworded(item, "".join(LETTERS[options.index(option)] for option in swapped))
    # The mirror image of the truth may not be on offer, so every word changes sides and the letters stay.
    shown = item.reworded(_other_side)
    stands_for = LETTERS[: len(options)] if swapped != options else None
    return Reworded(shown, stands_for, kind_of(item).is_in_words)


@SizedCache
def flipped(image: bytes) -> bytes:
    from scenegauge.formats.media.images import decode_color, encode_image

    return encode_image(decode_color(image, "a frame")[:, ::-1], quality=95)


def as_shown(item: QuestionT, prediction: Response) -> QuestionT:
    """With the options that a control put to the model, and in the coordinates of its reply."""
    if prediction.coordinates:
        item = msgspec.structs.replace(item, coordinates=prediction.coordinates)
    if prediction.stands_for is None:
        return item
    letters = list(LETTERS[: len(item.options or ())])
    shown = prediction.shown_options or ()
    if sorted(prediction.stands_for) != letters or len(shown) != len(letters):
        raise ScenegaugeError(
            f"item {item.id}: stands_for and shown_options do not match its options"
        )
    if item.verbatim and shown != item.options:
        # Its text showed them too.
        if prediction.stands_for == "".join(letters):
            item = item.reworded(_other_side)
        else:
            item = item.in_order(list(map(LETTERS.index, prediction.stands_for)))
    return msgspec.structs.replace(item, options=prediction.shown_options)


def as_meant(
    reading: AnswerValue | None, stands_for: str | None, sides_swapped: bool = False
) -> AnswerValue | None:
    """The item's own letter for one of those that were shown, or its own words for a mirror image's."""
    if sides_swapped and isinstance(reading, str):
        return _other_side(reading)
    if not stands_for:
        return reading
    for letter, meant in zip(LETTERS, stands_for, strict=False):
        if reading == letter:
            return meant
    return reading
