"""Checking a benchmark's answers, annotations and visibility against its scenes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scenegauge.benchmark.exhibits import Table
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import Findings
from scenegauge.core.errors import ScenegaugeError, describe
from scenegauge.core.jsonio import convert
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.core.progress import progress
from scenegauge.questions.corrections import Corrections
from scenegauge.questions.records import Question, QuestionAnswer, truth_text
from scenegauge.scans.rooms import ScanSettings, find_rooms
from scenegauge.scene.room import Room
from scenegauge.suites.indoor.correcting import corrected
from scenegauge.suites.indoor.grid_distance import grid_distance
from scenegauge.suites.indoor.plausibility import has_plausible_size, usual_range_m
from scenegauge.suites.indoor.recompute import NotRecomputable, Recomputed, recompute
from scenegauge.suites.indoor.settings import IndoorSettings
from scenegauge.suites.indoor.store import stored_room
from scenegauge.suites.indoor.survey import Survey, with_frames

_USUAL_FRAMES = 32


def _rooms(benchmark: Benchmark[Any, Any], paths: Sequence[Path]) -> Iterator[tuple[str, Room | None]]:
    """Each scene as `paths` have it, with the benchmark's corrections, or else as the benchmark stored it."""
    settings, manifest = benchmark.manifest.settings, benchmark.folder / "benchmark.json"
    corrections = convert(benchmark.manifest.notes.get("corrections", {}), Corrections, manifest)
    frames = _USUAL_FRAMES if benchmark.manifest.imported else settings.get("frames")
    with TemporaryDirectory() as scratch:
        reading = ScanSettings(
            frames=frames or _USUAL_FRAMES, render="never" if benchmark.manifest.imported else "missing"
        )
        sources = {source.id: source for source in find_rooms(paths, Path(scratch), reading)} if paths else {}
        for scene in benchmark.index.scene.names:
            try:
                with collected_warnings():  # the audit lists faulty annotations itself
                    room = (
                        with_frames(sources[scene].load(), frames)
                        if scene in sources
                        else stored_room(benchmark, scene)
                    )
                if room and scene in sources and scene in corrections.scenes:
                    room = corrected(room, corrections.scenes[scene], manifest).room
            except ScenegaugeError as error:
                warn(f"scene {scene} is not checked: {describe(error)}")
                room = None
            yield scene, room


def _explanation(item: Question, stated: str, found: Recomputed) -> tuple[str, str]:
    """A short cause for counting, and a sentence."""
    if item.task == "object_abs_distance":
        grid_m = grid_distance(found.objects[0].box, found.objects[1].box)
        if round(grid_m, 1) == float(stated):
            return (
                "grid_distance",
                f"points on a 5 cm grid give {grid_m:.3f} m; the boxes are {found.measure:.3f} m apart",
            )
    if item.task.startswith("object_counting"):
        return "count_differs_from_annotation", f"the scene's annotation counts {found.answer}"
    return "unexplained", "the scene's geometry gives another answer"


class _Checks:
    def __init__(self) -> None:
        self.tally: dict[str, Counter[str]] = defaultdict(Counter)
        self.disagreements: list[dict[str, Any]] = []
        self.reasons: Counter[str] = Counter()
        self.oddities: dict[tuple[str, int], dict[str, Any]] = {}
        self.miscounts: list[dict[str, Any]] = []
        self.seen: list[str] = []
        self.unseen: list[str] = []

    def scene(self, room: Room, pairs: Sequence[tuple[Question, QuestionAnswer]]) -> None:
        survey = Survey(room, IndoorSettings())
        visible = {thing.instance_id for thing, is_seen in zip(survey.objects, survey.visible, strict=True) if is_seen}
        for thing in room.objects:
            if not has_plausible_size(thing):
                low, high = (round(100 * size) for size in usual_range_m(thing))
                about = {"scene": room.id, "object": thing.instance_id, "category": thing.category}
                size = {"longest_cm": round(100 * thing.box.lengths.max()), "usual_cm": f"{low} to {high}"}
                self.oddities[room.id, thing.instance_id] = {**about, **size, "questions": []}
        boxed = Counter(thing.category for thing in room.objects)
        self.miscounts += [
            {"scene": room.id, "category": name, "count": count, "boxes": boxed[name]}
            for name, count in room.counts.items()
            if count != boxed[name]
        ]
        for item, answer in pairs:
            try:
                found = recompute(room, item, answer.evidence)
            except NotRecomputable as reason:
                self.skip(item, str(reason))
                continue
            self._compare(item, truth_text(item, answer), found)
            for thing in found.objects if item.task.startswith("object_size") else ():
                self.oddities.get((room.id, thing.instance_id), {"questions": []})["questions"].append(item.id)
            if survey.knows_visibility:
                named = {thing.instance_id for thing in (*found.objects, *found.option_objects)}
                (self.seen if named <= visible else self.unseen).append(item.id)

    def skip(self, item: Question, reason: str) -> None:
        self.tally[item.task]["not_recomputable"] += 1
        self.reasons[reason] += 1

    def _compare(self, item: Question, stated: str, found: Recomputed) -> None:
        agrees = stated == found.answer if isinstance(found.answer, str) else float(stated) == found.answer
        self.tally[item.task]["agree" if agrees else "disagree"] += 1
        if not agrees:
            cause, explanation = _explanation(item, stated, found)
            about = {
                "id": item.id,
                "task": item.task,
                "scene": item.scene,
                "answer": stated,
                "recomputed": found.answer,
            }
            self.disagreements.append({**about, "measure": found.measure, "cause": cause, "explanation": explanation})


