"""The records of a grounding benchmark, and the graph files that they name."""

import gzip
from functools import lru_cache
from pathlib import Path
from typing import Annotated

import msgspec

from scenegauge.benchmark.folder import ANSWERS, Benchmark
from scenegauge.benchmark.manifests import BenchmarkNotes
from scenegauge.benchmark.records import Answer, Evidence, Item, Prediction
from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError
from scenegauge.core.files import file_version
from scenegauge.core.jsonio import JsonRecord, convert, encode, read_typed
from scenegauge.scene.graph import SceneGraph, Vector
from scenegauge.suites.grounding.places.viewpoints import Speaker
from scenegauge.suites.grounding.sentences.tree import ParsedSentence

TRAIN = "train"
VAL_SEEN = "val_seen"
VAL_UNSEEN = "val_unseen"
CALIBRATION = "calibration"


class Query(Item, frozen=True, kw_only=True):
    """`media` starts with the scene graph, from which the target has been taken."""

    text: str
    speaker: Speaker | msgspec.UnsetType = msgspec.UNSET


class Located(Prediction, frozen=True, kw_only=True):
    weights: list[float] = []
    means: list[list[float]] = []
    covariances: list[list[list[float]]] = []
    # Of each hypothesis; None for a model without a proposer.
    anchors: list[list[int]] | None = None
    fallbacks: list[str] = []  # one entry each time that a reply had to be repaired or replaced
    unread: list[str] | msgspec.UnsetType = msgspec.UNSET  # the words that could not be used


class Truth(Evidence, frozen=True, kw_only=True):
    """The evidence of an answer."""

    target_id: int
    target_label: str
    anchor_ids: list[int]
    region_id: int
    ambiguity: int
    # Least and greatest corner.
    box: Annotated[list[Vector], msgspec.Meta(min_length=2, max_length=2)]
    tree: ParsedSentence | None = None  # of an everyday sentence


class RecordHints(JsonRecord, frozen=True, kw_only=True):
    row: int  # among its scene's records


class QueryDetails(JsonRecord, frozen=True, kw_only=True):
    """The `details` of an outcome."""

    fallbacks: list[str] = []
    unread: list[str] = []


class PoolSummary(msgspec.Struct, frozen=True, kw_only=True):
    scenes: int = 0
    is_published: bool = False  # it is the whole of VLA-3D
    has_public_scenes: bool = False


class GroundingNotes(BenchmarkNotes, frozen=True, kw_only=True):
    pool: PoolSummary = PoolSummary()


GroundingBenchmark = Benchmark[Query, Answer]


def truth_of(answer: Answer) -> Truth:
    return Truth.behind(answer)


def position_of(answer: Answer) -> Vector:
    return convert(answer.answer, tuple[float, float, float], ANSWERS, f"the answer to {answer.id}")


def whole_graph_path(scene: str) -> str:
    return f"private/graphs/{scene}.json.gz"


def write_graph(path: Path, graph: SceneGraph) -> None:
    write_bytes(path, gzip.compress(encode(graph), compresslevel=3, mtime=0))


@lru_cache(maxsize=16)
def _read_graph(path: Path, _changed_ns: int) -> SceneGraph:
    return read_typed(path, SceneGraph)


def read_graph(path: Path) -> SceneGraph:
    return _read_graph(path, file_version(path))


def graph_of(benchmark: Benchmark, item: Item) -> SceneGraph:
    if not item.media:
        raise InputError(
            benchmark.folder / "items.jsonl", "names no scene graph in its media", item.id
        )
    return read_graph(benchmark.path(item.media[0]))
