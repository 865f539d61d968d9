"""Names that tell a place without a relation: "try the sofa", "or the bed", "the red one"."""

from dataclasses import replace as changed

from msgspec.structs import replace

from scenegauge.suites.grounding.sentences.clauses import IT, PlaceStep, SpokenClause
from scenegauge.suites.grounding.sentences.discourse import Discourse
from scenegauge.suites.grounding.sentences.references import lacks_noun, main_step, mentions_it
from scenegauge.suites.grounding.sentences.tree import DIRECTIONS, Thing
from scenegauge.suites.grounding.sentences.vocabulary import is_bare_part

_OTHER = {"left": "right", "right": "left", "front": "behind", "behind": "front"}
_OPENINGS = ("door", "window", "doorway")


def _could_be_place(name: Thing, heard: Discourse) -> bool:
    if lacks_noun(name) or is_bare_part(name.name):
        return bool(heard.last or name.terms)
    names = [name.name, *(term.thing.name for term in name.terms)]
    return any(map(heard.vocabulary.is_known, names)) or heard.vocabulary.is_setting(name.name)


def _goes_on(clause: SpokenClause, name: Thing, heard: Discourse, or_follows: bool) -> bool:
    """Whether the name goes on from an earlier place, and is not the clause's subject."""
    if name is not clause.names[0] or clause.subjects:
        return False
    if lacks_noun(name):
        return True
    if clause.verbs:
        is_expected = bool(heard.last) or or_follows or heard.vocabulary.is_room(name.name)
        return clause.verbs == ["be"] and clause.has_pronoun and is_expected
    if heard.vocabulary.is_room(name.name) or clause.is_negated or clause.link == "instead":
        return True
    return bool(heard.last) or heard.target is not None or or_follows


def _step_like(name: Thing, heard: Discourse) -> PlaceStep:
    """With the relation of the earlier step that it stands in for."""
    vocabulary = heard.vocabulary
    if vocabulary.is_room(name.name):
        return PlaceStep("in", (name,), opens=True)
    if not heard.last or vocabulary.is_setting(name.name):
        return PlaceStep("at", (name,), opens=True)
    model = main_step(heard.last, vocabulary)
    side = name.name.removeprefix("other ")
    if model.word in DIRECTIONS and side in DIRECTIONS:
        return changed(model, word=side if side == name.name else _OTHER[side])
    if is_bare_part(name.name) and is_bare_part(model.thing.name) and not name.terms:
        return changed(model, things=(replace(name, terms=model.thing.terms),))
    if name.name.endswith(_OPENINGS) and heard.last[-1].thing.name.endswith(_OPENINGS):
        model = heard.last[-1]
    # A thing is not in the sofa because it was thought to be in the fridge.
    is_held = model.word in ("in", "from", "to", "off") or vocabulary.is_room(model.thing.name)
    if is_held or len(model.things) > 1:
        return PlaceStep("at", (name,), opens=True)
    return changed(model, things=(name,))


def _is_visited(clause: SpokenClause) -> bool:
    """For "the fridge holds milk" and "check the fridge"."""
    if clause.has("have") and clause.subjects and len(clause.names) > 1:
        return True
    return clause.has("search", "searched", "go") and not clause.has("fetch")


def _tells_of_target(clause: SpokenClause, heard: Discourse) -> bool:
    """Whether "where" leads to a thing that the scene lacks, which is then what is sought."""
    unknown = [not heard.vocabulary.is_known(step.thing.name) for step in clause.steps]
    return "where" in clause.words and bool(clause.verbs) and unknown == [True]


def make_steps(clause: SpokenClause, heard: Discourse, or_follows: bool) -> None:
    """Moves such a name from the clause's names to its steps."""
    if not clause.names and _tells_of_target(clause, heard):
        # "The desk, that's where the laptop is."
        clause.names = [clause.steps.pop().thing]
        if heard.topics and heard.topics[-1] is heard.target:
            clause.steps = [PlaceStep("at", (IT,), opens=True)]
        return
    known = [name for name in clause.names if _could_be_place(name, heard)]
    if not known or any(mentions_it(step.thing) for step in clause.steps):
        return
    name = known[0]
    is_first = name is clause.names[0]
    if is_first and clause.subjects and _tells_of_target(clause, heard):
        # "The hamper is where the sock went."
        clause.names[0] = clause.steps[0].thing
        clause.steps[0] = PlaceStep("at", (name,), opens=True)
        return
    if is_first and _is_visited(clause):
        step = PlaceStep("at", (name,), opens=True)
    elif _goes_on(clause, name, heard, or_follows):
        step = _step_like(name, heard)
    elif clause.has("be") and not clause.steps and not is_first:
        name = known[-1]
        step = PlaceStep("near", (name,), opens=True)  # by a word that the lexicon lacks
    else:
        return
    clause.names = [other for other in clause.names if other is not name]
    if clause.steps and not clause.has("have"):
        clause.steps[0].opens = False
    clause.steps.insert(0, step)


def is_apposed(clause: SpokenClause, heard: Discourse) -> bool:
    """For "on the table, the one by the window"."""
    if clause.is_negated or heard.last_was_denied or heard.is_corrected:
        return False
    follows_place = bool(heard.account.choices) and clause.link in ("pause", "stop")
    return follows_place and any(
        step.thing.name.split()[-1:] == ["one"] for step in clause.steps[:1]
    )


def appose(clause: SpokenClause, heard: Discourse) -> None:
    """Adds the clause's words to the thing that was just named."""
    choice = heard.account.choices[-1]
    main = main_step(choice, heard.vocabulary)
    name = clause.steps[0].thing.name.removesuffix("one") + main.thing.name
    main.things = (replace(main.thing, name=name, any_one=False), *main.things[1:])
    choice += [changed(step, picks=True) for step in clause.steps[1:]]
