"""Reading a sentence: what is sought, in which relation, to what."""

import re
from dataclasses import dataclass
from functools import lru_cache

from scenegauge.suites.grounding.language.labels import plain_name
from scenegauge.suites.grounding.language.wording import PHRASES, RELATIONS

# A graph does not say which way an object faces, so directions are all read as "near".
_EVERYDAY = {
    "on": ("on top of", "atop", "upon", "onto"),
    "in": ("inside of", "into"),
    "above": ("on the wall above", "on the wall over"),
    "below": ("on the floor under", "on the floor below"),
    "near": (
        *(
            "by",
            "at",
            "near to",
            "nearby",
            "against",
            "alongside",
            "around",
            "behind",
            "in front of",
            "in back of",
        ),
        *(
            "opposite",
            "across from",
            "facing",
            "left of",
            "right of",
            "on the left of",
            "on the right of",
        ),
        *(
            "closest to",
            "nearest to",
            "nearest",
            "close by",
            "on the floor next to",
            "on the floor near",
        ),
    ),
}
_RELATION_OF = {
    phrase: name for name in RELATIONS for phrase in (*PHRASES[name], *_EVERYDAY.get(name, ()))
}
_PHRASE = re.compile(r"\b(" + "|".join(sorted(_RELATION_OF, key=len, reverse=True)) + r") (?=\w)")
_DETERMINERS = r"(?:the|a|an|my|your|our|his|her|their|that|this|those|these|some|both|two|one)"
_OPENING = re.compile(
    rf"^(?:(?:there|here) (?:is|are|s) |(?:please )?(?:find|look for|get|bring|fetch)(?: me)? |i (?:left|put|saw) )?"
    rf"(?:{_DETERMINERS} )?(?:e is a )*"
)
_LINK = re.compile(
    r"(?: (?:that|which))?(?: (?:is|are|s))?(?: (?:to the|just|right|directly|somewhere))?$"
)
_FILLER = re.compile(rf"^(?:(?:{_DETERMINERS}|of|other|another) )+")
_ROOM = re.compile(rf"\b(?:in|inside|of) {_DETERMINERS} ([\w ]+)$")
_DENIAL = re.compile(  # up to a clause that corrects it
    r"(?:^no|(?<=there is )no|(?<=there are )no|(?<=there s )no"
    r"|\b(?:not|never|neither|nowhere|nothing|(?:is|are|was|were|do|does|did)n t))\b.*?(?:\b(?:but|it is|it s) |$)"
)
MAX_SENTENCE_CHARACTERS = 2000


@dataclass(frozen=True, slots=True)
class ParsedSentence:
    target: str
    relation: str | None  # None if the sentence affirms no relation that we know
    anchors: tuple[str, ...]  # such as "big table"
    ending: str  # what follows a last "in the", which may name a room


def _strength(text: str, match: re.Match[str]) -> int:
    """Tells the relation from a word that is part of a name, as in "walk in closet"."""
    after_verb = text[: match.start()].endswith((" is ", " are "))
    return 2 * after_verb + bool(re.match(rf"{_DETERMINERS} ", text[match.end() :]))


@lru_cache(maxsize=4096)
def read_sentence(sentence: str) -> ParsedSentence:
    # Where something is not says next to nothing of where it is.
    text = _OPENING.sub("", _DENIAL.sub("", plain_name(sentence[:MAX_SENTENCE_CHARACTERS]))).strip()
    room = _ROOM.search(text[max(0, text.rfind(" in ")) :])
    ending = ""
    if room:
        ending = room[1]
    match = max(_PHRASE.finditer(text), key=lambda found: _strength(text, found), default=None)
    if match is None:
        return ParsedSentence(text, None, (), ending)
    target = _LINK.sub("", text[: match.start()].strip())
    relation = _RELATION_OF[match[1]]
    tail = text[match.end() :]
    tail = re.split(rf" (?:in|on|near|by|next to|that|which) (?:{_DETERMINERS}|is|are) ", tail)[0]
    parts = [tail]
    if relation == "between":
        parts = tail.split(" and the " if " and the " in tail else " and ", 1)
        if len(parts) == 1:
            names_several = tail.endswith(("s", "mice", "shelve")) or tail.startswith("both ")
            if match[1] == "in the middle of" and not names_several:
                relation = "near"
            else:
                parts = parts * 2
    return ParsedSentence(target, relation, tuple(_FILLER.sub("", part) for part in parts), ending)
