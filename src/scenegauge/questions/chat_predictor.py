"""Putting questions to a chat model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from typing import Annotated, ClassVar, Protocol

import msgspec
from msgspec import Meta

from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.manifests import RunNotes
from scenegauge.benchmark.predictor import CHAT_SETTINGS, ChatRequest, Predictor, RunSettings
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, JsonRecord, to_plain
from scenegauge.core.seeding import rng_for, uniform_for
from scenegauge.core.settings import Rules
from scenegauge.models import chat_settings, load_chat_model
from scenegauge.questions.controls import Control, Reworded, flipped, mirrored, rotated
from scenegauge.questions.item_frames import ItemFrames, video_of
from scenegauge.questions.options import shuffled
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import Question, QuestionBenchmark, Response

SENSORS = frozenset({"depths", "poses", "intrinsics"})


class Decoding(msgspec.Struct, frozen=True):
    temperature: float | None = None
    max_tokens: int | None = None


class AskSettings(RunSettings, frozen=True, kw_only=True):
    frames: Annotated[int, Meta(ge=1)] | None = None  # None: the item's own, or 32 of a video
    image_size: Annotated[int, Meta(ge=16)] | None = None
    prompt_file: str | None = None
    prompt_frame: Rules | None = None  # the words round a question; None: those of the run's rules
    blind: bool = False
    control: Control | None = None

    def check(self) -> None:
        """Refuse what would be ignored because no frame is shown."""
        if self.blind and self.control not in (None, "rotated-options"):
            raise ScenegaugeError(
                f"--blind sends the text alone, so --control {self.control} cannot apply"
            )
        if (self.blind or self.control == "boxes-as-text") and (self.frames or self.image_size):
            flag = "--image-size"
            if self.frames:
                flag = "--frames"
            cause = "that control"
            if self.blind:
                cause = "--blind"
            raise ScenegaugeError(f"{cause} shows no frame, so {flag} cannot apply")


class ShownFrames(JsonRecord, frozen=True, kw_only=True):
    """The `frames` of `run.json`."""

    stored_in: ClassVar[str] = "run.json"

    per_item: list[int]  # the numbers of frames that items were shown
    image_size: int | None
    thinned: bool  # some item was shown fewer frames than it has
    indices: dict[str, list[int]]  # "video#count" -> the frames that were sampled from it


class ChatNotes(RunNotes, frozen=True, kw_only=True):
    decoding: Decoding | None = None  # as the model took it
    model_inputs: list[str] = []  # what a `py:` model asked for


class SceneFacts(Protocol):
    """What a suite may know of a scene beyond its frames. Each raises `ScenegaugeError` where it does not."""

    def boxes_as_text(self, benchmark: QuestionBenchmark, item: Question) -> str: ...

    def sensor(
        self, benchmark: QuestionBenchmark, item: Question, name: str, positions: Sequence[int]
    ) -> object: ...


class ChatPredictor(Predictor[Question, Response]):
    def __init__(
        self,
        benchmark: QuestionBenchmark,
        job: RunJob[AskSettings],
        prompt: Prompt,
        facts: SceneFacts,
    ) -> None:
        self._benchmark = benchmark
        self._seed = job.seed
        self._facts = facts
        self._settings = settings = job.settings
        self._prompt = prompt.with_template(settings.prompt_file)
        self._model = load_chat_model(job.model, settings)
        self._model.seed = job.seed
        self._frames = ItemFrames(benchmark, settings.frames, settings.image_size)
        self._sees = not settings.blind and settings.control != "boxes-as-text"
        self._sensors = self._model.wants & SENSORS
        if self._sensors and (
            not self._sees or settings.control in ("mirrored", "other-scene") or settings.image_size
        ):
            raise ScenegaugeError(
                "depth, poses and intrinsics describe the frames as stored; drop --blind, --image-size or --control"
            )
        self._sampled: dict[str, list[int]] = {}
        self._counts: set[int] = set()
        self._thinned = False
        self.threads = self._model.concurrency
        self.reads_truth = bool(self._sensors) or settings.control == "boxes-as-text"
        self.ignores = CHAT_SETTINGS - chat_settings(job.model)
        if not self._model.wants & {"images", *SENSORS}:
            self.needless = ("frames", "image_size")

    @cached_property
    def _other_scenes(self) -> dict[str, Question]:
        """Scene -> an item of another place, whose frames stand in for its own."""
        index = self._benchmark.index
        place_of = self._benchmark.place_of
        rows = index.by_scene(index.rows())
        ring = sorted(rows, key=lambda scene: uniform_for(self._seed, "other scene", scene))
        if len({place_of(scene) for scene in ring}) < 2:
            raise ScenegaugeError(
                "the other-scene control needs a benchmark of at least two places"
            )
        found = {}
        for position, scene in enumerate(ring):
            later = (ring[(position + step) % len(ring)] for step in range(1, len(ring)))
            other = next(each for each in later if place_of(each) != place_of(scene))
            found[scene] = max(
                self._benchmark.items_at(rows[other][:64]), key=lambda item: len(item.media)
            )
        return found

    def _shown_frames(self, item: Question) -> tuple[Question, list[int]]:
        """The item whose frames are shown, and which of them in what order."""
        if not self._sees or not self._model.wants & {"images", *SENSORS}:
            return item, []
        positions = self._frames.positions(item)
        control = self._settings.control
        if control == "single-frame":
            return item, [positions[len(positions) // 2]]
        if control == "shuffled-frames":
            return item, shuffled(positions, rng_for(self._seed, "shuffle", item.scene))
        if control == "other-scene":
            other = self._other_scenes[item.scene]
            return other, self._frames.positions(other)[: len(positions)]
        return item, positions

    def _reworded(self, item: Question) -> Reworded:
        if self._settings.control == "rotated-options":
            return rotated(item, self._seed)
        if self._settings.control == "mirrored":
            return mirrored(item)
        return Reworded(item)

    def check(self, items: Sequence[Question]) -> dict[str, int]:
        images = 0
        for item in items:
            self._reworded(item)
            source, positions = self._shown_frames(item)
            images += len(positions)
            self._counts.add(len(positions))
            self._thinned |= 0 < len(positions) < len(source.media)
            if positions and (video := video_of(source)):
                self._sampled[f"{video}#{len(positions)}"] = positions
        if items and self._settings.control == "boxes-as-text":
            self._facts.boxes_as_text(self._benchmark, items[0])
        for name in self._sensors if items else ():
            self._facts.sensor(self._benchmark, items[0], name, [0])
        return {"requests": len(items), "images": images}

    def request(self, item: Question, shown: Question) -> ChatRequest:
        source, positions = self._shown_frames(item)
        images: list[bytes] = []
        if positions and "images" in self._model.wants:
            by_position = dict(
                zip(sorted(positions), self._frames.at(source, sorted(positions)), strict=True)
            )
            images = [by_position[position] for position in positions]
        if self._settings.control == "mirrored":
            images = [flipped(image) for image in images]
        text = self._prompt.text(shown, len(positions))
        if self._settings.control == "boxes-as-text":
            text = f"{self._facts.boxes_as_text(self._benchmark, item)}\n\n{text}"
        extras: dict[str, Callable[[], object]] = {
            "item": partial(to_plain, shown),
            "question": lambda: shown.question,
            "options": lambda: shown.options and list(shown.options),
            **{
                name: partial(self._facts.sensor, self._benchmark, item, name, positions)
                for name in self._sensors
            },
        }
        return ChatRequest(text, images, extras=extras)

    def batches(self, items: Sequence[Question]) -> Iterable[Sequence[Question]]:
        size = self._model.batch_size
        return (items[start : start + size] for start in range(0, len(items), size))

    def predict(self, items: Sequence[Question]) -> Iterator[Response]:
        changed = [self._reworded(item) for item in items]
        replies = self._model.reply_batch(
            [self.request(item, each.item) for item, each in zip(items, changed, strict=True)]
        )
        for each, reply in zip(changed, replies, strict=True):
            yield Response(
                id=each.item.id,
                status=reply.status,
                error=reply.error,
                response=reply.text,
                reasoning=reply.reasoning,
                input_tokens=reply.input_tokens,
                output_tokens=reply.output_tokens,
                shown_options=each.item.options if each.stands_for else None,
                stands_for=each.stands_for,
            )

    def describe(self) -> JsonObject:
        frames = ShownFrames(
            per_item=sorted(self._counts),
            image_size=self._settings.image_size,
            thinned=self._thinned,
            indices=self._sampled,
        )
        return {
            "prompt": asdict(self._prompt),
            "frames": frames.as_json(),
            **self._model.describe(),
        }
