"""A benchmark's scenes in the VLA-3D layout, and its records as tables."""

from contextlib import ExitStack
from typing import TextIO

from scenegauge.benchmark.jobs import Exporter, ExportJob
from scenegauge.core.settings import as_recorded
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.tables.csv_table import read_table
from scenegauge.formats.vla3d.folders import GRAPH, STATEMENTS, SceneFolder
from scenegauge.formats.vla3d.graphs import write_graph_file
from scenegauge.formats.vla3d.statements import write_statements
from scenegauge.formats.vla3d.tables import write_tables
from scenegauge.scene.graph import Relations, SceneGraph
from scenegauge.suites.grounding.language.relations import scene_relations, with_ranks
from scenegauge.suites.grounding.language.statements import make_statements
from scenegauge.suites.grounding.records import Query, read_graph, truth_of, whole_graph_path
from scenegauge.suites.grounding.settings import GroundingBuildSettings


def all_relations(graph: SceneGraph, near_gap_m: float | None) -> dict[int, Relations]:
    return {
        key: with_ranks(each, graph.members[key])
        for key, each in scene_relations(graph, near_gap_m).items()
    }


def _write_vla3d(job: ExportJob) -> int:
    benchmark = job.benchmark
    settings = as_recorded(GroundingBuildSettings(), job.benchmark.manifest.settings)
    benchmark.require_answers()
    pool = read_table(benchmark.path("private/pool.csv"), ("dataset", "scene_id"))
    dataset_of = {row.text("scene_id"): row.text("dataset") or "rooms" for row in pool}
    scenes = dict.fromkeys(cases[0].item.scene for cases in job.cases())
    for scene in scenes:
        graph = read_graph(benchmark.path(whole_graph_path(scene)))
        dataset = check_scene_id(dataset_of[scene])
        folder = SceneFolder(job.output / dataset / check_scene_id(scene), dataset, scene)
        relations = all_relations(graph, settings.near_gap_m)
        write_tables(folder, graph)
        write_graph_file(folder.target(GRAPH), graph, relations)
        statements = make_statements(graph, relations, corrected=settings.statements == "corrected")
        write_statements(folder.target(STATEMENTS), graph, statements)
    return len(scenes)


def _write_records(job: ExportJob[Query]) -> int:
    job.output.mkdir(parents=True, exist_ok=True)
    job.benchmark.require_answers()
    files: dict[str, TextIO] = {}
    count = 0
    with ExitStack() as stack:
        for item, answer in ((case.item, case.answer) for case in job.each_case()):
            if item.split not in files:
                path = job.output / f"{check_scene_id(item.split)}.tsv"
                files[item.split] = stack.enter_context(
                    path.open("w", encoding="utf-8", newline="\n")
                )
            truth = truth_of(answer)
            text = item.text.replace("\t", " ").replace("\n", " ")
            anchors = ",".join(map(str, truth.anchor_ids))
            cells = (
                item.scene,
                truth.region_id,
                truth.target_id,
                anchors,
                item.task,
                truth.ambiguity,
                text,
            )
            print(*cells, sep="\t", file=files[item.split])
            count += 1
    return count


EXPORTERS = {
    "vla3d": Exporter(
        _write_vla3d,
        "tables, scene graphs and statements in the VLA-3D layout",
        takes_settings=False,
        follows_rules=False,
    ),
    "records": Exporter(
        _write_records,
        "one tab-separated file of records for each split",
        takes_settings=False,
        follows_rules=False,
    ),
}
