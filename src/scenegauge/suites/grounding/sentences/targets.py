"""Which of the names that follow no relation is the target, and which were not understood."""

from scenegauge.suites.grounding.sentences.clauses import SpokenClause
from scenegauge.suites.grounding.sentences.discourse import Discourse
from scenegauge.suites.grounding.sentences.tree import Thing
from scenegauge.suites.grounding.sentences.vocabulary import COLORS, SPATIAL, is_bare_part

_PEOPLE = ("mum", "mom", "dad", "wife", "husband", "son", "daughter", "kids", "cleaner")


def full_name(thing: Thing) -> str:
    owners = [full_name(term.thing) for term in thing.terms if term.relation == "of"]
    return " of ".join([thing.name, *owners])


def _is_same(thing: Thing | None, other: Thing) -> bool:
    return thing is not None and thing.name.split()[-1:] == other.name.split()[-1:]


def _things_named(clause: SpokenClause) -> list[Thing]:
    """Without the colour of "it is red", and without whoever moved the target."""
    names = clause.names[: clause.subjects]
    names += [name for name in clause.names[clause.subjects :] if name.name not in COLORS]
    if len(names) > 1 and clause.subjects and clause.has("moved", "fell", "put", "stay"):
        return names[1:]
    if names and names[0].name.endswith(_PEOPLE) and clause.has_pronoun:
        return names[1:]
    return names


def _take_placeless(clause: SpokenClause, names: list[Thing], heard: Discourse) -> None:
    """A clause without a place may name the target, be small talk, or hold what we cannot read."""
    asks = clause.has("fetch", "stay", "have") or (clause.has("be") and not clause.person)
    asks |= not clause.verbs and clause.words[0] in ("the", "my", "your")  # "..., the keys"
    is_small_talk = clause.person or clause.has("fetch", "other") or clause.link == "aside"
    if not SPATIAL.isdisjoint(clause.words):
        heard.unread += map(full_name, names)
    elif not heard.account.choices:
        if heard.target is None or clause.has("fetch", "be"):
            heard.target = names[0]
        if clause.has("be") and clause.subjects:
            heard.unread += map(full_name, names[1:])
    elif heard.target is None and asks:
        heard.target = names[0]
    elif not is_small_talk:
        heard.unread += map(full_name, names)


def take_names(clause: SpokenClause, has_place: bool, heard: Discourse) -> bool:
    """False if the clause tells where something else is."""
    names = _things_named(clause)
    if not names:
        return True
    first = names[0]
    if heard.vocabulary.is_object(first.name):
        heard.topics.append(first)
    if not has_place:
        _take_placeless(clause, names, heard)
        return True
    if is_bare_part(first.name) and first.terms and not clause.subjects:
        heard.pass_over(clause)  # a part of the place, whose relation we missed
        return True
    anchors = [step.thing for choice in heard.account.choices for step in choice]
    if clause.subjects and any(_is_same(anchor, first) for anchor in anchors):
        clause.steps[0].picks = True  # "... on a table. The table is by the sofa."
        return True
    if any(_is_same(heard.target, step.thing) for step in clause.steps):
        heard.target = None  # "there is a table, and on that table is a cup"
    is_rival = heard.target is not None and not _is_same(heard.target, first)
    if is_rival and heard.account.choices and clause.subjects and clause.link != "instead":
        heard.pass_over(clause)
        return False
    if not is_rival or clause.subjects or not (heard.account.choices or clause.has_pronoun):
        heard.target = names.pop(0)
    heard.unread += map(full_name, names)
    return True
