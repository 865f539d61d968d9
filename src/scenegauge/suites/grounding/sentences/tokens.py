"""A sentence as a row of words and set phrases, each with its role."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scenegauge.suites.grounding.language.labels import plain_name
from scenegauge.suites.grounding.language.wording import PHRASES, RELATIONS
from scenegauge.suites.grounding.sentences.distances import marked_metres, with_distances_marked
from scenegauge.suites.grounding.sentences.lexicon import BOUNDS, MEANINGS, REWORDINGS, Role
from scenegauge.suites.grounding.sentences.vocabulary import (
    ADJECTIVES,
    ORDINALS,
    PARTS,
    SceneVocabulary,
)

_LONGEST_PHRASE = 7
_SPELLINGS = {
    "[\u2018\u2019`]": "'",
    "\u2044": "/",
    r"(?<=\d),(?=\d)": ".",
    r"(?<=\d)\s*[-\u2013]\s*(?=\d)": " to ",
    r"(?<=\d)'(?!s)": " ft ",
    r'(?<=\d)"': " inches ",
    r"(?<=\d)(?=(?:[cmk]?m|ft|f..t|in|inch\w*|\w*met(?:er|re)s?|yds?|yards?)\b)": " ",
    r"\b(approx|ft|cm)\.(?= \w)": r"\1",
    r"\b(?:can'?t|cannot)\b": "can not",
    r"\bwon'?t\b": "will not",
    r"\bain'?t\b": "is not",
    r"\b(is|are|was|were|do|does|did|has|have|had|could|would|should|must)n'?t\b": r"\1 not",
    r"\b(it|that|there|here|what|where|he|she|who)'s\b|\b(that|there|where)s\b": r"\1\2 is",
    r"\blet's\b": "let us",
    r"\bi'?m\b": "i am",
    r"'re\b|(?<=\bthey)re\b": " are",
    r"'ve\b": " have",
    r"'ll\b": " will",
    r"'d\b": " would",
    r"'s\b|(?<=s)'(?= )": " 's",
    r"\s-+\s|--+|[\u2013\u2014:()\[\]]|\.{2,}": " , ",
    r"[;!\n]": " . ",
    r"(?<=[a-z])/(?=[a-z])": " or ",
    "&": " and ",
    "=": " is ",
}
_WORD = re.compile(r"\d+/\d+|\d*\.\d+|'s\b|[^\W_]+|[,.?]")
# The frame of generated statements, in which a target may have any name.
_STATEMENT = re.compile(
    r"there (?:is an? (?:e is a )*|are (?!no ))(?P<target>(?:(?:of the|of a|[^\s,.?<]+) )+?)"
    r"that (?:is|are) "
)
_NOT_IN_A_NAME = re.compile(r"(?<!\bof) (?:the|my|your|our|a|an) ")
# "Isn't it on the desk?" says that it is.
_LEADING_QUESTION = re.compile(r"(^|[,.?] )(is|are|was|were|did|do) not (?=[^.]*\?)")
_REWORDINGS = [(re.compile(rf"\b{said}(?!\S)"), meant) for said, meant in REWORDINGS.items()]
_STATED = {phrase: name for name in RELATIONS for phrase in PHRASES[name]}
_PUNCTUATION = {",": "pause", ".": "stop", "?": "stop"}
_STRESSES = frozenset({"very", "only", "pretty", "really", "slightly", "um", "uh", "er", "erm"})
_BEFORE_A_NOUN = ADJECTIVES | {"back", "front", "rear"}
_NAME_STARTS = (Role.WORD, Role.ARTICLE)
_SAID_BEFORE_A_RELATION = frozenset({"right", "over", "back", "way", "away", "high", "low", "off"})


@dataclass(frozen=True, slots=True)
class Token:
    role: Role
    text: str
    value: str = ""  # which relation, verb or link it is
    metres: float | None = None


END = Token(Role.LINK, "", "stop")


def _tidied(sentence: str) -> str:
    text = re.sub(r"(?<=\d)(?=[\u00bc-\u00be])", " ", sentence)
    text = unicodedata.normalize("NFKC", text).lower()
    for written, meant in _SPELLINGS.items():
        text = re.sub(written, meant, text)
    text = " ".join(_WORD.findall(text))
    text = _LEADING_QUESTION.sub(r"\1\2 ", text)
    for pattern, meant in _REWORDINGS:
        text = pattern.sub(meant, text)
    return with_distances_marked(" ".join(text.split()))


def _phrases_at(words: Sequence[str], start: int) -> Iterator[tuple[str, ...]]:
    """Longest first."""
    for end in range(min(len(words), start + _LONGEST_PHRASE), start, -1):
        yield tuple(words[start:end])


def _longest(words: Sequence[str], start: int, vocabulary: SceneVocabulary) -> Token:
    word = words[start]
    if word in _PUNCTUATION:
        return Token(Role.LINK, word, _PUNCTUATION[word])
    if marked_metres(word) is not None:
        return Token(Role.DISTANCE, word, metres=marked_metres(word))
    for phrase in _phrases_at(words, start):
        text = " ".join(phrase)
        following = "".join(words[start + len(phrase) :][:1])
        if phrase in BOUNDS and marked_metres(following) is not None:
            return Token(Role.BOUND, text, BOUNDS[phrase])
        if len(phrase) > 1 and text in vocabulary.names:
            return Token(Role.WORD, text)
        if phrase in MEANINGS:
            role, value = MEANINGS[phrase]
            return Token(role, text, value)
    return Token(Role.WORD, word)


def _is_part_of_a_name(
    token: Token, before: Token, after: Token, vocabulary: SceneVocabulary
) -> bool:
    """Such as "can" in "the can", or "left" in "the left chair"."""
    if token.role in (Role.WORD, Role.ARTICLE, Role.DISTANCE) or token.text in _PUNCTUATION:
        return False
    if before.role is Role.WORD and before.text not in _BEFORE_A_NOUN:
        return token.text in PARTS and token.role is Role.VERB
    if before.role not in (*_NAME_STARTS, Role.OWNS) or " " in token.text:
        return False
    if token.text in PARTS or token.text in vocabulary.objects:
        return True
    if token.role is Role.RELATION and after.role is Role.ARTICLE:
        return False  # "on the left near the window"
    if token.text in ADJECTIVES:
        return before.text not in ORDINALS or after.role is Role.WORD
    if before.role is Role.WORD:
        return False
    return token.text not in _STRESSES


def _looks_like_a_verb(token: Token, before: Token, after: Token) -> bool:
    """Such as "dozing" in "is dozing on"."""
    if before.text == "to":
        return after.role in (Role.ARTICLE, Role.IT)  # "to water the plants"
    follows_verb = before.role in (
        Role.VERB,
        Role.PERSON,
        Role.FILLER,
        Role.NOT,
        Role.IT,
        Role.TIME,
    )
    if before.text == "'s":
        follows_verb = after.role is not Role.VERB
    return follows_verb and token.text.endswith(("ing", "ed")) and after.role is not Role.WORD


def _apostrophe(token: Token, after: Token, vocabulary: SceneVocabulary) -> Token:
    """Tells "the cat's on the sofa" from "the cat's bowl"."""
    is_name = after.role is Role.WORD or after.text == "left" or after.text in PARTS
    is_doing = after.text.endswith(("ing", "ed")) and after.text not in vocabulary.objects
    is_doing &= after.text not in ADJECTIVES
    if is_name and not is_doing:
        return Token(Role.OWNS, token.text)
    return Token(Role.VERB, token.text, "be")


def _article(token: Token, before: Token, after: Token) -> Token:
    text = token.text
    is_loose = after.role not in _NAME_STARTS and after.text != "left"
    starts_no_name = is_loose or (after.role is Role.ARTICLE and after.text != "two")
    if text == "that" and before.role is Role.WORD:
        return Token(Role.WHICH, text)
    if text in ("two", "three", "four") and is_loose and before.role is Role.WORD:
        return Token(Role.WORD, text)
    if text == "its" and starts_no_name:
        return Token(Role.VERB, text, "be")
    if text in ("that", "this", "those", "these", "her") and starts_no_name:
        return Token(Role.IT, text)
    return token


def _only_stresses(token: Token, before: Token, after: Token) -> bool:
    """Such as "right" in "right behind", or "over" in "over there"."""
    if token.text not in _SAID_BEFORE_A_RELATION or before.role is Role.ARTICLE:
        return False
    if after.role is Role.LINK:
        return token.text in ("right", "back") and before.text not in ("'s", "its", *ADJECTIVES)
    return after.role in (Role.RELATION, Role.THERE, Role.ME) and after.value != "of"


def _in_context(token: Token, before: Token, after: Token, vocabulary: SceneVocabulary) -> Token:
    """Settles the words that have two roles."""
    text = token.text
    if text == "'s":
        return _apostrophe(token, after, vocabulary)
    if text == "no" and (before.role is Role.VERB or after.role is Role.WORD):
        return Token(Role.NOT, text)
    if text == "no":
        return Token(Role.LINK, text, "instead")
    if text == "one" and before.role is Role.VERB and after.role is Role.RELATION:
        return Token(Role.IT, text)  # "there is one on the piano"
    if text == "actually" and before.role in (Role.VERB, Role.IT, Role.WORD, Role.NOT):
        return Token(Role.TIME, text, "now")
    if token.role is Role.ARTICLE:
        return _article(token, before, after)
    if _is_part_of_a_name(token, before, after, vocabulary):
        return Token(Role.WORD, text)
    is_unknown = token.role is Role.WORD and text not in vocabulary.names
    if is_unknown and _looks_like_a_verb(token, before, after):
        return Token(Role.VERB, text, "other" if before.text == "to" else "stay")
    return token


def _cut(text: str, vocabulary: SceneVocabulary) -> list[Token]:
    words = text.split()
    tokens: list[Token] = []
    start = 0
    while start < len(words):
        tokens.append(_longest(words, start, vocabulary))
        start += tokens[-1].text.count(" ") + 1
    for number, (before, after) in enumerate(zip([END, *tokens], [*tokens[1:], END], strict=False)):
        if tokens and _only_stresses(tokens[number], before, after):
            tokens[number] = Token(Role.FILLER, tokens[number].text)
    settled = [END]
    for token, after in zip(tokens, [*tokens[1:], END], strict=False):
        settled.append(_in_context(token, settled[-1], after, vocabulary))
    return settled[1:]


def stated(sentence: str) -> tuple[str, str | None]:
    """The target and relation of a generated statement, whatever its names are; else ("", None)."""
    text = plain_name(sentence)
    statement = _STATEMENT.match(text)
    if statement is None or _NOT_IN_A_NAME.search(statement["target"]):
        return "", None
    rest = text[statement.end() :]
    phrases = (phrase for phrase in _STATED if rest.startswith(f"{phrase} "))
    return statement["target"].strip(), _STATED.get(max(phrases, key=len, default=""))


def tokens_of(sentence: str, vocabulary: SceneVocabulary) -> list[Token]:
    text = _tidied(sentence)
    statement = _STATEMENT.match(text)
    if statement is None:
        return _cut(text, vocabulary)
    target = statement["target"].strip()
    if _NOT_IN_A_NAME.search(target) and target not in vocabulary.names:
        return _cut(text, vocabulary)
    opening = [Token(Role.WORD, target), Token(Role.VERB, "is", "be")]
    return opening + _cut(text[statement.end() :], vocabulary)
