"""What a clause claims of the options that it names, and how firmly."""

from collections.abc import Sequence

from scenegauge.questions.reading.asked import (
    COMPARATIVES,
    MEASURED_PARTS,
    SUPERLATIVES,
    Asked,
    pole_of,
)
from scenegauge.questions.reading.clauses import COMPARING, OPTION, Clause, Named, Stance
from scenegauge.questions.reading.option_names import OptionNames
from scenegauge.questions.reading.verdicts import RESTATES, Claim, Rank
from scenegauge.questions.reading.words import EMPTY, PREPOSITIONS, word_set

NOTHING_NEW = EMPTY | {OPTION} | word_set("object item side hand direction located positioned lies")
_DENYING = word_set(
    "not no nothing wrong incorrect impossible unlikely doubt rule ruled eliminate eliminates"
    " eliminated eliminating exclude excluded except anything everything less least worse"
)
_OUTRIGHT = word_set("wrong incorrect")
_PRAISING = word_set("correct best better answer choose pick lean")
_FITTING = word_set("matches corresponds consistent fits")  # said of a letter, they praise it too
_GOOD = word_set(
    "accurate accurately precise precisely likely tightly appropriate suitable plausible"
)
_GIVEN = word_set("categories category")  # a list that only repeats the question's
_SEEING = word_set("see seen visible shows shown")
_MOST_FOREIGN_WORDS = 2  # with more, even an opening only describes an option
_ALL_OTHERS = word_set("other others rest any all both")
_LABELS = word_set('the a option point ( "')
_LINKING = word_set("is : labeled labelled")
_TAKING_A_STAND = word_set("stand standing face facing direction side")
_OF_A_DISTANCE = word_set("m cm meter metre ft feet away \u2190")


def word_before(words: Sequence[str], at: int) -> str:
    """Past articles and labels."""
    for word in reversed(words[max(0, at - 3) : at]):
        if word not in _LABELS:
            return word
    return ""


def _is_denied(clause: Clause) -> bool:
    words = clause.words
    denials = _DENYING.intersection(words)
    if denials >= {"no", "doubt"}:
        denials -= {"no", "doubt"}
    if denials == {"not"} and len(clause.named) == 2:
        first, second = clause.named
        return not (words[first.at + 1] == "not" == word_before(words, second.at))  # "B not A"
    return bool(denials) or ("out" in words and word_before(words, words.index("out")) == "is")


def _is_denied_outright(clause: Clause) -> bool:
    """As in "not the chair" or "A is wrong". Of "the chair is not far", less is known."""
    before = clause.words[: clause.named[0].at]
    if COMPARING.intersection(before):
        return False  # "nothing is closer than the chair"
    return bool(_DENYING.intersection(before) or _OUTRIGHT.intersection(clause.words))


def _favoured(clause: Clause) -> list[Named]:
    """Its options without those that it only compares with. A letter goes before a text."""
    named = clause.named
    for at, word in enumerate(clause.words):
        if word in COMPARING or word == "not":
            named = [each for each in named if each.at < at]
            break
    return [each for each in named if each.is_by_letter] or named


def _winner(words: Sequence[str], named: Sequence[Named]) -> str | None:
    """Of the options of a clause that names a winner, the one that it is about."""
    letters = {each.letter for each in named}
    if len(letters) > 1:
        letters = {each.letter for each in named if word_before(words, each.at) not in PREPOSITIONS}
    if len(letters) != 1:
        return None
    return letters.pop()


def _refers_back(words: Sequence[str], deciding: int) -> bool:
    """As in "so it is the closest", and not "which is closest" or "the closest is the lamp"."""
    lead = {word for word in words[:deciding] if not word[0].isdigit()}
    if "which" in lead or "is" in words[deciding:]:
        return False
    return lead <= NOTHING_NEW | _OF_A_DISTANCE


