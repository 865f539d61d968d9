"""A chat model gives a sentence's tree, or lists the anchors that it could mean."""

import math
import re
from typing import Any

import msgspec

from scenegauge.benchmark.predictor import ChatRequest
from scenegauge.core.jsonio import JsonObject
from scenegauge.suites.grounding.language.labels import plain_name
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput
from scenegauge.suites.grounding.sensors.llm import prompts
from scenegauge.suites.grounding.sensors.llm.chat import Chat
from scenegauge.suites.grounding.sensors.rule_proposer import RuleProposer
from scenegauge.suites.grounding.sentences.tree import ParsedSentence

MAX_HYPOTHESES = 5
_MAX_NAME_CHARACTERS = 200
_ARTICLE = re.compile("^(?:the|an?|my|your) ")


def number_in(value: Any) -> float | None:
    try:
        number = float(value)
    except (ValueError, TypeError, OverflowError):
        return None
    if math.isfinite(number) and not isinstance(value, bool):
        return number
    return None


def entries_in(reply: Any, key: str) -> list[JsonObject]:
    """The objects of a reply that is `{key: [...]}`, a bare list or a single one."""
    if isinstance(reply, dict):
        listed = reply.get(key, [reply])
    else:
        listed = reply
    if not isinstance(listed, list):
        return []
    return [entry for entry in listed if isinstance(entry, dict)]


def _hypothesis(entry: JsonObject, question: SensorInput) -> Hypothesis | None:
    given = entry.get("anchor_ids")
    known = question.graph.object_by_id
    numbers = [number_in(key) for key in (given if isinstance(given, list) else [given])]
    anchors = [int(number) for number in numbers if number is not None and number in known]
    if len(anchors) < len(numbers):
        question.fallbacks.append("unknown_anchor_id")
    if not anchors:
        return None
    text = entry.get("utterance")
    confidence = number_in(entry.get("confidence"))
    return Hypothesis(
        text if isinstance(text, str) and text.strip() else question.text,
        known[anchors[0]].region,
        tuple(dict.fromkeys(anchors))[:2],
        0.5 if confidence is None else min(1.0, max(0.0, confidence)),
    )


def _tidy(value: Any, key: str = "") -> Any:
    """Names as the parser writes them, and without the nulls that models put for what they leave out."""
    if isinstance(value, dict):
        return {name: _tidy(each, name) for name, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_tidy(each) for each in value]
    if isinstance(value, str) and key in ("name", "target"):
        return _ARTICLE.sub("", plain_name(value[:_MAX_NAME_CHARACTERS]))
    return value


def tree_in(reply: Any) -> ParsedSentence | None:
    """None unless all of it is a tree, since a term that is passed over could turn the meaning round."""
    try:
        tree = msgspec.convert(_tidy(reply), ParsedSentence, strict=False)
    except (msgspec.ValidationError, RecursionError):
        return None
    if tree.is_small:
        return tree
    return None


class ChatProposer:
    def __init__(
        self, chat: Chat, rules: RuleProposer, asks_tree: bool, prefer_free_anchors: bool = False
    ) -> None:
        self.chat = chat
        self.rules = rules
        self.asks_tree = asks_tree
        self.system = prompts.PROPOSE + prompts.PREFER_FREE_ANCHORS * prefer_free_anchors
        if asks_tree:
            self.system = prompts.PARSE

    def __call__(self, question: SensorInput) -> list[Hypothesis]:
        request = ChatRequest(prompts.whole_scene(question), system=self.system)
        reply = self.chat.ask(request, ("hypotheses", "anchor_ids", "places"))
        if isinstance(reply, dict) and "places" in reply and (tree := tree_in(reply)):
            return self.rules.resolve(question, tree)
        entries = entries_in(reply, "hypotheses")
        entries = [entry for entry in entries if "places" not in entry]
        found = [hypothesis for entry in entries if (hypothesis := _hypothesis(entry, question))]
        if found:
            return sorted(found, key=lambda hypothesis: -hypothesis.confidence)[:MAX_HYPOTHESES]
        question.fallbacks.append("no_hypothesis")
        if self.asks_tree:
            return self.rules.resolve(SensorInput(question.graph, question.text), ParsedSentence())
        return [Hypothesis(question.text, question.graph.regions[0].id, (), 0.1)]

    def as_meant(self, question: SensorInput, true: Hypothesis) -> list[Hypothesis]:
        return self.rules.as_meant(question, true)
