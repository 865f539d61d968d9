"""Building a benchmark: records from each scene, one split over all of them, and a graph for each target."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec import UNSET

from scenegauge.benchmark.jobs import BuildJob, Pool, Selection
from scenegauge.benchmark.records import Answer, Candidate, Skip
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.seeding import digest_of
from scenegauge.core.sources import SceneSource
from scenegauge.formats.tables.csv_table import write_table
from scenegauge.suites.grounding.everyday.tasks import EVERYDAY_TASKS, everyday_records
from scenegauge.suites.grounding.facts import listed_records, scene_records
from scenegauge.suites.grounding.records import (
    GroundingNotes,
    PoolSummary,
    Query,
    RecordHints,
    Truth,
    read_graph,
    truth_of,
    whole_graph_path,
    write_graph,
)
from scenegauge.suites.grounding.settings import GroundingBuildSettings
from scenegauge.suites.grounding.sources import Scene, check_choice, find_sources, is_chosen
from scenegauge.suites.grounding.splits import pool as pools
from scenegauge.suites.grounding.splits.canonical import LEFT_OUT, SPLITS, shuffled
from scenegauge.suites.grounding.splits.selection import split_records, write_index

Job = BuildJob[GroundingBuildSettings]
Made = Candidate[Query, Answer]


def find_scenes(inputs: Sequence[Path], job: Job) -> list[SceneSource[Scene]]:
    settings = job.settings
    is_canonical = settings.split_by == "scan" or settings.sample != "all"
    if is_canonical and (asked := sorted(EVERYDAY_TASKS.keys() & set(job.tasks))):
        raise ScenegaugeError(
            f"the canonical split and its samples have no {asked[0]} task; "
            "build it with split_by=place and sample=all"
        )
    found = find_sources(inputs, job.scratch, settings.places_file)
    check_choice([entry for entry, _ in found], settings)
    sources = [source for _, source in found]
    if settings.split_by == "place":
        return sources
    if settings.unseen:
        raise ScenegaugeError(
            "the canonical split draws its own unseen scenes; `unseen` needs split_by=place"
        )
    return shuffled(sources, random.Random(job.seed))


def candidates(source: SceneSource[Scene], job: Job) -> Iterator[Made | Skip]:
    scene = source.load()
    # Before reading: a broken scene counts too.
    write_json(job.scratch / "pool" / f"{source.id}.json", scene.entry)
    graph = scene.graph
    everything = scene_records(scene, job.settings, job.seed)
    everything += everyday_records(graph, job.tasks, job.settings.near_gap_m, job.seed)
    records = listed_records(everything, graph, job.settings.repair_labels)
    write_index(job.scratch, source.id, records, job.seed)
    if not is_chosen(scene.entry, job.settings):
        yield Skip("scene_not_chosen", count=len(records))
        return
    if not graph.objects:
        yield Skip("scene_has_no_objects")
    if len(records) < len(everything):
        yield Skip("class_not_listed", count=len(everything) - len(records))
    write_graph(job.scratch / whole_graph_path(source.id), graph)
    repeats: dict[str, int] = {}
    targets = {record.target: graph.object_by_id[record.target] for record in records}
    boxes = {key: thing.bounds().tolist() for key, thing in targets.items()}
    graphs = {
        key: f"media/{source.id}/{digest_of('graph', source.id, key, length=12)}.json.gz"
        for key in targets
    }
    for row, record in enumerate(records):
        key = digest_of(source.id, record.target, record.anchors, record.text, length=12)
        repeats[key] = repeats.get(key, 0) + 1
        name = f"{source.id}-{key}" + (f"-{repeats[key]}" if repeats[key] > 1 else "")
        item = Query(
            id=name,
            scene=source.id,
            task=record.relation,
            media=[graphs[record.target]],
            text=record.text,
            speaker=record.speaker or UNSET,
        )
        truth = Truth(
            target_id=record.target,
            target_label=targets[record.target].semantic_label.lower(),
            anchor_ids=list(record.anchors),
            region_id=record.region,
            ambiguity=record.ambiguity,
            box=boxes[record.target],
            tree=record.tree,
        )
        answer = Answer(id=name, answer=targets[record.target].center, evidence=truth.as_json())
        yield Candidate(item, answer, RecordHints(row=row).as_json())


def select(pool: Pool[Query, Answer], job: Job) -> Selection:
    entries = [
        read_typed(job.scratch / "pool" / f"{name}.json", pools.PoolEntry)
        for name in (*pool.places, *pool.failed)
    ]
    entries.sort(key=pools.PoolEntry.rank)
    if job.settings.pool_file:
        pools.check_pool(entries, Path(job.settings.pool_file))
    split = split_records(entries, pool.places, job.scratch, job.settings, job.seed)
    if job.settings.split_by == "scan":
        pools.warn_if_not_published(entries)
        pools.warn_of_unread(list(pool.failed))
    for scene in pool.places:
        write_json(job.scratch / "rank" / f"{scene}.json", np.argsort(split[scene].order), indent=0)
    selection = Selection()
    for task in pool.counts:
        codes = np.fromiter(
            (
                split[made.item.scene].codes[RecordHints.of(made.hints).row]
                for made in pool.read(task)
            ),
            np.int8,
        )
        selection.splits[task] = [SPLITS[code] for code in codes.tolist()]
        selection.keep[task] = codes != LEFT_OUT
        left_out = int(np.sum(codes == LEFT_OUT))
        if left_out:
            selection.skipped[task, "not_in_sample"] = left_out
    rows = ((entry.dataset, entry.id, entry.place or "") for entry in entries)
    write_table(job.output / pools.POOL_FILE, ("dataset", "scene_id", "place"), rows)
    whole = pools.is_published_pool(entries) and len(pool.places) == len(entries)
    public = any(entry.dataset in pools.PUBLISHED_FOLDERS for entry in entries)
    selection.public_notes = GroundingNotes(
        pool=PoolSummary(scenes=len(entries), is_published=whole, has_public_scenes=public)
    ).as_json()
    return selection


def finish_scene(source: SceneSource[Scene], kept: list[Made], job: Job) -> list[Made]:
    if not kept:
        return kept
    graph = read_graph(job.scratch / whole_graph_path(source.id))
    write_graph(job.output / whole_graph_path(source.id), graph)
    for path, target in {
        made.item.media[0]: truth_of(made.answer).target_id for made in kept
    }.items():
        write_graph(job.output / path, graph.without(target))
    rank = read_typed(job.scratch / "rank" / f"{source.id}.json", list[int])
    return sorted(kept, key=lambda made: rank[RecordHints.of(made.hints).row])
