"""From tokens to clauses, each with its names and its terms in the order that they were said."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from msgspec.structs import replace

from scenegauge.questions.wording import is_plural
from scenegauge.suites.grounding.sentences.lexicon import Role
from scenegauge.suites.grounding.sentences.tokens import END, Token
from scenegauge.suites.grounding.sentences.tree import (
    DIRECTIONS,
    SPEAKER,
    Bound,
    Relation,
    Term,
    Thing,
)
from scenegauge.suites.grounding.sentences.vocabulary import (
    ADJECTIVES,
    ORDINALS,
    POSITIONS,
    is_bare_part,
)

IT = Thing("it")  # also what a lone "underneath" is under
THERE = Thing("there")
_DOORS = ("door", "doorway", "entrance", "doors")
_TAKE_A_DISTANCE = ("from", "of", "off", "near", "far", "above", "below", *DIRECTIONS)
_MAX_OWNERS = 3  # "the handle of the door of the fridge"
_RANKED = {"near": "closest", "far": "farthest"}


@dataclass(slots=True)
class Step:
    """A term as it was said. `word` is a relation, or "from", "off", "to" or "for"."""

    word: str
    things: tuple[Thing, ...]
    distance_m: float | None = None
    bound: str = "about"
    rank: int = 1
    negated: bool = False  # within a relative clause
    picks: bool = False  # it follows "that is" or "which is"
    opens: bool = False  # it follows a pause or a verb, and so is no part of the name before it
    before_verb: bool = False

    @property
    def thing(self) -> Thing:
        return self.things[0]

    def term(self) -> Term:
        word = "at" if self.word in ("to", "from", "off") else self.word
        relation = cast(Relation, word)
        bound = cast(Bound, self.bound)
        return Term(relation, self.things, self.distance_m, bound, self.rank, self.negated)


@dataclass(slots=True)
class Clause:
    link: str  # how it is joined to the one before
    link_words: str = ""
    names: list[Thing] = field(default_factory=list)  # those that follow no relation
    steps: list[Step] = field(default_factory=list)
    verbs: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)
    person: str = ""  # "speaker" or "other", where one is named before any thing
    has_pronoun: bool = False
    negations: int = 0
    distance: Step | None = None  # one that found no relation
    subjects: int = 0  # how many of the names come before the first verb
    words: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.names or self.steps or self.verbs or self.negations or self.distance)

    @property
    def is_fragment(self) -> bool:
        return not (self.verbs or self.subjects)

    @property
    def is_negated(self) -> bool:
        return bool(self.negations % 2) or self.link == "except" or self.link_words == "nor"

    def has(self, *verbs: str) -> bool:
        return any(verb in self.verbs for verb in verbs)


def _only_adjectives(name: str) -> bool:
    return all(word in ADJECTIVES for word in name.split())


def _is_side_of_something(thing: Thing) -> bool:
    """Such as "the window side"."""
    return thing.name.endswith(" side") and not thing.terms and not is_bare_part(thing.name)


class _Reader:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.at = 0
        self.clauses = [Clause("stop")]
        self.opens = True
        self.picks = False
        self.denies_pick = False

    @property
    def clause(self) -> Clause:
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
            if self.peek().text in ORDINALS and self.peek(1).value in _RANKED.values():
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

    def add(self, word: str, *things: Thing, rank: int = 1) -> None:
        clause = self.clause
        step = Step(word, things, rank=rank, opens=self.opens)
        step.picks = self.picks
        step.negated = self.denies_pick
        step.before_verb = not clause.verbs
        if clause.distance and word in _TAKE_A_DISTANCE:
            step.distance_m = clause.distance.distance_m
            step.bound = clause.distance.bound
            if word in ("from", "of", "off", "far"):
                step.word = "near"
            clause.distance = None
        clause.steps.append(step)
        self.opens = self.picks = self.denies_pick = False

    def between(self, word: str, first: Thing) -> None:
        if self.peek().text == "and" and (self.starts_name(1) or self.peek(1).role is Role.ME):
            self.take()
            self.add("between", first, self.governed() or IT)
        elif word == "between" and (picked := self.picked_first(first)):
            self.add("between", picked, self.governed() or IT)
        elif first.name.endswith("cushions"):
            self.add("at", first)
        elif word == "between" or is_plural(first.name) or "both of" in self.clause.words:
            self.add("between", first, first)
        else:
            self.add("at", Thing("middle", (Term("of", (first,)),)))

    def picked_first(self, first: Thing) -> Thing | None:
        """The first thing of "between the chair by the door and the sofa", up to its "and"."""
        relation = self.peek()
        end = 1
        while self.starts_name(end):
            end += 1
        if relation.value not in ("near", "in", "on", "closest") or self.peek(end).text != "and":
            return None
        self.take()
        term = Step(relation.value, (self.name(),)).term()
        self.take()
        return replace(first, terms=(*first.terms, term))

    def skip_where_it_is(self) -> None:
        """The end of "with a lamp on it" and of "where the lamp is"."""
        while self.peek().value in ("be", "stay"):
            self.take()
        if self.peek().role is not Role.RELATION:
            return
        if self.peek(1).role is Role.IT:
            self.at += 2
        elif self.peek(2).text == "top":
            self.take()
            self.name()
        elif not self.starts_name(1) and self.peek(1).role is not Role.ME:
            self.take()

    def relation(self, rank: int = 1) -> None:
        token = self.take()
        word = token.value
        thing = self.governed()
        steps = self.clause.steps
        if thing is None:
            self.lone_relation(token)
        elif word in ("between", "middle"):
            self.between(word, thing)
        elif word in ("with", "without"):
            self.denies_pick ^= word == "without"
            self.add("with", thing)
            self.skip_where_it_is()
        elif word in ("to", "from") and steps and self.takes_rank(steps[-1], thing):
            pass
        elif word in ("on", "to", "near") and thing.name in ("left", "right") and thing.terms:
            self.add(thing.name, thing.terms[0].thing)  # "to its left"
        elif word in ("on", "near") and _is_side_of_something(thing):
            self.add("toward", Thing(thing.name.removesuffix(" side")))
        elif token.text == "at" and is_bare_part(thing.name):
            self.add("at", thing)
        else:
            self.add(word, thing, rank=rank)

    def takes_rank(self, step: Step, thing: Thing) -> bool:
        """Reads "the closest chair to the door" as "the chair closest to the door"."""
        words = step.thing.name.split()
        rank = 1
        if words and words[0] in ORDINALS:
            rank = ORDINALS[words.pop(0)]
        if len(words) < 2 or POSITIONS.get(words[0]) not in _RANKED or self.clause.distance:
            return False
        step.things = (replace(step.thing, name=" ".join(words[1:])),)
        self.add(_RANKED[POSITIONS[words[0]]], thing, rank=rank)
        return True

    def lone_relation(self, token: Token) -> None:
        if token.value in ("for", "to", "of", "off", "from", "with"):
            return
        if token.text in ("ahead", "straight ahead") or token.value in _RANKED.values():
            self.add(token.value, Thing(SPEAKER))
        elif token.text == "outside":
            self.add("in", Thing(token.text))
        elif self.peek().role in (Role.RELATION, Role.DISTANCE, Role.BOUND):
            return  # "in under the bed"
        elif token.text not in ("around", "round", "next", "in", "along"):
            self.add(token.value, IT)

    def begin(self, link: str) -> None:
        """Of several links in a row, the one that says most counts."""
        self.opens = True
        self.picks = self.denies_pick = False
        clause = self.clause
        if not clause.is_empty:
            self.clauses.append(Clause(link))
        elif link not in ("pause", "stop") and clause.link != "instead":
            clause.link = link

    def verb(self) -> None:
        clause = self.clause
        token = self.take()
        if self.picks and token.value == "have" and self.starts_name():
            self.add("with", self.name())
            self.skip_where_it_is()
        elif self.picks and token.value in ("be", "stay", "have"):
            return
        elif self.picks:
            # "The cup that was on the desk is ..." tells where it used to be.
            self.picks = False
            clause.verbs.append(token.value)
        elif clause.steps and clause.verbs and token.value in ("be", "have"):
            self.begin("stop")
            self.clause.verbs.append(token.value)
            if len(clause.names) > 1:
                self.clause.names.append(clause.names.pop())
        else:
            if not clause.verbs:
                clause.subjects = len(clause.names)
            clause.verbs.append(token.value)
            self.opens = True

    def follows_anchor(self) -> bool:
        """Whether a clause that is whole has just named the thing that it leans on."""
        clause = self.clause
        is_whole = bool(clause.steps and (clause.names or clause.has_pronoun))
        return is_whole and self.peek(-1).role in (Role.WORD, Role.WHICH)

    def free_name(self) -> None:
        after_anchor = self.follows_anchor()
        if after_anchor and "one" in (self.peek(1).text, self.peek(2).text):
            self.begin("pause")  # "by the plant the one in the hall"
            after_anchor = False
        clause = self.clause
        thing = self.name()
        if not thing.name:
            return
        is_relative = self.peek().value in ("be", "stay") and not self.starts_name(2)
        if (after_anchor or self.picks) and clause.steps and is_relative:
            self.add("with", thing)  # "the table that the lamp is on"
            self.skip_where_it_is()
        elif thing.name in ("upstairs", "downstairs"):
            self.add("in", thing)
        else:
            clause.names.append(thing)

    def where(self) -> None:
        self.take()
        if self.starts_name():
            was_bound = not self.opens
            thing = self.name()
            self.picks = was_bound
            self.add("near", thing)
            self.skip_where_it_is()
        elif self.clause.verbs == ["be"] and self.clause.names and not self.clause.steps:
            self.add("at", self.clause.names.pop(0))  # "the piano is where I left it"
            self.clause.subjects = 0
            self.begin("stop")
        elif self.follows_anchor() or (self.clause.steps and not self.opens):
            self.begin("about")

    def subject(self) -> None:
        token = self.peek()
        if token.role is Role.PERSON and self.follows_anchor():
            self.begin("about")  # "the chair I was sitting on"
        elif self.clause.steps and self.peek(1).role is Role.VERB:
            self.begin("stop")
        self.take()
        clause = self.clause
        if token.role is Role.PERSON and not (clause.names or clause.person):
            clause.person = token.value
        clause.has_pronoun |= token.role is Role.IT or token.text in ("he", "she")

    def negation(self) -> None:
        if self.picks:
            self.denies_pick = True
        else:
            if self.clause.steps and (self.clause.verbs or self.clause.names):
                self.begin("pause")
            self.clause.negations += 1
        self.take()

    def distance(self) -> None:
        bound = "about"
        if self.peek().role is Role.BOUND:
            bound = self.take().value
        token = self.take()
        self.clause.words[-1] = f"{token.metres:g} m"
        metres = token.metres or 0.0
        if self.peek(-2).role is Role.DISTANCE and self.clause.distance:
            metres += self.clause.distance.distance_m or 0.0  # "5 ft 6 inches"
        self.clause.distance = Step("near", (), metres, bound)

    def there(self) -> None:
        self.take()
        is_place = self.peek().role is not Role.VERB and self.peek(1).role is not Role.VERB
        is_place &= self.peek().role in (Role.LINK, Role.FILLER, Role.TIME)
        if is_place and self.clause.verbs and not self.clause.steps:
            self.add("at", THERE)

    def me(self) -> None:
        is_place = self.take().text == "here" and self.peek().role is Role.LINK
        if is_place and self.clause.has("be", "stay"):
            self.add("near", Thing(SPEAKER))

    def which(self) -> None:
        self.take()
        if self.clause.is_empty and len(self.clauses) > 1:
            self.clauses.pop()  # "in my bag, which is on the chair"
        self.picks = True

    def read_one(self) -> None:
        token = self.peek()
        if token.text in ORDINALS and self.peek(1).value in _RANKED.values():
            self.relation(ORDINALS[self.take().text])
        elif token.role is Role.LINK:
            self.at += 1
            self.begin(token.value)
            if token.value == self.clause.link:
                self.clause.link_words = token.text
        elif token.role is Role.TIME:
            self.clause.times.append(self.take().value)
        else:
            _READERS.get(token.role, _Reader.take)(self)


_READERS = {
    Role.WORD: _Reader.free_name,
    Role.ARTICLE: _Reader.free_name,
    Role.RELATION: _Reader.relation,
    Role.DISTANCE: _Reader.distance,
    Role.BOUND: _Reader.distance,
    Role.VERB: _Reader.verb,
    Role.NOT: _Reader.negation,
    Role.IT: _Reader.subject,
    Role.PERSON: _Reader.subject,
    Role.THERE: _Reader.there,
    Role.ME: _Reader.me,
    Role.WHICH: _Reader.which,
    Role.WHERE: _Reader.where,
}


def clauses_of(tokens: Sequence[Token]) -> list[Clause]:
    reader = _Reader(tokens)
    while reader.at < len(tokens):
        reader.read_one()
    return reader.clauses
