"""A statement about options, cut into clauses in which each option is a single word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from scenegauge.questions.reading.option_names import Naming, OptionNames
from scenegauge.questions.reading.words import CONCLUDING, tokens_of, usual_form, word_set

OPTION = "<option>"  # stands among a clause's words where an option is named
COMPARING = word_set("than compared unlike instead followed versus vs")
_REASONS = word_set("because since although though despite")
_SUPPOSING = word_set("if unless whether suppose supposing assuming")
_PLANNING = word_set("let determine determining among consider considering")
_TENTATIVE = word_set("initial initially originally tempting tempted instinct glance")
_TENTATIVE_PAIRS = {
    ("at", "first"),
    *((may, verb) for may in ("may", "might") for verb in ("think", "seem", "look", "appear")),
}
_TURNING = word_set("but however yet ;") | CONCLUDING
_VIEWS = word_set("frame image picture photo viewpoint")
_OPENERS = _TURNING | _REASONS | _SUPPOSING | word_set("while whereas , :")
_SIGNS = _OPENERS | word_set("and -")
_NEW_SUBJECT = word_set("the it there not i") | {OPTION}
_STANCE_SIGNS = (_TURNING | _REASONS | _SUPPOSING | _PLANNING | _TENTATIVE | _VIEWS) | word_set(
    "first may might followed"
)
_BETWEEN_NAMES = word_set("( ) [ ] . : - , \" ' the a option choice letter is which")
_LAST_JOINT = word_set("or and")
_JOINTS = _LAST_JOINT | word_set(", / &")
_WITHIN_ROW = _JOINTS | word_set("( ) [ ] . \" ' the a i to option maybe perhaps possibly")


class Stance(Enum):
    STATED = auto()
    CONCLUDED = auto()  # "so ..."
    BACKGROUND = auto()  # "because ...", "followed by ..."
    OBSERVED = auto()  # "in the first image, ..."
    SUPPOSED = auto()  # "if ...", "let us consider ..."
    TENTATIVE = auto()  # "at first ..."


@dataclass(slots=True)
class Named:
    """An option in a clause. `letter` is None for several in a row, as in "A or B"."""

    letter: str | None
    is_by_letter: bool
    at: int  # among the clause's words


@dataclass(slots=True)
class Clause:
    words: list[str]
    named: list[Named]
    stance: Stance


def _is_one_naming(first: Naming, second: Naming, between: set[str]) -> bool:
    if first.is_by_letter == second.is_by_letter or not between <= _BETWEEN_NAMES:
        return False
    if first.letter == second.letter:
        return True
    return first.is_by_letter and between.isdisjoint((",", "is"))


def _with_own_text(namings: Sequence[Naming], words: Sequence[str]) -> list[Naming]:
    """A letter and the text beside it are one naming, and the letter counts: "(B) sofa"."""
    joined = [namings[0]]
    for naming in namings[1:]:
        last = joined[-1]
        if _is_one_naming(last, naming, set(words[last.end : naming.start])):
            joined[-1] = Naming(last.letter, last.start, naming.end, is_by_letter=True)
        else:
            joined.append(naming)
    return joined


def _with_rows(namings: Sequence[Naming], words: Sequence[str]) -> list[Naming]:
    """Options in a row single none out. The row ends with its "and" or "or"."""
    joined = [namings[0]]
    is_open = True
    for naming in namings[1:]:
        last = joined[-1]
        between = set(words[last.end : naming.start])
        if is_open and between <= _WITHIN_ROW and between & _JOINTS:
            letter = last.letter if last.letter == naming.letter else None
            joined[-1] = Naming(letter, last.start, naming.end, last.is_by_letter)
            is_open = between.isdisjoint(_LAST_JOINT)
        else:
            joined.append(naming)
            is_open = True
    return joined


def _opens_clause(words: Sequence[str], at: int) -> bool:
    word = words[at]
    before = words[at - 1]
    after = words[at + 1] if at + 1 < len(words) else ""
    if word in ("and", "-"):
        return after in _NEW_SUBJECT
    if word == "but":
        return before not in ("anything", "everything", "all")
    if word == ":":  # "Closest: chair" is one clause, and "Chair: far" is two
        return before != "is" and (after != OPTION or OPTION in words[max(0, at - 8) : at])
    return (word, after) != ("so", "far")


def _split(words: list[str]) -> Iterator[list[str]]:
    start = 0
    openers_end = 0  # "Therefore," and ", but" belong to the clause that follows
    for at in [at for at, word in enumerate(words) if word in _SIGNS]:
        if at == openers_end:
            openers_end += 1
        elif _opens_clause(words, at):
            yield words[start:at]
            start = at
            openers_end = at + 1
    yield words[start:]


def _stance(words: Sequence[str], carried: Stance) -> Stance:
    """`carried` is that of the clause before, if it goes on."""
    signs = _STANCE_SIGNS.intersection(words)
    if not signs:
        return carried
    if signs & _TENTATIVE or not _TENTATIVE_PAIRS.isdisjoint(pairwise(words)):
        return Stance.TENTATIVE
    if signs & _SUPPOSING or signs & _PLANNING:
        return Stance.SUPPOSED
    if signs & _REASONS or "followed" in signs:
        return Stance.BACKGROUND
    if signs & CONCLUDING:
        return Stance.CONCLUDED
    if signs & _VIEWS and words[0] in ("in", "from") and "2" not in words:
        return Stance.OBSERVED
    if signs & _TURNING:
        return Stance.STATED
    return carried


def _carried(stance: Stance, is_first: bool) -> Stance:
    """A reason or a condition in front ends at its comma; one behind runs to the end."""
    if stance == Stance.SUPPOSED or (stance == Stance.BACKGROUND and is_first):
        return Stance.STATED
    return stance


def clauses_of(statement: str, names: OptionNames) -> list[Clause]:
    tokens = tokens_of(statement)
    words = list(map(usual_form, tokens))
    namings = names.in_tokens(tokens, words)
    if len(namings) > 1:
        namings = _with_rows(_with_own_text(namings, words), words)
    for naming in reversed(namings):
        words[naming.start : naming.end] = [OPTION]
    unplaced = iter(namings)
    clauses: list[Clause] = []
    carried = Stance.STATED
    for own in _split(words):
        named = []
        if OPTION in own:
            places = [at for at, word in enumerate(own) if word == OPTION]
            named = [
                Named(naming.letter, naming.is_by_letter, at)
                for at, naming in zip(places, unplaced, strict=False)
            ]
        stance = _stance(own, carried)
        if clauses and "if" in own[:2] and "correct" in clauses[-1].words:
            clauses[-1].stance = Stance.SUPPOSED  # "It would be correct if ..."
        carried = _carried(stance, is_first=not clauses)
        clauses.append(Clause(own, named, stance))
    return clauses
