"""Putting questions to a chat model."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, islice
from typing import Annotated, ClassVar, Protocol

import msgspec
from msgspec import UNSET, Meta

from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.manifests import CoordinatesName, RunManifest, RunNotes
from scenegauge.benchmark.predictor import (
    CHAT_SETTINGS,
    FORM_SETTINGS,
    Amendment,
    ChatReply,
    ChatRequest,
    MediaSetting,
    Predictor,
    RunSettings,
)
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, JsonRecord, to_plain
from scenegauge.core.settings import Rules, as_recorded
from scenegauge.models import chat_settings, load_chat_model
from scenegauge.models.families import family_of
from scenegauge.questions.circular import joined
from scenegauge.questions.controls import (
    CONTROLS_OF_OPTIONS,
    Control,
    Reworded,
)
from scenegauge.questions.coordinates import in_coordinates, usual_coordinates
from scenegauge.questions.cut_off_thoughts import ThoughtWatch
from scenegauge.questions.explained import REPLY_TOKENS, TargetName, TargetNotes
from scenegauge.questions.input_form import FormChoice, InputForm, form_of_run, given_about_frames
from scenegauge.questions.item_frames import DEFAULT_VIDEO_FRAMES, ItemFrames, video_of
from scenegauge.questions.presenting import Presenter
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.questioner import Questioner
from scenegauge.questions.records import Question, QuestionBenchmark, Response

SENSORS = frozenset({"depths", "poses", "intrinsics"})


class Decoding(msgspec.Struct, frozen=True):
    temperature: float | None = None
    max_tokens: int | None = None


class AskSettings(RunSettings, frozen=True, kw_only=True):
    frames: Annotated[int, Meta(ge=1)] | None = None  # None: the item's own
    video_frames: Annotated[int, Meta(ge=1)] = DEFAULT_VIDEO_FRAMES  # sampled, where no one says
    image_size: Annotated[int, Meta(ge=16)] | None = None
    media: MediaSetting = "auto"
    frame_labels: bool | None = None  # None: as the rules have it
    prompt_file: str | None = None
    prompt_frame: Rules | None = None  # the words round a question; None: those of the run's rules
    blind: bool = False
    control: Control | None = None
    coordinates: CoordinatesName | None = None  # of points and boxes; None: the model's family's
    target: TargetName = "answer"  # "explained" asks for reasons first

    @property
    def shows_frames(self) -> bool:
        return not self.blind and self.control != "boxes-as-text"

    def check(self) -> None:
        """Refuse what would be ignored because no frame is shown."""
        if self.blind and self.control not in (None, *CONTROLS_OF_OPTIONS):
            raise ScenegaugeError(
                f"--blind sends the text alone, so --control {self.control} cannot apply"
            )
        given = given_about_frames(self.frames, self.image_size, self.media, self.frame_labels)
        if given and not self.shows_frames:
            cause = "that control"
            if self.blind:
                cause = "--blind"
            raise ScenegaugeError(f"{cause} shows no frame, so {given[0]} cannot apply")


class ShownFrames(JsonRecord, frozen=True, kw_only=True):
    """The `frames` of `run.json`."""

    stored_in: ClassVar[str] = "run.json"

    per_item: list[int]  # the numbers of frames that items were shown
    image_size: int | None
    thinned: bool  # some item was shown fewer frames than it has
    indices: dict[str, list[int]]  # "video#count" -> the frames that were sampled from it
    # Some video was given one frame a second, since its true times are unknown.
    times_assumed: bool = False


class ChatNotes(RunNotes, frozen=True, kw_only=True):
    decoding: Decoding | None = None  # as the model took it
    model_inputs: list[str] = []  # what a `py:` model asked for
    family: str | None = None
    coordinates: CoordinatesName | None = None  # in which it was asked for points and boxes
    prompt_check: str | None = None  # whether an endpoint was seen to take in the whole prompt
    video_times: str | None = None  # set if an endpoint did not read them


class SceneFacts(Protocol):
    """What a suite may know of a scene beyond its frames. Each raises `ScenegaugeError` where it does not."""

    shows_video: bool

    def frame_times(
        self, benchmark: QuestionBenchmark, item: Question
    ) -> Sequence[float] | None: ...

    def boxes_as_text(self, benchmark: QuestionBenchmark, item: Question) -> str: ...

    def sensor(
        self, benchmark: QuestionBenchmark, item: Question, name: str, positions: Sequence[int]
    ) -> object: ...


def _response(asked: Reworded, reply: ChatReply) -> Response:
    return Response(
        id=asked.item.id,
        status=reply.status,
        error=reply.error,
        response=reply.text,
        reasoning=reply.reasoning,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        cached_tokens=UNSET if reply.cached_tokens is None else reply.cached_tokens,
        note=reply.note or UNSET,
        closed_thought=reply.closed_thought or UNSET,
        shown_options=asked.item.options if asked.stands_for else None,
        stands_for=asked.stands_for,
        sides_swapped=asked.sides_swapped or UNSET,
        coordinates=asked.item.coordinates,
    )


def recorded_prompt(run: RunManifest | None, usual: Prompt) -> Prompt | None:
    """The words that a run was begun in; None if it does not record all of them."""
    if run is None or not isinstance(run.prompt, dict):
        return None
    words = {name: value for name, value in run.prompt.items() if name != "target"}
    if words.keys() != asdict(usual).keys():
        return None
    return replace(usual, **words)


def _with_room_for_reasons(job: RunJob[AskSettings]) -> AskSettings:
    """A local model's usual budget is meant for an answer alone."""
    if job.model.kind in ("hf", "trained") and job.settings.max_tokens is None:
        return msgspec.structs.replace(job.settings, max_tokens=REPLY_TOKENS)
    return job.settings


