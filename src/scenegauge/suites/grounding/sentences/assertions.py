"""What a clause does with its place: adds it, offers it, denies it, or puts it in another's stead."""

from dataclasses import replace as changed

from scenegauge.suites.grounding.sentences.account import Steps
from scenegauge.suites.grounding.sentences.clauses import PlaceStep, SpokenClause
from scenegauge.suites.grounding.sentences.discourse import Discourse
from scenegauge.suites.grounding.sentences.references import main_step
from scenegauge.suites.grounding.sentences.tree import SPEAKER, Thing
from scenegauge.suites.grounding.sentences.vocabulary import is_bare_part

_RESTING = ("on", "in", "at", "to", "below")
_SOURCES = ("from", "off")
_ON_THE_FLOOR = PlaceStep("on", (Thing("floor"),), opens=True)


def _describes_target(step: PlaceStep, clause: SpokenClause) -> bool:
    """As in "the key to the door is ..." and "get the mug with the red handle ..."."""
    if step.word not in ("with", "from", "to", "of") or step.distance_m is not None:
        return False
    if step.word == "with":
        return step.before_verb or not clause.has("be", "was", "stay")
    return step.before_verb and bool(clause.verbs)


def _after_moving(clause: SpokenClause, steps: Steps, source: int, heard: Discourse) -> Steps:
    """Where a thing is that was taken, or fell, from somewhere."""
    for number in range(source + 1, len(steps)):
        if steps[number].word == "to" or steps[number].opens:
            return steps[number:]
    if source:
        return steps[:source]
    if clause.has("fell") or "rolled" in clause.words:
        return [changed(steps[0], word="near"), *steps[1:], _ON_THE_FLOOR]
    if not clause.is_negated:  # "I never took it out of the kitchen"
        heard.account.deny([changed(steps[0], word="at"), *steps[1:]])
    return []


def _present(clause: SpokenClause, steps: Steps, heard: Discourse) -> Steps:
    """Those steps that say where the target is now."""
    while len(steps) > 1 and clause.names and _describes_target(steps[0], clause):
        steps = steps[1:]
    words = [step.word for step in steps]
    moves = clause.has("fetch", "moved", "fell", "put")
    is_left = words[0] in _SOURCES and clause.has("be", "was", "stay") and not moves
    is_loose = words[0] == "to" and clause.names and not clause.verbs
    if is_left or (is_loose and not heard.vocabulary.is_room(steps[0].thing.name)):
        heard.pass_over(clause)  # "it was snatched from the desk"
        return []
    is_told = clause.has("moved", "fell", "be", "was", "go") or clause.person == "speaker"
    if moves and not is_told and "to" in words:
        return steps[: words.index("to")]  # "bring it from the desk to the kitchen"
    source = next((number for number, word in enumerate(words) if word in _SOURCES), None)
    if source is not None and clause.has("moved", "fell"):
        return _after_moving(clause, steps, source, heard)
    return steps


def _is_about_a_person(clause: SpokenClause, heard: Discourse) -> bool:
    if clause.names or clause.has_pronoun:
        return clause.link == "aside" and bool(heard.account.choices) and not clause.has("be")
    return bool(clause.person) and clause.has("be", "was") and not clause.has("fetch")


def _is_an_order_to_put(clause: SpokenClause, heard: Discourse) -> bool:
    has_agent = clause.person == "speaker" or clause.subjects or clause.has("have", "be", "was")
    is_report = heard.is_story or heard.is_corrected or "now" in clause.times
    return clause.has("put") and not has_agent and not is_report


def _take_order(steps: Steps, heard: Discourse) -> None:
    """Of "put the cup from the desk in the sink", only the desk is where the cup is."""
    if steps[0].word in _SOURCES or steps[0].picks:
        heard.account.add(steps[:1])
    elif not heard.account.choices:
        heard.aside = steps
        heard.unread.append("put")


