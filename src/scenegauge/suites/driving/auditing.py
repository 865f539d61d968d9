"""The independent checks of driving tasks. Each is given a `StoredStreetQuestion`."""

from dataclasses import dataclass

from scenegauge.benchmark.jobs import Findings
from scenegauge.questions.checking import AnswerChecks, NotRecomputable
from scenegauge.suites.driving.records import DrivingBenchmark, DrivingEvidence, DrivingQuestion
from scenegauge.suites.driving.tasks import tasks


@dataclass(frozen=True, slots=True)
class StoredStreetQuestion:
    item: DrivingQuestion
    evidence: DrivingEvidence


def audit_answers(benchmark: DrivingBenchmark) -> list[Findings]:
    """Nothing, if none of the benchmark's tasks has a check."""
    check_of = {name: tasks.get(name).check for name in benchmark.index.task.names if name in tasks}
    if not any(check_of.values()):
        return []
    checks = AnswerChecks()
    for item, answer in benchmark.pairs():
        check = check_of.get(item.task)
        if check is None:
            checks.skip(item, "its task has no check")
            continue
        try:
            checks.compare(
                item, answer, check(StoredStreetQuestion(item, DrivingEvidence.behind(answer)))
            )
        except NotRecomputable as reason:
            checks.skip(item, str(reason))
    return [checks.findings()]
