"""Checking a benchmark's answers, annotations and visibility against its scenes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from scenegauge.benchmark.exhibits import Table
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import Findings
from scenegauge.core.errors import ScenegaugeError, describe
from scenegauge.core.jsonio import to_plain
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.core.progress import progress
from scenegauge.core.settings import as_recorded
from scenegauge.questions.checking import AnswerChecks, NotRecomputable, table_of
from scenegauge.questions.corrections import Corrections
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.selection import SelectionNotes
from scenegauge.scans.rooms import ScanSettings, find_rooms
from scenegauge.scene.room import Room
from scenegauge.suites.indoor.checking import RoomAnswer
from scenegauge.suites.indoor.correcting import corrected
from scenegauge.suites.indoor.plausibility import has_plausible_size, usual_range_m
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.settings import IndoorSettings
from scenegauge.suites.indoor.store import stored_room
from scenegauge.suites.indoor.survey import Survey, with_frames
from scenegauge.suites.indoor.tasks import recompute

_USUAL_FRAMES = 32


class _GivenRooms:
    """The scenes under `--scenes`, read as the benchmark was, and with its corrections."""

    def __init__(self, benchmark: Benchmark, paths: Sequence[Path], scratch: Path) -> None:
        manifest = benchmark.manifest
        self._manifest_path = benchmark.folder / "benchmark.json"
        self._corrections = SelectionNotes.of(manifest.notes).corrections or Corrections()
        self._frames: int | None = _USUAL_FRAMES
        reading = ScanSettings(frames=_USUAL_FRAMES, render="never")
        if not manifest.imported:
            self._frames = as_recorded(IndoorSettings(), manifest.settings).frames
            reading = ScanSettings(frames=self._frames or _USUAL_FRAMES)
        self.sources = {}
        if paths:
            self.sources = {source.id: source for source in find_rooms(paths, scratch, reading)}

    def load(self, scene: str) -> Room:
        with collected_warnings():  # the audit lists faulty annotations itself
            room = with_frames(self.sources[scene].load(), self._frames)
        if scene in self._corrections.scenes:
            return corrected(room, self._corrections.scenes[scene], self._manifest_path).room
        return room


def _rooms(benchmark: Benchmark, paths: Sequence[Path]) -> Iterator[tuple[str, Room | None]]:
    """Each scene as `paths` have it, or else as the benchmark stored it."""
    with TemporaryDirectory() as scratch:
        given = _GivenRooms(benchmark, paths, Path(scratch))
        for scene in benchmark.index.scene.names:
            try:
                room = (
                    given.load(scene) if scene in given.sources else stored_room(benchmark, scene)
                )
            except ScenegaugeError as error:
                warn(f"scene {scene} is not checked: {describe(error)}")
                room = None
            yield scene, room


class _OddSize(msgspec.Struct, frozen=True):
    scene: str
    object: int
    category: str
    longest_cm: int
    usual_cm: str
    questions: list[str]


class _Miscount(msgspec.Struct, frozen=True):
    scene: str
    category: str
    count: int
    boxes: int


class _RoomChecks:
    def __init__(self) -> None:
        self.answers = AnswerChecks()
        self._odd_sizes: dict[tuple[str, int], _OddSize] = {}
        self._miscounts: list[_Miscount] = []
        self._seen: list[str] = []
        self._unseen: list[str] = []

    def _check_annotations(self, room: Room) -> None:
        for thing in room.objects:
            if not has_plausible_size(thing):
                low, high = (round(100 * size) for size in usual_range_m(thing))
                longest_cm = round(100 * thing.box.lengths.max())
                odd = _OddSize(
                    room.id, thing.instance_id, thing.category, longest_cm, f"{low} to {high}", []
                )
                self._odd_sizes[room.id, thing.instance_id] = odd
        boxed = Counter(thing.category for thing in room.objects)
        for name, count in room.counts.items():
            if count != boxed[name]:
                self._miscounts.append(_Miscount(room.id, name, count, boxed[name]))

    def _note_objects(self, item: Question, found: RoomAnswer, visible: set[int] | None) -> None:
        for thing in found.objects:
            odd = self._odd_sizes.get((item.scene, thing.instance_id))
            if odd and found.rests_on_size:
                odd.questions.append(item.id)
        if visible is None:
            return
        if visible.issuperset(
            thing.instance_id for thing in (*found.objects, *found.option_objects)
        ):
            self._seen.append(item.id)
        else:
            self._unseen.append(item.id)

    def scene(self, room: Room, pairs: Sequence[tuple[Question, QuestionAnswer]]) -> None:
        self._check_annotations(room)
        survey = Survey(room, IndoorSettings())
        visible = None
        if survey.knows_visibility:
            visible = {thing.instance_id for thing in compress(survey.objects, survey.visible)}
        for item, answer in pairs:
            try:
                found = recompute(room, item, IndoorEvidence.behind(answer))
            except NotRecomputable as reason:
                self.answers.skip(item, str(reason))
                continue
            self.answers.compare(item, answer, found)
            self._note_objects(item, found, visible)

    def _annotation_findings(self) -> Findings:
        odd_sizes = list(self._odd_sizes.values())
        resting = frozenset(name for each in odd_sizes for name in each.questions)
        verdict = (
            f"{len(odd_sizes):,} objects have an implausible size, and {len(resting):,} size questions rest on them; "
            f"{len(self._miscounts):,} counts differ from their boxes."
        )
        details = to_plain({"implausible": odd_sizes, "counts": self._miscounts})
        tables = table_of(
            "Implausible sizes",
            odd_sizes,
            ("scene", "object", "category", "longest_cm", "usual_cm"),
        )
        tables += table_of(
            "Counts that differ from their boxes", self._miscounts, _Miscount.__struct_fields__
        )
        return Findings("annotations", verdict, not resting, details, tables, resting)

    def _visibility_findings(self) -> Findings:
        unseen = self._unseen
        verdict = (
            f"The frames clearly show every object of {len(self._seen):,} questions, "
            f"and miss one in {len(unseen):,}."
        )
        tables = []
        if unseen:
            tables.append(
                Table(
                    "Questions about an object that the frames miss",
                    ("id",),
                    [[name] for name in unseen],
                )
            )
        details = {"visible": self._seen, "not_visible": unseen}
        return Findings("visibility", verdict, not unseen, details, tables, frozenset(unseen))

    def findings(self) -> list[Findings]:
        found = [self.answers.findings(), self._annotation_findings()]
        if self._seen or self._unseen:
            found.append(self._visibility_findings())
        return found


def audit_geometry(
    benchmark: Benchmark[Question, QuestionAnswer], paths: Sequence[Path]
) -> list[Findings]:
    """Nothing, if no scene is at hand."""
    checks = _RoomChecks()
    rows = benchmark.index.by_scene(benchmark.index.rows())
    at_hand = 0
    with progress("geometry", len(rows)) as advance:
        for scene, room in _rooms(benchmark, paths):
            items = benchmark.items_at(rows[scene])
            if room is None:
                for item in items:
                    checks.answers.skip(item, "its scene is not at hand")
            else:
                checks.scene(room, list(zip(items, benchmark.answers_at(rows[scene]), strict=True)))
                at_hand += 1
            advance(1)
    if paths and not at_hand:
        raise ScenegaugeError("--scenes holds none of the scenes that this benchmark is about")
    if not at_hand:
        return []
    return checks.findings()
