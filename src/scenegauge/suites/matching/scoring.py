"""Outcomes of pairs, and what a report says about all of them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from scenegauge.benchmark.exhibits import Chart, Line, Metric, Summary, Table
from scenegauge.benchmark.records import Answer, Case, Outcome
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.nonrigid.matches import result_line
from scenegauge.suites.matching.coverage import CELL_PX, Cells
from scenegauge.suites.matching.metrics import Judged
from scenegauge.suites.matching.records import (
    MatchingEvidence,
    PairBenchmark,
    PairDetails,
    PairItem,
    PairPrediction,
    PairScoreSettings,
    matched_of,
)
from scenegauge.suites.matching.truth import Surface

METRICS = (
    Metric(
        "coverage",
        f"over {CELL_PX}-pixel cells of the surface that both views show, the mean share of right matches",
        bounds=(0, 1),
    ),
    Metric(
        "ms",
        "matching score: right matches for each keypoint of the view that has fewer",
        bounds=(0, 1),
    ),
    Metric("ma", "matching accuracy: the share of matches that are right", bounds=(0, 1)),
    Metric("rr", "repeatability: the share of keypoints that are detected again", bounds=(0, 1)),
    Metric(
        "rr_paired",
        "the same one to one, over the larger count: extra keypoints in one view lower it",
        bounds=(0, 1),
    ),
)
THRESHOLDS_PX = tuple(range(1, 11))
# Circles round the keypoints over the objects' area; random ones then get an rr of 0.86.
_FLOOD_COVER = 2.0
_VIEWS_HELD = 24  # a sequence has up to 20


class PairSurfaces:
    """Reads the truth of pairs, and each view of a sequence once."""

    def __init__(self, benchmark: PairBenchmark) -> None:
        self._benchmark = benchmark
        self._read = lru_cache(_VIEWS_HELD)(Surface.load)

    def of(self, item: PairItem, answer: Answer) -> tuple[Surface, Surface]:
        names = MatchingEvidence.behind(answer).surfaces
        if not names:
            raise ScenegaugeError(
                f"{item.title} cannot be scored here: its dataset came without the uv truth. Write the files for the "
                "benchmark's server with `scenegauge export RUN --to submission -o FOLDER`"
            )
        first, second = (self._read(self._benchmark.path(name)) for name in names)
        return first, second


def score_pairs(
    benchmark: PairBenchmark,
    cases: Sequence[Case[PairItem, Answer, PairPrediction]],
    settings: PairScoreSettings,
) -> Iterator[Outcome]:
    surfaces = PairSurfaces(benchmark)
    threshold_px = settings.threshold_px
    bounded = settings.bounded
    for case in cases:
        item = case.item
        (first, second) = surfaces.of(case.item, case.answer)
        as_given = Judged.of(matched_of(item, case.prediction), first, second)
        judged = as_given
        values = {}
        if bounded:
            judged = as_given.without_repeats(settings.max_per_pixel)
            values["coverage"] = Cells.of(first, second).coverage(as_given, threshold_px)
        counts = judged.counts | {"correct": judged.correct(threshold_px, bounded)}
        curve = [judged.match_scores(each, bounded) for each in THRESHOLDS_PX]
        details = PairDetails(
            position=item.position,
            counts=counts,
            flooded=counts["keypoints2"] * math.pi * threshold_px**2
            > _FLOOD_COVER * second.object_pixels,
            ms=[each["ms"] for each in curve],
            ma=[each["ma"] for each in curve],
        )
        yield Outcome(
            id=item.id,
            status=case.status,
            values=values | judged.scores(threshold_px, bounded),
            groups=(item.split, f"set/{item.dataset}"),
            stratum=item.split,
            published=as_given.scores(threshold_px, bounded=False) if bounded else None,
            reading=f"{counts['correct']} of {counts['matches']} matches on the objects are right",
            details=details.as_json(),
        )


def summarise_pairs(outcomes: Iterable[Outcome]) -> Summary:
    curves: dict[str, list[list[list[float]]]] = defaultdict(list)
    counts: dict[str, list[dict[str, int]]] = defaultdict(list)
    published: dict[str, dict[int, dict[str, float]]] = defaultdict(dict)
    flooded = 0
    for outcome in outcomes:
        details = PairDetails.of(outcome.details)
        flooded += details.flooded
        published[outcome.stratum][details.position] = outcome.published or outcome.values
        curves[outcome.stratum].append([details.ms, details.ma])
        counts[outcome.groups[1].removeprefix("set/")].append(details.counts)
    by_split = {split: np.mean(each, axis=0) for split, each in sorted(curves.items())}
    ms, ma = np.mean(list(by_split.values()), axis=0).tolist()
    means = {
        name: {key: float(np.mean([pair[key] for pair in each])) for key in each[0]}
        for name, each in counts.items()
    }
    lines = [Line("ma", THRESHOLDS_PX, ma), Line("ms", THRESHOLDS_PX, ms, dashed=True)]
    header = ["set", "keypoints, view 1", "keypoints, view 2", "with a truth", "matches", "right"]
    splits = {split: {"ms": each[0], "ma": each[1]} for split, each in by_split.items()}
    results = {
        split: result_line([pairs[k] for k in sorted(pairs)])
        for split, pairs in sorted(published.items())
    }
    notes = []
    if len(by_split) > 1:
        notes = ["The overall figures are the means of the splits' figures."]
    if flooded:
        notes.append(
            f"In {flooded:,} pairs view 2 has so many keypoints that random ones would get an rr near 1. "
            "Compare by coverage of the corrected rules, which extra keypoints leave as it is."
        )
    counted = Table(
        "On the objects, in a mean pair",
        header,
        [[name, *row.values()] for name, row in means.items()],
        "",
        1,
    )
    return Summary(
        {
            "by_threshold": {"thresholds_px": THRESHOLDS_PX, "ms": ms, "ma": ma, "splits": splits},
            "mean_counts": means,
            "result_lines": results,
            "flooded_pairs": flooded,
        },
        notes,
        [Chart("Accuracy against threshold", "threshold (px)", "share", lines)],
        [counted],
    )
