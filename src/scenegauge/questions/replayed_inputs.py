"""What a finished run's model was given for each question, from the run's record and the code that asked it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from scenegauge.benchmark.given import (
    BASELINE,
    BLIND,
    TAKES_NO_IMAGES,
    Caveat,
    Given,
    GivenFrame,
    InputReplay,
)
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.settings import as_recorded
from scenegauge.questions.blind.baselines import BASELINES
from scenegauge.questions.blind.guessing import MARKS
from scenegauge.questions.blind.twin_guesses import TWINS
from scenegauge.questions.chat_predictor import (
    SENSORS,
    AskSettings,
    ChatNotes,
    SceneFacts,
    ShownFrames,
    recorded_prompt,
)
from scenegauge.questions.circular import turns_of
from scenegauge.questions.controls import CONTROLS_OF_OPTIONS, Control, turned
from scenegauge.questions.explained import TargetNotes
from scenegauge.questions.input_form import InputForm, recorded_form
from scenegauge.questions.item_frames import DEFAULT_VIDEO_FRAMES, ItemFrames, video_of
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.questioner import Questioner
from scenegauge.questions.records import LETTERS, Question, QuestionBenchmark, Response

_CONTROLS: dict[Control, Caveat] = {
    "single-frame": Caveat("single frame", "The model was given only the middle frame."),
    "shuffled-frames": Caveat("shuffled", "The frames were given in another order."),
    "other-scene": Caveat("other scene", "The model was given the frames of another place."),
    "rotated-options": Caveat("rotated options", "Every option had another letter."),
    "circular": Caveat("circular", "A choice was asked under every rotation of its options."),
    "mirrored": Caveat("mirrored", "The frames were mirrored, so left and right change places."),
    "boxes-as-text": Caveat(
        "boxes as text", "The model was given boxes in words, and no pictures."
    ),
}
_VIDEO = Caveat("video", "The frames of a walk were given as one video.")
_REWORDED_SINCE_FIRST_RELEASE = ("mirrored", "boxes-as-text")


class OwnFrames(InputReplay[Question, Response]):
    """A benchmark's frames, with no run or with one of a plug-in's own predictor."""

    def __init__(self, benchmark: QuestionBenchmark) -> None:
        self._own = ItemFrames(benchmark)

    def own_frames(self, item: Question) -> list[int]:
        if not self._own.are_at_hand(item):
            return []
        return self._own.positions(item)

    def own_image(self, item: Question, position: int) -> bytes | None:
        return _image_at(self._own, item, position)


def _image_at(frames: ItemFrames, item: Question, position: int) -> bytes | None:
    """All are asked for together, since a video is decoded once for them."""
    if not frames.are_at_hand(item) or frames.would_renumber(item):
        return None
    positions = frames.positions(item)
    if position not in positions:
        return None
    return frames.at(item, positions)[positions.index(position)]


class BaselineInputs(OwnFrames):
    caveats = (BASELINE,)

    def given(self, item: Question, prediction: Response | None) -> Given:
        return Given(notes=[BASELINE.meaning])


def _tasks_without_reasons(model: str) -> Sequence[str] | None:
    """None for a trained model that is no longer where the run found it."""
    try:
        return TargetNotes.of_model(ModelSpec.parse(model)).tasks_without_reasons
    except ScenegaugeError:
        return None


class ChatInputs(OwnFrames):
    def __init__(
        self, benchmark: QuestionBenchmark, run: RunManifest, usual: Prompt, facts: SceneFacts
    ) -> None:
        super().__init__(benchmark)
        self._settings = settings = as_recorded(AskSettings(), run.settings)
        self._record = ShownFrames.of(run.frames)
        self._form = InputForm.of(run.frames)
        self._is_same_benchmark = run.benchmark_id == benchmark.id
        self._is_function = run.model.startswith("py:")
        self._wants = {"images"}
        if self._is_function:
            self._wants = set(ChatNotes.of(run.notes).model_inputs)
        self._frames = ItemFrames(
            benchmark, settings.frames, settings.image_size, settings.video_frames
        )
        self._sees = settings.shows_frames and "images" in self._wants
        prompt = recorded_prompt(run, usual)
        asks_for_reasons = settings.target == "explained"
        bare_tasks = _tasks_without_reasons(run.model) if asks_for_reasons else ()
        self._why_no_words = None
        if prompt is None:
            self._why_no_words = "the run does not record it"
        elif bare_tasks is None:
            self._why_no_words = "the trained model, which decides it, is no longer in its folder"
        elif "media" not in run.frames and settings.control in _REWORDED_SINCE_FIRST_RELEASE:
            self._why_no_words = "release 0.1.0 worded this control in its own way"
        has_frames = settings.shows_frames and bool(self._wants & {"images", *SENSORS})
        self._questioner = Questioner(
            benchmark=benchmark,
            frames=self._frames if has_frames else None,
            control=settings.control,
            seed=run.seed or 0,
            prompt=prompt or usual,
            boxes_as_text=facts.boxes_as_text,
            asks_for_reasons=asks_for_reasons,
            tasks_without_reasons=bare_tasks or (),
        )
        self.caveats = [*self._kind_of_run(), *self._limits()]

    def _kind_of_run(self) -> Iterator[Caveat]:
        if self._settings.blind:
            yield BLIND
        elif self._settings.shows_frames and not self._sees:
            yield TAKES_NO_IMAGES
        if self._settings.control:
            yield _CONTROLS[self._settings.control]
        if sensors := ", ".join(sorted(self._wants & SENSORS)):
            yield Caveat(f"with {sensors}", f"The model was given the frames' {sensors}.")

    def _limits(self) -> Iterator[Caveat]:
        if not self._sees:
            return
        settings = self._settings
        if self._form.media == "video" and max(self._record.per_item, default=0) > 1:
            yield _VIDEO
        if self._record.thinned and settings.frames:
            yield Caveat(
                f"thinned to {settings.frames}",
                f"The model was given at most {settings.frames} of an item's frames.",
            )
        elif self._record.indices and (settings.frames or self._has_own_video_count):
            count = settings.frames or settings.video_frames
            yield Caveat(f"sampled to {count}", f"Videos were sampled to {count} frames.")
        if side_px := settings.image_size:
            yield Caveat(f"{side_px} px", f"Pictures were shrunk to at most {side_px} pixels.")

    @property
    def _has_own_video_count(self) -> bool:
        return self._settings.video_frames != DEFAULT_VIDEO_FRAMES

    def _shown_frames(self, item: Question) -> tuple[Question, list[int]]:
        """It raises if they can no longer be told."""
        control = self._settings.control
        if control == "other-scene" and self._questioner.frames and not self._is_same_benchmark:
            raise ScenegaugeError(
                "the run was made on another build or copy of the benchmark, "
                "which decides whose frames a scene borrows"
            )
        source, positions = self._questioner.shown_frames(item)
        if len(positions) not in self._record.per_item:
            counts = " or ".join(map(str, self._record.per_item))
            raise ScenegaugeError(f"the run records {counts} frames, not {len(positions)}")
        # The record has one entry for a video, though a control may pick other frames for each item.
        if control in (None, "mirrored", *CONTROLS_OF_OPTIONS):
            positions = self._record.indices.get(f"{video_of(source)}#{len(positions)}", positions)
        return source, positions

    def _given_frames(self, item: Question, positions: Sequence[int]) -> Iterator[GivenFrame]:
        numbers = {position: k for k, position in enumerate(self.own_frames(item), 1)}
        for number, position in enumerate(positions, 1):
            if self._settings.control == "other-scene":
                yield GivenFrame(str(number), None)
            elif numbers.get(position, number) == number:
                yield GivenFrame(str(number), position)
            else:
                yield GivenFrame(str(number), position, str(numbers[position]))

    def _askings(self, item: Question, prediction: Response | None) -> list[Question]:
        """A reply records its coordinates, and its rotation, which was drawn by an id that a copy changes."""
        if prediction is None:
            return []
        turn = turns_of(prediction)[0]
        item = msgspec.structs.replace(item, coordinates=turn.coordinates)
        if self._settings.control == "rotated-options" and turn.stands_for:
            return [turned(item, LETTERS.index(turn.stands_for[0])).item]
        return [each.item for each in self._questioner.askings(item)]

    def _texts(
        self, item: Question, prediction: Response | None, frames: int
    ) -> Iterator[tuple[str, str]]:
        if self._why_no_words:
            raise ScenegaugeError(self._why_no_words)
        askings = self._askings(item, prediction)
        for number, shown in enumerate(askings, 1):
            title = f"Prompt {number} of {len(askings)}" if len(askings) > 1 else "Prompt"
            yield title, self._questioner.text(item, shown, frames)

    def _notes(self, item: Question, source: Question, frames: int) -> Iterator[str]:
        yield from (caveat.meaning for caveat in self.caveats if caveat is not _VIDEO)
        if source.scene != item.scene:
            yield f"These are frames of {source.scene}."
        if self._is_function:
            if self._wants - {"prompt", "images"}:
                yield f"Its function takes only: {', '.join(sorted(self._wants))}."
        elif self._form.is_video(source, frames):
            yield "They were given as one video."
        elif labels := self._form.labels(source, frames):
            yield f"They were given as images, each after its number, such as “{labels[0]}”."
        elif frames > 1:
            yield "They were given as images, without numbers."

    def given(self, item: Question, prediction: Response | None) -> Given:
        try:
            source, positions = self._shown_frames(item)
        except ScenegaugeError as error:
            notes = [caveat.meaning for caveat in self.caveats]
            return Given(notes=[*notes, f"Its frames cannot be shown: {error}."], is_known=False)
        given = Given(
            frames=list(self._given_frames(item, positions)) if self._sees else [],
            notes=list(self._notes(item, source, len(positions))),
            is_mirrored=self._settings.control == "mirrored",
            word="image" if len(self.own_frames(item)) == 1 else item.media_word,
        )
        try:
            return replace(given, texts=list(self._texts(item, prediction, len(positions))))
        except ScenegaugeError as error:
            return replace(given, notes=[*given.notes, f"Its prompt cannot be shown: {error}."])

    def given_image(self, item: Question, prediction: Response | None, place: int) -> bytes:
        return self._questioner.images(*self._shown_frames(item))[place]

    def own_image(self, item: Question, position: int) -> bytes | None:
        """A run may have sampled frames of a video that are not among the usual ones."""
        return super().own_image(item, position) or _image_at(self._frames, item, position)


def replayed_inputs(
    benchmark: QuestionBenchmark, run: RunManifest | None, usual: Prompt, facts: SceneFacts
) -> OwnFrames:
    if run is None:
        return OwnFrames(benchmark)
    if recorded_form(run) is not None:
        return ChatInputs(benchmark, run, usual, facts)
    # A plug-in's own baseline may well look at the frames.
    if run.model in {f"baseline:{name}" for name in (*BASELINES, MARKS, TWINS)}:
        return BaselineInputs(benchmark)
    return OwnFrames(benchmark)
