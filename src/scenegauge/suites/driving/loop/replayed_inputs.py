"""What a finished run's driver was given before each decision. The drive is simulated and drawn again."""

import threading
from collections.abc import Iterator
from functools import lru_cache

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
from scenegauge.core.jsonio import JsonRecord
from scenegauge.core.settings import as_recorded
from scenegauge.core.sized_cache import SizedCache
from scenegauge.formats.media.images import encode_image
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive, driven
from scenegauge.suites.driving.loop.observation import CameraSettings, DriverCamera
from scenegauge.suites.driving.loop.prompting import Bearings, read_prompt
from scenegauge.suites.driving.loop.records import (
    RUN_SETTINGS,
    DrivePrediction,
    LoopBenchmark,
    Trip,
    course_of,
)

_Moment = tuple[str, tuple[int, ...]]  # a trip's id, and the actions so far


class _DriverFrames(JsonRecord, frozen=True, kw_only=True):
    """Part of the `frames` of `run.json`."""

    per_decision: int = 0


def _actions_before_each_request(prediction: DrivePrediction | None) -> list[tuple[int, ...]]:
    """A model that failed was asked once more than it decided."""
    if prediction is None:
        return []
    actions = tuple(decision.number for decision in prediction.steps)
    requests = len(actions) + (prediction.error or "").startswith("at step ")
    return [actions[:count] for count in range(requests)]


class DriverInputs(InputReplay[Trip, DrivePrediction]):
    def __init__(self, benchmark: LoopBenchmark, run: RunManifest) -> None:
        self._benchmark = benchmark
        self._run = run
        self._settings = as_recorded(RUN_SETTINGS[run.rules], run.settings)
        self._sees = bool(_DriverFrames.of(run.frames or {}).per_decision)
        self._lock = threading.Lock()
        self._staged = lru_cache(maxsize=2)(self._stage)
        self._image = SizedCache(self._draw)
        self.caveats = list(self._caveats())

    def _caveats(self) -> Iterator[Caveat]:
        camera = self._settings.camera
        usual = CameraSettings()
        if self._run.model.startswith("baseline:"):
            yield BASELINE
        elif not self._sees:
            yield BLIND if self._settings.blind else TAKES_NO_IMAGES
        elif (camera.width, camera.height) != (usual.width, usual.height):
            size = f"{camera.width} by {camera.height}"
            yield Caveat(f"{size} px", f"The views were drawn at {size} pixels.")

    def _stage(self, name: str) -> tuple[Trip, Course, DriverCamera]:
        (trip,) = self._benchmark.items_at([self._benchmark.index.row_of[name]])
        course = course_of(self._benchmark, trip)
        return trip, course, DriverCamera(course, self._settings.camera, trip.look)

    def _draw(self, moment: _Moment) -> bytes:
        name, actions = moment
        with self._lock:
            trip, course, camera_view = self._staged(name)
            episode = driven(course, actions, trip.traffic)
            return encode_image(camera_view.image(episode, episode.step))

    def _template(self, course: Course) -> str | None:
        """The run records that of hazards, which has a line more than that of other trips."""
        recorded = self._run.prompt
        if not isinstance(recorded, str):
            return None
        frame = self._settings.prompt_frame
        if not course.script and recorded == read_prompt(None, frame, with_deadline=True):
            return read_prompt(None, frame)
        return recorded

    def given(self, item: Trip, prediction: DrivePrediction | None) -> Given:
        notes = [caveat.meaning for caveat in self.caveats]
        requests = _actions_before_each_request(prediction)
        if BASELINE in self.caveats or not requests:
            return Given(notes=notes)
        _, course, _ = self._staged(item.id)
        template = self._template(course)
        episode = Drive(course, item.traffic)
        frames = []
        texts = []
        for position, actions in enumerate(requests):
            if actions:
                episode.act(actions[-1])
            time = f"{episode.step * STEP_S:.1f} s"
            frames.append(GivenFrame(time, position))
            if template:
                prompt = Bearings.of(episode).prompt(template, self._settings.names_back_sector)
                texts.append((f"Prompt at {time}", prompt))
        if not self._sees:
            return Given(notes=notes, texts=texts)
        if self._settings.camera.meshes_folder:
            notes.append(
                "Its views cannot be drawn again: a run keeps only the name of its meshes."
            )
            return Given(notes=notes, texts=texts, is_known=False)
        notes.append("It got one view for each decision. They are drawn again here.")
        return Given(frames, notes, texts, word="view")

    def given_image(self, item: Trip, prediction: DrivePrediction | None, place: int) -> bytes:
        return self._image((item.id, _actions_before_each_request(prediction)[place]))
