"""A chat model lists what a sentence could mean."""

import math
from typing import Any

from scenegauge.benchmark.predictor import ChatRequest
from scenegauge.core.jsonio import JsonObject
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput
from scenegauge.suites.grounding.sensors.llm import prompts
from scenegauge.suites.grounding.sensors.llm.chat import Chat

MAX_HYPOTHESES = 5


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


class ChatProposer:
    def __init__(self, chat: Chat, prefer_free_anchors: bool = False) -> None:
        self.chat = chat
        self.system = prompts.PROPOSE + prompts.PREFER_FREE_ANCHORS * prefer_free_anchors

    def __call__(self, question: SensorInput) -> list[Hypothesis]:
        request = ChatRequest(
            prompts.whole_scene(question.graph, question.text), system=self.system
        )
        entries = entries_in(self.chat.ask(request, ("hypotheses", "anchor_ids")), "hypotheses")
        found = [hypothesis for entry in entries if (hypothesis := _hypothesis(entry, question))]
        if not found:
            question.fallbacks.append("no_hypothesis")
            return [Hypothesis(question.text, question.graph.regions[0].id, (), 0.1)]
        return sorted(found, key=lambda hypothesis: -hypothesis.confidence)[:MAX_HYPOTHESES]
