"""What the viewer says that a model was given, against what a stand-in for its server received."""

import json

import pytest

import scenegauge
from scenegauge.formats.media.images import decode_color
from scenegauge.plugins import Suite, suites
from tests.models.helpers import chat_server, completion, frames_of, text_of
from tests.suites.indoor.helpers import lines
from tests.suites.question_sets import helpers as sets
from tests.web.viewing import found, frames_given, listed, page_of, prompts_given, tags, viewing

pytestmark = pytest.mark.slow


def requests_of(bench, output, respond=lambda _: completion("A"), **options):
    with chat_server(respond) as (url, requests):
        scenegauge.run(bench, "openai:m", output, base_url=url, limit=1, concurrency=1, retries=0, **options)
    return requests


def first_page(client):
    return page_of(client, id=listed(client)[0])


def change_run(run, change):
    manifest = json.loads((run / "run.json").read_text())
    change(manifest)
    (run / "run.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, set()),
        ({"blind": True}, {"blind"}),
        ({"frames": 3, "image_size": 32}, {"thinned to 3", "32 px"}),
        ({"settings": {"media": "video"}}, {"video"}),
        ({"settings": {"target": "explained"}, "rules": "published"}, set()),
        ({"control": "mirrored"}, {"mirrored"}),
        ({"control": "shuffled-frames", "seed": 7}, {"shuffled"}),
        ({"control": "single-frame"}, {"single frame"}),
        ({"control": "other-scene"}, {"other scene"}),
        ({"control": "rotated-options"}, {"rotated options"}),
        ({"control": "circular"}, {"circular"}),
        ({"control": "boxes-as-text"}, {"boxes as text"}),
    ],
)
def test_a_run_shows_the_frames_and_prompts_that_were_sent(options, expected, paper_bench, tmp_path):
    sent = requests_of(paper_bench, tmp_path / "run", tasks="object_rel_direction_hard", **options)
    with viewing(tmp_path / "run") as client:
        page = first_page(client)
        assert frames_given(client, page) == frames_of(sent[-1])
        assert prompts_given(page) == list(dict.fromkeys(map(text_of, sent)))
        assert tags(page) == tags(page_of(client, "/")) == expected


def test_a_prompt_outlives_its_file(paper_bench, tmp_path):
    file = sets.put(tmp_path / "prompt.txt", "<b>Think.</b>\n{question}\n{options}")
    sent = requests_of(paper_bench, tmp_path / "run", prompt=file)
    file.unlink()
    with viewing(tmp_path / "run") as client:
        page = first_page(client)
    assert prompts_given(page) == [text_of(sent[-1])]
    assert "&lt;b&gt;Think." in page


def test_two_runs_on_an_imported_video_each_show_their_own_sample(tmp_path):
    sets.save(tmp_path / "ReVSI/all_frame/test-00000-of-00001.parquet", [sets.revsi_row(0, frames="all")])
    sets.zipped(tmp_path / "ReVSI/video.zip", {"all_frame/scene0000_00.mp4": sets.clip(tmp_path / "v.mp4", 70)})
    bench = sets.Imported(tmp_path / "ReVSI").folder
    sent = [requests_of(bench, tmp_path / "usual"), requests_of(bench, tmp_path / "few", frames=3)]
    with viewing(tmp_path / "usual", tmp_path / "few") as client:
        page = first_page(client)
        shown = [frames_given(client, page, run) for run in (0, 1)]
    assert shown == [frames_of(each[-1]) for each in sent]
    assert [len(each) for each in shown] == [32, 3]
    assert tags(page) == {"sampled to 3"}


def test_an_imported_set_of_images_shows_its_prompt_and_images(tmp_path):
    bench = sets.in_layout(tmp_path / "set", "MMSI-Bench", "B").folder
    sent = requests_of(bench, tmp_path / "run", rules="published")
    with viewing(tmp_path / "run") as client:
        page = first_page(client)
        assert frames_given(client, page) == frames_of(sent[-1]) != []
    assert prompts_given(page) == [text_of(sent[-1])]


