"""VSTI-Bench as it is downloaded: its two averages, and its archive of videos."""

import json
import tarfile

import numpy as np
import pytest

import scenegauge
from scenegauge.formats.media.video import write_video
from scenegauge.web.board.scorer import score_entry
from tests.pipeline.helpers import cli
from tests.suites.indoor.helpers import lines, write_lines

# Type -> questions in each scene, and how many of them get the right reply. The types of a column differ in size.
TYPES = {
    "camera_obj_abs_dist": (5, 2),
    "camera_displacement": (5, 1),
    "camera_movement_direction": (5, 3),
    "obj_obj_relative_pos_lr": (10, 10),
    "obj_obj_relative_pos_ud": (2, 1),
    "obj_obj_relative_pos_nf": (4, 3),
    "camera_obj_rel_dist_v1": (1, 1),
    "camera_obj_rel_dist_v2": (5, 4),
    "camera_obj_rel_dist_v3": (10, 9),
}
FIVE_COLUMNS = (40 + 20 + 60 + 75 + 90) / 5
NINE_TYPES = (40 + 20 + 60 + 100 + 50 + 75 + 100 + 80 + 90) / 9


def download(folder, scenes=5, types=TYPES):
    """Write `test.json`, and return the replies."""
    records, replies = [], []
    for scene in range(scenes):
        for task, (count, right) in types.items():
            for k in range(count):
                record = {
                    "video_path": f"ScanNet/videos/val/scene000{scene}_00.mp4",
                    "question_type": task,
                    "question": f"In frame {k % 4 + 1} of 4, what about thing {k}?",
                    "options": ["A. this", "B. that"],
                    "ground_truth": "this",
                    "mc_answer": "A",
                }
                good, bad = "AB"
                if task in ("camera_obj_abs_dist", "camera_displacement"):
                    record |= {"options": None, "ground_truth": "2.0", "mc_answer": None}
                    good, bad = "29"
                replies.append({"id": len(records), "response": good if k < right else bad})
                records.append(record)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "test.json").write_text(json.dumps(records))
    return write_lines(folder.parent / "replies.jsonl", replies)


@pytest.mark.parametrize("rules", ["corrected", "published"])
def test_the_score_is_the_mean_of_five_columns(rules, tmp_path):
    replies = download(tmp_path / "data")
    scenegauge.import_benchmark(tmp_path / "data", tmp_path / "b", rules=rules)
    report = scenegauge.score(tmp_path / "b", replies, output=tmp_path / "out")
    score, by_type = report.metrics.values()
    # Every scene scores alike, so an interval under the right weights has no width.
    assert (score.low, score.value, score.high) == pytest.approx((FIVE_COLUMNS,) * 3)
    assert (by_type.low, by_type.value, by_type.high) == pytest.approx((NINE_TYPES,) * 3)
    assert report.groups["family/obj_obj_relative_pos"]["score"].value == pytest.approx(75)
    assert report.groups["family/camera_obj_rel_dist"]["score"].value == pytest.approx(90)
    page = (tmp_path / "out/report.html").read_text()
    assert page.index(">57.0<") < page.index("nine_type_mean") < page.index(">68.3<")


def test_the_terminal_shows_both_means(tmp_path):
    replies = download(tmp_path / "data", scenes=1)
    scenegauge.import_benchmark(tmp_path / "data", tmp_path / "b")
    printed = cli("score", tmp_path / "b", replies).stdout
    overall = next(line for line in printed.splitlines() if line.startswith("overall")).split()
    assert "nine_type_mean" in printed
    assert (overall[2], overall[-1]) == ("57.0", "68.3")


