"""Language grounding: a scene graph and a sentence go in, a distribution over the object's position comes out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenegauge.suites.grounding.api import (
        GraphObject,
        LanguageSensor,
        Mixture,
        Region,
        SceneGraph,
        load_graph,
        make_graph,
    )

__all__ = ["GraphObject", "LanguageSensor", "Mixture", "Region", "SceneGraph", "load_graph", "make_graph"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api"), name)
