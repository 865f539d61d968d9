"""What a report and the viewer say about questions and their replies."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Self

from scenegauge.benchmark.exhibits import Metric, Picture, Summary
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.records import Outcome
from scenegauge.core.jsonio import JsonObject, JsonRecord
from scenegauge.core.notices import warn
from scenegauge.core.sampling import evenly
from scenegauge.core.settings import as_recorded
from scenegauge.questions.chat_predictor import AskSettings, ChatNotes
from scenegauge.questions.coordinates import USUAL
from scenegauge.questions.input_form import InputForm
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

_MOST_NOTES = 5


class ReplyDetails(JsonRecord, frozen=True, kw_only=True):
    """The `details` of an outcome."""

    tokens: tuple[int, int] | None = None  # in and out
    cached_tokens: int | None = None
    note: str | None = None
    coordinates: str | None = None  # in which a point or a box was read

    @classmethod
    def of_reply(cls, prediction: Response | None, item: Question) -> Self:
        if prediction is None:
            return cls()
        tokens = None
        if prediction.output_tokens:
            tokens = (prediction.input_tokens or 0, prediction.output_tokens)
        cached = None
        if isinstance(prediction.cached_tokens, int):
            cached = prediction.cached_tokens
        coordinates = None
        if item.image_size:
            coordinates = (prediction.coordinates or USUAL).partition(":")[0]
        note = prediction.note or None
        return cls(tokens=tokens, cached_tokens=cached, note=note, coordinates=coordinates)


def reply_details(prediction: Response | None, item: Question) -> JsonObject:
    details = ReplyDetails.of_reply(prediction, item)
    if details == _NO_DETAILS:
        return {}
    return details.as_json()


_NO_DETAILS = ReplyDetails()


class _Usage:
    """Running sums of what replies say beside their answers."""

    def __init__(self) -> None:
        self.tokens: Counter[str] = Counter()
        self._noted: Counter[str] = Counter()
        self.places: Counter[str] = Counter()  # convention -> the points and boxes read in it
        self._unread_places = 0

    def add(self, reply: ReplyDetails, is_unreadable: bool) -> None:
        if reply.coordinates is not None:
            self.places[reply.coordinates] += 1
            self._unread_places += is_unreadable
        if reply.tokens is not None:
            self.tokens.update(input=reply.tokens[0], output=reply.tokens[1])
        if reply.cached_tokens is not None:
            self.tokens["cached"] += reply.cached_tokens
        if reply.note is not None:
            self._noted[reply.note] += 1

    def notes(self) -> Iterator[str]:
        if self.places:
            yield f"Points and boxes were read with coordinates={' and '.join(self.places)}."
        if self._unread_places:
            yield (
                f"{self._unread_places:,} of those {self.places.total():,} replies give no place on that "
                "scale. If the model writes in another, name it with --set coordinates=NAME."
            )
        if self.tokens:
            cached = ""
            if "cached" in self.tokens:
                cached = f" ({self.tokens['cached']:,} of them cached)"
            yield f"Tokens: {self.tokens['input']:,} in{cached}, {self.tokens['output']:,} out."
        for note, count in self._noted.most_common(_MOST_NOTES):
            yield f"{count:,} of the replies came with this note: {note.rstrip('.')}."
        rest = sum(count for _, count in self._noted.most_common()[_MOST_NOTES:])
        if rest:
            yield f"{rest:,} more have other notes, which predictions.jsonl holds."


def _run_notes(run: RunManifest) -> Iterator[str]:
    settings = as_recorded(AskSettings(), run.settings)
    if settings.blind or settings.control:
        yield f"This is a control run ({settings.control or 'blind'}), not the model's real score."
        if settings.control == "circular":
            yield (
                "A choice is right only if it is right under every rotation of its options. "
                "The blind floor is that of asking once, so a habit of letters may raise it."
            )
    elif isinstance(run.frames, dict) and run.frames.get("thinned"):
        yield "The model saw fewer frames than the questions were checked against, so some may be unanswerable."
    if isinstance(run.frames, dict) and max(run.frames.get("per_item") or [0]) > 1:
        yield from _form_notes(run)


def _form_notes(run: RunManifest) -> Iterator[str]:
    if not run.model.startswith("py:"):
        yield f"The model was given the frames as {InputForm.of(run.frames).in_words()}."
    if run.frames.get("times_assumed"):
        yield "Some frames have no recorded times, and were given as one a second."
    check = ChatNotes.of(run.notes).prompt_check
    if check not in (None, "whole"):
        yield f"Whether the server kept every frame {check}."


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
    stated_coordinates: str | None = None,
) -> Summary:
    replies = dict.fromkeys(("right", "partly_right", "wrong"), 0)
    usage = _Usage()
    for outcome in outcomes:
        if outcome.details:
            usage.add(ReplyDetails.of(outcome.details), outcome.status == "unreadable")
        if outcome.reading is not None and outcome.values:
            replies[_grade(outcome.values[metric.name] / full_marks(metric))] += 1
    if stated_coordinates and not usage.places:
        warn("the setting coordinates changes nothing, since no reply is a point or a box")
    counted = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in replies.items())
    notes = [f"Of the replies that were read: {counted}."]
    details: JsonObject = {"replies": replies}
    if usage.tokens:
        details["tokens"] = dict(usage.tokens)
    notes += usage.notes()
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
    item: Question,
    prediction: Response,
    reading: AnswerValue | None,
    second_reading: AnswerValue | None,
) -> list[tuple[str, str]]:
    read_as = "no answer"
    if reading is not None:
        read_as = kind_of(item).spell_reading(item, reading)
    elif second_reading is not None:
        read_as = f"{kind_of(item).spell_reading(item, second_reading)}, by the second reader"
    facts = {
        "Shown as": "\n".join(lettered(prediction.shown_options or [])),
        "Reasoning": prediction.reasoning,
        "Reply": prediction.response,
        "Error": prediction.error,
        "Note": prediction.note,
        "Read as": read_as,
    }
    return [(label, text) for label, text in facts.items() if text]


def sample_frames(benchmark: Benchmark, item: Question) -> list[Picture]:
    """A few of the item's frames."""
    from scenegauge.formats.media.images import decode_color

    frames = ItemFrames(benchmark, longest_px=1600)
    if not frames.are_at_hand(item):
        return []
    positions = frames.positions(item)
    chosen = evenly(range(len(positions)), 4)
    images = [
        decode_color(data, item.id) for data in frames.at(item, [positions[k] for k in chosen])
    ]
    if len(positions) == 1:
        return [Picture(images[0], wide=True, frame=positions[0])]
    return [
        Picture(image, f"{item.media_word} {k + 1} of {len(positions)}", frame=positions[k])
        for k, image in zip(chosen, images, strict=True)
    ]
