"""Spatial benchmarks and training data from annotated 3D scenes.

Each command is a function of the same name here. They load on first use, so that `--help` stays quick.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from scenegauge.core.garbage_collection import loading
from scenegauge.core.moved_modules import MovedModules

if TYPE_CHECKING:
    from scenegauge.benchmark.suite import open_benchmark
    from scenegauge.core.errors import InputError, ScenegaugeError
    from scenegauge.pipeline.audit import audit
    from scenegauge.pipeline.build import build
    from scenegauge.pipeline.compare import compare
    from scenegauge.pipeline.demo import demo
    from scenegauge.pipeline.export import export
    from scenegauge.pipeline.importing import import_benchmark
    from scenegauge.pipeline.produce import ingest, synth
    from scenegauge.pipeline.run import run
    from scenegauge.pipeline.score import score
    from scenegauge.pipeline.train import train
    from scenegauge.questions.rewards import format_reward, reward
    from scenegauge.web import serve, submit, view

__all__ = [
    "InputError",
    "ScenegaugeError",
    "audit",
    "build",
    "compare",
    "demo",
    "export",
    "format_reward",
    "import_benchmark",
    "ingest",
    "open_benchmark",
    "reward",
    "run",
    "score",
    "serve",
    "submit",
    "synth",
    "train",
    "view",
]

sys.meta_path.append(MovedModules())
_HOMES = {
    "InputError": "core.errors",
    "ScenegaugeError": "core.errors",
    "format_reward": "questions.rewards",
    "import_benchmark": "pipeline.importing",
    "ingest": "pipeline.produce",
    "open_benchmark": "benchmark.suite",
    "reward": "questions.rewards",
    "serve": "web",
    "submit": "web",
    "synth": "pipeline.produce",
    "view": "web",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("scenegauge.core.release").VERSION
    if name not in __all__:
        raise AttributeError(f"module 'scenegauge' has no attribute {name!r}")
    home = _HOMES.get(name, f"pipeline.{name}")
    with loading():
        return getattr(importlib.import_module(f"scenegauge.{home}"), name)


def __dir__() -> list[str]:
    return list(__all__)
