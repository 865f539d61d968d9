"""Output folders: resuming, refusing, overwriting and moving."""

import json
import os
import shutil
from itertools import islice

import pytest
from filelock import FileLock

import scenegauge
from scenegauge.pipeline.execution.workers import Workers, processes_kept
from scenegauge.suites.indoor.suite import IndoorSuite
from tests.pipeline.helpers import contents
from tests.suites.indoor.helpers import lines

SMALL = {"tasks": "object_abs_distance,object_rel_distance_v3", "workers": 1}


@pytest.mark.slow
def test_two_workers_give_the_same_bytes(paper_scenes, paper_bench, tmp_path):
    scenegauge.build("indoor", paper_scenes, tmp_path / "b", per_scene=1, workers=2)
    built = {name: data for name, data in contents(paper_bench).items() if not name.startswith("audit")}
    assert contents(tmp_path / "b") == built


def test_an_interrupted_build_is_finished_without_redoing_scenes(paper_scenes, tmp_path, monkeypatch):
    asked, candidates = [], IndoorSuite.candidates

    def counted(self, source, job):
        asked.append(source.id)
        if len(asked) == 4:
            raise KeyboardInterrupt
        return candidates(self, source, job)

    monkeypatch.setattr(IndoorSuite, "candidates", counted)
    with pytest.raises(KeyboardInterrupt):
        scenegauge.build("indoor", paper_scenes, tmp_path / "a", **SMALL)
    with pytest.raises(scenegauge.InputError, match=r"has no benchmark\.json"):
        scenegauge.open_benchmark(tmp_path / "a")
    scenegauge.build("indoor", paper_scenes, tmp_path / "a", **SMALL)
    assert "Already complete." in scenegauge.build("indoor", paper_scenes, tmp_path / "a", **SMALL).notes
    assert asked == ["room0", "room1", "room2", "room3", "room3", "room4", "room5"]
    scenegauge.build("indoor", paper_scenes, tmp_path / "b", **SMALL)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    shutil.rmtree(tmp_path / "a/media/room2")
    scenegauge.build("indoor", paper_scenes, tmp_path / "a", **SMALL)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_one_bad_scene_is_listed_and_can_be_mended(paper_scenes, tmp_path):
    scenes = shutil.copytree(paper_scenes, tmp_path / "in")
    whole = (scenes / "scene_metadata.json").read_text()
    broken = json.loads(whole)
    broken["room2"]["object_bboxes"]["piano"][0]["axesLengths"] = [1, 1]
    (scenes / "scene_metadata.json").write_text(json.dumps(broken))
    result = scenegauge.build("indoor", scenes, tmp_path / "b", **SMALL)
    assert (list(result.failures), result.counts["scenes"]) == (["room2"], 5)
    assert "scene_metadata.json" in result.failures["room2"]
    (scenes / "scene_metadata.json").write_text(whole)
    assert scenegauge.build("indoor", scenes, tmp_path / "b", **SMALL).counts["scenes"] == 6


def test_other_content_is_never_overwritten_unasked_and_only_ours_is_deleted(paper_scenes, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(scenegauge.InputError, match="is not empty"):
        scenegauge.build("indoor", paper_scenes, tmp_path, **SMALL)
    assert os.listdir(tmp_path) == ["thesis.txt"]  # noqa: PTH208
    scenegauge.build("indoor", paper_scenes, tmp_path, overwrite=True, **SMALL)
    (tmp_path / "notes.txt").write_text("also mine")
    with pytest.raises(scenegauge.InputError, match="seed 0 against 1"):
        scenegauge.build("indoor", paper_scenes, tmp_path, seed=1, **SMALL)
    scenegauge.synth("rooms", tmp_path, count=1, overwrite=True, settings={"image_px": 64, "steps": 1, "video": False})
    assert not (tmp_path / "items.jsonl").exists()
    assert [(tmp_path / name).read_text() for name in ("thesis.txt", "notes.txt")] == ["mine", "also mine"]


def test_an_input_cannot_be_the_output(paper_scenes):
    with pytest.raises(scenegauge.InputError, match="holds the input"):
        scenegauge.build("indoor", paper_scenes, paper_scenes, overwrite=True)


def test_a_second_command_on_one_folder_is_refused(paper_bench, tmp_path):
    scenegauge.run(paper_bench, "baseline:random", tmp_path, limit=3)
    with FileLock(tmp_path / ".scenegauge/lock"), pytest.raises(scenegauge.ScenegaugeError, match="another scenegauge"):
        scenegauge.run(paper_bench, "baseline:oracle", tmp_path, overwrite=True)
    assert len(lines(tmp_path / "predictions.jsonl")) == 3


def test_a_run_keeps_its_settings_but_its_limit_may_grow(paper_bench, tmp_path):
    scenegauge.run(paper_bench, "baseline:random", tmp_path, limit=10)
    for other in ({"model": "baseline:oracle", "limit": 10}, {"model": "baseline:random", "limit": 5}):
        with pytest.raises(scenegauge.InputError, match="--overwrite"):
            scenegauge.run(paper_bench, output=tmp_path, **other)
    assert scenegauge.run(paper_bench, "baseline:random", tmp_path, limit=30).counts["asked"] == 20


def test_folders_work_after_a_move(paper_bench, tmp_path):
    shutil.copytree(paper_bench, tmp_path / "here/bench")
    scenegauge.run(tmp_path / "here/bench", "baseline:oracle", tmp_path / "here/run", limit=4)
    there = (tmp_path / "here").rename(tmp_path / "thère now")
    assert scenegauge.score(there / "bench", there / "run").metrics["score"].value == 100
    assert scenegauge.export(there / "run", "csv", there / "r.csv").counts == {"records": 4}


def test_a_newer_format_is_refused_by_name(paper_bench, tmp_path):
    manifest = json.loads((paper_bench / "benchmark.json").read_text())
    (tmp_path / "benchmark.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(scenegauge.InputError, match=r"benchmark.json: has format_version 99"):
        scenegauge.open_benchmark(tmp_path)


def test_a_scene_that_kills_its_worker_costs_only_itself():
    def work(number):
        return os._exit(1) if number == 2 else number * 10

    with Workers(2) as workers:
        found = list(workers.map_in_order(work, range(6)))
    assert [each.value for each in found] == [0, 10, None, 30, 40, 50]
    assert "died" in found[2].error


def test_idle_workers_are_handed_on_within_a_block_and_end_with_it():
    def processes(calls=4):
        with Workers(2) as workers:
            attempts = workers.map(lambda _: os.getpid(), range(4))
            return {attempt.value for _, attempt in islice(attempts, calls)}

    with processes_kept():
        kept = processes() | processes() | processes()
        assert len(kept) <= 2
        processes(calls=1)  # it leaves work behind, which must not run beside the next command
        later = processes()
    assert not kept & later
    for process in kept | later:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)
