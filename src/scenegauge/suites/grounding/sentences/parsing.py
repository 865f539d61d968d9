"""Reading a sentence: what is sought, and where it is said to be and not to be."""

from collections.abc import Sequence
from functools import lru_cache

from scenegauge.suites.grounding.sentences import assertions, fragments, references, targets
from scenegauge.suites.grounding.sentences.account import Account
from scenegauge.suites.grounding.sentences.clause_reader import clauses_of
from scenegauge.suites.grounding.sentences.clauses import SpokenClause
from scenegauge.suites.grounding.sentences.discourse import Discourse
from scenegauge.suites.grounding.sentences.tokens import stated, tokens_of
from scenegauge.suites.grounding.sentences.tree import MAX_DEPTH, MAX_TERMS, ParsedSentence
from scenegauge.suites.grounding.sentences.vocabulary import SceneVocabulary

MAX_SENTENCE_CHARACTERS = 2000
_APOLOGIES = ("sorry", "apologies", "pardon", "oops")
_NO_NAMES = SceneVocabulary()


def _link_of(clause: SpokenClause, following: Sequence[SpokenClause], heard: Discourse) -> str:
    """Makes steps of the clause's bare names. The commas of "the desk, the bed or the sofa" mean "or"."""
    or_follows = any(each.link == "or" and not each.has("have") for each in following[:2])
    had_steps = bool(clause.steps)
    fragments.make_steps(clause, heard, or_follows)
    is_listed = bool(clause.steps) and not had_steps and not clause.verbs
    if clause.link == "pause" and is_listed and or_follows and not clause.is_negated:
        return "or"
    return clause.link


def _take_places(clause: SpokenClause, link: str, heard: Discourse) -> None:
    readings = references.settled_steps(clause, heard)
    if not targets.take_names(clause, bool(readings[0]), heard):
        return
    if not readings[0]:
        assertions.take_remark(clause, heard)
        return
    if clause.negations > 1 or clause.distance:
        heard.pass_over(clause)
    for steps in readings:
        assertions.take_place(clause, steps, link, heard)
        heard.last = steps
        link = "or"


def _take(clause: SpokenClause, following: Sequence[SpokenClause], heard: Discourse) -> None:
    heard.is_story |= clause.has("was", "moved", "fell") or "found" in clause.words
    heard.is_search |= clause.has("search")
    heard.is_corrected |= clause.link == "instead" and bool(heard.account.choices)
    if clause.link == "about" and not (clause.has_pronoun or clause.has("fetch")):
        heard.pass_over(clause)
        return
    link = _link_of(clause, following, heard)
    if fragments.is_apposed(clause, heard):
        fragments.appose(clause, heard)
    else:
        _take_places(clause, link, heard)
    if clause.link == "if" and clause.is_negated and clause.steps and following:
        following[0].link = "or"


def _tree(clauses: Sequence[SpokenClause], heard: Discourse) -> ParsedSentence:
    account = heard.account
    first = clauses[0]
    last = clauses[-1]
    is_left_open = heard.is_corrected and last.link == "instead" and last.is_empty
    if is_left_open and last.link_words not in _APOLOGIES:
        heard.unread.append(last.link_words)
    if heard.aside and not account.choices:
        account.add(heard.aside)
    elif heard.aside:
        account.suggest_room(heard.aside[0])
    return ParsedSentence(
        targets.full_name(heard.target) if heard.target else "",
        account.places(),
        tuple(dict.fromkeys(heard.unread)),
        retracts=first.link == "instead" or "now" in first.times or first.has("moved"),
    )


@lru_cache(maxsize=4096)
def read_sentence(sentence: str, vocabulary: SceneVocabulary = _NO_NAMES) -> ParsedSentence:
    """`vocabulary` has the scene's names, which tell "the sofa" from small talk where grammar does not."""
    clauses = clauses_of(tokens_of(sentence[:MAX_SENTENCE_CHARACTERS], vocabulary))
    too_much = ParsedSentence(unread=(f"more than {MAX_TERMS} terms, or {MAX_DEPTH} deep",))
    if sum(len(clause.steps) + len(clause.names) for clause in clauses) > MAX_TERMS:
        return too_much
    references.lend_nouns(clauses)
    heard = Discourse(vocabulary, Account(vocabulary))
    for number, clause in enumerate(clauses):
        _take(clause, clauses[number + 1 :], heard)
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        heard.unread.append(f"all after the first {MAX_SENTENCE_CHARACTERS:,} characters")
    tree = _tree(clauses, heard)
    if tree.is_small:
        return tree
    return too_much


@lru_cache(maxsize=4096)
def plain_relation(sentence: str) -> str | None:
    """The one of the benchmark's six relations that a sentence comes nearest to."""
    return stated(sentence[:MAX_SENTENCE_CHARACTERS])[1] or read_sentence(sentence).relation


def target_in(sentence: str) -> str:
    """The name of what is sought, with its adjectives; empty if the sentence says only "it"."""
    return stated(sentence[:MAX_SENTENCE_CHARACTERS])[0] or read_sentence(sentence).target
