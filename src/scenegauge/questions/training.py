"""`train` for question suites."""

from typing import TYPE_CHECKING, Any

import numpy as np

from scenegauge.benchmark.jobs import Trained, TrainJob
from scenegauge.benchmark.manifests import CoordinatesName, ModelNotes
from scenegauge.benchmark.predictor import ChatRequest
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import JsonObject, read_typed, write_json
from scenegauge.core.settings import resolve
from scenegauge.models.families import family_of
from scenegauge.models.model_files import CHECKPOINT
from scenegauge.models.token_counts import text_tokens
from scenegauge.models.tuning import TuningSettings, fine_tune, plan_tuning
from scenegauge.questions.coordinates import usual_coordinates
from scenegauge.questions.explained import REPLY_TOKENS, TargetName, TargetNotes
from scenegauge.questions.frame_subsets import FrameFilter, FrameNotes
from scenegauge.questions.input_form import FormChoice, InputForm, given_about_frames, usual_form
from scenegauge.questions.item_frames import ItemFrames
from scenegauge.questions.lessons import LessonCount, Teacher, refuse_published_reader
from scenegauge.questions.presenting import Presenter
from scenegauge.questions.records import Question, QuestionBenchmark

if TYPE_CHECKING:
    from scenegauge.questions.suite import QuestionSuite

_FORM_FILE = "input_form.json"


class TeachingSettings(TuningSettings, frozen=True, kw_only=True):
    target: TargetName = "answer"
    coordinates: CoordinatesName | None = None  # of points and boxes; None: the model's family's
    blind: bool = False  # the text alone

    def check(self) -> None:
        given = given_about_frames(self.frames, self.image_size, self.media, self.frame_labels)
        if self.image_splitting:
            given.append("the setting image_splitting")
        if given and self.blind:
            raise ScenegaugeError(f"--blind shows no frame, so {given[0]} cannot apply")


class QuestionTraining:
    """The `train` split, each item shown exactly as `run` would show it, unless it then fails."""

    def __init__(
        self,
        suite: "QuestionSuite[Any, Any, Any, Any]",
        benchmark: QuestionBenchmark,
        job: TrainJob,
    ) -> None:
        if job.model.kind != "hf":
            raise ScenegaugeError(
                f"only an hf: model can be fine-tuned on questions, not {job.model}"
            )
        if "train" not in benchmark.index.split.names:
            cure = "build it with --split test=0.2, or --split train"
            raise InputError(benchmark.folder, f"has no train split; {cure}")
        self._suite = suite
        self._benchmark = benchmark
        self._job = job
        self._settings = settings = resolve(TeachingSettings(prompt_frame=job.rules), job.changes)
        settings.check()
        refuse_published_reader(suite, job.rules, settings.target)
        self._family = family_of(job.model)
        prompt = suite.prompt(settings.prompt_frame).with_template(settings.prompt_file)
        coordinates = settings.coordinates or usual_coordinates(job.model, self._family)
        self._teacher = Teacher(suite, prompt, settings.target, coordinates, settings.image_size)
        self._lessons = LessonCount(settings.target, settings.coordinates)
        self._frames = ItemFrames(benchmark, settings.frames, settings.image_size)
        self._filter = FrameFilter(benchmark, self._frames, suite.frame_check())
        self._rows: list[int] = []
        self._sizes: dict[int, tuple[int, int]] = {}  # row -> its frames, and its text's length
        self._longest_reply_tokens = 0
        self._choose_rows()
        self._reasons = self._lessons.finish()
        self._form = self._usual_form()

    def _positions(self, item: Question) -> list[int]:
        if self._settings.blind:
            return []
        return self._frames.positions(item)

    def _choose_rows(self) -> None:
        for item, answer in self._benchmark.pairs("train"):
            if self._filter.keeps(item, answer):
                positions = self._positions(item)
                lesson = self._teacher.lesson(item, answer, positions)
                self._lessons.add(lesson)
                row = self._benchmark.index.row_of[item.id]
                self._sizes[row] = len(positions), len(lesson.prompt) + len(lesson.target)
                reply_tokens = text_tokens(lesson.target)
                self._longest_reply_tokens = max(self._longest_reply_tokens, reply_tokens)
        self._rows = sorted(self._sizes)
        if not self._rows:
            raise InputError(
                self._benchmark.folder, "has no training item that holds in so few frames"
            )

    def _usual_form(self) -> InputForm:
        settings = self._settings
        choice = FormChoice(media=settings.media, frame_labels=settings.frame_labels)
        shows_video = self._suite.shows_video
        return usual_form(self._job.model, choice, settings.prompt_frame, self._family, shows_video)

    def _example(self, number: int) -> tuple[ChatRequest, str]:
        (item,) = self._benchmark.items_at([self._rows[number]])
        (answer,) = self._benchmark.answers_at([self._rows[number]])
        positions = self._positions(item)
        images = self._frames.at(item, positions) if positions else []
        presenter = Presenter(self._benchmark, self._frames, self._form, self._suite.frame_times)
        lesson = self._teacher.lesson(item, answer, positions)
        request = ChatRequest(lesson.prompt, images)
        return presenter.in_form(request, item, positions), lesson.target

    def _how_to_ask(self) -> JsonObject:
        """What `run` must know to ask the model as it was taught."""
        notes = self._form.recorded()
        if self._lessons.has_places:
            notes |= ModelNotes(coordinates=self._teacher.coordinates).as_json()
        if self._settings.target == "explained":
            taught = TargetNotes(
                target="explained",
                reply_tokens=max(REPLY_TOKENS, 2 * self._longest_reply_tokens),
                tasks_without_reasons=self._lessons.tasks_without_reasons,
            )
            notes |= taught.as_json()
        return notes

    def plan(self) -> JsonObject:
        largest = self._rows.index(max(self._rows, key=self._sizes.__getitem__))
        example = self._example(largest)
        plan = plan_tuning(self._job.model.name, example, len(self._rows), self._settings)
        return plan.as_json() | self._reasons.as_json() | {"frames_as": self._form.in_words()}

    def train(self) -> Trained:
        job = self._job
        form_file = job.output / _FORM_FILE
        if form_file.is_file():
            self._form = read_typed(form_file, InputForm)
        elif (job.output / CHECKPOINT).is_file():
            self._form = InputForm()  # begun by a release that had no other
        write_json(form_file, self._form.recorded())
        count = len(self._rows)
        try:
            notes = fine_tune(
                job.model.name, self._example, count, job.output, self._settings, job.seed
            )
        finally:
            if not (job.output / CHECKPOINT).is_file():
                form_file.unlink()
        left_out = FrameNotes(fewer_frames=self._filter.tally())
        scenes = list(self._benchmark.index.scene.counts(np.array(self._rows)))
        recorded = notes.as_json() | left_out.as_json() | self._reasons.as_json()
        return Trained(self._settings, scenes, recorded | self._how_to_ask())
