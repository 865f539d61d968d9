"""The sizes of the model, and how each is trained."""

from typing import Annotated, Literal

from msgspec import Meta

from scenegauge.core.settings import Rules, Settings, with_changes

Count = Annotated[int, Meta(ge=1, le=65536)]
Chance = Annotated[float, Meta(ge=0, lt=1)]
Amount = Annotated[float, Meta(ge=0, le=1e6)]


class ModelSettings(Settings, frozen=True, kw_only=True):
    """The defaults are the paper's."""

    frame: Literal["region", "anchor"] = "region"  # "anchor" moves and turns with the room
    text_encoder: str = "bert"  # bert, minilm, clip, hashed, or a model's name or folder
    label_encoder: str = "clip"
    width: Count = 256
    heads: Count = 8
    feed_forward: Count = 1024
    object_layers: Annotated[int, Meta(ge=0, le=64)] = 3
    fusion_layers: Annotated[int, Meta(ge=1, le=64)] = 3
    pair_width: Count = 64
    components: Annotated[int, Meta(ge=1, le=16)] = 1
    max_objects: Annotated[int, Meta(ge=2, le=4096)] = 150
    dropout: Chance = 0.3
    epochs: Count = 50
    batch_size: Count = 256
    learning_rate: Amount = 1e-4
    weight_decay: Amount = 0.01
    warmup_steps: Annotated[int, Meta(ge=0)] = 500
    hide_objects: Chance = 0.3
    jitter: Amount = 0.05  # of object centres, in the frame's units
    distance_weight: Amount = 1.0
    nees_weight: Amount = 0.1
    max_queries: Annotated[int, Meta(ge=1)] | None = None
    # "rooms": a part of the training rooms picks the epoch and scales the spread; "val_seen" only picks the epoch.
    validation: Literal["val_seen", "rooms"] = "val_seen"
    threads: Annotated[int, Meta(ge=1, le=256)] = 1
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")


_CORRECTED = {
    "frame": "anchor",
    "components": 4,
    "validation": "rooms",
    "jitter": 0.02,
    "nees_weight": 0.0,
}
_SMALL = {
    "text_encoder": "minilm",
    "label_encoder": "minilm",
    "width": 64,
    "heads": 4,
    "feed_forward": 128,
    "object_layers": 1,
    "fusion_layers": 2,
    "pair_width": 16,
    "max_objects": 16,
    "dropout": 0.1,
    "epochs": 12,
    "batch_size": 128,
    "learning_rate": 2e-3,
    "weight_decay": 0.1,
    "warmup_steps": 50,
    "hide_objects": 0.15,
    "max_queries": 30_000,
}
_BY_RULES: dict[Rules, dict[str, object]] = {"corrected": _CORRECTED, "published": {}}
_BY_SIZE: dict[str, dict[str, object]] = {"lsm-small": _SMALL, "lsm": {}}
SIZES = tuple(_BY_SIZE)


def model_settings(size: str, rules: Rules) -> ModelSettings:
    changes = _BY_RULES[rules] | _BY_SIZE[size]
    return with_changes(ModelSettings(), changes)
