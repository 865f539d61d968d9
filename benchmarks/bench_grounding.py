"""Relations against plain NumPy and Shapely, and the memory of a build with as many records as VLA-3D has."""

from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SAMPLES, Figure, command_usage, cpu_seconds, show
from plain_grounding import as_facts, plain_relations

from scenegauge.core.jsonio import read_json
from scenegauge.formats.vla3d.folders import STATEMENTS, SceneFolder, find_scene_folders
from scenegauge.formats.vla3d.statements import write_statements
from scenegauge.formats.vla3d.tables import read_tables, write_tables
from scenegauge.scene.graph import GraphObject, Mention, SceneGraph, Statement, fitted_region
from scenegauge.suites.grounding.language.relations import region_relations

RECORDS_PER_SCENE = 4000


def relations_figure():
    graphs = [read_tables(folder) for folder in find_scene_folders(SAMPLES / "grounding" / "vla3d")]
    rooms = [(graph.members[region.id], region) for graph in graphs for region in graph.regions]
    for objects, region in rooms:
        assert as_facts(region_relations(objects, region, None)) == plain_relations(objects, region)
    ours = cpu_seconds(lambda: [region_relations(*room, None) for room in rooms])
    plain = cpu_seconds(lambda: [plain_relations(*room) for room in rooms], repeats=1)
    what = "Kernel: the relations of the four VLA-3D sample scenes, once loaded"
    return Figure(
        what,
        f"{ours:.3f} s",
        f"NumPy and Shapely, with the same relations: {plain:.2f} s",
        f"{plain / ours:.0f}x",
        "5x",
        plain > 5 * ours,
    )


def _write_root(root, scenes):
    """One scene's files, linked under many names."""
    things = [GraphObject(id=n, label="chair", nyu40_label="chair", center=(n, 0, 0), size=(1, 1, 1)) for n in range(4)]
    graph, first = SceneGraph(objects=tuple(things), regions=(fitted_region(things),)), SceneFolder(root, "", "first")
    said = [
        Statement(f"the chair that is near the chair {n}", 0, "near", Mention(n % 4), (Mention((n + 1) % 4),))
        for n in range(RECORDS_PER_SCENE)
    ]
    write_tables(first, graph)
    write_statements(first.target(STATEMENTS), graph, said)
    for number in range(scenes):
        (folder := root / "Unity" / f"s{number}").mkdir(parents=True)
        for file in root.glob("first_*"):
            (folder / file.name.replace("first", folder.name)).symlink_to(file)
    return root / "Unity"


def _build(scenes):
    with TemporaryDirectory() as scratch:
        root, bench = _write_root(Path(scratch, "root"), scenes), Path(scratch, "bench")
        usage = command_usage("build", "grounding", root, "-o", bench, "--rules=published")
        assert read_json(bench / "benchmark.json")["counts"]["items"] == scenes * RECORDS_PER_SCENE
        return usage


def split_figure():
    small, large = _build(4), _build(400)
    bytes_each = (large.peak_mb - small.peak_mb) * 2**20 / (396 * RECORDS_PER_SCENE)
    return Figure(
        "Peak memory of `build grounding` and its canonical split: 1.6 million records in 400 copies of a small scene",
        f"{large.peak_mb:.0f} MB, {large.cpu_s:.0f} s",
        f"16,000 records: {small.peak_mb:.0f} MB",
        f"{bytes_each:.0f} bytes a record",
        "one scene plus an index (under 200 bytes a record)",
        bytes_each < 200,
    )


def figures():
    yield relations_figure()
    yield split_figure()


if __name__ == "__main__":
    show(figures())
