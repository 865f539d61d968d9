"""Where vision features wait for the next question about their frame."""

from collections import OrderedDict
from pathlib import Path
from shutil import disk_usage
from typing import Protocol

from safetensors.torch import load_file, save_file

from scenegauge.core.limits import GIGABYTE
from scenegauge.core.notices import warn
from scenegauge.models.vlm.features import VisionFeatures

_RECENT = 64
_DISK_LEFT_FREE = GIGABYTE


class FeatureStore(Protocol):
    def get(self, key: str) -> VisionFeatures | None: ...

    def put(self, key: str, features: VisionFeatures) -> None: ...


class RecentFeatures:
    """For a run, which goes scene by scene."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, VisionFeatures] = OrderedDict()

    def get(self, key: str) -> VisionFeatures | None:
        if key in self._kept:
            self._kept.move_to_end(key)
        return self._kept.get(key)

    def put(self, key: str, features: VisionFeatures) -> None:
        if features.modality == "video":
            return  # no other set of frames could use it
        self._kept[key] = features
        if len(self._kept) > _RECENT:
            self._kept.popitem(last=False)


class FeatureFiles:
    """For training, which meets the scenes in any order. What does not fit is computed again."""

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self._folder = folder
        self._room_bytes = min(limit_bytes, disk_usage(folder).free - _DISK_LEFT_FREE)
        self._kinds: dict[str, tuple[str, bool]] = {}
        self._has_warned = limit_bytes == 0

    def get(self, key: str) -> VisionFeatures | None:
        if key not in self._kinds:
            return None
        modality, is_listed = self._kinds[key]
        stored = load_file(self._folder / key)
        return VisionFeatures(modality, [stored[str(at)] for at in range(len(stored))], is_listed)

    def put(self, key: str, features: VisionFeatures) -> None:
        if features.size_bytes > self._room_bytes:
            self._warn_once()
            return
        self._room_bytes -= features.size_bytes
        save_file({str(at): each for at, each in enumerate(features.layers)}, self._folder / key)
        self._kinds[key] = features.modality, features.is_listed

    def _warn_once(self) -> None:
        if not self._has_warned:
            warn(
                "there is no room for more vision features, so the rest are computed for each "
                "question; raise feature_cache_gb, or give TMPDIR a larger disk"
            )
        self._has_warned = True
