"""Words in the one form in which a reply, its options and its question are compared."""

import re
from functools import lru_cache

_TOKEN = re.compile(
    r" ?([a-z]+(?![\w'])|[A-Z]-[a-z]{2,}|[^\W\d_]+(?:'[a-z]+)?|[23]D\b|\d+(?:\.\d+)?|[^\s_])"
)
_DIGIT_WORDS = "two three four five six seven eight nine ten"
_SYNONYMS = {
    "tv": "television tvs",
    "sofa": "couch couches settee",
    "refrigerator": "fridge",
    "bathtub": "tub",
    "rug": "carpet",
    "bookshelf": "bookcase bookshelves",
    "shelf": "shelves",
    "person": "people",
    "trash": "garbage rubbish waste",
    "telephone": "phone",
    "can": "bin",
    "m": "meter meters metre metres",
    "cm": "centimeter centimeters centimetre centimetres",
    **{str(digit): word for digit, word in enumerate(_DIGIT_WORDS.split(), start=2)},
    "front": "forward forwards ahead",
    "back": "backward backwards behind rear",
    "left": "leftward leftwards",
    "right": "rightward rightwards",
    "closest": "nearest",
    "closer": "nearer",
    "farthest": "furthest",
    "farther": "further",
    "biggest": "largest",
    "bigger": "larger",
    "centre": "center centers centres",
    "move": "moved moves moving movement",
    "travel": "traveled travelled travels",
    "estimate": "estimated estimating estimation",
    "is": "are was were be been being",
    "not": "cannot never neither",
    "or": "nor",
    "it": "it's its they they're them their",
    "that": "that's this these those",
    "there": "there's",
    "i": "i'd i'll i'm i've we we'll we're me my our us you you'd you're your",
}
_USUAL = {other: usual for usual, others in _SYNONYMS.items() for other in others.split()}


def tokens_of(text: str) -> list[str]:
    """Words, numbers and marks, as they are written."""
    return _TOKEN.findall(text)


@lru_cache(maxsize=1 << 16)
def usual_form(token: str) -> str:
    """In lower case and the singular, and one word for all its synonyms."""
    word = token.lower()
    if word in _USUAL:
        return _USUAL[word]
    if word.endswith("n't"):
        return "not"
    if word[0].isdigit() and "." in word:
        return word.rstrip("0").rstrip(".")
    word = word.removesuffix("'s")
    if word.endswith(("ches", "shes", "xes", "sses")):
        word = word[:-2]
    elif len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    return _USUAL.get(word, word)


def words_of(text: str) -> list[str]:
    return list(map(usual_form, tokens_of(text)))


def word_set(words: str) -> frozenset[str]:
    return frozenset(words_of(words))


ROUGHLY = word_set(
    "about around approximately approx roughly nearly almost maybe perhaps probably likely"
    " somewhere ~ \u2248"
)
# With these a clause draws its conclusion from what came before.
CONCLUDING = word_set(
    "so thus therefore hence consequently overall ultimately conclude conclusion summary"
    " indicating indicates suggesting suggests meaning means implying making makes"
    " leaves leaving"
)
PREPOSITIONS = word_set(
    "to of at in on by from with for near beside next between under above below over around"
    " against across along toward towards into inside past opposite"
)
# They name nothing, so a clause of these alone is about what the question asks.
EMPTY = (
    ROUGHLY
    | CONCLUDING
    | word_set(
        "the a an it that there i is has have had do does will would should must could can may"
        " might to of at in on for with as and or but then now still just only also very most"
        " quite really clearly definitely certainly indeed actually exactly obviously"
        " seems seem appears appear looks look like think believe say guess go going"
        " answer option choice letter final finally best one here okay ok sure well hmm yes"
        " based given all up out which"
        " . , ; : ! ? ( ) [ ] < > - = ' \" / | + \u2192"
    )
)
