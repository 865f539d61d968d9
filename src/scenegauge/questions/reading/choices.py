"""Which option a reply chooses."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from scenegauge.questions.reading.asked import asked_by
from scenegauge.questions.reading.bare import bare_letter
from scenegauge.questions.reading.clauses import Clause, Stance, clauses_of
from scenegauge.questions.reading.cleaning import cleaned, plain_text
from scenegauge.questions.reading.failures import is_failure_text
from scenegauge.questions.reading.lists import Entry
from scenegauge.questions.reading.numbered_images import with_images_as_letters
from scenegauge.questions.reading.option_claims import NOTHING_NEW, OptionClaims, word_before
from scenegauge.questions.reading.option_names import OptionNames, as_written, names_of
from scenegauge.questions.reading.statements import ReplyStatement
from scenegauge.questions.reading.verdicts import RESTATES, Claim, ClaimFinder, Rank, verdict
from scenegauge.questions.reading.words import (
    CONCLUDING,
    PREPOSITIONS,
    tokens_of,
    usual_form,
    word_set,
)
from scenegauge.questions.records import LETTERS

_LETTERED_LINE = re.compile(
    r"\n(?:- |\d\. |Answer: )?(?:Option )?\(?([A-Z])(?:[.):]|(?= \()) ?(?!is\b|was\b)(?=\S)"
)
_ENTRY_ON_ITS_LINE = re.compile(r"(?: \([^()\n]{2,40}\))?\n(?:\d[.)]|-) (?!\()")
_LABELLING_LETTER = re.compile(r"(?:Option )?[(\[]?[A-Za-z][).\]](?! (?:is|was|or|and)\b)")
_BARE_LETTER = re.compile(r"\(?([A-Z])(?:\)(?: (?!or\b|and\b)\w+(?: [A-Z])?)?)?\.?")
_MARKED_OPTION = re.compile(
    r"(?:Answer: |The answer is |final answer: )?\(?([A-Z])(?:[).:]{1,2}(?: (.+))?)?"
)
_CONCLUDES = re.compile("|".join(sorted(CONCLUDING)))
_LONGEST_ALONE = 60
_NOT_MEANT = (Stance.SUPPOSED, Stance.TENTATIVE)
_DISMISSING = word_set("not wrong incorrect")


def _with_plain_lists(text: str, names: OptionNames) -> str:
    """Lines that go through the options become "- (A) chair", and so are no answers by themselves."""
    if "\n" not in text:
        return text
    lines = f"\n{text}"
    listed = set()
    for line, following in pairwise(_LETTERED_LINE.finditer(lines)):
        if line[1] < following[1]:
            listed |= {line.start(), following.start()}
    if listed:
        text = _LETTERED_LINE.sub(
            lambda line: f"\n- ({line[1]}) " if line.start() in listed else line[0], lines
        )[1:]
    if names.are_lists:
        return _ENTRY_ON_ITS_LINE.sub(", ", text)
    return text


def _subject(clause: Clause) -> str | None:
    first = clause.named[0]
    if word_before(clause.words, first.at) in PREPOSITIONS:
        return None
    return first.letter


@lru_cache(maxsize=1024)
def _option_claims(names: OptionNames, question: str) -> OptionClaims:
    return OptionClaims(names, asked_by(question))


def _may_overrule(statement: ReplyStatement) -> bool:
    """Whether it could undo an answer that stood alone at the start. The others need no parsing."""
    return (
        len(statement.text) < _LONGEST_ALONE
        or _CONCLUDES.search(statement.text.lower()) is not None
    )


class _ChoiceFinder(ClaimFinder[str]):
    several = "(A) or (B)"

    def __init__(self, names: OptionNames, question: str) -> None:
        self._names = names
        self._question = question
        self._topic: str | None = None  # the option that an "it" would mean
        self.is_no_an_answer = names.is_no_an_option
        self.hints = names.letters_by_word.get

    def values_in(self, text: str) -> Iterator[str | None]:
        return (naming.letter for naming in self._names.in_text(plain_text(text)))

    def entries_in(self, text: str) -> tuple[list[Entry[str]], Sequence[str]]:
        tokens = tokens_of(text.replace("\n", ";"))
        words = list(map(usual_form, tokens))
        entries = []
        end = 0
        for naming in self._names.in_list(tokens, words):
            lead = [word for word in words[end : naming.start] if word not in self._names.shared]
            entries.append(Entry(lead, naming.letter))
            end = naming.end
        return entries, words[end:]

    def declared_in(self, sentence: str) -> Iterator[str | None]:
        bare = _BARE_LETTER.fullmatch(sentence)
        if bare and bare[1] in self._names.letters:
            yield bare[1]  # the usual case, quickly
            return
        clause = clauses_of(sentence, self._names)[0]
        words = clause.words
        if not clause.named:
            if len(words) <= 3 and not sentence.endswith(":"):
                yield None  # an answer, but none of the options
            return
        first = clause.named[0]
        is_next = self._names.shared >= set(words[: first.at]) - NOTHING_NEW
        after = words[first.at + 1 : first.at + 3]
        is_dismissed = after[:1] == ["is"] and not _DISMISSING.isdisjoint(after)
        if is_next and not is_dismissed:
            yield first.letter

    def _opens_with_answer(self, statement: ReplyStatement, clauses: Sequence[Clause]) -> bool:
        first = clauses[0]
        named = first.named[0]
        if len(first.named) == 1 and NOTHING_NEW.issuperset(first.words):
            is_heading = len(clauses) > 1 and clauses[1].words[0] == ":"
            return named.is_by_letter or not is_heading
        if named.is_by_letter:
            return _LABELLING_LETTER.match(statement.text) is not None
        return self.is_no_an_answer and named.at == 0

    def _rank_alone(self, statement: ReplyStatement, clauses: Sequence[Clause]) -> Rank | None:
        """Of an option with nothing around it, as the first or the last words."""
        first = clauses[0]
        if statement.is_listed or not first.named or first.stance in _NOT_MEANT:
            return None
        if statement.place == 0:
            return Rank.ALONE if self._opens_with_answer(statement, clauses) else None
        is_alone = len(clauses) == len(first.named) == 1 and NOTHING_NEW.issuperset(first.words)
        return (
            Rank.DECLARED if is_alone and (statement.is_last or statement.is_whole_line) else None
        )

    def _of_clauses(
        self, statement: ReplyStatement, clauses: Sequence[Clause], is_opening: bool
    ) -> Iterator[Claim[str]]:
        for clause in clauses:
            if not clause.named and self._topic is None:
                continue
            option_claims = _option_claims(self._names, self._question)
            claim = option_claims.of_clause(clause, self._topic, is_opening)
            if claim:
                claim.place = statement.place
                claim.is_opening = is_opening
                # Of two directions in the first sentence, neither is the first word on it.
                is_opening = is_opening and self._names.are_directions
                yield claim
            if clause.named:
                self._topic = _subject(clause) or self._topic

    def claims(self, statements: Sequence[ReplyStatement]) -> Iterator[Claim[str]]:
        is_of_one_option = False  # the line is one of those that go through the options
        has_answered = False
        for statement in statements:
            if statement.opens_line:
                self._topic = None
                is_of_one_option = statement.is_listed and statement.text.startswith("(")
            if has_answered and not _may_overrule(statement):
                continue
            clauses = clauses_of(statement.text, self._names)
            is_opening = statement.place == 0 and not statement.is_listed
            alone = self._rank_alone(statement, clauses)
            if alone:
                letter = clauses.pop(0).named[0].letter
                has_answered = letter is not None
                yield Claim(letter, alone, statement.place)
            for claim in self._of_clauses(statement, clauses, is_opening and not alone):
                if is_of_one_option and claim.fit <= RESTATES:
                    claim.rank = min(claim.rank, Rank.MENTION)
                yield claim


def _quoted_option(text: str, options: Sequence[str]) -> str | None:
    """A reply that is just an option as it was listed needs no parsing, whatever that option says."""
    marked = _MARKED_OPTION.fullmatch(text)
    written = list(map(as_written, options[: len(LETTERS)]))
    if marked and marked[1] in LETTERS[: len(options)]:
        own = written[LETTERS.index(marked[1])]
        beside = (marked[2] or own).rstrip(".")
        if beside == own or (len(beside) > 1 and beside in written):  # the letter wins
            return marked[1]
    if len(text) > 1 and written.count(text.rstrip(".")) == 1:
        return LETTERS[written.index(text.rstrip("."))]
    return None


def read_choice(
    reply: str, options: Sequence[str], cut_off: bool = False, question: str = ""
) -> str | None:
    """The letter of the option that `reply` chooses."""
    if letter := bare_letter(reply, options):
        return letter
    if is_failure_text(reply):
        return None
    options = tuple(map(str, options))
    clean = cleaned(reply)
    if not cut_off and (letter := _quoted_option(clean.text, options)):
        return letter
    names = names_of(options)
    text = _with_plain_lists(with_images_as_letters(clean.text, options), names)
    return verdict(text, clean.bold, _ChoiceFinder(names, question), cut_off)
