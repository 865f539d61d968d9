"""How many candidates of each task a scene offers. Without balancing, these are the questions."""

from scenegauge.benchmark.jobs import BuildJob
from scenegauge.core.notices import warn
from scenegauge.questions.selection import candidate_budget
from scenegauge.questions.tasks import tasks_to_build
from scenegauge.suites.indoor.settings import BUILD_SETTINGS, IndoorSettings
from scenegauge.suites.indoor.tasks import tasks


def _cap(job: BuildJob[IndoorSettings]) -> int | None:
    """None where a scene must offer more than is kept, for balancing or to make up a total."""
    settings = job.settings
    if settings.balance:
        return None
    if job.per_scene:
        return job.per_scene
    if job.total and settings.total_lifts_cap:
        return None
    return settings.candidates_per_scene


def budgets_of(job: BuildJob[IndoorSettings]) -> dict[str, int]:
    """The tasks to build, each with its number."""
    chosen = tasks_to_build(tasks, job.tasks, job.settings.added_tasks)
    return {
        task.name: _cap(job) or candidate_budget(job, len(chosen), task.name, task.kept_share)
        for task in chosen
    }


def warn_of_unused_sizes(job: BuildJob[IndoorSettings]) -> None:
    settings = job.settings
    usual = BUILD_SETTINGS[job.rules]
    if settings.balance:
        return
    if settings.items_per_scene != usual.items_per_scene:
        warn("items_per_scene is what balancing aims at, so it does nothing here; use --per-scene")
    if job.per_scene and settings.candidates_per_scene != usual.candidates_per_scene:
        warn("without balancing, --per-scene takes the place of candidates_per_scene")
