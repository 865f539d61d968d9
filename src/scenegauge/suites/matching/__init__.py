"""Nonrigid matching: two views of deformed objects go in, keypoints and matches come out."""

from typing import TYPE_CHECKING

from scenegauge.core.lazy import lazy_names

if TYPE_CHECKING:
    from scenegauge.suites.matching.dataset import PairDataset as PairDataset
    from scenegauge.suites.matching.dense import Correspondence as Correspondence
    from scenegauge.suites.matching.dense import dense_correspondence as dense_correspondence
    from scenegauge.suites.matching.loops import eval_loop as eval_loop
    from scenegauge.suites.matching.loops import eval_loop_cached as eval_loop_cached
    from scenegauge.suites.matching.samples import load_benchmark as load_benchmark
    from scenegauge.suites.matching.samples import load_sample as load_sample

_HOMES = {
    "Correspondence": "dense",
    "PairDataset": "dataset",
    "dense_correspondence": "dense",
    "eval_loop": "loops",
    "eval_loop_cached": "loops",
    "load_benchmark": "samples",
    "load_sample": "samples",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
