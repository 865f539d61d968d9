"""What a driving task imports, beside `scenegauge.plugins`."""

from scenegauge.suites.driving.auditing import StoredStreetQuestion
from scenegauge.suites.driving.tasks import tasks
from scenegauge.suites.driving.tasks.street import MarkedObject, Street

__all__ = ["MarkedObject", "StoredStreetQuestion", "Street", "tasks"]
