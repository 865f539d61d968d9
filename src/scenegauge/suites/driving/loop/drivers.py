"""Driving a benchmark's scenarios with a baseline or a chat model."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.manifests import RunNotes
from scenegauge.benchmark.predictor import (
    CHAT_SETTINGS,
    ChatModel,
    ChatRequest,
    ModelSpec,
    Predictor,
)
from scenegauge.core.jsonio import JsonObject, to_plain
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import Rules
from scenegauge.formats.media.images import encode_image
from scenegauge.models import chat_settings, load_chat_model
from scenegauge.questions.reading import READER_VERSION, read_choice
from scenegauge.suites.driving.loop.cruising import best_cruise_mps
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.expert import expert_for
from scenegauge.suites.driving.loop.followers import BlindDriver, SeeingDriver
from scenegauge.suites.driving.loop.observation import DriverCamera
from scenegauge.suites.driving.loop.prompting import Bearings, Prompter
from scenegauge.suites.driving.loop.records import (
    Decision,
    DrivePrediction,
    LoopBenchmark,
    LoopRunSettings,
    Trip,
    course_of,
    has_hazards,
)
from scenegauge.suites.driving.loop.replay import replay_name, write_replay
from scenegauge.suites.driving.published import published_choice
from scenegauge.suites.driving.relations import SECTOR_CODES
from scenegauge.suites.driving.vehicle import ACTION_NUMBERS, ACTIONS

BASELINES = ("expert", "seeing", "blind", "always_straight", "always_stop", "random")
_NAMES = [action.name for action in ACTIONS]
_NUMBERS = {action.letter: number for number, action in enumerate(ACTIONS)}
# The action, None if unreadable, and the reply.
Choose = Callable[[Drive], tuple[int | None, str | None]]


class DriverNotes(RunNotes, frozen=True, kw_only=True):
    reader_version: int | None = None  # a reply is read as the car drives, and not by `score`
    cruise_mps: float | str | None = None  # of the blind driver


class _ModelFailed(Exception):
    """The model failed, which is not the same as giving a reply that cannot be read."""


def read_action(reply: str, reader: Rules, cut_off: bool = False) -> int | None:
    if reader == "published":
        return _NUMBERS.get(published_choice(reply, _NAMES) or "")
    return _NUMBERS.get(read_choice(reply, _NAMES, cut_off) or "")


def _without_reply(choose: Callable[[Drive], int]) -> Choose:
    return lambda episode: (choose(episode), None)


class Driver(Predictor[Trip, DrivePrediction]):
    """Each scenario is one unit of work, so `threads` of them are driven side by side."""

    def __init__(self, benchmark: LoopBenchmark, job: RunJob[LoopRunSettings]) -> None:
        self._benchmark = benchmark
        self._job = job
        self._settings = job.settings
        self._prompter = Prompter(
            job.settings.prompt_file,
            job.settings.prompt_frame,
            job.settings.names_back_sector,
            has_hazards(benchmark),
        )
        self._model = None
        if job.model.kind != "baseline":
            self._model = load_chat_model(job.model, job.settings)
        if self._model is not None:
            self._model.seed = job.seed
        self._sees = (
            self._model is not None and "images" in self._model.wants and not job.settings.blind
        )
        # Bounds memory when many scenarios are in flight.
        self._rendering = threading.Semaphore(os.cpu_count() or 1)
        self.distributable = self._model is None
        self.threads = 1
        if self._model:
            self.threads = self._model.concurrency
        self.reads_truth = False
        self.ignores = {"batch_size", *(CHAT_SETTINGS - chat_settings(job.model))}
        if self._model is None:
            self.ignores |= {"prompt_file", "prompt_frame", "reader", "unreadable_action"}
            self.needless = ("blind",)
        if not job.settings.replays:
            self.ignores |= {"replay_every_steps"}

    def batches(self, items: Sequence[Trip]) -> Iterable[Sequence[Trip]]:
        return ([item] for item in items)

    def check(self, items: Sequence[Trip]) -> dict[str, int]:
        for item in items:
            item.check_media()
            for name in item.media:
                self._benchmark.path(name)
        return {"episodes": len(items)}

    def _ask(
        self, model: ChatModel, trip: Trip, camera_view: DriverCamera, episode: Drive
    ) -> tuple[int | None, str | None]:
        prompt = self._prompter.prompt(episode)
        with self._rendering:
            images = []
            if self._sees:
                images = [encode_image(camera_view.image(episode, episode.step))]
        extras: dict[str, Callable[[], object]] = {
            "item": partial(to_plain, trip),
            "question": lambda: prompt,
            "options": _NAMES.copy,
        }
        reply = model.reply(ChatRequest(prompt, images, extras=extras))
        if reply.status == "failed":
            raise _ModelFailed(f"at step {episode.step}: {reply.error}")
        text = reply.text or ""
        if reply.status == "refused":
            return None, text
        return read_action(text, self._settings.reader, reply.status == "cut_off"), text

    def _cruise_mps(self) -> float | None:
        return best_cruise_mps(self._benchmark, self._settings.prompt_frame)

    def _chooser(self, trip: Trip, camera_view: DriverCamera, episode: Drive) -> Choose:
        name = self._job.model.name
        if self._model is not None:
            return partial(self._ask, self._model, trip, camera_view)
        if name == "expert":
            return _without_reply(expert_for(episode.course))
        frame = self._settings.prompt_frame
        if name == "blind":
            return _without_reply(BlindDriver(episode.course, self._cruise_mps(), frame).choose)
        if name == "seeing":
            # Where no pace is named, it differs from the blind driver in sight alone.
            cruise_mps = None if episode.course.script else self._cruise_mps()
            return _without_reply(
                SeeingDriver(episode.course, cruise_mps, frame, camera_view).choose
            )
        if name == "random":
            rng = rng_for(self._job.seed, "driver", trip.id)
            return lambda _: (int(rng.integers(len(ACTIONS))), None)
        return lambda _: (
            ACTION_NUMBERS["BRAKE" if name == "always_stop" else "KEEP_STRAIGHT"],
            None,
        )

    def _drive(self, trip: Trip) -> DrivePrediction:
        episode = Drive(course_of(self._benchmark, trip), trip.traffic)
        camera_view = DriverCamera(episode.course, self._settings.camera, trip.look)
        choose = self._chooser(trip, camera_view, episode)
        decisions = list[Decision]()
        while not episode.ending:
            try:
                chosen, reply = choose(episode)
            except _ModelFailed as failure:
                return DrivePrediction(
                    id=trip.id, status="failed", error=str(failure), steps=decisions
                )
            if chosen is None:
                number = ACTION_NUMBERS[self._settings.unreadable_action]
            else:
                number = chosen
            bearings = Bearings.of(episode)
            x, y, heading, speed = episode.now[:4].round(4).tolist()
            decision = Decision(
                action=ACTIONS[number].letter,  # type: ignore[arg-type]
                step=episode.step,
                unreadable=chosen is None,
                response=reply,
                state=(x, y, heading, speed),
                navigation=(
                    SECTOR_CODES[bearings.sector(self._settings.names_back_sector)],
                    round(math.hypot(*bearings.destination), 2),
                ),
            )
            decisions.append(decision)
            episode.act(number)
        replay = None
        if self._settings.replays:
            replay = replay_name(trip.id)
        if replay:
            with self._rendering:
                write_replay(
                    self._job.output / replay,
                    camera_view,
                    episode,
                    decisions,
                    self._settings.replay_every_steps,
                )
        return DrivePrediction(id=trip.id, steps=decisions, replay=replay)

    def predict(self, items: Sequence[Trip]) -> Iterator[DrivePrediction]:
        return map(self._drive, items)

    def describe(self) -> JsonObject:
        if self._job.model == ModelSpec("baseline", "blind"):
            return DriverNotes(cruise_mps=self._cruise_mps() or "named or starting").as_json()
        if self._model is None:
            return {}
        camera = self._settings.camera
        frames = {"per_decision": int(self._sees), "width": camera.width, "height": camera.height}
        notes = DriverNotes(reader_version=READER_VERSION).as_json()
        prompt = self._prompter.hazard_template
        return {"prompt": prompt, "frames": frames, **notes, **self._model.describe()}
