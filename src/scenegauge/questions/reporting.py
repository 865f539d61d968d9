"""What a report and the viewer say about questions and their replies."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

from scenegauge.benchmark.exhibits import Metric, Picture, Summary
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.records import Outcome
from scenegauge.core.jsonio import JsonObject, JsonRecord
from scenegauge.core.sampling import evenly
from scenegauge.core.settings import as_recorded
from scenegauge.formats.media.images import decode_color
from scenegauge.questions.chat_predictor import AskSettings
from scenegauge.questions.item_frames import ItemFrames
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.records import (
    AnswerValue,
    Question,
    QuestionAnswer,
    QuestionBenchmark,
    Response,
    lettered,
)


class ReplyDetails(JsonRecord, frozen=True, kw_only=True):
    """The `details` of an outcome."""

    tokens: tuple[int, int] | None = None  # in and out

    @classmethod
    def of_reply(cls, prediction: Response | None) -> Self:
        if prediction is None or not prediction.output_tokens:
            return cls()
        return cls(tokens=(prediction.input_tokens or 0, prediction.output_tokens))


def _run_notes(run: RunManifest) -> Iterator[str]:
    settings = as_recorded(AskSettings(), run.settings)
    if settings.blind or settings.control:
        yield f"This is a control run ({settings.control or 'blind'}), not the model's real score."
    elif isinstance(run.frames, dict) and run.frames.get("thinned"):
        yield "The model saw fewer frames than the questions were checked against, so some may be unanswerable."


def _grade(credit: float) -> str:
    if credit == 1:
        return "right"
    if credit:
        return "partly_right"
    return "wrong"


def summarise_replies(
    benchmark: QuestionBenchmark,
    outcomes: Iterable[Outcome],
    metric: Metric,
    run: RunManifest | None,
) -> Summary:
    replies = dict.fromkeys(("right", "partly_right", "wrong"), 0)
    tokens = np.zeros(2, int)
    for outcome in outcomes:
        if outcome.details:
            tokens += ReplyDetails.of(outcome.details).tokens or 0
        if outcome.reading is not None and outcome.values:
            replies[_grade(outcome.values[metric.name] / full_marks(metric))] += 1
    counted = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in replies.items())
    notes = [f"Of the replies that were read: {counted}."]
    details: JsonObject = {"replies": replies}
    if tokens.any():
        details["tokens"] = {"input": int(tokens[0]), "output": int(tokens[1])}
        notes.append(f"Tokens: {tokens[0]:,} in, {tokens[1]:,} out.")
    if run is not None:
        notes += _run_notes(run)
    if len(benchmark.index.scene.names) == 1:
        notes.append(
            "With one scene the blind floor has nothing to learn from, and is a plain guess."
        )
    return Summary(details, notes)


def full_marks(metric: Metric) -> float:
    """The headline metric is the mean credit times its upper bound."""
    return (metric.bounds or (0, 1.0))[1]


def question_facts(item: Question, answer: QuestionAnswer | None) -> Iterator[tuple[str, str]]:
    if item.options and not item.verbatim:
        yield "Options", "\n".join(lettered(item.options))
    if answer is None:
        return
    kind = kind_of(item, answer)
    if kind.is_scored:
        yield "Truth", kind.describe(item, answer.answer)
    if answer.explanation:
        yield "Why", answer.explanation


def reply_facts(
    item: Question, prediction: Response, reading: AnswerValue | None
) -> list[tuple[str, str]]:
    read_as = "no answer"
    if reading is not None:
        read_as = kind_of(item).spell_reading(item, reading)
    facts = {
        "Shown as": "\n".join(lettered(prediction.shown_options or [])),
        "Reasoning": prediction.reasoning,
        "Reply": prediction.response,
        "Error": prediction.error,
        "Read as": read_as,
    }
    return [(label, text) for label, text in facts.items() if text]


def sample_frames(benchmark: Benchmark, item: Question) -> list[Picture]:
    """A few of the item's frames."""
    frames = ItemFrames(benchmark, longest_px=1600)
    if not frames.are_at_hand(item):
        return []
    positions = frames.positions(item)
    chosen = evenly(range(len(positions)), 4)
    images = [
        decode_color(data, item.id) for data in frames.at(item, [positions[k] for k in chosen])
    ]
    if len(positions) == 1:
        return [Picture(images[0], wide=True)]
    return [
        Picture(image, f"frame {k + 1} of {len(positions)}")
        for k, image in zip(chosen, images, strict=True)
    ]
