"""`--overwrite` deletes what we wrote, all of it, and nothing else."""

import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import scenegauge
from scenegauge.pipeline import export as exporting
from tests.pipeline import changes
from tests.pipeline.changes import stopped_early
from tests.pipeline.helpers import contents
from tests.scans.helpers import put


def synth(folder, output, **options):
    small = {"key_views": 2, "steps": 1, "image_px": 64, "video": False}
    return scenegauge.synth("rooms", output, count=1, settings=small, workers=1, **options)


def export(to, **settings):
    return lambda folder, output, **options: scenegauge.export(
        folder / "bench", to, output, settings=settings, **options
    )


def published(folder):
    changes.bench(folder)
    export("vsibench")(folder, folder / "vsi")


def import_it(folder, output, **options):
    return scenegauge.import_benchmark(folder / "vsi/test.jsonl", output, scenes=folder / "in", **options)


COMMANDS = {
    "synth": (lambda folder: None, synth),
    "ingest": (changes.own_scenes, changes.ingest),
    "build": (changes.rooms, changes.build),
    "run": (changes.bench, changes.run()),
    "train": (changes.walkers, changes.train),
    "import": (published, import_it),
    "prune": (changes.bench, lambda folder, output, **more: scenegauge.audit(folder / "bench", prune=output, **more)),
    "export": (changes.bench, export("llava")),
    "participant": (changes.bench, export("participant")),
}
RESUMABLE = list(COMMANDS)[:5]


def add_own_files(folder):
    """In the folder, in a folder of the user's, and in each of ours."""
    places = [folder, folder / "plots", *(path for path in folder.rglob("*") if path.is_dir())]
    places = [place for place in places if ".scenegauge" not in place.parts]
    files = [put(place / name, "mine") for place in places for name in ("notes.txt", "sketch.png")]
    return {str(path.relative_to(folder)): b"mine" for path in files}


def assert_only_ours_goes(output, own, tmp_path):
    small = {"count": 1, "settings": {"steps": 11, "density": 0}, "workers": 1}
    scenegauge.synth("streets", output, overwrite=True, **small)
    scenegauge.synth("streets", tmp_path / "streets", **small)
    assert contents(output) == contents(tmp_path / "streets") | own


@pytest.mark.parametrize(
    ("name", "interrupted"), [*((name, False) for name in COMMANDS), *((name, True) for name in RESUMABLE)]
)
def test_a_users_files_survive(name, interrupted, tmp_path):
    (prepare, command), output = COMMANDS[name], tmp_path / "out"
    prepare(tmp_path)
    if interrupted:
        with stopped_early():
            command(tmp_path, output)
    else:
        command(tmp_path, output)
    own = add_own_files(output)
    if interrupted:  # what lies there when a command ends is not thereby ours
        command(tmp_path, shutil.copytree(output, tmp_path / "resumed"))
        command(tmp_path, tmp_path / "resumed", overwrite=True)
        assert contents(tmp_path / "resumed").items() >= own.items()
    command(tmp_path, output, overwrite=True)
    command(tmp_path, tmp_path / "fresh")
    assert contents(output) == contents(tmp_path / "fresh") | own
    assert_only_ours_goes(output, own, tmp_path)


def test_a_users_files_survive_in_every_folder_of_the_last_release(released):
    folders = [path for path in released.iterdir() if path.is_dir() and path.name not in ("board", "__pycache__")]
    assert len(folders) > 20
    for folder in folders:
        assert_only_ours_goes(folder, add_own_files(folder), released)


def test_a_file_that_appears_during_a_run_is_the_users(tmp_path):
    changes.bench(tmp_path, model="def answer(prompt): return open('out/notes.txt', 'w').write('mine')")
    changes.run()(tmp_path, tmp_path / "out")
    assert_only_ours_goes(tmp_path / "out", {"notes.txt": b"mine"}, tmp_path)


def test_what_workers_write_is_ours(released):
    bench, run = released / "driving-loop-bench", released / "out"
    scenegauge.run(bench, "baseline:always_stop", run, workers=2)
    assert list(run.glob("replays/*.mp4"))
    assert_only_ours_goes(run, add_own_files(run), released)


