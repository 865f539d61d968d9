"""Pairs for training."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from scenegauge.core.errors import unknown_name
from scenegauge.core.jsonio import JsonObject
from scenegauge.formats.folders import needed
from scenegauge.formats.media.images import read_color
from scenegauge.formats.nonrigid.pairs import PAIRS, read_pairs
from scenegauge.formats.nonrigid.views import read_mask, sibling
from scenegauge.suites.matching.dense import Source, dense_correspondence


class PairDataset:
    """The pairs of one set, read on demand. It needs no torch, and serves as a dataset for its `DataLoader`.

    An element has `image1` and `image2` (RGB), `mask1`, `mask2`, `split`, and the fields of `Correspondence`.
    """

    def __init__(
        self, folder: str | PathLike[str], splits: Iterable[str] = (), source: Source = "auto"
    ) -> None:
        self._folder = Path(folder).absolute()
        self._source = source
        listed = read_pairs(needed(self._folder, "the pairs of each split", PAIRS))
        self._splits = ([splits] if isinstance(splits, str) else list(splits)) or list(listed)
        numbers: dict[str, int] = {}
        rows: list[int] = []
        for number, split in enumerate(self._splits):
            if split not in listed:
                raise unknown_name("split", split, listed)
            for pair in listed[split]:
                rows += (number, *(numbers.setdefault(path, len(numbers)) for path in pair))
        # One array, which forked workers share; millions of tuples would be copied into each.
        self._rows = np.array(rows, np.int32).reshape(-1, 3)
        self._paths = list(numbers)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> JsonObject:
        split, *images = self._rows[index].tolist()
        first, second = (self._folder / self._paths[image] for image in images)
        truth = dense_correspondence(first, second, self._source)
        return {
            "split": self._splits[split],
            "image1": read_color(first),
            "image2": read_color(second),
            "mask1": read_mask(sibling(first, "bgmask")),
            "mask2": read_mask(sibling(second, "bgmask")),
            "positions": truth.positions,
            "visible": truth.visible,
            "occluded": truth.occluded,
        }
