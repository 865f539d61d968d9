"""The images and masks that a finished run's method was given."""

import numpy as np

from scenegauge.benchmark.given import Caveat, Given, GivenFrame, InputReplay
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.formats.media.images import encode_image, read_color
from scenegauge.formats.nonrigid.views import read_mask
from scenegauge.suites.matching.methods.masks_only import MASK_MATCHERS
from scenegauge.suites.matching.records import PairBenchmark, PairItem, PairPrediction

_MEDIA = ("view 1", "view 2", "mask 1", "mask 2")
_MASKS_ONLY = Caveat("masks only", "This baseline is given the two masks, and never the images.")


class PairInputs(InputReplay[PairItem, PairPrediction]):
    def __init__(self, benchmark: PairBenchmark, run: RunManifest) -> None:
        self._benchmark = benchmark
        self._positions = [0, 1, 2, 3]
        kind, _, name = run.model.partition(":")
        if kind == "hf":
            self._positions = [0, 1]
        elif kind == "baseline" and name.partition("-")[0] in MASK_MATCHERS:
            self._positions = [2, 3]
            self.caveats = [_MASKS_ONLY]

    def given(self, item: PairItem, prediction: PairPrediction | None) -> Given:
        frames = [GivenFrame(_MEDIA[position], position) for position in self._positions]
        return Given(frames, [caveat.meaning for caveat in self.caveats], word="image")

    def given_image(self, item: PairItem, prediction: PairPrediction | None, place: int) -> bytes:
        position = self._positions[place]
        path = self._benchmark.path(item.media[position])
        if _MEDIA[position].startswith("view"):
            return encode_image(read_color(path), ".png")
        mask = read_mask(path).astype(np.uint8) * np.uint8(255)
        return encode_image(np.dstack([mask] * 3), ".png")
