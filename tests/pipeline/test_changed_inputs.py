"""A rerun never passes off what was made from other inputs, and a move or a copy is no change."""

import importlib
import json
import os
import shutil
import sys

import pytest

import scenegauge
from scenegauge.benchmark.predictor import ChatReply
from scenegauge.core import fingerprints
from scenegauge.core.errors import ScenegaugeError
from scenegauge.models.local import LocalModel
from scenegauge.pipeline.execution.made_from import record_path
from tests.pipeline import changes
from tests.pipeline.changes import SCENARIOS, stopped_early
from tests.pipeline.helpers import contents
from tests.scans.helpers import encoded, put, shade
from tests.suites.indoor.helpers import lines


@pytest.fixture(autouse=True)
def weights_are_not_loaded(monkeypatch):
    """What matters here is which files make up an `hf:` model. `test_local.py` runs a real one."""
    monkeypatch.setattr("scenegauge.models.local.find_spec", lambda name: name)
    monkeypatch.setattr(LocalModel, "reply_batch", lambda self, requests: [ChatReply("1") for _ in requests])
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    for name in ("model", "helper", "kit", "kit.core", "kit.helper"):
        sys.modules.pop(name, None)


def results(folder):
    return {name: data for name, data in contents(folder).items() if name != "run.json"}


@pytest.mark.parametrize("interrupted", [False, True], ids=["finished", "interrupted"])
@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.slow
def test_a_change_is_refused_with_its_cause_and_overwriting_equals_a_fresh_run(name, interrupted, tmp_path):
    scenario, output = SCENARIOS[name], tmp_path / "out"
    scenario.prepare(tmp_path)
    if interrupted:
        with stopped_early():
            scenario.command(tmp_path, output)
    else:
        scenario.command(tmp_path, output)
    before = contents(output)
    scenario.change(tmp_path)
    with pytest.raises(scenegauge.InputError, match=scenario.cause):
        scenario.command(tmp_path, output)
    assert contents(output) == before
    if "truncated" not in name:
        scenario.command(tmp_path, output, overwrite=True)
        scenario.command(tmp_path, tmp_path / "fresh")
        assert contents(output) == contents(tmp_path / "fresh") != before
    if scenario.change is changes.OTHER_VALUE or "py:" in name:
        assert {each["response"] for each in lines(output / "predictions.jsonl")} == {"22"}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_copy_of_everything_is_no_change(name, tmp_path):
    scenario, here, there = SCENARIOS[name], tmp_path / "here", tmp_path / "there"
    here.mkdir()
    scenario.prepare(here)
    scenario.command(here, here / "out")
    shutil.copytree(here, there, copy_function=shutil.copyfile)  # which gives every file new times
    shutil.rmtree(here)
    before = results(there / "out")
    again = scenario.command(there, there / "out")
    assert "Already complete." in again.notes or again.counts["asked"] == 0
    assert results(there / "out") == before


def test_a_change_in_footage_too_bulky_to_read_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "MOST_FOOTAGE_BYTES", 0)
    changes.own_scenes(tmp_path)
    (tmp_path / "in/a/color/0.jpg").unlink()
    first = put(tmp_path / "in/a/color/0.bmp", encoded(shade(0), ".bmp"))
    changes.ingest(tmp_path, tmp_path / "out")
    shutil.copytree(tmp_path / "in", tmp_path / "copy/in")
    assert "Already complete." in changes.ingest(tmp_path / "copy", tmp_path / "out").notes
    before = contents(tmp_path / "out")
    first.write_bytes(encoded(shade(3), ".bmp"))  # of the same size
    changes.ingest(tmp_path, tmp_path / "out")
    changes.ingest(tmp_path, tmp_path / "fresh")
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh") != before


def test_a_huge_recording_is_not_read_whole_and_an_unchanged_file_not_twice(tmp_path, monkeypatch):
    read, whole = [], fingerprints._whole
    monkeypatch.setattr(fingerprints, "_whole", lambda path: read.append(path.name) or whole(path))
    monkeypatch.setattr("scenegauge.core.digest_cache._CLOCK_GRAIN_NS", 0)
    (tmp_path / "labels.json").write_text("{}")
    with (tmp_path / "scan.sens").open("wb") as stream:
        stream.truncate(1 << 36)

    def look():
        with fingerprints.Fingerprints() as found:
            return found.bounded([tmp_path])

    first = look()
    assert (look(), read) == (first, ["labels.json"])
    with changes.keeping_its_time(tmp_path / "scan.sens"), (tmp_path / "scan.sens").open("r+b") as stream:
        stream.seek(1 << 30)
        stream.write(b"another pose")
    assert look().stamp != first.stamp