def _is_further_guess(clause: SpokenClause, step: PlaceStep, link: str, heard: Discourse) -> bool:
    """For "maybe on the desk, maybe on the piano", and "try the desk, then the piano"."""
    account = heard.account
    is_guess = "maybe" in clause.times or (heard.is_search and link == "then")
    if not is_guess or heard.is_corrected or account.is_dated or not account.choices:
        return False
    earlier = main_step(account.choices[-1], heard.vocabulary)
    is_room = heard.vocabulary.is_room
    is_alike = is_room(earlier.thing.name) == is_room(step.thing.name)
    return is_alike and step.word in _RESTING and not is_bare_part(step.thing.name)


def _replaces(clause: SpokenClause, step: PlaceStep, link: str, heard: Discourse) -> bool:
    account = heard.account
    is_room = heard.vocabulary.is_room
    if heard.is_corrected:
        return True
    has_only_rooms = all(is_room(each.thing.name) for choice in account.choices for each in choice)
    if has_only_rooms and not is_room(step.thing.name):
        return account.is_dated and (link == "but" or "now" in clause.times)
    if clause.has("moved", "fell") or "now" in clause.times:
        return True
    if account.is_dated and (clause.verbs or link in ("but", "then")):
        is_elsewhere = step.word in _RESTING and not heard.vocabulary.is_setting(step.thing.name)
        return is_elsewhere or not clause.has("was") or link in ("but", "then")
    is_next = link == "then" or (link == "but" and bool(clause.verbs))
    return is_next and step.word in _RESTING


def _is_denial(clause: SpokenClause, link: str, heard: Discourse) -> bool:
    goes_on = heard.last_was_denied and clause.is_fragment and link in ("or", "and")
    was_once = not {"used to", "used to be"}.isdisjoint(clause.words)
    return clause.is_negated or clause.has("searched") or goes_on or was_once


def _affirm(clause: SpokenClause, steps: Steps, link: str, heard: Discourse) -> None:
    account = heard.account
    if "former" in clause.times and account.choices and not account.is_dated:
        return
    is_listed = link == "and" and clause.is_fragment
    is_listed &= any(step.word == steps[0].word for step in heard.last[:1])
    if link == "or" or _is_further_guess(clause, steps[0], link, heard):
        account.offer(steps, clause.is_fragment)
    elif _replaces(clause, steps[0], link, heard):
        account.correct(steps, clause.is_fragment)
    elif is_listed:
        account.offer(steps, clause.is_fragment)
    else:
        account.add(steps)
    if not clause.is_fragment:
        account.is_dated = clause.has("was") or not {"former", "usual"}.isdisjoint(clause.times)


def take_place(clause: SpokenClause, steps: Steps, link: str, heard: Discourse) -> None:
    """`link` stands for the clause's own."""
    if _is_about_a_person(clause, heard):
        heard.aside = steps
    elif _is_an_order_to_put(clause, heard):
        _take_order(steps, heard)
    elif present := _present(clause, steps, heard):
        is_denial = _is_denial(clause, link, heard)
        if is_denial and link == "if":
            # "If it is not on the desk, it is ..." says that it may be.
            heard.account.offer(present, clause.is_fragment)
        elif is_denial:
            heard.account.deny(present)
        else:
            _affirm(clause, present, link, heard)
        heard.last_was_denied = (is_denial and link != "if") or present[-1].negated
        heard.is_corrected = False


def take_remark(clause: SpokenClause, heard: Discourse) -> None:
    """A clause without steps may still bear on the place that was named last."""
    choices = heard.account.choices
    distance = clause.distance
    if distance and choices and choices[-1][-1].word not in ("on", "in", "at"):
        choices[-1][-1].distance_m = distance.distance_m
        choices[-1][-1].bound = distance.bound
    elif distance:
        heard.account.add([changed(distance, things=(Thing(SPEAKER),))])
    elif clause.is_negated and not clause.names and not clause.person:
        heard.account.withdraw()
    elif clause.has("moved") and choices:
        heard.pass_over(clause)
        heard.is_corrected = True
