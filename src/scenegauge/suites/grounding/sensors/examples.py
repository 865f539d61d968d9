"""Solved queries, for whatever learns from a benchmark."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import rng_for
from scenegauge.scene.graph import SceneGraph
from scenegauge.suites.grounding.records import (
    GroundingBenchmark,
    Query,
    Truth,
    graph_of,
    position_of,
    truth_of,
)
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput
from scenegauge.suites.grounding.sensors.rule_proposer import RuleProposer
from scenegauge.suites.grounding.settings import MAX_READINGS


@dataclass(frozen=True, slots=True)
class SolvedQuery:
    scene: str
    graph: SceneGraph  # without the target
    hypothesis: Hypothesis  # the true one
    position: FloatArray


def true_hypothesis(text: str, truth: Truth) -> Hypothesis:
    return Hypothesis(text, truth.region_id, tuple(truth.anchor_ids))


def _lesson(
    graph: SceneGraph, item: Query, truth: Truth, proposer: RuleProposer
) -> Hypothesis | None:
    """What a predictor is asked. Of an everyday sentence that is one plain relation, or nothing."""
    true = true_hypothesis(item.text, truth)
    if truth.tree is None:
        return true
    question = SensorInput(graph, item.text, speaker=item.speaker or None)
    readings = proposer.resolve(question, truth.tree)
    asked = (each for each in readings if each.anchors and each.needs_predictor)
    return next((each for each in asked if each.anchors == true.anchors), None)


def has_split(benchmark: GroundingBenchmark | None, split: str) -> bool:
    if benchmark is None or benchmark.item_type is not Query:
        return False
    return benchmark.has_answers and split in benchmark.index.split.names


def examples(
    benchmark: GroundingBenchmark | None, split: str, limit: int | None, seed: int
) -> Iterator[SolvedQuery]:
    """The queries of a split, or a seeded draw of `limit` of them; those of one graph come together."""
    if benchmark is None or not has_split(benchmark, split):
        raise ScenegaugeError(
            f"this model learns from the {split!r} split of a grounding benchmark with answers, and there is none "
            "here; give a folder that `scenegauge train` wrote, or use baseline:prior"
        )
    rows = benchmark.index.rows(splits=[split])
    if limit is not None and len(rows) > limit:
        rows = np.sort(rng_for(seed, "examples", split).choice(rows, limit, replace=False))
    proposer = RuleProposer(MAX_READINGS)
    for scene, part in benchmark.index.by_scene(rows).items():
        pairs = zip(benchmark.items_at(part), benchmark.answers_at(part), strict=True)
        for item, answer in sorted(pairs, key=lambda pair: pair[0].media):
            graph = graph_of(benchmark, item)
            hypothesis = _lesson(graph, item, truth_of(answer), proposer)
            if hypothesis is not None:
                yield SolvedQuery(scene, graph, hypothesis, np.array(position_of(answer)))