def test_an_edit_of_an_output_is_not_passed_off_or_lost(tmp_path):
    changes.bench(tmp_path)
    changes.edit("bench/items.jsonl", b"longest", b"LONGEST")(tmp_path)
    with pytest.raises(scenegauge.InputError, match=r"its items\.jsonl was edited"):
        changes.build(tmp_path, tmp_path / "bench")
    scenegauge.run(tmp_path / "bench", "baseline:oracle", tmp_path / "run")
    report = scenegauge.score(tmp_path / "bench", tmp_path / "run")
    assert "The benchmark's items.jsonl was edited after it was made." in report.notes
    assert report.benchmark_id != scenegauge.open_benchmark(tmp_path / "bench").manifest.id


@pytest.mark.parametrize(("old", "new", "edited"), [(b"\n", b"\r\n", []), (b'{"id"', b'{ "id"', ["answers.jsonl"])])
def test_answers_count_as_edited_unless_only_their_line_ends_differ(tmp_path, old, new, edited):
    changes.bench(tmp_path)
    assert scenegauge.open_benchmark(tmp_path / "bench").edited_files() == []
    answers = tmp_path / "bench/answers.jsonl"
    answers.write_bytes(answers.read_bytes().replace(old, new))
    assert scenegauge.open_benchmark(tmp_path / "bench").edited_files() == edited