def _table(title: str, rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> list[Table]:
    return [Table(title, columns, [[str(row[name]) for name in columns] for row in rows])] if rows else []


def _findings(checks: _Checks) -> Iterator[Findings]:
    kinds = ("agree", "disagree", "not_recomputable")
    tasks = {task: {kind: counts[kind] for kind in kinds} for task, counts in sorted(checks.tally.items())}
    agree, disagree, unchecked = (sum(each[kind] for each in tasks.values()) for kind in kinds)
    causes = Counter(each["cause"] for each in checks.disagreements)
    why = f" ({', '.join(f'{count} {cause}' for cause, count in causes.items())})".replace("_", " ") if causes else ""
    tables = [
        Table("Answers worked out again", ("task", *kinds), [(task, *each.values()) for task, each in tasks.items()])
    ]
    tables += _table(
        "Disagreements", checks.disagreements, ("id", "task", "scene", "answer", "recomputed", "explanation")
    )
    yield Findings(
        "geometry",
        f"{agree:,} answers agree with the scenes, {disagree:,} do not{why}, and {unchecked:,} cannot be worked out.",
        not disagree,
        {"tasks": tasks, "causes": causes, "not_recomputable": checks.reasons, "disagreements": checks.disagreements},
        tables,
        frozenset(each["id"] for each in checks.disagreements),
    )
    oddities = list(checks.oddities.values())
    resting = frozenset(name for each in oddities for name in each["questions"])
    yield Findings(
        "annotations",
        f"{len(oddities):,} objects have an implausible size, and {len(resting):,} size questions rest on them; "
        f"{len(checks.miscounts):,} counts differ from their boxes.",
        not resting,
        {"implausible": oddities, "counts": checks.miscounts},
        _table("Implausible sizes", oddities, ("scene", "object", "category", "longest_cm", "usual_cm"))
        + _table("Counts that differ from their boxes", checks.miscounts, ("scene", "category", "count", "boxes")),
        resting,
    )
    if checks.seen or checks.unseen:
        yield Findings(
            "visibility",
            f"The frames clearly show every object of {len(checks.seen):,} questions, "
            f"and miss one in {len(checks.unseen):,}.",
            not checks.unseen,
            {"visible": checks.seen, "not_visible": checks.unseen},
            _table("Questions about an object that the frames miss", [{"id": name} for name in checks.unseen], ("id",)),
            frozenset(checks.unseen),
        )


def audit_geometry(benchmark: Benchmark[Question, QuestionAnswer], paths: Sequence[Path]) -> list[Findings]:
    """Nothing, if no scene is at hand."""
    checks, rows, at_hand = _Checks(), benchmark.index.by_scene(benchmark.index.rows()), 0
    with progress("geometry", len(rows)) as advance:
        for scene, room in _rooms(benchmark, paths):
            items = benchmark.items_at(rows[scene])
            if room is None:
                for item in items:
                    checks.skip(item, "its scene is not at hand")
            else:
                checks.scene(room, list(zip(items, benchmark.answers_at(rows[scene]), strict=True)))
                at_hand += 1
            advance(1)
    if paths and not at_hand:
        raise ScenegaugeError("--scenes holds none of the scenes that this benchmark is about")
    return list(_findings(checks)) if at_hand else []
