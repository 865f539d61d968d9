"""The words in which a kept question is written. It was chosen under its task's own, so they change nothing else."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from scenegauge.benchmark.jobs import BuildJob
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.seeding import uniform_for
from scenegauge.questions.wording import fields_of, paraphrases_for, read_templates, spoken
from scenegauge.suites.indoor.borrowing.patterns import listed_fields
from scenegauge.suites.indoor.budgets import budgets_of
from scenegauge.suites.indoor.explaining import KeptQuestion
from scenegauge.suites.indoor.settings import IndoorSettings
from scenegauge.suites.indoor.task import Survey, Task
from scenegauge.suites.indoor.task_names import ALIASES
from scenegauge.suites.indoor.tasks import tasks

if TYPE_CHECKING:
    from scenegauge.suites.indoor.borrowing.learning import Borrowed


def _check_paraphrases(task: Task[Survey]) -> None:
    try:
        unlike = [each for each in task.paraphrases if fields_of(each) != fields_of(task.template)]
    except ValueError as error:
        raise ScenegaugeError(f"task {task.name}: {error}") from None
    if unlike:
        raise ScenegaugeError(
            f"task {task.name}: the paraphrase {unlike[0]!r:.80} must have the fields of its template"
        )


def _from_file(path: Path) -> dict[str, Sequence[str]]:
    own = {task.name: task.template for task in tasks}
    given = read_templates(path, own, set(), ALIASES)
    return {name: [template] for name, template in given.items() if template != own[name]}


def _words(kept: KeptQuestion) -> dict[str, str]:
    """The task's own fields, and those that a borrowed template may have."""
    frames = []
    if kept.names_frames:
        frames = [frame + 1 for frame in kept.frames]
    names = [spoken(name) for name in kept.evidence.categories or ()]
    more = listed_fields(names, kept.item.options or (), frames, len(kept.survey.frames))
    return more | (kept.hints.words or {})


class Phrasing:
    def __init__(self, job: BuildJob[IndoorSettings]) -> None:
        self._settings = job.settings
        self._seed = job.seed
        self._given: Mapping[str, Sequence[str]] = {}
        self._borrowed: Borrowed | None = None
        built = budgets_of(job)
        if job.settings.templates_file:
            self._read(Path(job.settings.templates_file), built)
        for name in built if job.settings.paraphrases else ():
            _check_paraphrases(tasks.get(name))

    def _read(self, path: Path, built: Collection[str]) -> None:
        if not path.is_dir():
            self._given = _from_file(path)
            return
        from scenegauge.suites.indoor.borrowing.learning import borrow, for_single_frames

        self._borrowed = borrow(path)
        if self._settings.single_frame:
            self._borrowed = for_single_frames(self._borrowed)
        self._given = self._borrowed.templates
        if self._given.keys().isdisjoint(built):
            why = "; ".join(self._kept_ours(built))
            raise InputError(path, f"gives the wording of no task of this build: {why}")

    def _kept_ours(self, built: Collection[str]) -> list[str]:
        """The tasks that borrow nothing, by cause."""
        refused = self._borrowed.refused if self._borrowed else {}
        by_cause: dict[str, list[str]] = {}
        for name in sorted(set(built) - self._given.keys()):
            by_cause.setdefault(refused.get(name, "it has no such questions"), []).append(name)
        return [f"{', '.join(names)} ({cause})" for cause, names in by_cause.items()]

    def remarks(self, built: Collection[str]) -> Iterator[str]:
        """What the user should know of the wording of these tasks."""
        if self._borrowed and (kept_ours := self._kept_ours(built)):
            yield f"these tasks keep our wording, not the benchmark's: {'; '.join(kept_ours)}"
        if not self._settings.paraphrases:
            return
        alike = sorted(
            name for name in built if name in self._given or not tasks.get(name).paraphrases
        )
        if alike:
            yield (
                "these tasks have no paraphrases, or take theirs from --templates, "
                f"so no wording of theirs is held out: {', '.join(alike)}"
            )

    def text(self, kept: KeptQuestion, is_training: bool) -> str:
        item = kept.item
        templates = self._given.get(item.task)
        if templates is None and self._settings.paraphrases:
            task = tasks.get(item.task)
            templates = paraphrases_for(task.template, task.paraphrases, is_training)
        if templates is None:
            return item.question
        drawn = int(
            uniform_for(self._seed, "wording", kept.evidence.pair or item.id) * len(templates)
        )
        return templates[drawn].format_map(_words(kept))
