"""How many candidates question suites make, and which of them they keep."""

from collections.abc import Collection
from functools import partial
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from scenegauge.benchmark.jobs import BuildJob, Pool, Selection
from scenegauge.core.arrays import BoolArray
from scenegauge.core.jsonio import to_plain
from scenegauge.core.notices import warn
from scenegauge.core.settings import Settings
from scenegauge.questions.corrections import Corrections, combined_corrections, files_of

_UNEVEN_SCENES = 8  # rich scenes make up for poor ones
_FEWEST_WANTED = 24  # of one task, however few the scenes


class QuestionSettings(Settings, frozen=True, kw_only=True):
    """Build settings that every question suite has."""

    balance: bool = True
    items_per_scene: Annotated[float, Meta(gt=0)] = 4.0  # what balancing aims at for one task, on average
    candidates_per_scene: Annotated[int, Meta(ge=1)] = 120  # of one task, for it to choose from
    corrections_file: str | list[str] | None = None
    templates_file: str | None = None

    def corrections(self) -> Corrections:
        return combined_corrections(files_of(self.corrections_file))


def candidate_budget(job: BuildJob[Any], task_count: int, task: str = "", kept_share: float = 0.12) -> int:
    """How many candidates of one task a scene should offer. Draw them without regard to their answers.

    `kept_share` is about how much of them balancing keeps.
    """
    settings: QuestionSettings = job.settings
    if job.total is not None:
        # With no mix, a rich task also makes up for those that run short.
        share = (
            job.mix.get(task, max(job.mix.values())) / sum(job.mix.values()) if job.mix else min(1, 1.5 / task_count)
        )
        wanted = job.total * share / max(1, job.scene_count)
    else:
        wanted = job.per_scene or max(settings.items_per_scene, _FEWEST_WANTED / max(1, job.scene_count))
    if not settings.balance:
        return job.per_scene or max(settings.candidates_per_scene, int(np.ceil(_UNEVEN_SCENES * wanted)))
    return max(settings.candidates_per_scene, int(np.ceil(wanted / kept_share)))


def _balance_task(target: float | None, seed: int, pool: Pool[Any, Any], task: str) -> tuple[BoolArray, str]:
    from scenegauge.questions.blind.balancing import (
        balance,  # SciPy's optimiser is slow to load, and only `build` needs it
    )

    return balance(task, partial(pool.read, task), pool.counts[task], pool.places, target, seed)


def select_questions(pool: Pool[Any, Any], job: BuildJob[Any], unbalanced: Collection[str]) -> Selection:
    """Balance each task, the numeric ones in `unbalanced` aside. Corrections apply later, to what is chosen."""
    settings: QuestionSettings = job.settings
    selection = Selection({task: np.ones(sum(counts.values()), bool) for task, counts in pool.counts.items()})
    tasks = [
        task
        for task in pool.counts
        if settings.balance and (task not in unbalanced or next(pool.read(task)).item.options)
    ]
    target = None if job.total or job.per_scene else max(_FEWEST_WANTED, settings.items_per_scene * len(pool.places))
    balanced = pool.each_task(partial(_balance_task, target, job.seed), tasks)
    for task, (keep, _) in balanced.items():
        selection.keep[task], selection.skipped[task, "balanced_away"] = keep, int((~keep).sum())
    selection.notes["balancing"] = {task: method for task, (_, method) in balanced.items()}
    if settings.corrections_file:
        _note_corrections(pool, selection, settings.corrections())
    return selection


def _note_corrections(pool: Pool[Any, Any], selection: Selection, corrections: Corrections) -> None:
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
    selection.notes["corrections"] = to_plain(corrections)