def test_nothing_is_deleted_through_a_link(tmp_path):
    changes.bench(tmp_path)
    (tmp_path / "bench/media").rename(tmp_path / "shared")
    (tmp_path / "bench/media").symlink_to(tmp_path / "shared")
    before = contents(tmp_path / "shared")
    synth(tmp_path, tmp_path / "bench", overwrite=True)
    assert contents(tmp_path / "shared") == before


def test_a_participant_copy_over_a_benchmark_keeps_none_of_its_answers(released):
    scenegauge.export(released / "bench", "participant", released / "corrected-bench", overwrite=True)
    assert {name.partition("/")[0] for name in contents(released / "corrected-bench")} == {
        "benchmark.json",
        "items.jsonl",
        "media",
    }


@pytest.mark.parametrize("target", ["out", "out.json"])
def test_a_smaller_export_leaves_no_media_of_the_larger(target, tmp_path):
    changes.bench(tmp_path)
    export("llava")(tmp_path, tmp_path / "a" / target)
    export("llava", frames=1)(tmp_path, tmp_path / "a" / target, overwrite=True)
    export("llava", frames=1)(tmp_path, tmp_path / "b" / target)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_of_two_exports_to_one_path_one_is_turned_away(tmp_path, monkeypatch):
    changes.bench(tmp_path)
    begun, refused, chunks = threading.Event(), threading.Event(), exporting.chunks
    monkeypatch.setattr(exporting, "chunks", lambda *given: (begun.set(), refused.wait(30)) and chunks(*given))
    first = threading.Thread(target=export("llava"), args=(tmp_path, tmp_path / "out"))
    first.start()
    begun.wait(30)
    try:
        with pytest.raises(scenegauge.ScenegaugeError, match="another scenegauge command"):
            export("sharegpt")(tmp_path, tmp_path / "out", overwrite=True)
    finally:
        refused.set()
        first.join()
    assert (tmp_path / "out/test.json").exists()


@pytest.mark.parametrize("target", ["out", "out.json"])
def test_a_killed_export_leaves_nothing_after_the_rerun(target, tmp_path):
    changes.bench(tmp_path)
    code = (
        "import os, scenegauge; from scenegauge.questions.exports.package import Package;"
        f"Package.add = lambda *_: os._exit(9); scenegauge.export('bench', 'llava', 'a/{target}')"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    assert not (tmp_path / "a" / target).exists()
    for name in "ab":
        export("llava")(tmp_path, tmp_path / name / target)
    after, fresh = ({path.relative_to(tmp_path / name) for path in (tmp_path / name).rglob("*")} for name in "ab")
    assert after == fresh


def test_no_lock_is_deleted_while_it_is_held_and_no_link_is_made(tmp_path, monkeypatch):
    """As Windows would have it."""

    def guarded(delete):
        def call(path, *arguments, **options):
            held = {Path(each).resolve() for each in Path("/proc/self/fd").iterdir()}
            assert not [each for each in held if each.name == "lock" and each.is_relative_to(path)]
            return delete(path, *arguments, **options)

        return call

    monkeypatch.setattr(Path, "unlink", guarded(Path.unlink))
    monkeypatch.setattr(shutil, "rmtree", guarded(shutil.rmtree))
    changes.bench(tmp_path)
    export("llava")(tmp_path, tmp_path / "out")
    with pytest.raises(scenegauge.ScenegaugeError, match="give no item"):
        scenegauge.build("indoor", tmp_path / "in", tmp_path / "none", tasks="route_planning")
    assert not (tmp_path / "none").exists()
    small = {"frames": 2, "image_width_px": 32, "episodes": 1}
    synth(tmp_path, tmp_path / "rooms")
    scenegauge.build("grounding-loop", tmp_path / "rooms", tmp_path / "loop", settings=small | {"min_volume_m3": 0})
    scenegauge.export(tmp_path / "loop", "closed-loop", tmp_path / "root")
    scenegauge.build("grounding-loop", tmp_path / "root", tmp_path / "again")
    assert list(tmp_path.glob("again/private/*/scene/pc_result.ply"))
    assert not [path for path in tmp_path.rglob("*") if path.is_symlink()]
