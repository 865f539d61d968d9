"""The thirty question types. A task sees only a `Street` and yields drafts, or reasons not to ask."""

from scenegauge.suites.driving.tasks import appearance, crashes, describing, embodied, placement, ranking

TASKS = {
    task.name: task
    for module in (appearance, placement, crashes, ranking, describing, embodied)
    for task in module.TASKS
}
TEXT_ONLY_TASKS = ("embodied_distance", "embodied_sideness")
