"""How published scorers take an answer from a reply, faults included. None stands where they would ask a judge."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from scenegauge.questions.records import LETTERS, AnswerValue, Question, is_letter

PublishedReading = Callable[[Question, str], AnswerValue | None]

_ENCLOSURES = [re.compile(each) for each in (r"``([^`]*)``", r"`([^`]*)`", r"\{([^{}]*)\}")]
_FREE_STANDING = r"\b[{letters}]\b(?!\s[a-zA-Z])"
# Tried in turn; the last match of the first that has one wins.
_MINDCUBE_PATTERNS = [
    re.compile(each)
    for each in (
        r"([A-E])\.",
        r"<[Aa]nswer>\W{0,9}([A-E])\b",
        r"(?m)^(?:Answer: )?([A-E])(?!\S)",
        r"[Aa]nswer(?: is|:) ?([A-E])\b",
        r"\b([A-E])\b",
    )
]
_MARKS_AS_SPACES = str.maketrans(dict.fromkeys(".()[],:;!*#{}", " "))


def offered(item: Question, letter: str | None) -> str | None:
    """The letter in capitals, if the item has such an option."""
    if letter is None or not is_letter(letter.upper(), len(item.options or ())):
        return None
    return letter.upper()


def value_of(item: Question, word: str) -> str | float | None:
    """A word as the letter of an option, or else as a number."""
    if item.options:
        return offered(item, word)
    try:
        return float(word)
    except ValueError:
        return None


def first_word(item: Question, reply: str) -> str | float | None:
    return value_of(item, reply.split(" ")[0].rstrip(".").strip())


def _opening_letter(item: Question, reply: str) -> str | None:
    found = re.match(r"[\s(]*([A-Za-z])", reply)
    return offered(item, found[1] if found else None)


def _letter_in_last_line(item: Question, reply: str) -> str | None:
    found = re.search(r"\b[A-Da-d]\b", reply.rpartition("\n")[2])
    return offered(item, found[0] if found else None)


def _enclosed_letter(letters: str, item: Question, reply: str) -> str | None:
    for enclosure in _ENCLOSURES:
        if inside := enclosure.search(reply):
            reply = inside[1]
    found = re.search(_FREE_STANDING.format(letters=letters), reply)
    return offered(item, found[0] if found else None)


def _letter_before_last_dot(item: Question, reply: str) -> str | None:
    for pattern in _MINDCUBE_PATTERNS:
        if found := pattern.findall(reply):
            return offered(item, found[-1])
    return None


def _bare_or_bracketed_letter(item: Question, reply: str) -> str | None:
    named = set(re.findall(r"\(([A-Z])\)", reply))
    if len(named) == 1:
        return offered(item, named.pop())
    if reply.isupper():
        return offered(item, reply.strip())
    return None


def _sole_letter_or_text(item: Question, reply: str) -> str | None:
    options = dict(zip(LETTERS, item.options or (), strict=False))
    words = set(reply.translate(_MARKS_AS_SPACES).split())
    by_letter = [letter for letter in options if letter in words]
    by_text = [letter for letter, text in options.items() if text.lower() in reply.lower()]
    return next((named[0] for named in (by_letter, by_text) if len(named) == 1), None)


PUBLISHED_READINGS: Mapping[str, PublishedReading] = {
    "first_word": first_word,
    "opening_letter": _opening_letter,
    "viewspatial": _letter_in_last_line,
    "mmsi": partial(_enclosed_letter, "A-Fa-f"),
    "mmsi_authors": partial(_enclosed_letter, "A-D"),
    "mindcube": _letter_before_last_dot,
    "blink_authors": _bare_or_bracketed_letter,
    "vlmevalkit": _sole_letter_or_text,
}
