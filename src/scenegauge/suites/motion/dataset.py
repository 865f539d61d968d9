"""Windows for a PyTorch `DataLoader`, which needs only `__len__` and `__getitem__`, and a function to batch them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.extras import require
from scenegauge.suites.motion.neighbours import MOST_NEIGHBOURS, Neighbours
from scenegauge.suites.motion.scalers import Roles, speeds_of
from scenegauge.suites.motion.windows import Windows


class MotionDataset:
    """Items have the challenge loader's keys, over the observed steps and then the future ones.

    `roles` (fitted on the training part) adds `roles`; `reach_m` adds `trajectories_pixels` and `img`.
    `neighbours`, the most that an item may have, adds `neighbours`, `neighbours_valid` and `neighbours_known`; their
    number differs from item to item, so batches need `collate`.
    """

    def __init__(
        self,
        windows: Windows,
        roles: Roles | None = None,
        reach_m: float | None = None,
        neighbours: int = 0,
    ) -> None:
        if not 0 <= neighbours <= MOST_NEIGHBOURS:
            raise ValueError(f"neighbours must be from 0 to {MOST_NEIGHBOURS}, not {neighbours}")
        self.windows = windows
        self.roles = roles
        self.reach_m = reach_m
        self.neighbours = neighbours

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, row: int) -> dict[str, NDArray[Any]]:
        window = self.windows.take([row])
        (past,) = window.pasts(self.neighbours)
        xyz = window.xyz()[0]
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
        if self.neighbours:
            item["neighbours"] = past.neighbours.xy.astype(np.float32)
            item["neighbours_valid"] = past.neighbours.valid
            item["neighbours_known"] = np.array(past.neighbours.known)
        return item


def collate(items: Sequence[Mapping[str, NDArray[Any]]]) -> dict[str, Any]:
    """The `collate_fn` for a `MotionDataset`: tensors, with neighbours padded to the most in the batch."""
    torch = require("torch", "torch")
    arrays = {}
    if "neighbours" in items[0]:
        each = [Neighbours(item["neighbours"], item["neighbours_valid"]) for item in items]
        padded = Neighbours.stacked(each)
        arrays = {"neighbours": padded.xy.astype(np.float32), "neighbours_valid": padded.valid}
    for name in items[0].keys() - arrays.keys():
        arrays[name] = np.stack([item[name] for item in items])
    return {name: torch.from_numpy(arrays[name]) for name in items[0]}
