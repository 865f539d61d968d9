"""Where one scene's files go in a folder of scenes."""

import re
from dataclasses import dataclass
from pathlib import Path

PUBLISHED_NAMES = {"scannetpp": "ScanNetpp", "arkitscenes": "ARkitScenes"}
DEFAULT_SPLIT = "train"


def plain(name: str) -> str:
    """A name from a file, made safe as one part of a path."""
    return re.sub(r"[^\w+.-]|^\.", "_", name)[:100]


@dataclass(frozen=True, slots=True)
class SceneLayout:
    """The published layout has a folder for the split below each kind of file, and text files of poses."""

    root: Path
    scene_id: str
    split: str | None  # None for the flat layout

    def _folder(self, kind: str) -> Path:
        if self.split:
            return self.root / kind / plain(self.split)
        return self.root / kind

    def frame(self, kind: str, frame_id: int | str, suffix: str) -> Path:
        if isinstance(frame_id, int):
            name = f"{frame_id:06d}"
        else:
            name = plain(frame_id)
        return self._folder(kind) / self.scene_id / f"{name}{suffix}"

    @property
    def video(self) -> Path:
        return self._folder("videos") / f"{self.scene_id}.mp4"

    @property
    def geometry(self) -> Path:
        return self._folder("geometry") / f"{self.scene_id}.ply"

    @property
    def intrinsics(self) -> Path:
        return self._folder("intrinsic") / f"intrinsic_depth_{self.scene_id}.txt"

    def video_path(self, dataset: str) -> str:
        """As the metadata states it: the published form starts with the dataset's folder."""
        relative = self.video.relative_to(self.root).as_posix()
        if not self.split:
            return relative
        return f"{plain(PUBLISHED_NAMES.get(dataset, dataset))}/{relative}"