def _with_earlier_decoding(notes: JsonObject, earlier: RunManifest | None) -> JsonObject:
    """What a server made a run give up stays on record when the run goes on."""
    before = earlier and ChatNotes.of(earlier.notes).decoding
    now = ChatNotes.of(notes).decoding
    if not before or not now:
        return notes
    temperature = now.temperature
    if before.temperature is None:
        temperature = None
    budget = min(filter(None, (before.max_tokens, now.max_tokens)), default=None)
    return notes | {"decoding": to_plain(Decoding(temperature, budget))}


def _frames_key(item: Question) -> Hashable:
    """Equal for items that show the same frames."""
    video = video_of(item)
    if video:
        return video, item.frame_count, item.video_frames
    return tuple(item.media)


class ChatPredictor(Predictor[Question, Response]):
    def __init__(
        self,
        benchmark: QuestionBenchmark,
        job: RunJob[AskSettings],
        prompt: Prompt,
        facts: SceneFacts,
    ) -> None:
        self._benchmark = benchmark
        self._earlier = job.earlier
        self._facts = facts
        self._settings = settings = job.settings
        prompt = prompt.with_template(settings.prompt_file)
        self._prompt = recorded_prompt(job.earlier, prompt) or prompt
        # A plug-in's settings may lack the newer fields.
        complete = as_recorded(AskSettings(), to_plain(settings))
        self._asks_for_reasons = complete.target == "explained"
        if self._asks_for_reasons:
            settings = _with_room_for_reasons(job)
        self._model = load_chat_model(job.model, settings)
        self._model.seed = job.seed
        self._frames = ItemFrames(
            benchmark, settings.frames, settings.image_size, complete.video_frames
        )
        self._sees = complete.shows_frames
        takes_frames = bool(self._model.wants & {"images", *SENSORS})
        self._questioner = Questioner(
            benchmark=benchmark,
            frames=self._frames if self._sees and takes_frames else None,
            control=settings.control,
            seed=job.seed,
            prompt=self._prompt,
            boxes_as_text=facts.boxes_as_text,
            asks_for_reasons=self._asks_for_reasons,
            tasks_without_reasons=TargetNotes.of_model(job.model).tasks_without_reasons,
        )
        self._family = family_of(job.model)
        self._coordinates = complete.coordinates or usual_coordinates(job.model, self._family)
        self._asks_for_places = False
        self._form = InputForm()
        if self._sees and job.model.kind != "py":
            choice = FormChoice(media=complete.media, frame_labels=complete.frame_labels)
            wording = complete.prompt_frame or job.rules
            self._form = form_of_run(job, choice, wording, self._family, facts.shows_video)
        self._presenter = Presenter(benchmark, self._frames, self._form, facts.frame_times)
        self._thoughts = ThoughtWatch()
        self._sensors = self._model.wants & SENSORS
        if self._sensors and (
            not self._sees or settings.control in ("mirrored", "other-scene") or settings.image_size
        ):
            raise ScenegaugeError(
                "depth, poses and intrinsics describe the frames as stored; drop --blind, --image-size or --control"
            )
        self._sampled: dict[str, list[int]] = {}
        self._counts: set[int] = set()
        self._has_free_count = False  # some item leaves it to `video_frames`
        self._has_walk = False  # some item shows frames that could be a video
        self._thinned = False
        self._times_assumed = False
        self.threads = self._model.concurrency
        self.reads_truth = bool(self._sensors) or settings.control == "boxes-as-text"
        self.first_batch_alone = self._sees and self.threads > 1
        self.ignores = CHAT_SETTINGS - chat_settings(job.model)
        if job.model.kind == "py":
            self.ignores |= FORM_SETTINGS
        if not takes_frames:
            self.needless = ("frames", "video_frames", "image_size")

    def _askings(self, item: Question) -> list[Reworded]:
        placed = in_coordinates(item, self._coordinates, self._settings.image_size)
        return self._questioner.askings(placed)

    def check(self, items: Sequence[Question]) -> dict[str, int]:
        requests = images = 0
        for item in items:
            askings = len(self._askings(item))
            source, positions = self._questioner.shown_frames(item)
            requests += askings
            images += askings * len(positions)
            self._counts.add(len(positions))
            self._asks_for_places |= bool(item.image_size)
            self._has_walk |= len(positions) > 1 and not source.views
            self._thinned |= 0 < len(positions) < len(source.media)
            self._times_assumed |= self._presenter.lacks_times(source, positions)
            if positions and (video := video_of(source)):
                self._sampled[f"{video}#{len(positions)}"] = positions
                self._has_free_count |= not (source.frame_count or source.video_frames)
        if items and self._settings.control == "boxes-as-text":
            self._facts.boxes_as_text(self._benchmark, items[0])
        for name in self._sensors if items else ():
            self._facts.sensor(self._benchmark, items[0], name, [0])
        return {"requests": requests, "images": images}

    def idle_settings(self) -> dict[str, str]:
        idle = {}
        if not self._asks_for_places:
            idle["coordinates"] = "no item asks for a point or a box"
        if self._settings.frames:
            idle["video_frames"] = "--frames gives the number"
        elif not self._has_free_count:
            idle["video_frames"] = "no item leaves the number of its frames open; use --frames"
        if max(self._counts, default=0) < 2:
            idle |= dict.fromkeys(FORM_SETTINGS, "no item shows more than one frame")
        elif not self._has_walk and self._form.media == "video":
            idle["media"] = "separate views are always given as images"
        return idle

    def request(self, item: Question, shown: Question) -> ChatRequest:
        source, positions = self._questioner.shown_frames(item)
        images = []
        if "images" in self._model.wants:
            images = self._questioner.images(source, positions)
        text = self._questioner.text(item, shown, len(positions))
        extras: dict[str, Callable[[], object]] = {
            "item": partial(to_plain, shown),
            "question": lambda: shown.question,
            "options": lambda: shown.options and list(shown.options),
            **{
                name: partial(self._facts.sensor, self._benchmark, item, name, positions)
                for name in self._sensors
            },
        }
        return self._presenter.in_form(ChatRequest(text, images, extras=extras), source, positions)

    def batches(self, items: Sequence[Question]) -> Iterable[Sequence[Question]]:
        """Questions on the same frames follow each other, those with the most frames first."""
        by_frames: dict[Hashable, list[Question]] = {}
        for item in items:
            by_frames.setdefault(_frames_key(item), []).append(item)
        groups = sorted(by_frames.values(), key=lambda group: -len(group[0].media))
        ordered = [item for group in groups for item in group]
        size = self._model.batch_size
        return (ordered[start : start + size] for start in range(0, len(ordered), size))

    def _responses(self, asked: Sequence[tuple[Question, Reworded]]) -> Iterator[Response]:
        size = self._model.batch_size
        for start in range(0, len(asked), size):
            batch = asked[start : start + size]
            requests = [self.request(item, shown.item) for item, shown in batch]
            for (_, shown), reply in zip(batch, self._model.reply_batch(requests), strict=True):
                response = _response(shown, reply)
                self._thoughts.see(response)
                yield response

    def predict(self, items: Sequence[Question]) -> Iterator[Response]:
        self._thoughts.stop_if_starved()
        askings = [[(item, shown) for shown in self._askings(item)] for item in items]
        responses = self._responses(list(chain.from_iterable(askings)))
        for of_item in askings:
            yield joined(list(islice(responses, len(of_item))))

    def amendment(self, stored: Iterable[Response]) -> Amendment[Response] | None:
        return self._thoughts.amendment(stored)

    def describe(self) -> JsonObject:
        frames = ShownFrames(
            per_item=sorted(self._counts),
            image_size=self._settings.image_size,
            thinned=self._thinned,
            indices=self._sampled,
            times_assumed=self._times_assumed,
        )
        notes = ChatNotes(
            family=self._family.name if self._family else None,
            coordinates=self._coordinates if self._asks_for_places else None,
        )
        prompt = asdict(self._prompt)
        if self._asks_for_reasons:
            prompt["target"] = "explained"
        return {
            "prompt": prompt,
            "frames": frames.as_json() | self._form.recorded(),
            **notes.as_json(),
            **_with_earlier_decoding(self._model.describe(), self._earlier),
        }
