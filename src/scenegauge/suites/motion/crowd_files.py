"""A benchmark keeps each crowd's rows once, since neighbours for each item would take many times the space.

`media/crowds/` has the rows that windows observe, which is all that `run` needs, and `private/crowds/` has all rows.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError
from scenegauge.core.files import file_version, read_bytes
from scenegauge.core.jsonio import decode, encode
from scenegauge.scene.crowds import Crowd
from scenegauge.suites.motion.names import safe_name, scene_of
from scenegauge.suites.motion.records import MotionBenchmark, MotionItem, MotionNotes

OBSERVED = "media"
WHOLE = "private"
_COLUMNS = ("people", "times_s", "xy_m", "joined")


def crowd_name(is_clip: bool, scene: str, recording: str) -> str:
    """Clips of one driving log each have a clock of their own."""
    return safe_name(scene if is_clip else recording)


def crowd_path(folder: Path, part: str, name: str) -> Path:
    return folder / part / "crowds" / f"{name}.safetensors"


def write_crowd(path: Path, crowd: Crowd) -> None:
    arrays = {name: np.ascontiguousarray(getattr(crowd, name)) for name in _COLUMNS}
    arrays["names"] = np.frombuffer(encode(crowd.names), np.uint8)
    write_bytes(path, save(arrays))


@lru_cache(maxsize=16)
def _read_crowd(path: Path, version: int, absent: frozenset[str]) -> Crowd:
    """`version` notices a changed file."""
    try:
        arrays = load(read_bytes(path))
        names = decode(arrays["names"].tobytes(), list[str], path)
        crowd = Crowd(names, *(arrays[name] for name in _COLUMNS))
    except (SafetensorError, KeyError) as error:
        raise InputError(path, f"is not as `build` wrote it ({error}); build again") from None
    if not absent:
        return crowd
    return crowd.of_people(np.array([scene_of(name) not in absent for name in names], bool))


@dataclass(frozen=True, slots=True)
class CrowdFile:
    """It is read only when someone asks for neighbours."""

    path: Path
    absent: frozenset[str] = frozenset()  # the scenes whose people are left out

    def read(self) -> Crowd:
        if not self.path.is_file():
            cause = "is missing, so nobody knows who was there"
            raise InputError(self.path, f"{cause}; restore it, or build again with --overwrite")
        return _read_crowd(self.path, file_version(self.path), self.absent)

    def without(self, scenes: frozenset[str]) -> Self:
        # Thousands of files may share one large set.
        return replace(self, absent=self.absent | scenes if self.absent else scenes)


class CrowdFiles:
    """Finds the crowd of each item of a benchmark."""

    def __init__(self, benchmark: MotionBenchmark, part: str) -> None:
        self._folder = benchmark.folder
        self._notes = MotionNotes.of(benchmark.manifest.notes)
        self._part = part
        self._found: dict[str, CrowdFile] = {}

    def name_of(self, task: str, scene: str, recording: str) -> str:
        return crowd_name(self._notes.sources.get(task) == "driving", scene, recording)

    def of(self, item: MotionItem) -> CrowdFile | None:
        """None for a benchmark that was built without crowds, and for a participant copy."""
        if not self._notes.has_crowds:
            return None
        if item.scene not in self._found:
            name = self.name_of(item.task, item.scene, item.recording)
            path = crowd_path(self._folder, self._part, name)
            whole = crowd_path(self._folder, WHOLE, name)
            # A pruned benchmark has only that one, which gives the same pasts.
            if not path.is_file() and whole.is_file():
                path = whole
            self._found[item.scene] = CrowdFile(path)
        return self._found[item.scene]
