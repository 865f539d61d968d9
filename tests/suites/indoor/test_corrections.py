"""A correction changes only what it touches."""

import json
import shutil

import msgspec
import pytest

import scenegauge
from scenegauge.questions.records import truth_text
from scenegauge.suites.indoor.review.room_review import RoomReview
from scenegauge.suites.indoor.task import Draft, Task
from scenegauge.suites.indoor.tasks import tasks
from tests.pipeline.helpers import cli, contents
from tests.suites.indoor.helpers import at, frame, lines, random_room, room, thing, write_rooms

# The settings under which questions are chosen as release 0.1.0 chose them.
AS_RELEASED = {"distance_ratio": 1, "check_walls": False, "keep_apart": False}


def questions(bench):
    return {item.id: (item, answer) for item, answer in scenegauge.open_benchmark(bench).pairs()}


def build(scenes, output, *fixes, **options):
    files = [output.with_name(f"{output.name}-{number}.toml") for number in range(len(fixes))]
    for file, text in zip(files, fixes, strict=True):
        file.write_text(text)
    scenegauge.build("indoor", scenes, output, corrections=files, workers=1, overwrite=True, **options)
    return questions(output)


def mentions(pair, name):
    return name in " ".join([pair[0].question, *(pair[0].options or ())])


def dropping(*ids):
    return f"drop = {json.dumps(ids)}\n"


