"""One scene's tracks as items and answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.benchmark.jobs import BuildJob, Pool, Selection
from scenegauge.benchmark.records import Answer, Candidate, Skip
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError
from scenegauge.core.files import digest_path, read_bytes
from scenegauge.core.notices import warn
from scenegauge.core.sources import SceneSource
from scenegauge.formats.archives.paths import copy_out
from scenegauge.formats.folders import child
from scenegauge.formats.motion import thor_magni
from scenegauge.scene.crowds import Crowd
from scenegauge.scene.tracks import Track, cut_windows
from scenegauge.suites.motion.crowd_files import (
    OBSERVED,
    WHOLE,
    crowd_name,
    crowd_path,
    write_crowd,
)
from scenegauge.suites.motion.names import person_name, safe_name
from scenegauge.suites.motion.people import People
from scenegauge.suites.motion.records import (
    LogNotes,
    MotionBuildSettings,
    MotionItem,
    MotionNotes,
    SourceHints,
    WindowEvidence,
)
from scenegauge.suites.motion.repeats import find_repeats, row_marks
from scenegauge.suites.motion.scalers import merged_role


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
    from scenegauge.formats.media.images import image_size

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


def _windows_ending(
    track: Track, spans_s: Sequence[tuple[float, float]], settings: MotionBuildSettings
) -> tuple[FloatArray, FloatArray]:
    """Start times and positions of the windows that end where one of the spans does, and lie within it."""
    starts_s, windows = cut_windows(
        track, settings.step_s, settings.observed, settings.predicted, 1
    )
    duration_s = (settings.observed + settings.predicted - 1) * settings.step_s
    slack_s = settings.step_s / 2
    chosen = set()
    for start_s, end_s in spans_s:
        number = int(np.searchsorted(starts_s, end_s - duration_s - slack_s))
        latest_s = end_s - duration_s + slack_s
        if number < len(starts_s) and start_s - slack_s <= starts_s[number] <= latest_s:
            chosen.add(number)
    return starts_s[sorted(chosen)], windows[sorted(chosen)]


def _usual_stride(people: People, settings: MotionBuildSettings) -> int:
    if people.source == "eth_ucy":
        return 1
    return settings.observed + settings.predicted


def _windows(
    people: People, track: Track, settings: MotionBuildSettings
) -> tuple[FloatArray, FloatArray]:
    if people.spans_s:
        return _windows_ending(track, people.spans_s[track.person], settings)
    stride = settings.stride or _usual_stride(people, settings)
    return cut_windows(track, settings.step_s, settings.observed, settings.predicted, stride)


def _write_crowd(scene: str, people: People, job: BuildJob[MotionBuildSettings]) -> None:
    """Whoever may have been in another recording is left out, and so has no neighbours and is none."""
    if not people.crowd:
        return
    settings = job.settings
    owned = [(name, track) for name, tracks in people.crowd.items() for track in tracks]
    # A log's crowd is not repaired, so its windows are those of the scene's own tracks.
    cut = people.tracks if people.source == "driving" else [track for _, track in owned]
    starts_s = np.concatenate([[], *(_windows(people, track, settings)[0] for track in cut)])
    if not len(starts_s):
        return
    owned += [("", track) for track in people.bystanders]
    crowd = Crowd.of([(person_name(name, track.person), track) for name, track in owned])
    doubtful = {
        person_name(name, track.person)
        for name, track in owned
        if (track.recording, track.person) in people.in_doubt
    }
    crowd = crowd.of_people(np.array([name not in doubtful for name in crowd.names]))
    ends_s = starts_s + (settings.observed - 1) * settings.step_s
    name = crowd_name(people.source == "driving", scene, people.tracks[0].recording)
    write_crowd(crowd_path(job.output, WHOLE, name), crowd)
    observed = crowd.within(starts_s - settings.step_s, ends_s)
    write_crowd(crowd_path(job.output, OBSERVED, name), observed)
    if people.in_doubt:
        cause = f"the order of the table leaves the recording of {len(people.in_doubt)} helmet(s) in doubt"
        warn(f"{people.scenario}: {cause}, so they have no known neighbours, and are nobody's")


def candidates(
    source: SceneSource[People], job: BuildJob[MotionBuildSettings]
) -> Iterator[Candidate[MotionItem, Answer] | Skip]:
    people = source.load()
    settings = job.settings
    seen = settings.observed
    length = settings.observed + settings.predicted
    is_usual_stride = settings.stride in (None, _usual_stride(people, settings))
    _write_crowd(source.id, people, job)
    names = dict.fromkeys(track.map_name for track in people.tracks)
    surroundings = {name: _surroundings(people.folder, name, job.output) for name in names}
    hints = SourceHints(source=people.source, people_in_doubt=len(people.in_doubt)).as_json()
    yield from (Skip(reason, count=count) for reason, count in people.notes.items())
    spans_s = people.spans_s or {}
    persons = {track.person for track in people.tracks}
    unmet_spans = sum(len(spans_s.get(person, ())) for person in persons)
    for track in people.tracks:
        starts_s, windows = _windows(people, track, settings)
        if spans_s:
            unmet_spans -= len(windows)
        elif not len(windows):
            yield Skip("track_shorter_than_a_window", people.scenario)
        first = None
        if settings.has_published_windows and is_usual_stride:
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
            if people.source == "driving":
                marks = row_marks(track, start_s, start_s + (length - 1) * settings.step_s)
                hints = SourceHints(source=people.source, marks=marks).as_json()
            yield Candidate(item, Answer(id=item.id, answer=xy[seen:], evidence=evidence), hints)
    yield Skip("scene_without_a_whole_window", count=unmet_spans)


def _drop_repeats(
    pool: Pool[MotionItem, Answer], task: str, settings: MotionBuildSettings, selection: Selection
) -> int:
    """Count once what overlapping clips of a driving log share, and make those clips one place."""
    logs: dict[str, LogNotes] = {}

    def windows() -> Iterator[tuple[str, list[int]]]:
        for each in pool.read(task):
            item = each.item
            logs.setdefault(item.scene, LogNotes(recording=item.recording, fold=item.fold))
            yield item.scene, SourceHints.of(each.hints).marks

    length = settings.observed + settings.predicted
    places = {scene: pool.places[scene] for scene in pool.counts[task]}
    repeats = find_repeats(windows(), places, length, settings.stride or length)
    selection.keep[task] = repeats.keep
    for clip, first in repeats.first_clips.items():
        selection.places[clip] = places[first]
        selection.scene_notes[clip] = logs[first].as_json()
    dropped = int((~repeats.keep).sum())
    if dropped:
        selection.skipped[task, "window_repeated_in_another_clip"] = dropped
        warn(f"{dropped:,} window(s) are repeated in overlapping clips of a log, and count once")
    return dropped


def joined_to_log(
    kept: list[Candidate[MotionItem, Answer]], job: BuildJob[MotionBuildSettings]
) -> list[Candidate[MotionItem, Answer]]:
    """A clip's windows, with the recording and the fold of the first clip of its log."""
    log = LogNotes.of(job.scene_notes)
    if log.recording is None:
        return kept
    return [
        replace(
            each, item=msgspec.structs.replace(each.item, recording=log.recording, fold=log.fold)
        )
        for each in kept
    ]


def select(pool: Pool[MotionItem, Answer], settings: MotionBuildSettings) -> Selection:
    """Keep each window once, and note each scenario's kind and its size before any thinning."""
    firsts = {task: next(pool.read(task)) for task in pool.counts}
    sizes = {task: sum(counts.values()) for task, counts in pool.counts.items()}
    public = MotionNotes(
        sources={task: SourceHints.of(first.hints).source for task, first in firsts.items()}
    )
    numbered = [task for task, first in firsts.items() if first.item.tracklet is not None]
    selection = Selection(public_notes=public.as_json())
    for task, source in public.sources.items():
        if source == "driving":
            sizes[task] -= _drop_repeats(pool, task, settings, selection)
    in_doubt = sum(SourceHints.of(first.hints).people_in_doubt for first in firsts.values())
    notes = MotionNotes(windows=sizes, numbered=numbered, has_crowds=True, people_in_doubt=in_doubt)
    selection.notes = notes.as_json()
    return selection
