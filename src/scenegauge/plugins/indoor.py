"""What an indoor task imports, beside `scenegauge.plugins`."""

from scenegauge.suites.indoor.checking import NamedInRoom
from scenegauge.suites.indoor.survey import Survey
from scenegauge.suites.indoor.tasks import tasks

__all__ = ["NamedInRoom", "Survey", "tasks"]
