"""Language grounding: a scene graph and a sentence go in, a distribution over the object's position comes out."""

from typing import TYPE_CHECKING

from scenegauge.core.lazy import lazy_names

if TYPE_CHECKING:
    from scenegauge.suites.grounding.api import (
        GraphObject,
        LanguageSensor,
        Mixture,
        Region,
        SceneGraph,
        Speaker,
        load_graph,
        make_graph,
    )
    from scenegauge.suites.grounding.loop.live import LiveBelief

__all__ = [
    "GraphObject",
    "LanguageSensor",
    "LiveBelief",
    "Mixture",
    "Region",
    "SceneGraph",
    "Speaker",
    "load_graph",
    "make_graph",
]
__getattr__ = lazy_names(__name__, dict.fromkeys(__all__, "api") | {"LiveBelief": "loop.live"})
