"""Nonrigid matching: two views of deformed objects go in, keypoints and matches come out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenegauge.suites.matching.dense import Correspondence, dense_correspondence
    from scenegauge.suites.matching.loops import eval_loop, eval_loop_cached
    from scenegauge.suites.matching.samples import load_benchmark, load_sample
    from scenegauge.suites.matching.training import PairDataset

__all__ = [
    "Correspondence",
    "PairDataset",
    "dense_correspondence",
    "eval_loop",
    "eval_loop_cached",
    "load_benchmark",
    "load_sample",
]
_HOMES = dict(zip(__all__, ("dense", "training", "dense", "loops", "loops", "samples", "samples"), strict=True))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
