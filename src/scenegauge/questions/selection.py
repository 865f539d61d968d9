"""How many candidates question suites make, and which of them they keep."""

from collections.abc import Collection
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta

from scenegauge.benchmark.jobs import BuildJob, Pool, Selection
from scenegauge.benchmark.manifests import BenchmarkNotes
from scenegauge.core.arrays import BoolArray
from scenegauge.core.notices import warn
from scenegauge.core.settings import Settings
from scenegauge.questions.corrections import Corrections, combined_corrections, files_of
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.records import Question, QuestionAnswer, QuestionCandidate

_UNEVEN_SCENES = 8  # rich scenes make up for poor ones
_FEWEST_WANTED = 24  # of one task, however few the scenes
QuestionPool = Pool[Question, QuestionAnswer]


class QuestionSettings(Settings, frozen=True, kw_only=True):
    """Build settings that every question suite has."""

    balance: bool = True
    # What balancing aims at for one task, on average.
    items_per_scene: Annotated[float, Meta(gt=0)] = 4.0
    candidates_per_scene: Annotated[int, Meta(ge=1)] = 120  # of one task, for it to choose from
    corrections_file: str | list[str] | None = None
    templates_file: str | None = None

    def corrections(self) -> Corrections:
        return combined_corrections(files_of(self.corrections_file))


class SelectionNotes(BenchmarkNotes, frozen=True, kw_only=True):
    balancing: dict[str, str] | None = None  # task -> method
    corrections: Corrections | None = None


def candidate_budget(
    job: BuildJob[QuestionSettings], task_count: int, task: str = "", kept_share: float = 0.12
) -> int:
    """How many candidates of one task a scene should offer. Draw them without regard to their answers.

    `kept_share` is about how much of them balancing keeps.
    """
    settings = job.settings
    if job.total is not None:
        share = min(1, 1.5 / task_count)  # a rich task also makes up for those that run short
        if job.mix:
            share = job.mix.get(task, max(job.mix.values())) / sum(job.mix.values())
        wanted = job.total * share / max(1, job.scene_count)
    else:
        wanted = job.per_scene or max(
            settings.items_per_scene, _FEWEST_WANTED / max(1, job.scene_count)
        )
    if not settings.balance:
        return job.per_scene or max(
            settings.candidates_per_scene, int(np.ceil(_UNEVEN_SCENES * wanted))
        )
    return max(settings.candidates_per_scene, int(np.ceil(wanted / kept_share)))


def _balance_task(
    target: float | None, seed: int, pool: QuestionPool, task: str
) -> tuple[BoolArray, str]:
    from scenegauge.questions.blind.balancing import (
        balance,  # SciPy's optimiser is slow to load, and only `build` needs it
    )

    return balance(task, partial(pool.read, task), pool.counts[task], pool.places, target, seed)


def can_be_balanced(first: QuestionCandidate, unbalanced: Collection[str] = ()) -> bool:
    """Whether the task of this candidate can."""
    kind = kind_of(first.item, first.answer)
    if first.item.task in unbalanced and not kind.is_always_balanced:
        return False
    return kind.balance_row(first) is not None


def select_questions(
    pool: QuestionPool, job: BuildJob[QuestionSettings], unbalanced: Collection[str]
) -> Selection:
    """Balance each task, the numeric ones in `unbalanced` aside. Corrections apply later, to what is chosen."""
    settings = job.settings
    selection = Selection(
        {task: np.ones(sum(counts.values()), bool) for task, counts in pool.counts.items()}
    )
    tasks = [
        task
        for task in pool.counts
        if settings.balance and can_be_balanced(next(pool.read(task)), unbalanced)
    ]
    if job.total or job.per_scene:
        target = None
    else:
        target = max(_FEWEST_WANTED, settings.items_per_scene * len(pool.places))
    balanced = pool.each_task(partial(_balance_task, target, job.seed), tasks)
    for task, (keep, _) in balanced.items():
        selection.keep[task] = keep
        selection.skipped[task, "balanced_away"] = int((~keep).sum())
    corrections = None
    if settings.corrections_file:
        corrections = settings.corrections()
        _find_revised(pool, selection, corrections)
    methods = {task: method for task, (_, method) in balanced.items()}
    selection.notes |= SelectionNotes(balancing=methods, corrections=corrections).as_json()
    return selection


def _find_revised(pool: QuestionPool, selection: Selection, corrections: Corrections) -> None:
    """Find the scenes that they touch. An id that is no candidate's may be of a question that a correction allows."""
    flagged = set(corrections.drop)
    selection.revised = set(corrections.scenes) & set(pool.places)
    for task in pool.counts if flagged else ():
        for candidate in pool.read(task):
            if candidate.item.id in flagged:
                flagged.remove(candidate.item.id)
                selection.revised.add(candidate.item.scene)
    unknown = {name for name in flagged if name.rsplit(":", 2)[0] not in selection.revised}
    for name in sorted(unknown | set(corrections.scenes) - set(pool.places) - set(pool.failed)):
        warn(f"corrections: {name!r} is not in this build, so its correction did nothing")
