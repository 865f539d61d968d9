"""A room's surveys before and after the corrections of a build."""

from pathlib import Path

from scenegauge.core.errors import ScenegaugeError
from scenegauge.questions.corrections import SceneCorrections, files_of, read_corrections
from scenegauge.scene.room import Room
from scenegauge.suites.indoor.correcting import Corrected, corrected
from scenegauge.suites.indoor.object_verdicts import ObjectVerdicts
from scenegauge.suites.indoor.reworking import standing
from scenegauge.suites.indoor.settings import IndoorSettings
from scenegauge.suites.indoor.survey import Rivals, Survey


def check_corrections(settings: IndoorSettings) -> None:
    """A bad file is one error before the build, not one for each scene."""
    scenes = settings.corrections().scenes.values()
    if settings.confirmed_only and not any(changes.vouched_for for changes in scenes):
        raise ScenegaugeError(
            "--confirmed-only needs --corrections that confirm an object; review them with `view`"
        )


def _corrected(room: Room, changes: SceneCorrections, settings: IndoorSettings) -> Corrected:
    files = [
        path
        for path in files_of(settings.corrections_file)
        if room.id in read_corrections(path).scenes
    ]
    return corrected(room, changes, Path(", ".join(map(str, files))))


class CorrectedSurveys:
    """`after` is `before` itself where the room has no corrections. One that does not fit raises its error."""

    def __init__(self, room: Room, settings: IndoorSettings, rivals: Rivals | None = None) -> None:
        changes = settings.corrections().scenes.get(room.id)
        verdicts = ObjectVerdicts.of(changes or SceneCorrections())
        self.before = self.after = Survey(room, settings, (), rivals, verdicts)
        self.merged_into: dict[int, int] = {}
        if changes is not None:
            changed = _corrected(room, changes, settings)
            self.after = Survey(changed.room, settings, changed.counted, rivals, verdicts)
            self.merged_into = changed.merged_into

    @property
    def is_corrected(self) -> bool:
        return self.after is not self.before

    def touched(self) -> set[str]:
        """The categories whose labels the corrections change."""
        if not self.is_corrected:
            return set()
        names = {*self.before.members, *self.after.members}
        return {name for name in names if standing(self.before, name) != standing(self.after, name)}
