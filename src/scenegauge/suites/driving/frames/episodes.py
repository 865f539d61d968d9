"""Any driving input as a series of frames."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import cast

from scenegauge.core.errors import InputError
from scenegauge.core.sources import SceneSource
from scenegauge.formats.driving.street_episodes import StoredEpisode
from scenegauge.formats.driving.traffic_inputs import FORMATS, StreetScene, find_street_inputs
from scenegauge.scene.street_graph import StreetFrame
from scenegauge.scene.street_photos import StreetRecording
from scenegauge.scene.traffic import Scenario
from scenegauge.suites.driving.frames.photographed import photographed_frames
from scenegauge.suites.driving.frames.rendered import frame_steps, rendered_frames, twin_frames
from scenegauge.suites.driving.frames.settings import FrameSettings

# As `build` names a twin, and as `ingest` does, with its first and last frame.
_TWIN_NAME = re.compile(r"(.+)_twin(_\d+_\d+)?")


def photographs_of(name: str) -> str | None:
    """The scene whose twin would have this name."""
    match = _TWIN_NAME.fullmatch(name)
    if match is None:
        return None
    return match[1] + (match[2] or "")


@dataclass(frozen=True, slots=True)
class Twin:
    recording: StreetRecording
    mapped: Scenario | None


@dataclass(frozen=True, slots=True)
class StreetEpisode:
    name: str
    index: int  # the first number of its frame ids
    scene: StreetScene | Twin
    # What was repaired or left out; grows as frames are read.
    notes: Counter[str] = field(default_factory=Counter)
    # Of photographs, their twin; of a twin, its photographs.
    partner: Callable[[], "StreetEpisode"] | None = None

    def frames(
        self, settings: FrameSettings, only: Collection[int] | None = None
    ) -> Iterator[StreetFrame]:
        """Every frame, or those with the given numbers."""
        scene = self.scene
        if isinstance(scene, Scenario):
            frames = rendered_frames(scene, settings, only)
        elif isinstance(scene, StreetRecording):
            frames = photographed_frames(scene, settings, self.notes)
        elif isinstance(scene, Twin):
            frames = twin_frames(scene.recording, scene.mapped, settings)
        else:
            frames = scene.frames(settings.views, self.notes)
        return (frame for frame in frames if only is None or frame.number in only)

    def folder_name(self, settings: FrameSettings) -> str:
        """`<name>_<first frame>_<last frame>`."""
        scene = self.scene.recording if isinstance(self.scene, Twin) else self.scene
        if isinstance(scene, StoredEpisode):
            return self.name
        if isinstance(scene, Scenario):
            numbers = frame_steps(scene, settings)
        else:
            numbers = list(range(len(scene.key_frames)))
        if not numbers:
            raise InputError(self.name, "the ego is not valid at any of the chosen steps")
        return f"{self.name}_{numbers[0]}_{numbers[-1]}"


def _episode(source: SceneSource[StreetScene], index: int) -> StreetEpisode:
    scene = source.load()
    if isinstance(scene, StoredEpisode):
        notes = Counter[str]()
    else:
        notes = Counter(scene.notes)
    return StreetEpisode(
        source.id, scene.index if isinstance(scene, StreetRecording) else index, scene, notes
    )


def _twin(
    source: SceneSource[StreetRecording], mapped: SceneSource[Scenario] | None
) -> StreetEpisode:
    recording = source.load()
    return StreetEpisode(
        f"{source.id}_twin", recording.index, Twin(recording, mapped.load() if mapped else None)
    )


def find_episodes(
    paths: Sequence[Path], settings: FrameSettings, formats: Collection[str] = FORMATS
) -> list[SceneSource[StreetEpisode]]:
    inputs = find_street_inputs(paths, formats)
    maps = {
        found.source.place: found.source
        for found in reversed(inputs)
        if found.format == "scenarionet"
    }
    sources = []
    for index, found in enumerate(inputs):
        source = found.source
        sources.append(
            SceneSource(
                source.id,
                partial(_episode, source, index),
                source.files,
                source.place,
                source.more_files,
            )
        )
        if settings.twins and found.format == "nuscenes":
            mapped = cast(SceneSource[Scenario] | None, maps.get(source.place))
            twin = partial(_twin, cast(SceneSource[StreetRecording], source), mapped)
            files = source.files + (mapped.files if mapped else ())
            sources.append(
                SceneSource(f"{source.id}_twin", twin, files, source.place, source.more_files)
            )
    return sources


def _with_partner(
    source: SceneSource[StreetEpisode], partner: SceneSource[StreetEpisode]
) -> StreetEpisode:
    return replace(source.load(), partner=partner.load)


def in_pairs(sources: Sequence[SceneSource[StreetEpisode]]) -> list[SceneSource[StreetEpisode]]:
    """Photographs and their twin each know the other, and depend on its files."""
    by_name = {source.id: source for source in sources}
    for twin in sources:
        photographs = by_name.get(photographs_of(twin.id) or "")
        if photographs is None:
            continue
        files = tuple(dict.fromkeys(photographs.files + twin.files))
        for own, other in ((twin, photographs), (photographs, twin)):
            load = partial(_with_partner, own, other)
            by_name[own.id] = replace(own, load=load, files=files, place=photographs.place)
    return list(by_name.values())