def test_a_driver_shows_each_view_up_to_the_one_that_it_failed_on(released, tmp_path):
    replies = iter([completion("A"), completion("D")])
    settings = {"replays": False, "camera": {"width": 160, "height": 90}}
    sent = requests_of(
        released / "driving-loop-bench", tmp_path / "run", lambda _: next(replies, (500, {})), settings=settings
    )
    with viewing(tmp_path / "run") as client:
        page = first_page(client)
        assert frames_given(client, page) == [frames_of(each)[0] for each in sent]
    assert len(sent) == 3
    assert prompts_given(page) == [text_of(each) for each in sent]
    assert "broken off after 1.0 s" in page


def test_a_grounding_model_that_was_told_the_anchors_is_marked(released, tmp_path):
    sent = requests_of(released / "grounding-bench", tmp_path / "run", settings={"proposer": "oracle", "form": "vlm"})
    with viewing(tmp_path / "run") as client:
        page = first_page(client)
    assert tags(page) == {"true anchors", "with a picture"}
    assert prompts_given(page) == [sent[-1]["messages"][0]["content"]]


def test_a_matcher_that_gets_only_masks_shows_only_masks(released, tmp_path):
    scenegauge.run(released / "matching-bench", "baseline:outline", tmp_path / "run", workers=1)
    with viewing(tmp_path / "run", released / "matching-run") as client:
        page = first_page(client)
        masks, every = (frames_given(client, page, run) for run in (0, 1))
    assert [set(decode_color(each, "mask").ravel()) for each in masks] == [{0, 255}] * 2
    assert every[2:] == masks
    assert tags(page) == {"masks only"}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("run", "A baseline is given no pictures"),
        ("participant-run", "function takes no pictures"),
        ("driving-run", "A baseline is given no pictures"),
        ("driving-loop-run", "A baseline is given no pictures"),
        ("grounding-run", "the sentence and the scene graph"),
        ("grounding-loop-run", "never to the model"),
        ("motion-run", "the observed positions"),
    ],
)
def test_a_released_run_says_what_its_model_got(name, said, released):
    with viewing(released / name) as client:
        page = first_page(client)
        assert frames_given(client, page) == []
    assert said in page.partition("What the model saw")[2]


def test_a_released_run_shows_its_prompt_unless_its_control_is_worded_otherwise_now(released):
    run = released / "unfinished-run"
    reply = lines(run / "predictions.jsonl")[0]
    with viewing(run) as client:
        (prompt,) = prompts_given(page_of(client, id=reply["id"]))
    assert reply["response"] == "AB2"[len(prompt) % 3]  # as letters.py answers
    change_run(run, lambda manifest: manifest["settings"].update(control="mirrored"))
    with viewing(run) as client:
        page = page_of(client, id=reply["id"])
    assert prompts_given(page) == []
    assert "Its prompt cannot be shown" in page


def test_frames_that_do_not_fit_the_record_are_not_shown(paper_bench, tmp_path):
    requests_of(paper_bench, tmp_path / "run", tasks="object_size_estimation")
    change_run(tmp_path / "run", lambda manifest: manifest["frames"].update(per_item=[7]))
    with viewing(tmp_path / "run") as client:
        page = first_page(client)
        assert frames_given(client, page) == []
    assert "Its frames cannot be shown: the run records 7 frames, not 10" in page
    assert "may not have got this" in page


def test_a_suite_without_the_hook_does_not_guess(released, monkeypatch):
    monkeypatch.setattr(type(suites.get("motion")), "input_replay", Suite.input_replay)
    with viewing(released / "motion-run") as client:
        assert "This run does not record what its model was given." in first_page(client)


def test_a_report_says_when_the_model_never_got_the_evidence(paper_bench, tmp_path):
    requests_of(paper_bench, tmp_path / "run", tasks="room_size_estimation", frames=2)
    scenegauge.score(paper_bench, tmp_path / "run", workers=1)
    captions = found("<figcaption>(frame .*?)</figcaption>", (tmp_path / "run/report.html").read_text())
    assert captions == [
        "frame 1 of 10. The model got this as frame 1 of 2.",
        "frame 4 of 10. The model never got this frame.",
        "frame 7 of 10. The model never got this frame.",
        "frame 10 of 10. The model got this as frame 2 of 2.",
    ]