class OptionClaims:
    def __init__(self, names: OptionNames, asked: Asked) -> None:
        self._names = names
        self._asked = asked
        pole = asked.pole or pole_of(sorted(names.shared))
        # With no word of what wins, "closer" may be a step, except as the reply's first words.
        self._winning = _PRAISING | _GOOD | SUPERLATIVES
        self._winning_at_first = self._winning | COMPARATIVES
        self._rejecting: frozenset[str] = frozenset()
        if names.are_directions or names.are_lists or names.is_no_an_option:
            self._winning = self._winning_at_first = _PRAISING
        elif pole:
            self._winning = _PRAISING | _GOOD | pole.superlatives | pole.comparatives
            self._winning_at_first = self._winning
            self._rejecting = pole.opposites

    def _decides(self, words: Sequence[str], at: int) -> bool:
        following = words[at + 1 : at + 5]
        if words[at] in _GOOD and word_before(words, at) not in ("more", "most"):
            return False
        if MEASURED_PARTS.intersection(following[:1]):
            return False
        if word_before(words, at) in ("second", "third", "next", "-"):
            return False
        beats_only_one = words[at] in COMPARATIVES and "than" in words[at:]
        if beats_only_one and len(self._names.letters) > 2 and _ALL_OTHERS.isdisjoint(words[at:]):
            return False
        if self._asked.pole and following[:2] in (["to", "the"], ["from", "the"]):
            # The closest to something else does not count.
            return "camera" in following or not self._asked.words.isdisjoint(following[2:])
        return True

    def _deciding(self, words: Sequence[str], is_opening: bool) -> int | None:
        """The position of the word by which a clause names a winner, such as "closest"."""
        winning = self._winning
        if is_opening or ("than" in words and not _ALL_OTHERS.isdisjoint(words)):
            winning = self._winning_at_first
        if winning.isdisjoint(words):
            return None
        found = (at for at, word in enumerate(words) if word in winning)
        return next((at for at in found if self._decides(words, at)), None)

    def _of_direction(self, clause: Clause, named: Named, is_opening: bool) -> Claim[str]:
        """Any object lies in some direction, so the clause must be about the one asked for."""
        asked = self._asked
        lead = [word for word in clause.words[: named.at] if word not in NOTHING_NEW]
        rank = Rank.CONCLUSION if clause.stance == Stance.CONCLUDED else Rank.ANSWER
        if named.letter is None and not lead:
            return Claim(None, Rank.DETAIL)
        known = [word for word in lead if word in asked.words and word not in _TAKING_A_STAND]
        if known and known[0] in asked.standpoint:
            return Claim(None, Rank.DETAIL)
        if known and known[0] in asked.subject:
            return Claim(named.letter, rank if named.letter else Rank.DETAIL, fit=RESTATES)
        is_of_another = bool(lead) and (bool(asked.standpoint) or "camera" in asked.subject)
        if named.letter is None or (is_of_another and not named.is_by_letter):
            return Claim(None, Rank.MENTION)
        # Where nothing says whose direction is asked for, all such clauses must agree.
        is_only_a_step = rank == Rank.CONCLUSION and not is_opening and bool(lead)
        return Claim(named.letter, rank, fit=0 if is_only_a_step else RESTATES)

    def _of_plain_clause(self, clause: Clause, named: Named, is_opening: bool) -> Claim[str]:
        """For a clause that names one option and compares nothing."""
        names = self._names
        if names.are_directions and not names.are_lists:
            return self._of_direction(clause, named, is_opening)
        words = clause.words
        own = set(words) - NOTHING_NEW - names.shared
        fit = len(own & self._asked.words)
        is_last = NOTHING_NEW.issuperset(words[named.at :])
        ends_in_it = is_last and word_before(words, named.at) in _LINKING
        is_whole_list = names.are_lists and named.letter is not None and not named.is_by_letter
        is_the_order = is_whole_list and own.isdisjoint(_GIVEN)
        if clause.stance == Stance.CONCLUDED and (len(own) == fit or ends_in_it or is_whole_list):
            return Claim(named.letter, Rank.CONCLUSION, fit=RESTATES)
        is_by_letter = named.is_by_letter or names.are_labelled
        names_it = ends_in_it and (is_by_letter or fit > 1 or is_the_order)
        if not own or names_it or (is_by_letter and own & _FITTING):
            return Claim(named.letter, Rank.ANSWER, fit=RESTATES)
        is_foreign = len(own) - fit > _MOST_FOREIGN_WORDS * is_opening and fit < 2
        is_described = is_foreign or own & _SEEING or is_whole_list
        if is_described and not is_by_letter:
            return Claim(None, Rank.MENTION)
        return Claim(named.letter, Rank.MENTION, fit=fit)

    def _of_winner(self, clause: Clause, letter: str | None, deciding: int) -> Claim[str]:
        rank = Rank.CONCLUSION if clause.stance == Stance.CONCLUDED else Rank.ANSWER
        beats_all = clause.words[deciding] not in COMPARATIVES
        if clause.stance in (Stance.BACKGROUND, Stance.OBSERVED) and not beats_all:
            return Claim(letter, Rank.ANSWER)
        return Claim(letter, rank, fit=RESTATES + beats_all)

    def of_clause(self, clause: Clause, topic: str | None, is_opening: bool) -> Claim[str] | None:
        """`topic` is the option that an "it" would mean."""
        words = clause.words
        if clause.stance == Stance.SUPPOSED:
            return None
        deciding = self._deciding(words, is_opening)
        if not clause.named:
            if topic is None or deciding is None or not _refers_back(words, deciding):
                return None
            clause = Clause(words, [Named(topic, is_by_letter=False, at=-1)], clause.stance)
        undecided: Claim[str] = Claim(None, Rank.DETAIL)
        if _is_denied(clause):
            return None if _is_denied_outright(clause) else undecided
        named = _favoured(clause)
        if not named or clause.stance == Stance.TENTATIVE:
            return undecided
        if deciding is not None:
            return self._of_winner(clause, _winner(words, named), deciding)
        if len({each.letter for each in named}) > 1 or not self._rejecting.isdisjoint(words):
            return undecided
        is_observed = clause.stance == Stance.OBSERVED and not self._asked.is_of_one_view
        if (is_observed and self._names.are_directions) or clause.stance == Stance.BACKGROUND:
            return Claim(named[0].letter, Rank.DETAIL)
        return self._of_plain_clause(clause, named[0], is_opening)
