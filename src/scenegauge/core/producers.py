"""Plug-ins that fill a folder of scenes, one scene at a time: ingesters and generators."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Generic

import msgspec
from typing_extensions import TypeVar

from scenegauge.core.registry import Registry
from scenegauge.core.settings import Rules, Settings
from scenegauge.core.sources import SceneSource

S = TypeVar("S", bound=Settings, default=Settings)
SceneT = TypeVar("SceneT", default=object)


class Produced(msgspec.Struct, frozen=True):
    """What is left of one scene once its files are written."""

    scene: str
    # JSON that `finish` needs, such as the scene's entry in a shared metadata file.
    record: Any = None
    # Summed over scenes and shown to the user, such as {"frames_dropped": 4}.
    counts: dict[str, int] = {}


class Producer(ABC, Generic[S]):
    """Writes each scene's files atomically and repeatably, perhaps in another process, then the shared files."""

    name: str
    suite: str  # the suite that would naturally be built from the result

    @abstractmethod
    def settings(self, rules: Rules) -> S: ...

    def finish(self, produced: Iterable[Produced], output: Path, settings: S) -> None:
        """Write the files that span scenes. `produced` is in scene order and is read from disk on every pass."""


class Ingester(Producer[S], Generic[S, SceneT]):
    """Turns datasets of one kind of scene into a folder that `build` reads."""

    @abstractmethod
    def formats(self) -> Sequence[str]:
        """The names that `--format` accepts."""

    @abstractmethod
    def find(
        self, paths: Sequence[Path], format_name: str | None, settings: S
    ) -> Sequence[SceneSource[SceneT]]:
        """The scenes under `paths`. Empty if none of them is of this kind; an error if only some are."""

    @abstractmethod
    def ingest(self, source: SceneSource[SceneT], output: Path, settings: S) -> Produced: ...


class Generator(Producer[S]):
    """Makes scenes from a seed. Scene `index` must not depend on how many are asked for."""

    default_count: int = 10

    def check(self, settings: S) -> None:
        """Refuse, before anything is written, what would fail every scene."""

    @abstractmethod
    def generate(self, index: int, seed: int, output: Path, settings: S) -> Produced: ...


ingesters: Registry[Ingester] = Registry("kind of scene", "scenegauge.ingesters")
generators: Registry[Generator] = Registry("generator", "scenegauge.generators")
