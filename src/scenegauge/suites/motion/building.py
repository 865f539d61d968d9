"""One scene's tracks as items and answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scenegauge.benchmark.jobs import BuildJob, Pool, Selection
from scenegauge.benchmark.records import Answer, Candidate, Skip
from scenegauge.core.errors import InputError
from scenegauge.core.files import digest_path, read_bytes
from scenegauge.core.notices import warn
from scenegauge.core.sources import SceneSource
from scenegauge.formats.archives.paths import copy_out
from scenegauge.formats.folders import child
from scenegauge.formats.media.images import image_size
from scenegauge.formats.motion import thor_magni
from scenegauge.scene.tracks import cut_windows
from scenegauge.suites.motion.inputs import safe_name
from scenegauge.suites.motion.records import (
    MotionBuildSettings,
    MotionItem,
    MotionNotes,
    SourceHints,
    WindowEvidence,
)
from scenegauge.suites.motion.scalers import merged_role
from scenegauge.suites.motion.track_files import People


@dataclass(frozen=True, slots=True)
class _Surroundings:
    goals: list[tuple[float, float]] = field(default_factory=list)
    media: list[str] = field(default_factory=list)
    offset_px: tuple[float, float] | None = None


def _existing(folder: Path | None, name: str) -> Path | None:
    if Path(name).name != name:
        return None
    return child(folder, name)


def _surroundings(folder: Path | None, map_name: str | None, output: Path) -> _Surroundings:
    if folder is None or map_name is None:
        return _Surroundings()
    goals_file = _existing(folder, thor_magni.GOALS)
    maps = _existing(folder, thor_magni.MAPS)
    goals = []
    if goals_file:
        goals = thor_magni.read_goals(goals_file).get(map_name[:4], [])
    if not goals:
        warn(
            f"no goals for the day {map_name[:4]} in {thor_magni.GOALS} beside the table, so its items have none"
        )
    picture = _existing(maps, map_name)
    if picture is None:
        warn(f"no {thor_magni.MAPS}/{map_name} beside the table, so its items have no map")
        return _Surroundings(goals)
    offsets = _existing(maps, thor_magni.OFFSETS)
    if offsets is None:
        raise InputError(picture, f"cannot be placed without {thor_magni.OFFSETS} beside it")
    name = f"media/{digest_path(picture)[:8]}-{safe_name(map_name)}"
    if not (output / name).exists():
        image_size(read_bytes(picture), picture)
        copy_out(picture, output / name)
    return _Surroundings(goals, [name], thor_magni.read_offset(offsets, map_name))


def candidates(
    source: SceneSource[People], job: BuildJob[MotionBuildSettings]
) -> Iterator[Candidate[MotionItem, Answer] | Skip]:
    people = source.load()
    settings = job.settings
    seen = settings.observed
    length = settings.observed + settings.predicted
    usual_stride = 1
    if people.source != "eth_ucy":
        usual_stride = length
    stride = settings.stride or usual_stride
    names = dict.fromkeys(track.map_name for track in people.tracks)
    surroundings = {name: _surroundings(people.folder, name, job.output) for name in names}
    hints = SourceHints(source=people.source).as_json()
    for track in people.tracks:
        starts_s, windows = cut_windows(track, settings.step_s, seen, settings.predicted, stride)
        if not len(windows):
            yield Skip("track_shorter_than_a_window", people.scenario)
        first = None
        if settings.has_published_windows and stride == usual_stride:
            first = track.first_tracklet
        around = surroundings[track.map_name]
        has_heights = windows.shape[2] == 3
        prefix = f"{source.id if people.source == 'driving' else safe_name(track.recording)}-{safe_name(track.person)}"
        for number, (start_s, window) in enumerate(
            zip(starts_s.round(4).tolist(), windows, strict=True)
        ):
            tracklet = None
            if first is not None:
                tracklet = first + number
            xy = window[:, :2].tolist()
            item = MotionItem(
                id=f"{prefix}@{start_s}"
                if tracklet is None
                else f"{safe_name(people.scenario)}-{tracklet:04d}",
                scene=source.id,
                task=people.scenario,
                split="train" if people.training_only else "test",
                fold=people.fold,
                media=around.media,
                observed=xy[:seen],
                heights=window[:seen, 2].tolist() if has_heights else None,
                step_s=settings.step_s,
                horizon=settings.predicted,
                role=merged_role(track.role) if settings.merge_visitors else track.role,
                goals=around.goals,
                map_offset_px=around.offset_px,
                recording=track.recording,
                person=track.person,
                start_s=start_s,
                tracklet=tracklet,
            )
            evidence = WindowEvidence(
                heights=window[seen:, 2].tolist() if has_heights else None
            ).as_json()
            yield Candidate(item, Answer(id=item.id, answer=xy[seen:], evidence=evidence), hints)


def select(pool: Pool[MotionItem, Answer]) -> Selection:
    """Keep everything, and note each scenario's kind and its size before any thinning."""
    firsts = {task: next(pool.read(task)) for task in pool.counts}
    sizes = {task: sum(counts.values()) for task, counts in pool.counts.items()}
    public = MotionNotes(
        sources={task: SourceHints.of(first.hints).source for task, first in firsts.items()}
    )
    numbered = [task for task, first in firsts.items() if first.item.tracklet is not None]
    return Selection(
        public_notes=public.as_json(), notes=MotionNotes(windows=sizes, numbered=numbered).as_json()
    )
