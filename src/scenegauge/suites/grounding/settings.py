"""The named sets of settings."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from scenegauge.benchmark.predictor import ModelSpec, RunSettings
from scenegauge.core.settings import Rules, Settings, with_changes

MAX_READINGS = 256  # of one sentence
Share = Annotated[float, Meta(ge=0, lt=1)]
Names = list[str | int] | str | int  # some scenes are named by a number


class LanguageSettings(Settings, frozen=True, kw_only=True):
    """From a scene to sentences."""

    # "published": a scene's statements file, or the first edition's rules where there is none.
    statements: Literal["corrected", "published"] = "corrected"
    # None: 1% of the room's volume, between centres.
    near_gap_m: Annotated[float, Meta(ge=0, le=100)] | None = 0.5
    sentences: Literal["clean", "published"] = "clean"
    ambiguity: Literal["description", "published"] = "description"
    repair_labels: bool = True
    # "near", "next to", "beside" ... as a query each, rather than one drawn per fact.
    all_phrases: bool = False
    datasets: Names = []  # empty: all
    scenes: Names = []


class GroundingBuildSettings(LanguageSettings, frozen=True, kw_only=True):
    split_by: Literal["place", "scan"] = "place"  # "scan" is the canonical split
    unseen_share: Share = 0.05
    seen_share: Share = 0.05
    unseen: Names = []  # scenes, places or datasets to hold out, in place of a draw
    places_file: str | None = None  # which scans show one place
    pool_file: str | None = None  # the folders that there should be
    sample: Literal["all", "table1", "figure3"] = "all"


Form = Literal["scaffolded", "rescaled", "rescaled-per-axis", "in-context", "end-to-end", "vlm"]


class SensorSettings(RunSettings, frozen=True, kw_only=True):
    proposer: Literal["rules", "oracle", "llm"] = "rules"
    proposer_model: str | None = None  # None: the model under test, which must then be a chat model
    # What the llm proposer is asked for: the sentence's tree, or the paper's list of anchors.
    proposal: Literal["tree", "anchors"] = "tree"
    max_hypotheses: Annotated[int, Meta(ge=1, le=MAX_READINGS)] = 64  # for one tree
    form: Form = "scaffolded"  # how a chat model is asked
    cache_folder: str | None = None  # replies that runs may share; None: one inside the run
    offline: bool = False  # a reply that is not in the cache stops the run
    formerly: ClassVar[Mapping[str, object]] = {"proposal": "anchors"}

    def further_models(self) -> dict[str, ModelSpec]:
        proposer = {}
        if self.proposer_model:
            proposer = {"proposer_model": ModelSpec.parse(self.proposer_model)}
        return super().further_models() | proposer


def published_language() -> dict[str, object]:
    named = dict.fromkeys(("statements", "sentences", "ambiguity"), "published")
    return {**named, "near_gap_m": None, "repair_labels": False, "all_phrases": True}


BUILD_SETTINGS: dict[Rules, GroundingBuildSettings] = {
    "corrected": GroundingBuildSettings(),
    "published": with_changes(GroundingBuildSettings(split_by="scan"), published_language()),
}


SENSOR_SETTINGS: dict[Rules, SensorSettings] = {
    "corrected": SensorSettings(),
    "published": SensorSettings(proposer="oracle", proposal="anchors"),
}
SEEDS: dict[Rules, int] = {"corrected": 0, "published": 42}  # the second gives the canonical split


def names_in(setting: Names) -> list[str]:
    """A list of names, which on the command line is easier to write with commas."""
    names = map(str, setting) if isinstance(setting, list) else str(setting).split(",")
    return [name.strip() for name in names if name.strip()]