def test_floor_audit_and_board_take_the_same_weights(tmp_path):
    replies = download(tmp_path / "data")
    records = json.loads((tmp_path / "data/test.json").read_text())
    for k, record in enumerate(records):  # so that guessing does better on some types than on others
        if record["question_type"].startswith("obj_obj") and k % 3 == 0:
            record |= {"ground_truth": "that", "mc_answer": "B"}
    (tmp_path / "data/test.json").write_text(json.dumps(records))
    bench = tmp_path / "b"
    scenegauge.import_benchmark(tmp_path / "data", bench)

    def five_columns(groups):
        values = [groups[task]["score"].value for task in TYPES]
        return np.mean([*values[:3], np.mean(values[3:6]), np.mean(values[6:])])

    report = scenegauge.score(bench, replies)
    scenegauge.run(bench, f"baseline:{report.blind.entrant}", tmp_path / "blind")
    floor = five_columns(scenegauge.score(bench, tmp_path / "blind").groups)
    assert report.blind.metrics["score"].value == pytest.approx(floor)
    assert report.blind.metrics["nine_type_mean"].value != pytest.approx(floor, abs=0.5)
    assert scenegauge.audit(bench).as_json()["shortcuts"]["floor"]["value"] == pytest.approx(floor)
    (tmp_path / "upload").mkdir()
    replies.rename(tmp_path / "upload/replies.jsonl")
    entry = score_entry(scenegauge.open_benchmark(bench), str(tmp_path / "upload"), tmp_path)
    assert entry["families"]["all"]["metrics"]["score"].value == pytest.approx(five_columns(report.groups))
    assert list(entry["signs"]) == ["score"]


def test_tasks_built_here_still_count_alike(paper_bench, tmp_path):
    scenegauge.run(paper_bench, "baseline:random", tmp_path / "run")
    report = scenegauge.score(paper_bench, tmp_path / "run")
    levels = [f"object_rel_direction_{level}" for level in ("easy", "medium", "hard")]
    counted = [name for name in report.groups if "/" not in name and name not in levels]
    assert sum(name.startswith("obj_obj") for name in counted) > 1
    values = [report.groups[name]["score"].value for name in (*counted, "family/object_rel_direction")]
    assert report.metrics == {"score": report.metrics["score"]}
    assert report.metrics["score"].value == pytest.approx(np.mean(values))


def pack(archive, members):
    """Each member is a video of one shade of grey."""
    archive.parent.mkdir(exist_ok=True)
    clip = archive.with_name("clip.mp4")
    with tarfile.open(archive, "w:gz") as tar:
        for name, shade in members.items():
            write_video(clip, [np.full((32, 32, 3), shade, np.uint8)] * 6, 6)
            tar.add(clip, name)
    clip.unlink()


def shades_seen(tmp_path, media=None):
    download(tmp_path / "data", scenes=1, types={"camera_displacement": (1, 1)})
    (tmp_path / "m.py").write_text(
        "import numpy as np\ndef answer(prompt, images): return str([round(np.mean(each) / 50) for each in images])"
    )
    scenegauge.import_benchmark(tmp_path / "data/test.json", tmp_path / "b", media=media)
    scenegauge.run(tmp_path / "b", f"py:{tmp_path}/m.py", tmp_path / "run")
    return json.loads(lines(tmp_path / "run/predictions.jsonl")[0]["response"])


VIDEO = "ScanNet/videos/val/scene0000_00.mp4"


@pytest.mark.parametrize(
    ("archive", "members", "media"),
    [
        ("data/ScanNet.tar.gz", {VIDEO: 100}, None),
        ("data/scannet.tgz", {"./videos/val/scene0000_00.mp4": 100}, None),
        ("data/ScanNet.tar.gz", {VIDEO: 100, VIDEO.replace("val", "train"): 200}, None),
        ("elsewhere/ScanNet.tar.gz", {VIDEO: 100}, "elsewhere"),
        ("elsewhere/videos.tar.gz", {VIDEO: 100}, "elsewhere/videos.tar.gz"),
    ],
)
def test_videos_are_read_from_the_archive(archive, members, media, tmp_path):
    pack(tmp_path / archive, members)
    assert shades_seen(tmp_path, media and tmp_path / media) == [2] * 4


def test_an_archive_of_another_name_is_to_be_unpacked(tmp_path):
    pack(tmp_path / "data/videos.tar.gz", {VIDEO: 100})
    with pytest.raises(scenegauge.InputError, match=r"if it is in videos\.tar\.gz, unpack that"):
        shades_seen(tmp_path)


def test_an_archive_that_was_cut_short_is_named(tmp_path):
    archive = tmp_path / "data/ScanNet.tar.gz"
    pack(archive, {VIDEO: 100})
    archive.write_bytes(archive.read_bytes()[:400])
    with pytest.raises(scenegauge.InputError, match=r"ScanNet\.tar\.gz: .*damaged or cut short"):
        shades_seen(tmp_path)
