"""What a question asks, as far as its own words tell. Any of it may be unknown."""

import re
from dataclasses import dataclass
from functools import lru_cache

from scenegauge.questions.reading.cleaning import plain_text
from scenegauge.questions.reading.words import EMPTY, PREPOSITIONS, word_set, words_of

_MOST_CHARS = 2000


@dataclass(frozen=True, slots=True)
class Pole:
    """One end of a scale on which options are compared."""

    superlatives: frozenset[str]
    comparatives: frozenset[str]
    opposites: frozenset[str]  # said of an option, they reject it


def _poles(one: tuple[str, str, str], other: tuple[str, str, str]) -> list[Pole]:
    """Each end as its superlatives, comparatives and plain words."""
    return [
        Pole(word_set(own[0]), word_set(own[1]), word_set(" ".join(opposite)))
        for own, opposite in ((one, other), (other, one))
    ]


_POLES = [
    *_poles(("closest", "closer", ""), ("farthest", "farther", "far distant")),
    *_poles(
        ("biggest longest tallest widest", "bigger longer taller wider", ""),
        ("smallest shortest narrowest", "smaller shorter narrower", ""),
    ),
    *_poles(("highest", "higher", ""), ("lowest", "lower", "")),
    *_poles(("earliest", "earlier", ""), ("latest", "later", "")),
]
SUPERLATIVES = frozenset().union(*(pole.superlatives for pole in _POLES))
COMPARATIVES = frozenset().union(*(pole.comparatives for pole in _POLES))
# "From their closest points" and "by the longest side" say how to measure, and not what wins.
MEASURED_PARTS = word_set("point edge side dimension part surface corner")
DISTANCE_WORDS = word_set(
    "distance gap apart away separation separated separates separate separating between far"
    " moved travelled displacement clearance shift shifted translate translation"
)
SIZE_WORDS = word_set("longest dimension length long size biggest")
_SENTENCE = re.compile(r"[^.?!\n]+[.?!]?")
_STANDPOINT = re.compile(
    r"\b(?:stand(?:ing)? (?:\w+ ){1,2}?|fac(?:e|ing) |towards? |relative to |(?:which side|left|right) of )"
    r"the (\w+(?: (?!and\b|is\b|do\b|or\b)\w+)?)",
    re.IGNORECASE,
)
_COUNTED = re.compile(
    r"(?:how many|number of|count the) ((?:[\w()-]+ ?){1,6}?)"
    r"(?=\b(?:is|are|do|does|did|can|have|has|in|on|that|were|appear)\b|[?.,]|$)",
    re.IGNORECASE,
)
_ONE_VIEW = re.compile(r"\bin (?:frame \d|th(?:e|is) (?:image|picture|photo))", re.IGNORECASE)
_SAYS_NOTHING = word_set(
    "what how many much question if when where s meters metres centimeters centimetres square"
    " m cm video image picture frame shown"
)


@dataclass(frozen=True, slots=True)
class Asked:
    words: frozenset[str]  # all that name something
    subject: frozenset[str]  # those of the asking sentence, without the standpoint
    standpoint: frozenset[str]  # where one stands, and what one faces
    counted: frozenset[str]  # the things of "how many"
    pole: Pole | None
    is_of_one_view: bool  # it asks how things stand in a frame


def pole_of(words: list[str]) -> Pole | None:
    """The one end of a scale that the words name."""
    following = [*words[1:], ""]
    named = {
        word for word, then in zip(words, following, strict=False) if then not in MEASURED_PARTS
    }
    poles = [pole for pole in _POLES if named & (pole.superlatives | pole.comparatives)]
    if len(poles) != 1:
        return None
    return poles[0]


def _naming(text: str) -> frozenset[str]:
    return word_set(text) - EMPTY - PREPOSITIONS - _SAYS_NOTHING


@lru_cache(maxsize=1024)
def asked_by(question: str) -> Asked:
    text = plain_text(question[:_MOST_CHARS])
    asking = " ".join(each for each in _SENTENCE.findall(text) if each.endswith("?")) or text
    standpoint = _naming(" ".join(_STANDPOINT.findall(text)))
    return Asked(
        words=_naming(text),
        subject=_naming(asking) - standpoint,
        standpoint=standpoint,
        counted=_naming(" ".join(_COUNTED.findall(text))),
        pole=pole_of(words_of(asking)),
        is_of_one_view=_ONE_VIEW.search(text) is not None,
    )
