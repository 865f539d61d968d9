"""Human motion prediction: a person's last positions go in, the next ones come out."""

from typing import TYPE_CHECKING

from scenegauge.core.lazy import lazy_names

if TYPE_CHECKING:
    from scenegauge.scene.floor_map import FloorMap as FloorMap
    from scenegauge.suites.motion.batches import ObservedBatch as ObservedBatch
    from scenegauge.suites.motion.dataset import MotionDataset as MotionDataset
    from scenegauge.suites.motion.dataset import collate as collate
    from scenegauge.suites.motion.futures import Futures as Futures
    from scenegauge.suites.motion.loading import load_windows as load_windows
    from scenegauge.suites.motion.metrics import ade_fde as ade_fde
    from scenegauge.suites.motion.metrics import energy_score as energy_score
    from scenegauge.suites.motion.models.cvm import constant_velocity as constant_velocity
    from scenegauge.suites.motion.models.heading import HeadingModel as HeadingModel
    from scenegauge.suites.motion.models.mlp import Mlp as Mlp
    from scenegauge.suites.motion.models.social import SocialModel as SocialModel
    from scenegauge.suites.motion.neighbours import Neighbours as Neighbours
    from scenegauge.suites.motion.scalers import Roles as Roles
    from scenegauge.suites.motion.scalers import Scaler as Scaler
    from scenegauge.suites.motion.windows import Observed as Observed
    from scenegauge.suites.motion.windows import Windows as Windows

_HOMES = {
    "FloorMap": "windows",
    "Futures": "futures",
    "HeadingModel": "models.heading",
    "Mlp": "models.mlp",
    "MotionDataset": "dataset",
    "Neighbours": "neighbours",
    "Observed": "windows",
    "ObservedBatch": "batches",
    "Roles": "scalers",
    "Scaler": "scalers",
    "SocialModel": "models.social",
    "Windows": "windows",
    "ade_fde": "metrics",
    "collate": "dataset",
    "constant_velocity": "models.cvm",
    "energy_score": "metrics",
    "load_windows": "loading",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
