"""`ingest` for driving logs: episode folders in the published layout."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.core.producers import Ingester, Produced
from scenegauge.core.settings import Rules, with_changes
from scenegauge.core.sources import SceneSource
from scenegauge.formats.driving.traffic_inputs import FORMATS
from scenegauge.suites.driving.frames.settings import FRAME_CHANGES, FrameSettings

if TYPE_CHECKING:
    from scenegauge.suites.driving.frames.episodes import StreetEpisode


class IngestSettings(FrameSettings, frozen=True, kw_only=True):
    # Depth, semantic, chase and top-down images, and a twin's photograph.
    further_images: bool = True


class StreetIngester(Ingester[IngestSettings, "StreetEpisode"]):
    name = "streets"
    suite = "driving"

    def settings(self, rules: Rules) -> IngestSettings:
        return with_changes(IngestSettings(), FRAME_CHANGES[rules])

    def formats(self) -> Sequence[str]:
        return FORMATS

    def find(
        self, paths: Sequence[Path], format_name: str | None, settings: IngestSettings
    ) -> "Sequence[SceneSource[StreetEpisode]]":
        from scenegauge.suites.driving.frames.episodes import find_episodes

        return find_episodes(paths, settings, (format_name,) if format_name else FORMATS)

    def ingest(
        self, source: "SceneSource[StreetEpisode]", output: Path, settings: IngestSettings
    ) -> Produced:
        from scenegauge.formats.driving.street_episodes import write_frame
        from scenegauge.suites.driving.frames.nodes import with_collisions

        episode = source.load()
        frames = 0
        visible = 0
        name = episode.folder_name(settings)
        with atomic_path(output / name) as folder:
            for frame in episode.frames(settings):
                further = frame.further_images() if settings.further_images else {}
                complete = replace(frame, graph=with_collisions(frame.graph))
                write_frame(
                    folder / f"{episode.index}_{frame.number}", complete, source.id, further
                )
                frames = frames + 1
                visible = visible + sum(node.visible for node in frame.graph.objects)
            if not frames:
                raise InputError(
                    source.id, f"has no image of the view {' or '.join(settings.views)} on disk"
                )
        return Produced(
            name, counts={"frames": frames, "visible_objects": visible, **episode.notes}
        )