@pytest.fixture(scope="module")
def plain(paper_scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain") / "bench"
    build(paper_scenes, folder)
    return folder


@pytest.mark.slow
def test_one_rename_on_a_real_scan_rewords_its_questions_and_leaves_the_rest(samples, tmp_path):
    scenegauge.ingest(samples / "scans/scannet", tmp_path / "scan", settings={"video": False})
    build(tmp_path / "scan", tmp_path / "old", settings=AS_RELEASED)
    assert scenegauge.open_benchmark(tmp_path / "old").id == "74968d5d58cc54e0"  # as release 0.1.0 builds it
    before = build(tmp_path / "scan", tmp_path / "a")
    first = RoomReview.of_benchmark(scenegauge.open_benchmark(tmp_path / "a"), "scene0000_00").cards[:5]
    suspected = {(card.thing.category, each.kind, each.other) for card in first for each in card.suspicions}
    # The bag on the bed has no name, and the bicycle's wheels have no label.
    assert {("backpack", "look_alike", 62), ("bicycle", "box", None)} <= suspected
    flagged = next(name for name, pair in before.items() if mentions(pair, "coffee table") and pair[0].options)
    after = build(
        tmp_path / "scan", tmp_path / "b", dropping(flagged) + "[scenes.scene0000_00]\nrename = {34 = 'ottoman'}"
    )
    others = [name for name, pair in before.items() if not mentions(pair, "coffee table")]
    assert sum(after.get(name) == before[name] for name in others) >= 0.95 * len(others) > 400
    assert after.keys() == before.keys() - {flagged}
    for name in after.keys() - others:
        expected = msgspec.json.encode(before[name]).replace(b"coffee table", b"ottoman")
        assert msgspec.json.encode(after[name]) == expected


@pytest.mark.parametrize(
    "fix",
    [
        "rename = {piano = 'organ'}",
        "rename = {piano = 'guitar'}",
        "rename = {piano = 'guitar', guitar = 'piano'}",
        "rename = {8 = 'piano'}",
        "rename = {piano = 'object'}",
        "exclude = [1]",
        "exclude = [8]",
        "merge = [[1, 2]]",
        "counts = {piano = 3}",
    ],
)
@pytest.mark.parametrize(
    "options",
    [{}, {"per_scene": 2, "split": {"test": 0.5}}],
    ids=["default", "sized"],
)
@pytest.mark.slow
def test_every_answer_is_right_for_the_corrected_room_and_other_rooms_are_untouched(
    fix, options, paper_scenes, plain, tmp_path
):
    before = build(paper_scenes, tmp_path / "a", **options) if options else questions(plain)
    after = build(paper_scenes, tmp_path / "b", f"[scenes.room1]\n{fix}", **options)
    assert after != before
    assert len(after) <= len(before)
    touched = ("piano", "guitar", "fan", "kettle")
    for name, pair in before.items():
        if pair[0].scene != "room1" or not any(mentions(pair, each) for each in touched):
            assert after[name] == pair
    assert len({(item.scene, item.split) for item, _ in after.values()}) == 6
    geometry = scenegauge.audit(tmp_path / "b", scenes=paper_scenes).as_json()["geometry"]
    assert geometry["disagreements"] == []


def test_a_gap_is_filled_by_a_question_with_the_same_answer(paper_scenes, plain, tmp_path):
    before, after = questions(plain), build(paper_scenes, tmp_path / "b", "[scenes.room1]\nexclude = [1]")
    gone, new = (
        [(one[k][0].task, truth_text(*one[k])) for k in one.keys() - other]
        for one, other in ((before, after), (after, before))
    )
    assert new
    assert all(new.count(each) <= gone.count(each) for each in new)


@pytest.mark.parametrize(
    "options", [{}, {"per_scene": 3}, {"total": 90}, {"balance": False, "tasks": "object_abs_distance"}]
)
@pytest.mark.slow
def test_a_dropped_question_stays_dropped(options, paper_scenes, tmp_path):
    def about(pair):
        return pair[0].scene, pair[0].task, sorted(pair[1].evidence["objects"])

    before = build(paper_scenes, tmp_path / "a", **options)
    flagged = next(name for name in before if ":object_abs_distance:" in name)
    scene, _, (first, _) = about(before[flagged])
    only_dropped = build(paper_scenes, tmp_path / "b", dropping(flagged), **options)
    assert only_dropped.items() >= {name: pair for name, pair in before.items() if name != flagged}.items()
    assert len(only_dropped) == len(before) - (not {"per_scene", "total"} & options.keys())
    renamed = build(
        paper_scenes, tmp_path / "c", dropping(flagged), f"[scenes.{scene}.rename]\n{first} = 'harp'", **options
    )
    assert about(before[flagged]) not in map(about, [*only_dropped.values(), *renamed.values()])


def test_a_question_flagged_in_a_corrected_build_of_the_last_release_stays_dropped(released):
    old = questions(released / "corrected-bench")
    flagged = [name for name, pair in old.items() if mentions(pair, "ottoman") and "route" not in name]
    (released / "more.toml").write_text(dropping(*flagged))

    def subjects(bench):
        return {(item.task, item.question, *sorted(item.options or ())) for item, _ in questions(bench).values()}

    for name, more in (("without", []), ("with", [released / "more.toml"])):
        files = [released / "bench-corrections.json", *more]
        scenegauge.build(
            "indoor", released / "scenes", released / name, per_scene=1, corrections=files, settings=AS_RELEASED
        )
    asked = {(old[name][0].task, old[name][0].question, *sorted(old[name][0].options or ())) for name in flagged}
    assert asked & subjects(released / "without")
    assert not asked & subjects(released / "with")


@pytest.fixture
def den(tmp_path):
    things = [
        thing(0, "fan", (0, 0, 3)),
        thing(1, "clock", (1, 0, 5)),
        thing(2, "stool", (-1, 0, 4)),
        thing(3, "stool", (9, 0, 4)),
    ]
    return write_rooms(
        tmp_path / "in", [room(things, [frame(0, at(0, 0, 0), things[:3]), frame(1, at(9, 0, 0), things[3:])])]
    )


def named(found, task):
    return {answer.evidence["categories"][0]: answer.answer for item, answer in found.values() if item.task == task}


@pytest.mark.parametrize(
    ("fixes", "counts", "in_frames"),
    [
        (["counts = {fan = 2}"], {"fan": 2, "clock": 1, "stool": 2}, {"clock", "stool"}),
        (["counts = {fan = 1}"], {"fan": 1, "clock": 1, "stool": 2}, {"fan", "clock", "stool"}),
        (["counts = {stool = 5}\nrename = {stool = 'pouf'}"], {"fan": 1, "clock": 1, "pouf": 5}, {"fan", "clock"}),
        (["counts = {fan = 3}", "rename = {0 = 'stool'}"], {"clock": 1, "stool": 5}, {"clock"}),
        (
            ["rename = {0 = 'harp'}\ncounts = {harp = 2}", "rename = {0 = 'lyre'}"],
            {"lyre": 2, "clock": 1, "stool": 2},
            {"clock", "stool"},
        ),
        (
            ["rename = {fan = 'harp'}\ncounts = {harp = 2}", "rename = {harp = 'lyre'}"],
            {"lyre": 2, "clock": 1, "stool": 2},
            {"clock", "stool"},
        ),
        (["merge = [[2, 3]]", "merge = [[2, 3]]\nexclude = [0]"], {"clock": 1, "stool": 1}, {"clock", "stool"}),
    ],
)
def test_a_count_follows_a_rename_and_stops_camera_questions(fixes, counts, in_frames, den, tmp_path):
    options = {"tasks": "object_counting,camera_obj_abs_dist", "balance": False}
    found = build(den, tmp_path / "b", *(f"[scenes.room]\n{fix}" for fix in fixes), **options)
    assert named(found, "object_counting") == counts
    assert named(found, "camera_obj_abs_dist").keys() == in_frames


def test_the_command_line_takes_several_files(den, tmp_path):
    for name, text in (("a", "rename = {0 = 'harp'}"), ("b", "rename = {1 = 'lyre'}")):
        (tmp_path / f"{name}.toml").write_text(f"[scenes.room]\n{text}")
    flags = ["--tasks", "object_counting", "--no-balance", "--corrections", "a.toml", "--corrections", "b.toml"]
    assert cli("build", "indoor", den, "-o", "b", *flags, cwd=tmp_path).returncode == 0
    assert named(questions(tmp_path / "b"), "object_counting") == {"harp": 1, "lyre": 1, "stool": 2}


def test_a_task_that_had_nothing_to_ask_gets_questions_once_things_are_named_and_a_flag_outlives_the_name(tmp_path):
    scenes = write_rooms(tmp_path / "in", [room([thing(0, "object", (0, 0, 0)), thing(1, "object", (3, 0, 0))])])
    options, names = (
        {"tasks": "object_abs_distance,object_counting,room_size_estimation"},
        "[scenes.room]\nrename = {{0 = 'harp', 1 = '{}'}}",
    )
    first = build(scenes, tmp_path / "a", names.format("fan"), **options)
    (flagged,) = [name for name, (_, answer) in first.items() if answer.answer == 2.8]
    second = build(scenes, tmp_path / "b", dropping(flagged), names.format("clock"), **options)
    assert second.keys() == first.keys() - {flagged}


def test_a_plugin_task_is_worked_out_again(den, tmp_path, monkeypatch):
    def ask(survey, rng, budget):
        lowest = min(each.box.centre[2] for each in survey.room.objects)
        for k in survey.unique:
            yield Draft(float(survey.objects[k].box.centre[2] - lowest + 1), 0, {"object": survey.name(k)}, objects=[k])

    monkeypatch.setitem(tasks._loaded, "rise", Task("rise", "How high is the {object}?", ask, "m"))
    before = build(den, tmp_path / "a", tasks="rise", balance=False)
    after = build(
        den, tmp_path / "b", "[scenes.room]\nexclude = [0]\nrename = {1 = 'harp'}", tasks="rise", balance=False
    )
    assert (named(before, "rise"), named(after, "rise")) == ({"fan": 1, "clock": 3}, {"harp": 2})
    assert after.keys() < before.keys()


def test_dropping_a_driving_question_leaves_the_marks_of_the_others(tmp_path):
    scenegauge.synth("streets", tmp_path / "in", count=1, settings={"steps": 11})
    options = {"tasks": "identify_distance,pick_closer", "settings": {"frames": {"width": 640, "height": 360}}}
    scenegauge.build("driving", tmp_path / "in", tmp_path / "a", **options)
    before = questions(tmp_path / "a")
    (tmp_path / "fix.toml").write_text(dropping(*list(before)[1:]))
    scenegauge.build("driving", tmp_path / "in", tmp_path / "b", corrections=tmp_path / "fix.toml", **options)
    assert len(before) > 3
    assert list(questions(tmp_path / "b").items()) == list(before.items())[:1]


@pytest.mark.parametrize("through", ["the benchmark", "a participant copy"])
@pytest.mark.slow
def test_a_run_on_the_earlier_build_is_scored_on_what_is_unchanged(through, tmp_path):
    scenes, bench = write_rooms(tmp_path / "in", [random_room(k, f"room{k}") for k in range(2)]), tmp_path / "bench"
    before, shown = build(scenes, bench, per_scene=2), bench
    if through == "a participant copy":
        scenegauge.export(bench, "participant", shown := tmp_path / "copy")
    (tmp_path / "m.py").write_text("def answer(prompt): return 'AB2'[len(prompt) % 3]")
    scenegauge.run(shown, f"py:{tmp_path}/m.py", tmp_path / "run")
    after = build(scenes, bench, "[scenes.room0]\nrename = {piano = 'organ'}\nexclude = ['clock']", per_scene=2)
    same = [name for name in before if name in after and after[name][0] == before[name][0]]
    assert 0 < len(same) < len(before.keys() & after.keys()) < len(before)
    report = scenegauge.score(bench, tmp_path / "run")
    assert (report.n, report.n_changed, report.partial) == (len(same), len(before) - len(same), True)
    assert report.statuses["missing"] == 0
    assert f"{report.n_changed} of the {len(before)} items that were run" in (tmp_path / "run/report.html").read_text()
    if through == "a participant copy":
        scenegauge.export(bench, "participant", tmp_path / "second")
        old, new = ({each["id"] for each in lines(tmp_path / name / "items.jsonl")} for name in ("copy", "second"))
        assert len(old & new) == len(before.keys() & after.keys())
        assert scenegauge.score(bench, tmp_path / "run").metrics == report.metrics
        bare = shutil.copy(tmp_path / "run/predictions.jsonl", tmp_path / "bare.jsonl")
        assert scenegauge.score(bench, bare).metrics == report.metrics


def test_opaque_ids_rest_on_the_hosts_secret(paper_bench, tmp_path, monkeypatch):
    for name, host in (("a", "one"), ("b", "one"), ("c", "two")):
        monkeypatch.setenv("SCENEGAUGE_SECRET_FILE", str(tmp_path / host))
        scenegauge.export(paper_bench, "participant", tmp_path / name)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert not questions_ids(tmp_path / "a") & questions_ids(tmp_path / "c")
    assert (tmp_path / "one").stat().st_mode & 0o077 == 0
    scenegauge.run(tmp_path / "a", "baseline:random", tmp_path / "run")
    with pytest.raises(scenegauge.InputError, match="SCENEGAUGE_SECRET_FILE"):
        scenegauge.score(paper_bench, tmp_path / "run")


def questions_ids(bench):
    return {each["id"] for each in lines(bench / "items.jsonl")}


def test_runs_and_opaque_ids_of_the_last_release_outlive_a_rebuild(released, monkeypatch):
    monkeypatch.setenv("SCENEGAUGE_SECRET_FILE", str(released / "secret"))
    before = questions(released / "bench")
    after = build(
        released / "scenes",
        released / "bench",
        "[scenes.room_0000_0338ee9c]\nrename = {stool = 'pouf'}",
        per_scene=1,
        settings=AS_RELEASED,
    )
    assert after.keys() == before.keys()
    assert "stale" in json.loads((released / "run/report.json").read_text())
    for run in ("participant-run", "run"):
        report = scenegauge.score(released / "bench", released / run)
        assert (report.n, report.n_changed) == (18, 7)  # seven questions name the stool
