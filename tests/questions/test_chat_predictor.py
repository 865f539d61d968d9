"""What a model is shown, the controls, and the exports."""

import csv
import importlib.util
import json

import numpy as np
import pytest

import scenegauge
from scenegauge.formats.media.images import read_color
from scenegauge.formats.media.video import count_frames, read_frames
from scenegauge.questions.records import truth_text
from tests.suites.indoor.helpers import lines, write_lines

SPY = """
import json
def answer(prompt, images, options):
    frames = [round(image[-1, image.shape[1] // 2, 0] / 20) for image in images]
    flipped = [bool(image[0, -1, 0] > 240) for image in images]
    return json.dumps({"prompt": prompt, "frames": frames, "flipped": flipped, "shapes": [i.shape for i in images]})
"""
TASK = "object_rel_direction_easy"


def run(bench, folder, code=SPY, tasks=TASK, **settings):
    folder.mkdir(exist_ok=True)
    (folder / "model.py").write_text(code)
    result = scenegauge.run(
        bench, f"py:{folder}/model.py", folder / "run", tasks=tasks, settings=settings, overwrite=True
    )
    assert result.failures == {}
    return [each["response"] for each in lines(folder / "run/predictions.jsonl")]


def spy(bench, folder, **settings):
    return json.loads(run(bench, folder, **settings)[0])


def test_the_model_sees_exactly_the_items_frames_and_this_prompt(paper_bench, tmp_path):
    item, seen = next(i for i in lines(paper_bench / "items.jsonl") if i["task"] == TASK), spy(paper_bench, tmp_path)
    assert seen["frames"] == list(range(10))
    assert seen["prompt"] == (
        f"The images are frames of one video, in order and numbered from 1.\n{item['question']}\n"
        f"Options:\nA. {item['options'][0]}\nB. {item['options'][1]}\nReply with the letter of the right option only."
    )


def test_frame_count_size_and_template_are_options_and_are_recorded(paper_bench, tmp_path):
    (tmp_path / "prompt.txt").write_bytes(b"Think.\r\n{question}\r\n{options}\r\n")
    seen = spy(paper_bench, tmp_path, frames=4, image_size=32, prompt_file=tmp_path / "prompt.txt")
    assert (seen["frames"], seen["shapes"][0]) == ([0, 3, 6, 9], [24, 32, 3])
    assert seen["prompt"].startswith("Think.\nImagine")
    recorded = json.loads((tmp_path / "run/run.json").read_text())
    assert (recorded["frames"]["per_item"], recorded["prompt"]["template"]) == ([4], "Think.\n{question}\n{options}")


def test_a_numbered_question_refuses_another_frame_count(paper_bench, tmp_path):
    with pytest.raises(scenegauge.ScenegaugeError, match="out of 10, so showing 4"):
        run(paper_bench, tmp_path, tasks="camera_displacement", frames=4)
    assert not (tmp_path / "run").exists()


def test_controls_change_what_is_shown(paper_bench, tmp_path):
    assert spy(paper_bench, tmp_path, blind=True)["frames"] == []
    assert spy(paper_bench, tmp_path, control="single-frame")["frames"] == [5]
    order = spy(paper_bench, tmp_path, control="shuffled-frames")["frames"]
    assert sorted(order) == list(range(10)) != order
    assert all(spy(paper_bench, tmp_path, control="mirrored")["flipped"])
    boxes = spy(paper_bench, tmp_path, control="boxes-as-text")
    assert boxes["frames"] == []
    assert "- piano: centre (" in boxes["prompt"]


def test_another_scenes_frames_stand_in(paper_scenes, tmp_path):
    scenegauge.build("indoor", paper_scenes, tmp_path / "b", tasks="room_size_estimation")
    for k in range(6):
        (tmp_path / f"b/media/room{k}/001.png").write_bytes((paper_scenes / f"color/room0/{k:06d}.png").read_bytes())
    seen = [json.loads(each)["frames"][0] for each in run(tmp_path / "b", tmp_path, tasks=None, control="other-scene")]
    assert sorted(seen) == list(range(6))
    assert all(shown != own for own, shown in enumerate(seen))


@pytest.mark.parametrize(
    ("control", "sides", "others"), [(None, 100, 100), ("rotated-options", 100, 100), ("mirrored", 0, 100)]
)
def test_a_model_that_recites_the_truth_under_each_control(control, sides, others, paper_bench, tmp_path):
    known = {item.id: truth_text(item, answer) for item, answer in scenegauge.open_benchmark(paper_bench).pairs()}
    code = f"def answer(item): return 'ABCD'[item['options'].index({known!r}[item['id']])]"
    run(paper_bench, tmp_path, code, f"{TASK},obj_obj_relative_pos_lr,object_rel_distance", control=control)
    groups = scenegauge.score(paper_bench, tmp_path / "run").groups
    assert [groups[task]["score"].value for task in (TASK, "obj_obj_relative_pos_lr", "object_rel_distance")] == [
        sides,
        sides,
        others,
    ]


