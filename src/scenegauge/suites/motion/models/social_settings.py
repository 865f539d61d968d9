"""The settings of `social`, which can be checked without torch."""

from typing import Annotated

from msgspec import Meta

from scenegauge.core.settings import Settings
from scenegauge.suites.motion.neighbours import MOST_NEIGHBOURS

_Share = Annotated[float, Meta(ge=0, le=1)]


class SocialSettings(Settings, frozen=True, kw_only=True):
    inputs: str = "auto"  # as for `heading`
    neighbours: Annotated[int, Meta(ge=0, le=MOST_NEIGHBOURS)] = 12  # the nearest; 0 for none
    futures: Annotated[int, Meta(ge=2, le=100)] = 20
    width: Annotated[int, Meta(ge=4, le=4096)] = 192
    depth: Annotated[int, Meta(ge=1, le=32)] = 3
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    # Futures are scaled by the person's recent step plus this length.
    least_pace_m: Annotated[float, Meta(gt=0, le=100)] = 0.2
    steps: Annotated[int, Meta(ge=1)] = 6000
    batch_size: Annotated[int, Meta(ge=1, le=65_536)] = 256
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 2e-3
    weight_decay: _Share = 0.1
    # In the loss, beside the best future's ADE: its FDE, and the first future's ADE.
    final_weight: Annotated[float, Meta(ge=0, le=100)] = 0.6
    first_weight: Annotated[float, Meta(ge=0, le=100)] = 0.5
    # How training windows are varied, unless the model knows position, goals or map.
    pace_spread: _Share = 0.25
    jitter_share: _Share = 0.3
    jitter_m: _Share = 0.05
    reversed_share: _Share = 0.0
    alone_share: _Share = 0.1
    device: str = "auto"
