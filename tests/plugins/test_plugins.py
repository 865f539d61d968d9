import importlib
import math
import re

import pytest

import scenegauge
from scenegauge.core.moved_modules import MOVED
from scenegauge.plugins import Draft, Exporter, Recomputed, Skip, Task, driving, exporters
from tests.conftest import ROOT
from tests.suites.driving.helpers import SMALL
from tests.suites.indoor.helpers import lines


@pytest.mark.parametrize("module", ["", ".indoor", ".driving", ".scenes"])
def test_every_public_name_is_in_the_guide(module):
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/plugins.md").read_text()))
    assert set(importlib.import_module(f"scenegauge.plugins{module}").__all__) - documented == set()


@pytest.mark.parametrize(("old", "new"), MOVED.items())
def test_a_moved_module_keeps_its_old_name(old, new):
    assert importlib.import_module(f"scenegauge.{old}") is importlib.import_module(f"scenegauge.{new}")


def test_an_exporter_gets_only_the_split_that_was_asked_for(paper_scenes, tmp_path, own_plugins):
    def write_ids(job):
        ids = [case.item.id for case in job.each_case()]
        assert ids == [item.id for item in job.benchmark.items()] == [item.id for item, _ in job.benchmark.pairs()]
        job.output.write_text("\n".join(ids))
        return len(ids)

    exporters.add("ids", Exporter(write_ids, "one id to a line"))
    exporters.add("paths", Exporter(write_ids, "for another suite", suites=["motion"]))
    bench = tmp_path / "bench"
    scenegauge.build("indoor", paper_scenes, bench, per_scene=1, split={"train": 0.5, "test": 0.5}, workers=1)
    scenegauge.export(bench, "ids", tmp_path / "ids.txt", split="train")
    items = lines(bench / "items.jsonl")
    wanted = [item["id"] for item in items if item["split"] == "train"]
    assert (tmp_path / "ids.txt").read_text().split("\n") == wanted
    assert 0 < len(wanted) < len(items)
    with pytest.raises(scenegauge.ScenegaugeError, match="takes motion"):
        scenegauge.export(bench, "paths", tmp_path / "paths.txt")


@pytest.mark.parametrize("error_m", [0, 5])
def test_a_driving_task_is_built_scored_and_checked_by_its_own_check(error_m, tmp_path, own_plugins):
    def ask(street, rng, budget):
        yield Skip("no_object")
        for (thing,) in street.groups(1, rng):
            yield Draft(round(thing.distance_m) + error_m, words={"object": str(thing)}, objects=[thing.row])

    def check(stored):
        return Recomputed(round(math.hypot(*stored.evidence.footprints[0][:2])))

    driving.tasks.add("metres", Task("metres", "How many metres away is {object}?", ask, unit="m", check=check))
    scenes, bench = tmp_path / "scenes", tmp_path / "bench"
    scenegauge.synth("streets", scenes, count=1, settings={"steps": 21}, workers=1)
    scenegauge.build("driving", scenes, bench, tasks="metres", settings=SMALL | {"balance": False}, workers=1)
    count = len(lines(bench / "items.jsonl"))
    scenegauge.run(bench, "baseline:oracle", tmp_path / "run", workers=1)
    score = next(iter(scenegauge.score(bench, tmp_path / "run").metrics.values()))
    assert (score.value, score.n) == (1, count)
    tally = scenegauge.audit(bench, output=tmp_path / "audit").as_json()["geometry"]["tasks"]["metres"]
    assert tally["disagree" if error_m else "agree"] == count > 0