def test_a_function_can_ask_for_depth_poses_and_intrinsics(paper_bench, paper_scenes, tmp_path):
    code = "import json\ndef answer(depths, poses, intrinsics):\n"
    code += "    return json.dumps([float(depths[3][0, 0]), poses[3].tolist(), intrinsics[3][0, 0]])"
    depth, pose, focal = json.loads(run(paper_bench, tmp_path, code, "room_size_estimation")[0])
    stated = json.loads((paper_scenes / "frame_metadata.json").read_text())["room0"]["frames"][3]
    assert (depth, focal) == (pytest.approx(1.003), 500)
    np.testing.assert_allclose(pose, stated["camera_pose_camera_to_world"], atol=1e-8)


def shade(pixels):
    return round(pixels[-1, 32, 0] / 20)


def test_training_exports_carry_exactly_the_items_frames(paper_bench, tmp_path):
    truths = {a["id"]: str(a["answer"]) for a in lines(paper_bench / "answers.jsonl")}
    scenegauge.export(paper_bench, "llava", tmp_path / "llava")
    records = json.loads((tmp_path / "llava/test.json").read_text())
    assert {r["id"]: r["conversations"][1]["value"] for r in records} == truths
    assert [shade(read_color(tmp_path / "llava" / name)) for name in records[0]["image"]] == list(range(10))
    assert records[0]["conversations"][0]["value"].count("<image>") == 10
    (tmp_path / "export.toml").write_text('media = "video"')
    scenegauge.export(paper_bench, "sharegpt", tmp_path / "share", config=tmp_path / "export.toml")
    (info,) = json.loads((tmp_path / "share/dataset_info.json").read_text()).values()
    record = lines(tmp_path / "share" / info["file_name"])[0]
    video = tmp_path / "share" / record[info["columns"]["videos"]][0]
    assert record["messages"][0]["content"].count("<video>") == 1
    assert [shade(pixels) for pixels in read_frames(video, range(count_frames(video)))] == list(range(10))


def test_an_export_to_one_file_keeps_its_media_beside_it(paper_bench, tmp_path):
    scenegauge.export(paper_bench, "llava", tmp_path / "set.json")
    assert (tmp_path / json.loads((tmp_path / "set.json").read_text())[0]["image"][0]).is_file()
    with pytest.raises(scenegauge.InputError, match="already exists"):
        scenegauge.export(paper_bench, "llava", tmp_path / "set.json")


def test_replies_that_look_like_formulas_stay_text(paper_bench, tmp_path):
    run(paper_bench, tmp_path, "def answer(prompt): return '=HYPERLINK(\"x\")'")
    scenegauge.export(tmp_path / "run", "csv", tmp_path / "results.csv")
    with (tmp_path / "results.csv").open() as stream:
        assert {(row["response"], row["status"]) for row in csv.DictReader(stream)} == {
            ('\'=HYPERLINK("x")', "unreadable")
        }


def test_an_lmms_eval_log_is_scored_by_id_and_its_failures_are_not_answers(paper_bench, tmp_path):
    scenegauge.export(paper_bench, "lmms-eval", tmp_path / "task")
    found = importlib.util.spec_from_file_location("utils", tmp_path / "task/utils.py")
    utils = importlib.util.module_from_spec(found)
    found.loader.exec_module(utils)
    docs = lines(tmp_path / "task/questions.jsonl")[::-1]
    assert len(utils.doc_to_visual(docs[0])) == 10
    log = [
        {"doc_id": k, "filtered_resps": [[d["answer"]]], **utils.process_results(d, [d["answer"]])}
        for k, d in enumerate(docs)
    ]
    assert utils.aggregate([each["quick_score"] for each in log]) == pytest.approx(100)
    log[0]["filtered_resps"] = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] boom"
    report = scenegauge.score(paper_bench, write_lines(tmp_path / "samples.jsonl", log))
    assert (report.statuses["failed"], report.details["replies"]["right"]) == (1, len(docs) - 1)


@pytest.mark.slow
def test_exports_load_in_the_datasets_library(paper_bench, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    import datasets

    count, cache = len(lines(paper_bench / "items.jsonl")), str(tmp_path / "cache")
    scenegauge.export(paper_bench, "datasets", tmp_path / "folder")
    loaded = datasets.load_dataset(str(tmp_path / "folder"), cache_dir=cache)["test"]
    assert len(loaded) == count
    assert (tmp_path / "folder" / loaded[0]["images"][0]).is_file()
    for layout, pattern in {
        "llava": "test.json",
        "sharegpt": "test.jsonl",
        "vsibench": "test.jsonl",
        "lmms-eval": "questions.jsonl",
    }.items():
        scenegauge.export(paper_bench, layout, tmp_path / layout)
        assert (
            len(datasets.load_dataset("json", data_files=str(tmp_path / layout / pattern), cache_dir=cache)["train"])
            == count
        )
    scenegauge.export(paper_bench, "vlm-3r", tmp_path / "vlm")
    files = sorted((tmp_path / "vlm/test").glob("*.json"))
    assert (
        sum(len(datasets.load_dataset("json", data_files=str(each), cache_dir=cache)["train"]) for each in files)
        == count
    )
