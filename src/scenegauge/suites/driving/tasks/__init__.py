"""The thirty question types. A plug-in adds one as a `Task` under the entry point group `scenegauge.driving_tasks`."""

from dataclasses import replace

from scenegauge.core.registry import Registry
from scenegauge.questions.tasks import Task
from scenegauge.suites.driving.tasks import (
    appearance,
    crashes,
    describing,
    embodied,
    placement,
    ranking,
)
from scenegauge.suites.driving.tasks.street import Street

_BUILT_IN = {
    task.name: replace(task, published=True)
    for module in (appearance, placement, crashes, ranking, describing, embodied)
    for task in module.TASKS
}
tasks: Registry[Task[Street]] = Registry("driving task", "scenegauge.driving_tasks", _BUILT_IN)
