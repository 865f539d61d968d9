"""From rooms to questions. It is apart from the suite, since running and scoring need none of its geometry."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from scenegauge.benchmark.jobs import (
    BuildJob,
    Pool,
    Selection,
)
from scenegauge.benchmark.ratings import RatingNotes
from scenegauge.benchmark.records import Candidate, Skip
from scenegauge.benchmark.scene_notes import AssignedSplit
from scenegauge.core.notices import warn
from scenegauge.core.sources import SceneSource
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.scans.rooms import find_rooms
from scenegauge.scene.room import Room
from scenegauge.suites.indoor.budgets import budgets_of, warn_of_unused_sizes
from scenegauge.suites.indoor.corrected_surveys import CorrectedSurveys, check_corrections
from scenegauge.suites.indoor.drafting import questions_of
from scenegauge.suites.indoor.finishing import Finisher
from scenegauge.suites.indoor.media import with_media
from scenegauge.suites.indoor.phrasing import Phrasing
from scenegauge.suites.indoor.records import VisibilityNotes
from scenegauge.suites.indoor.reworking import CorrectedRoom
from scenegauge.suites.indoor.settings import IndoorSettings
from scenegauge.suites.indoor.spoiling import among_reviewed
from scenegauge.suites.indoor.store import store_annotated
from scenegauge.suites.indoor.survey import Rivals, with_frames
from scenegauge.suites.indoor.tasks import tasks
from scenegauge.suites.indoor.twin_drafting import TwoVariants
from scenegauge.suites.indoor.variants import RoomFamily, with_variants

_Candidate = Candidate[Question, QuestionAnswer]
_Job = BuildJob[IndoorSettings]
_NO_FRAMES = "scene_without_visibility"
_STAND_INS = "scene_with_stand_ins"
_NO_ZEROS = "scene_without_zero_counts"


def _room(source: SceneSource[Room], settings: IndoorSettings) -> Room:
    return with_frames(source.load(), settings.frames)


def _twins(family: RoomFamily, own: CorrectedSurveys, job: _Job) -> Iterator[_Candidate | Skip]:
    partners = family.partners
    survey = own.before
    for partner in partners:
        other = CorrectedSurveys(with_frames(partner, job.settings.frames), job.settings)
        variants = TwoVariants((survey, other.before), job.seed, own.touched() | other.touched())
        for name, budget in budgets_of(job).items():
            if tasks.get(name).pairs:
                share = max(1, budget // len(partners))
                yield from variants.twins_in(survey.room.id, tasks.get(name), share)


def find_scenes(inputs: Sequence[Path], job: _Job) -> Sequence[SceneSource[Room]]:
    Phrasing(job)  # a bad file is one error now, not one for each scene
    check_corrections(job.settings)
    warn_of_unused_sizes(job)
    sources = find_rooms(inputs, job.scratch, job.settings.for_scans())
    if job.settings.pairs:
        return with_variants(sources)
    if not any(source.is_variant for source in sources):
        warn("the setting pairs changes nothing, since no scene is a variant of another")
    return sources


def _rivals(
    source: SceneSource[Room], job: _Job, training_splits: Collection[str]
) -> Rivals | None:
    is_all_training = job.splits and all(name in training_splits for name in job.splits)
    if is_all_training or not job.settings.keeps_apart:
        return None
    return Rivals(set(budgets_of(job)), source.place or source.id, job.seed, job.scene_count)


def _surveys(
    source: SceneSource[Room], job: _Job, training_splits: Collection[str]
) -> CorrectedSurveys:
    room = _room(source, job.settings)
    return CorrectedSurveys(room, job.settings, _rivals(source, job, training_splits))


def candidates(
    source: SceneSource[Room], job: _Job, training_splits: Collection[str]
) -> Iterator[_Candidate | Skip]:
    """Of the room as it is annotated, so that a correction cannot change what is drawn."""
    surveys = _surveys(source, job, training_splits)
    survey = surveys.before
    yield from survey.left_out()
    yield Skip(_NO_FRAMES, count=bool(survey.room.counts) and not survey.knows_visibility)
    yield Skip(_STAND_INS, count=survey.stand_ins is not None)
    yield Skip(_NO_ZEROS, count=job.settings.min_count == 0 and not survey.counts_may_be_zero)
    family = RoomFamily.of(source, survey.room)
    if not job.splits:
        family.check_one_split()
    yield from _twins(family, surveys, job)
    for name, budget in family.single_budgets(budgets_of(job), job.seed).items():
        task = tasks.get(name)
        if job.settings.confirmed_only:
            task = among_reviewed(task)
        yield from questions_of(survey, task, task.template, budget, job.seed)


def corrected_scene(
    source: SceneSource[Room], job: _Job, training_splits: Collection[str]
) -> CorrectedRoom | None:
    surveys = _surveys(source, job, training_splits)
    if not surveys.is_corrected:
        return None
    budgets = RoomFamily.of(source, surveys.before.room).single_budgets(budgets_of(job), job.seed)
    chosen = [tasks.get(name) for name in budgets]
    return CorrectedRoom(
        surveys.before, surveys.after, surveys.merged_into, chosen, budgets, job.seed
    )


def note_selection(selection: Selection, pool: Pool[Question, QuestionAnswer], job: _Job) -> None:
    """Record what was checked, and warn of what could not be."""
    if job.settings.check_visibility:
        unchecked = pool.skipped.pop(("all", _NO_FRAMES), 0)
    else:
        unchecked = len(pool.places)
    notes = VisibilityNotes(
        visibility_checked=not unchecked,
        scenes_without_visibility_check=unchecked,
        scenes_with_stand_ins=pool.skipped.pop(("all", _STAND_INS), 0) or None,
    )
    selection.public_notes |= notes.as_json()
    selection.notes |= RatingNotes(items_are_rated=True).as_json()
    if unchecked and job.settings.check_visibility:
        warn(
            f"visibility was not checked in {unchecked:,} scenes, which have no frames with objects in them"
        )
    if real := pool.skipped.pop(("all", _NO_ZEROS), 0):
        warn(f"no count is zero in {real:,} scenes: only generated rooms label every object")
    for remark in Phrasing(job).remarks(pool.counts):
        warn(remark)


def finish_scene(
    source: SceneSource[Room], kept: list[_Candidate], job: _Job, training_splits: Collection[str]
) -> list[_Candidate]:
    surveys = CorrectedSurveys(_room(source, job.settings), job.settings)
    room = surveys.after.room
    items = with_media(room, kept, job.output, job.settings.keep_depth)
    if surveys.is_corrected:
        store_annotated(surveys.before.room, job.output)
    split = AssignedSplit.of(job.scene_notes).assigned_split or room.split
    finisher = Finisher(job, surveys.after, surveys.before, split in training_splits)
    return list(map(finisher.finished, kept, items))
