"""When a report says that it compares with the paper."""

import json

import numpy as np
import pytest

import scenegauge
from scenegauge.formats.media.video import write_video
from scenegauge.suites.indoor import published
from tests.models.helpers import chat_server, completion
from tests.suites.indoor.helpers import write_lines

QWEN = "openai:Qwen/Qwen2.5-VL-7B-Instruct"
COUNT = 20


def imported(folder, task="object_counting", question="How many chair(s) are in this room?"):
    (folder / "scannet").mkdir()
    write_video(folder / "scannet/a.mp4", (np.full((32, 32, 3), 3 * k, np.uint8) for k in range(64)), 8)
    record = {"dataset": "scannet", "scene_name": "a", "question_type": task, "question": question, "options": None}
    write_lines(folder / "test.jsonl", [{"id": k, "ground_truth": "2", **record} for k in range(COUNT)])
    scenegauge.import_benchmark(folder / "test.jsonl", folder / "bench", rules="published")
    return folder / "bench"


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("vsi"))


@pytest.fixture
def is_whole(monkeypatch):
    monkeypatch.setitem(published._SIZES, "VSI-Bench", ((COUNT,), ""))


def verdict(bench, model, folder, respond=lambda body: completion("2"), **options):
    with chat_server(respond) as (url, requests):
        scenegauge.run(bench, model, folder, base_url=url, concurrency=1, retries=0, **options)
    paper = scenegauge.score(bench, folder).paper
    assert paper.compares == (not paper.differences)
    return paper.differences, requests


@pytest.mark.usefixtures("is_whole")
def test_an_open_model_compares_as_video_and_gpt_as_16_images(bench, tmp_path):
    differences, requests = verdict(bench, QWEN, tmp_path / "qwen")
    video = requests[0]["media_io_kwargs"]["video"]
    assert (differences, len(video["frames_indices"])) == ({}, 32)
    assert video["frames_indices"][-1] / video["fps"] == pytest.approx(63 / 8, abs=0.2)
    differences, requests = verdict(bench, "openai:openai/gpt-4o", tmp_path / "gpt")
    *images, question = requests[0]["messages"][0]["content"]
    assert (differences, len(images)) == ({}, 16)
    assert question["text"].endswith("Do not response anything other than a single number!")


@pytest.mark.usefixtures("is_whole")
@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        (QWEN, {"media": "images"}, "as images"),
        ("openai:unheard-of", {}, "as images"),
        ("openai:gpt-4o", {"frame_labels": True}, "numbered"),
        ("openai:gpt-4o", {"frames": 32}, "16 images"),
        ("openai:gemini-2.5-pro", {}, "uploaded the whole video"),
    ],
)
def test_another_form_does_not_compare(bench, tmp_path, model, settings, cause):
    differences, requests = verdict(bench, model, tmp_path, settings=settings)
    assert list(differences) == ["frames"]
    assert cause in differences["frames"]
    assert requests[0]["max_tokens"] == (8192 if "gemini" in model else 16)


@pytest.mark.usefixtures("is_whole")
@pytest.mark.parametrize(
    ("odd", "wanted"),
    [
        ([completion("2", "length")], {}),
        ([completion("2", "length")] * 2, {"decoding": "10% of the replies were cut off"}),
        ([(500, {})], {"items": "some items failed or have no prediction (1)"}),
    ],
)
def test_cut_off_and_failed_replies_count(bench, tmp_path, odd, wanted):
    replies = iter(odd)
    assert verdict(bench, "openai:gpt-4o", tmp_path, lambda body: next(replies, completion("2")))[0] == wanted


@pytest.mark.usefixtures("is_whole")
def test_a_rerun_does_not_forget_that_the_model_refused_greedy_decoding(bench, tmp_path):
    def respond(body):
        return (
            (400, {"error": {"message": "temperature is not supported"}}) if "temperature" in body else completion("2")
        )

    for _ in range(2):
        assert list(verdict(bench, "openai:gpt-5", tmp_path, respond)[0]) == ["decoding"]
    assert json.loads((tmp_path / "run.json").read_text())["notes"]["decoding"]["temperature"] is None


def test_a_few_vsti_questions_all_cut_off_do_not_compare(tmp_path):
    bench = imported(tmp_path, "camera_displacement", "How far does it move between frame 1 and frame 8 of 32?")
    differences, _ = verdict(bench, QWEN, tmp_path / "run", lambda body: completion("It moves by", "length"))
    assert differences["items"] == "20 questions, where VSTI-Bench has 6,042, or 5,736 after its erratum"
    assert differences["decoding"] == "100% of the replies were cut off"
    assert "scorer" not in differences
