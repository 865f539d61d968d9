"""The frames that a question needs, as a build stores them and as a later command looks them up."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from scenegauge.core.settings import as_recorded
from scenegauge.questions.frame_subsets import FrameVerdict
from scenegauge.questions.records import Question, QuestionAnswer, QuestionBenchmark
from scenegauge.suites.indoor.frame_needs import RoomNeeds, verdict_with
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.settings import BUILD_SETTINGS
from scenegauge.suites.indoor.store import stored_room
from scenegauge.suites.indoor.survey import Survey


def with_frame_needs(item: Question, answer: QuestionAnswer, room: RoomNeeds) -> QuestionAnswer:
    """Nothing is stored for a question that numbers its frames or has only one: it needs them all."""
    if item.frame_count is not None or len(item.media) < 2 or not room.are_known:
        return answer
    needs = IndoorEvidence(frame_needs=room.of(item, IndoorEvidence.behind(answer)))
    return msgspec.structs.replace(answer, evidence=answer.evidence | needs.as_json())


class IndoorFrameCheck:
    """A `FrameCheck`. Where the evidence is silent, as in release 0.1.0, it reads the stored room."""

    def __init__(self) -> None:
        self._source: tuple[Path, str] | None = None
        self._room: RoomNeeds | FrameVerdict = FrameVerdict("unknown")

    @staticmethod
    def _read(benchmark: QuestionBenchmark, item: Question) -> RoomNeeds | FrameVerdict:
        room = stored_room(benchmark, item.scene)
        if room is None:
            return FrameVerdict("unknown", "room_not_stored")
        manifest = benchmark.manifest
        survey = Survey(room, as_recorded(BUILD_SETTINGS[manifest.rules], manifest.settings))
        if not survey.knows_visibility or len(survey.frames) != len(item.media):
            return FrameVerdict("unknown", "scene_without_visibility")
        return RoomNeeds(survey)

    def __call__(
        self,
        benchmark: QuestionBenchmark,
        item: Question,
        answer: QuestionAnswer,
        shown: Sequence[int],
    ) -> FrameVerdict:
        evidence = IndoorEvidence.behind(answer)
        if evidence.frame_needs is not None:
            return verdict_with(evidence.frame_needs, shown)
        source = benchmark.folder, item.scene
        if source != self._source:
            self._room = self._read(benchmark, item)
            self._source = source
        if isinstance(self._room, FrameVerdict):
            return self._room
        needs = self._room.of(item, evidence)
        if needs is None:
            return FrameVerdict("unknown", "task_not_installed")
        return verdict_with(needs, shown)
