"""Moving through a sentence's tokens, and reading the names of things."""

from collections.abc import Sequence

from msgspec.structs import replace

from scenegauge.suites.grounding.sentences.clauses import IT, THERE, SpokenClause
from scenegauge.suites.grounding.sentences.lexicon import Role
from scenegauge.suites.grounding.sentences.tokens import END, Token
from scenegauge.suites.grounding.sentences.tree import (
    SPEAKER,
    Term,
    Thing,
)
from scenegauge.suites.grounding.sentences.vocabulary import (
    ADJECTIVES,
    ORDINALS,
    is_bare_part,
)

RANKED = {"near": "closest", "far": "farthest"}
_DOORS = ("door", "doorway", "entrance", "doors")
_MAX_OWNERS = 3  # "the handle of the door of the fridge"


def _only_adjectives(name: str) -> bool:
    return all(word in ADJECTIVES for word in name.split())


class NameReader:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.at = 0
        self.clauses = [SpokenClause("stop")]

    @property
    def clause(self) -> SpokenClause:
        return self.clauses[-1]

    def peek(self, ahead: int = 0) -> Token:
        if 0 <= self.at + ahead < len(self.tokens):
            return self.tokens[self.at + ahead]
        return END

    def take(self) -> Token:
        token = self.peek()
        self.at += 1
        self.clause.words.append(token.text)
        return token

    def starts_name(self, ahead: int = 0) -> bool:
        return self.peek(ahead).role in (Role.WORD, Role.ARTICLE)

    def words(self) -> str:
        words: list[str] = []
        while self.peek().role is Role.WORD:
            if self.peek().text in ORDINALS and self.peek(1).value in RANKED.values():
                break
            words.append(self.take().text)
            # "The big, red chair" and "the black and white rug" are one name each.
            is_joined = self.peek().value in ("pause", "and") and self.peek(1).text in ADJECTIVES
            if is_joined and _only_adjectives(" ".join(words)):
                self.take()
        return " ".join(words)

    def name(self, depth: int = 0) -> Thing:
        """With whatever it is "of"."""
        articles = []
        while self.peek().role in (Role.ARTICLE, Role.FILLER):
            articles.append(self.take())
        any_one = any(article.value == "any" for article in articles)
        thing = Thing(self.words(), any_one=any_one)
        if articles and articles[-1].text == "its":
            thing = replace(thing, terms=(Term("of", (IT,)),))
        for _ in range(_MAX_OWNERS):
            if self.peek().role is not Role.OWNS:
                break
            self.take()
            thing = Thing(self.words(), (Term("of", (thing,)),))
        is_way_in = self.peek().value == "to" and thing.name.endswith(_DOORS)
        if (self.peek().value == "of" or is_way_in) and depth < _MAX_OWNERS:
            self.take()
            owner = self.governed(depth + 1) or IT
            if _only_adjectives(thing.name) and not is_bare_part(thing.name):
                return replace(owner, name=f"{thing.name} {owner.name}".strip())
            return replace(thing, terms=(*thing.terms, Term("of", (owner,))))
        return thing

    def governed(self, depth: int = 0) -> Thing | None:
        """What a relation is to, or None where that was left unsaid."""
        while self.peek().role is Role.FILLER or self.peek().value == "maybe":
            self.take()
        token = self.peek()
        if self.starts_name():
            thing = self.name(depth)
            return thing if thing.name else None  # a false start: "on the, uh, under the table"
        if token.role is Role.ME or token.text == "you":
            self.take()
            return Thing("you" if token.text == "you" else SPEAKER)
        if token.role in (Role.IT, Role.THERE):
            return THERE if self.take().role is Role.THERE else IT
        return None
