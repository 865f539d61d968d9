"""`report.json`."""

import msgspec

from scenegauge.benchmark.manifests import FORMAT_VERSION
from scenegauge.benchmark.statistics import Estimate, Estimates
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.settings import Rules


class BlindFloor(Estimates, frozen=True):
    """For each figure, the best blind entrant's on the same items, and the paired gain over it."""

    gain: Estimates
    entrant: str | None = None  # that sets the headline's floor
    entrants: dict[str, float] = {}  # the headline of each


class Comparability(msgspec.Struct, frozen=True):
    compares: bool
    # Items, prompt, frames, decoding, renderer or scorer -> what differs.
    differences: dict[str, str]


class SecondReader(msgspec.Struct, frozen=True, kw_only=True):
    """What the model of `score --reader` made of the replies that the rules could not read."""

    model: str
    asked: int
    read: int
    without: Estimates | None = None  # the figures of reading in full by the rules alone
    readings: JsonObject = {}  # by item
    failures: dict[str, str] = {}  # by item; they are asked again the next time


class Report(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    suite: str
    rules: Rules
    model: str
    benchmark_id: str
    n: int
    n_benchmark: int
    # Items of the run that the benchmark has changed or dropped since, which are not scored.
    n_changed: int = 0
    partial: bool  # it covers less than every item outside the training splits
    scenes: int
    places: int | None = None  # what the intervals resample
    scorer_version: int | None = None  # the suite's; release 0.1.0 did not record it
    reader_version: int | None = None  # of the code that read the replies
    statuses: dict[str, int]
    metrics: dict[str, Estimate]
    groups: dict[str, dict[str, Estimate]]
    published: Estimates | None = None  # by the published scorer, where that differs
    # Under the corrected rules, where the published scorer read the replies and that differs.
    read_in_full: Estimates | None = None
    second_reader: SecondReader | None = None
    blind: BlindFloor | None = None
    paper: Comparability
    settings: JsonObject = {}
    notes: list[str] = []
    details: JsonObject = {}

    @property
    def other_readings(self) -> dict[str, Estimates]:
        """The figures of the same predictions read in other ways, by title."""
        readings = {"published scorer": self.published, "read in full": self.read_in_full}
        if self.second_reader:
            readings["without the second reader"] = self.second_reader.without
        return {title: figures for title, figures in readings.items() if figures is not None}