def test_other_line_ends_are_no_edit(tmp_path):
    changes.bench(tmp_path)
    changes.run()(tmp_path, tmp_path / "run")
    for path in (tmp_path / "bench").glob("*.jsonl"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert changes.run()(tmp_path, tmp_path / "run").counts["asked"] == 0
    assert not [note for note in scenegauge.score(tmp_path / "bench", tmp_path / "run").notes if "edited" in note]


def test_a_mended_scene_leaves_nothing_of_the_earlier_choice(tmp_path):
    changes.own_scenes(tmp_path)
    options = {"tasks": "object_counting", "total": 1, "seed": 1, "workers": 1}
    for broken in "ab":  # one of the two takes the only item from the other
        whole = (cloud := tmp_path / "in" / broken / "room.ply").read_bytes()
        cloud.write_bytes(whole[:-50])
        settings = {"check_visibility": False}
        assert scenegauge.build("indoor", tmp_path / "in", tmp_path / broken, settings=settings, **options).failures
        cloud.write_bytes(whole)
        for output in (broken, f"fresh-{broken}"):
            scenegauge.build("indoor", tmp_path / "in", tmp_path / output, settings=settings, **options)
        assert contents(tmp_path / broken) == contents(tmp_path / f"fresh-{broken}")


@pytest.mark.parametrize("how", ["mended after failures", "told to keep answers", "edited while it runs"])
def test_a_run_that_mixes_two_models_says_so(how, tmp_path):
    changes.bench(tmp_path)
    model, run = tmp_path / "model.py", changes.run()
    if how == "edited while it runs":
        model.write_text("def answer(prompt):\n    open(__file__, 'a').write('#')\n    return '1'\n")
    elif how == "told to keep answers":
        with stopped_early():
            run(tmp_path, tmp_path / "run")
    else:
        model.write_text("def answer(item): return 1 / (item['scene'] == 'room0')")
        assert run(tmp_path, tmp_path / "run").failures
    if how != "edited while it runs":
        model.write_text("def answer(prompt): return '33'")
    run(tmp_path, tmp_path / "run", keep_answers=how == "told to keep answers")
    if how != "edited while it runs":
        assert run(tmp_path, tmp_path / "run").counts["asked"] == 0
        old = [each for each in lines(tmp_path / "run/predictions.jsonl") if each["response"] != "33"]
        assert [each["answers"] for each in json.loads((tmp_path / "run/run.json").read_text())["earlier_models"]] == [
            len(old)
        ]
    scenegauge.score(tmp_path / "bench", tmp_path / "run")
    for name in ("run.json", "report.json", "report.html"):
        assert "versions of the model" in (tmp_path / "run" / name).read_text()


def test_a_model_that_gave_no_answer_may_be_replaced_without_a_word(tmp_path):
    changes.bench(tmp_path, model="def answer(prompt): return 1 / 0")
    assert changes.run()(tmp_path, tmp_path / "run").failures
    (tmp_path / "model.py").write_text("def answer(prompt): return '3'")
    changes.run()(tmp_path, tmp_path / "run")
    assert "versions" not in (tmp_path / "run/run.json").read_text()


def is_marked(folder, kind):
    marks = (
        "stale" in json.loads((folder / f"{kind}.json").read_text()),
        "out of date" in (folder / f"{kind}.html").read_text(),
    )
    assert len(set(marks)) == 1
    return marks[0]


def test_reports_and_audits_are_removed_or_marked_when_their_benchmark_or_run_changes(tmp_path):
    changes.bench(tmp_path)
    bench, run = tmp_path / "bench", tmp_path / "run"
    pages = [(run, "report"), (tmp_path / "page", "report"), (tmp_path / "check", "audit")]

    def describe():
        for output in (None, tmp_path / "page"):
            scenegauge.score(bench, run, output=output)
        for output in (None, tmp_path / "check"):
            scenegauge.audit(bench, output=output)

    changes.run()(tmp_path, run)
    describe()
    changes.build(tmp_path, shutil.copytree(bench, tmp_path / "copy"), overwrite=True, per_scene=1)
    changes.build(tmp_path, bench, overwrite=True)
    assert not any(is_marked(*page) for page in pages)
    changes.build(tmp_path, bench, overwrite=True, per_scene=2)
    assert all(is_marked(*page) for page in pages)
    assert not list(bench.glob("audit.*"))
    changes.run()(tmp_path, run, overwrite=True)
    describe()
    changes.run("baseline:random")(tmp_path, run, overwrite=True)
    assert [is_marked(*page) for page in pages[1:]] == [True, False]
    assert not list(run.glob("report.*"))
    describe()
    changes.shift_an_answer(tmp_path)
    assert changes.run("baseline:random")(tmp_path, run).counts["asked"] == 0
    assert all(is_marked(*page) for page in [*pages, (bench, "audit")])


def test_a_finished_folder_of_the_last_release_is_trusted_only_while_no_input_is_newer(released):
    bench, options = released / "bench", {"per_scene": 1, "settings": {"keep_depth": False}}
    again = shutil.copytree(bench, released / "again")
    os.utime(bench / ".scenegauge/job.json")
    assert "Already complete." in scenegauge.build("indoor", released / "scenes", bench, **options).notes
    changes.paint("scenes/color/*/*.jpg")(released)
    with pytest.raises(scenegauge.InputError, match="has changed"):
        scenegauge.build("indoor", released / "scenes", bench, **options)
    for output in (again, released / "fresh"):
        scenegauge.build("indoor", released / "scenes", output, **options)
    assert contents(again) == contents(released / "fresh") != contents(bench)


def test_a_module_that_the_calling_program_shares_with_its_model_keeps_its_state(tmp_path, monkeypatch):
    changes.bench(tmp_path, model="import helper\ndef answer(prompt): return helper.VALUE", helper="VALUE = '1'")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("helper").VALUE = "7"
    changes.run()(tmp_path, tmp_path / "a")
    (tmp_path / "model.py").write_text("import helper\ndef answer(prompt): return helper.VALUE * 2")
    changes.run()(tmp_path, tmp_path / "b")
    assert {each["response"] for each in lines(tmp_path / "b/predictions.jsonl")} == {"77"}


def test_a_folder_does_not_pass_for_the_model_of_a_hub(tmp_path):
    changes.with_weights(tmp_path)
    with stopped_early():
        changes.run("hf:some/model")(tmp_path, tmp_path / "run")
    with pytest.raises(scenegauge.InputError, match="other settings"):
        changes.run("hf:{}/weights")(tmp_path, tmp_path / "run")


def test_only_the_scenes_whose_images_are_unchanged_are_scored(tmp_path):
    changes.bench(tmp_path)
    changes.run()(tmp_path, tmp_path / "run")
    changes.rebuild_with_other_images(tmp_path)
    scenes = [each["scene"] for each in lines(tmp_path / "bench/items.jsonl")]
    report = scenegauge.score(tmp_path / "bench", tmp_path / "run")
    assert (report.n, report.n_changed) == (scenes.count("room1"), scenes.count("room0"))


def test_a_folder_from_before_a_setting_keeps_the_value_that_it_was_made_with(tmp_path):
    settings = {"kinds": ["bathroom"], "plans": ["rectangle"], "key_views": 2, "steps": 1, "image_px": 64}

    def synth(**changes):
        return scenegauge.synth("rooms", tmp_path / "rooms", count=1, settings=settings | changes, workers=1)

    synth(camera="clean")
    path = record_path(tmp_path / "rooms")
    record = json.loads(path.read_text())
    del record["request"]["settings"]["camera"]
    path.write_text(json.dumps(record))
    for _ in range(2):
        assert synth().counts == synth(camera="clean").counts
        with pytest.raises(ScenegaugeError, match="camera"):
            synth(camera="mixed")
