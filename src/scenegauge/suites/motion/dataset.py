"""Windows for a PyTorch `DataLoader`, which needs only `__len__` and `__getitem__`, so torch is not imported."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.suites.motion.scalers import Roles, speeds_of
from scenegauge.suites.motion.windows import Windows


class MotionDataset:
    """Items have the challenge loader's keys, over the observed steps and then the future ones.

    `roles` (fitted on the training part) adds `roles`; `reach_m` adds `trajectories_pixels` and `img`.
    """

    def __init__(
        self, windows: Windows, roles: Roles | None = None, reach_m: float | None = None
    ) -> None:
        self.windows = windows
        self.roles = roles
        self.reach_m = reach_m

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, row: int) -> dict[str, NDArray[Any]]:
        past = self.windows.past(row)
        xyz = self.windows.take([row]).xyz()[0]
        floats = {
            "trajectories": xyz,
            "speeds": speeds_of(xyz, past.step_s),
            "period": np.full(len(xyz), past.step_s),
        }
        if self.reach_m is not None:
            floats["img"] = past.map_crop(self.reach_m)
            if past.map is not None:
                floats["trajectories_pixels"] = past.map.to_pixels(xyz[:, :2])
        item: dict[str, NDArray[Any]] = {
            name: values.astype(np.float32) for name, values in floats.items()
        }
        if self.roles is not None:
            item["roles"] = np.full(len(xyz), self.roles.number(past.role), np.int64)
        return item
