"""From tokens to clauses."""

from collections.abc import Sequence

from msgspec.structs import replace

from scenegauge.questions.wording import is_plural
from scenegauge.suites.grounding.sentences.clauses import IT, THERE, PlaceStep, SpokenClause
from scenegauge.suites.grounding.sentences.lexicon import Role
from scenegauge.suites.grounding.sentences.name_reader import RANKED, NameReader
from scenegauge.suites.grounding.sentences.tokens import Token
from scenegauge.suites.grounding.sentences.tree import (
    DIRECTIONS,
    SPEAKER,
    Term,
    Thing,
)
from scenegauge.suites.grounding.sentences.vocabulary import (
    ORDINALS,
    POSITIONS,
    is_bare_part,
)

_TAKE_A_DISTANCE = ("from", "of", "off", "near", "far", "above", "below", *DIRECTIONS)


def _is_side_of_something(thing: Thing) -> bool:
    """Such as "the window side"."""
    return thing.name.endswith(" side") and not thing.terms and not is_bare_part(thing.name)


class _Reader(NameReader):
    def __init__(self, tokens: Sequence[Token]) -> None:
        super().__init__(tokens)
        # For the next step: see `PlaceStep`.
        self.opens = True
        self.picks = False
        self.denies_pick = False

    def add(self, word: str, *things: Thing, rank: int = 1) -> None:
        clause = self.clause
        step = PlaceStep(word, things, rank=rank, opens=self.opens)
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
        elif first.name.endswith("cushions") and (first.terms or " " in first.name):
            self.add("at", first)  # those of a sofa, which a graph does not list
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
        term = PlaceStep(relation.value, (self.name(),)).term()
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

    def takes_rank(self, step: PlaceStep, thing: Thing) -> bool:
        """Reads "the closest chair to the door" as "the chair closest to the door"."""
        words = step.thing.name.split()
        rank = 1
        if words and words[0] in ORDINALS:
            rank = ORDINALS[words.pop(0)]
        if len(words) < 2 or POSITIONS.get(words[0]) not in RANKED or self.clause.distance:
            return False
        step.things = (replace(step.thing, name=" ".join(words[1:])),)
        self.add(RANKED[POSITIONS[words[0]]], thing, rank=rank)
        return True

    def lone_relation(self, token: Token) -> None:
        if token.value in ("for", "to", "of", "off", "from", "with"):
            return
        if token.text in ("ahead", "straight ahead") or token.value in RANKED.values():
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
            self.clauses.append(SpokenClause(link))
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
        self.clause.distance = PlaceStep("near", (), metres, bound)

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
        if token.text in ORDINALS and self.peek(1).value in RANKED.values():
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


def clauses_of(tokens: Sequence[Token]) -> list[SpokenClause]:
    reader = _Reader(tokens)
    while reader.at < len(tokens):
        reader.read_one()
    return reader.clauses
