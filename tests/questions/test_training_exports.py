"""What trainers get: their layouts and reward files, reasons, coordinates, splits and context lengths."""

import json
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest
import yaml

import scenegauge
from scenegauge import ScenegaugeError, format_reward, reward
from scenegauge.benchmark.predictor import ChatModel, ChatReply
from scenegauge.models.tuning import TuningNotes
from tests.questions.quiz import swift_rows, write_quiz
from tests.suites.indoor.helpers import lines, random_room, write_rooms

EXPLAINED = {"target": "explained"}


@pytest.fixture
def quiz(tmp_path, own_plugins):
    return write_quiz(tmp_path)


def test_an_explained_target_reads_back_whatever_its_explanation_holds(quiz, tmp_path):
    rows = swift_rows(quiz, tmp_path / "out", **EXPLAINED)
    targets = [row["messages"][1]["content"] for row in rows.values()]
    truths = [row["solution"] for row in rows.values()]
    assert reward(targets, truths) == format_reward(targets, truths) == [1] * 7
    asked, target = (turn["content"] for turn in rows["choice"]["messages"])
    assert asked.endswith("inside <answer></answer>, reply with the letter of the right option.")
    assert target.startswith("<think>The answer is A, 7 m") and target.endswith("</think>\n<answer>B</answer>")
    asked, target = (turn["content"] for turn in rows["unexplained"]["messages"])
    assert (asked.splitlines()[-1], target) == ("Reply with the letter of the right option only.", "A")


@pytest.mark.parametrize("to", ["llava", "sharegpt", "datasets", "trl", "verl", "easyr1", "swift"])
def test_every_format_carries_the_reasons_and_counts_the_rest(to, quiz, tmp_path):
    result = scenegauge.export(quiz, to, tmp_path / "out", settings=EXPLAINED)
    counts = {"records": 8, "explained": 6, "answer_alone": {"no_explanation": 1}}
    if (tmp_path / "out/reward.py").exists():
        counts |= {"records": 7, "left_out": {"cannot_be_scored": 1}}
    assert result.counts == counts
    (file,) = [*(tmp_path / "out").glob("train.*"), *(tmp_path / "out").glob("train/*.parquet")]
    text = str(pq.read_table(file).to_pylist()) if file.suffix == ".parquet" else file.read_text()
    assert text.count("<think>The answer is A") == 6
    assert len(list((tmp_path / "out").rglob("*.png"))) == 1


def test_reasons_are_refused_where_none_could_earn_credit(paper_bench, tmp_path):
    with pytest.raises(ScenegaugeError, match="--rules corrected"):
        scenegauge.export(paper_bench, "trl", tmp_path / "out", rules="published", settings=EXPLAINED)


def test_a_place_is_asked_taught_and_rewarded_in_the_same_coordinates(quiz, tmp_path):
    row = swift_rows(quiz, tmp_path / "out", coordinates="thousandths_yx")["point"]
    assert "(y, x), as whole numbers from 0 to 1000" in row["messages"][0]["content"]
    assert row["messages"][1]["content"] == "(400, 650)"
    assert reward(["(400, 650)", "(650, 400)"], [row["solution"]] * 2) == [1, 0]
    row = swift_rows(quiz, tmp_path / "out", coordinates="pixels", image_size=100)["box"]
    assert row["messages"][1]["content"] == "[50, 10, 80, 30]"
    assert reward(["[50, 10, 80, 30]"], [row["solution"]]) == [1]


def test_the_quick_score_of_lmms_eval_leaves_places_out_and_says_so(quiz, tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr("scenegauge.questions.exports.evaluators.warn", warnings.append)
    scenegauge.export(quiz, "lmms-eval", tmp_path / "task", settings=EXPLAINED)
    assert "leaves out 2 items" in warnings[0] and "coordinates=fraction" in warnings[0]
    utils = runpy.run_path(tmp_path / "task/utils.py")
    replies = {"point": "(0.6, 0.4)", "box": "[0.5, 0.2, 0.8, 0.6]"}
    results = [
        utils["process_results"](doc, [replies.get(doc["id"], f"<think>3</think><answer>{doc['answer']}</answer>")])
        for doc in lines(tmp_path / "task/questions.jsonl")
    ]
    assert utils["aggregate"]([each["quick_score"] for each in results]) == 100


def test_each_reward_file_takes_its_trainers_call(quiz, tmp_path, monkeypatch):
    for to in ("trl", "verl", "easyr1", "swift"):
        scenegauge.export(quiz, to, tmp_path / to)
    orms = {}
    monkeypatch.setitem(sys.modules, "swift.rewards", SimpleNamespace(ORM=object, orms=orms))
    files = {to: runpy.run_path(tmp_path / to / "reward.py") for to in ("trl", "verl", "easyr1", "swift")}

    row = pq.read_table(tmp_path / "trl/train/metadata.parquet").to_pylist()[0]
    given = {"completions": ["C"], "ground_truth": [row["ground_truth"]]}
    assert [each(**given) for each in files["trl"]["REWARDS"]] == [[0], [1]]

    row = pq.read_table(tmp_path / "verl/train.parquet").to_pylist()[0]
    assert row["prompt"][0]["content"].count("<image>") == len(row["images"]) == 1
    given = {"ground_truth": row["reward_model"]["ground_truth"], "extra_info": row["extra_info"]}
    assert files["verl"]["compute_score"](data_source=row["data_source"], solution_str="B", **given)["score"] == 1

    row = lines(tmp_path / "easyr1/train.jsonl")[0]
    given = [{"response": reply, "response_length": 1, "ground_truth": row["answer"]} for reply in "AB"]
    assert [each["overall"] for each in files["easyr1"]["compute_score"](given)] == [0, 1]
    assert Path(row["images"][0]).is_relative_to(tmp_path) and Path(row["images"][0]).is_file()

    row = lines(tmp_path / "swift/train.jsonl")[0]
    assert orms["scenegauge"]()(["A", "B"], solution=[row["solution"]] * 2, messages=[]) == [0, 1]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Two rooms that were ingested as train, and one as val."""
    folder = tmp_path_factory.mktemp("mixed")
    scenes = write_rooms(folder / "scenes", [random_room(k, f"room{k}") for k in range(3)])
    stated = json.loads((scenes / "scene_metadata.json").read_text())
    for scene, split in zip(stated.values(), ("train", "train", "val"), strict=True):
        scene["split"] = split
    (scenes / "scene_metadata.json").write_text(json.dumps(stated))
    tasks = "object_counting,object_rel_direction_hard"
    scenegauge.build("indoor", scenes, folder / "bench", tasks=tasks, per_scene=1, workers=1)
    return folder / "bench"


def scenes_in(path):
    return {row.get("scene") or row["scene_name"] for row in lines(path)}


def test_a_scene_ingested_as_train_exports_as_train(mixed, tmp_path):
    result = scenegauge.export(mixed, "swift", tmp_path / "swift")
    assert "2 scene(s) that were ingested as train" in result.notes[0]
    assert scenes_in(tmp_path / "swift/train.jsonl") == {"room0", "room1"}
    assert scenes_in(tmp_path / "swift/test.jsonl") == {"room2"}
    scenegauge.export(mixed, "participant", tmp_path / "copy", split="test")
    assert scenes_in(tmp_path / "copy/items.jsonl") == {"room2"}
    assert {item["split"] for item in lines(mixed / "items.jsonl")} == {"test"}
    scenegauge.run(mixed, "baseline:oracle", tmp_path / "run", workers=1)
    assert len(lines(tmp_path / "run/predictions.jsonl")) == result.counts["records"]
    table = scenegauge.export(tmp_path / "run", "csv", tmp_path / "train.csv", split="train")
    assert table.counts["records"] == len(lines(tmp_path / "swift/train.jsonl"))


def test_a_builds_own_split_goes_first(mixed, tmp_path):
    options = {"tasks": "object_counting", "split": "test", "workers": 1}
    scenegauge.build("indoor", mixed.with_name("scenes"), tmp_path / "bench", **options)
    scenegauge.export(tmp_path / "bench", "swift", tmp_path / "out")
    assert [file.name for file in (tmp_path / "out").glob("*.jsonl")] == ["test.jsonl"]


def test_vlm_3r_has_that_tools_names_and_imports_again(mixed, tmp_path):
    scenegauge.export(mixed, "vlm-3r", tmp_path / "out")
    files = sorted((tmp_path / "out/train").iterdir())
    assert [file.name for file in files] == ["qa_obj_counting.json", "qa_obj_rel_direction_v1.json"]
    assert json.loads(files[1].read_text())[0]["question_type"] == "object_rel_direction_v1"
    scenegauge.import_benchmark(tmp_path / "out/train", tmp_path / "again", media=tmp_path / "out")
    own = {item["question"]: item["task"] for item in lines(mixed / "items.jsonl") if item["scene"] != "room2"}
    assert {item["question"]: item["task"] for item in lines(tmp_path / "again/items.jsonl")} == own


def test_the_context_is_printed_and_recorded_as_the_trainers_setting(mixed, tmp_path):
    result = scenegauge.export(mixed, "verl", tmp_path / "out")
    context = yaml.safe_load((tmp_path / "out/context.yaml").read_text())
    # Gemma 3 takes 256 tokens for each of ten frames, and the text is some dozens.
    assert 2560 + 50 < context["prompt_tokens"]["Gemma 3"] < 2560 + 350
    assert context["settings"] == ["data.max_prompt_length=512", "data.max_response_length=256"]
    assert any(note.endswith(" ".join(context["settings"])) for note in result.notes)


@pytest.fixture
def lessons(monkeypatch):
    """What `train` would teach, by prompt."""
    taught = {}

    def fine_tune(name, example, count, *_):
        taught.update((request.text, target) for request, target in map(example, range(count)))
        return TuningNotes(base_model=name, examples=count, steps=1, first_loss=1, last_loss=1, losses=[1])

    monkeypatch.setattr("scenegauge.questions.training.fine_tune", fine_tune)
    return taught


@pytest.fixture
def qwen(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/config.json").write_text('{"model_type": "qwen3_vl"}')
    return f"hf:{tmp_path}/base"


def test_a_model_is_run_as_it_was_taught(quiz, qwen, lessons, tmp_path, monkeypatch):
    class Parrot(ChatModel):
        def reply(self, request):
            return ChatReply(lessons[request.text])

    budgets = []
    load = "scenegauge.questions.chat_predictor.load_chat_model"
    monkeypatch.setattr(load, lambda _, settings: budgets.append(settings.max_tokens) or Parrot())
    result = scenegauge.train(quiz, qwen, tmp_path / "tuned", settings=EXPLAINED)
    assert (result.counts["explained"], result.counts["answer_alone"]) == (6, {"no_explanation": 1})
    assert any(target.endswith("<answer>(650, 400)</answer>") for target in lessons.values())
    assert not scenegauge.run(quiz, tmp_path / "tuned", tmp_path / "run").failures
    assert scenegauge.score(quiz, tmp_path / "run").metrics["score"].value == 100
    assert json.loads((tmp_path / "tuned/model.json").read_text())["notes"]["coordinates"] == "thousandths"
    assert set(budgets) == {1024}


def test_train_takes_the_scenes_that_were_ingested_as_train(mixed, qwen, lessons, tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr("scenegauge.questions.lessons.warn", warnings.append)
    result = scenegauge.train(mixed, qwen, tmp_path / "tuned", settings={"coordinates": "percent"})
    assert json.loads((tmp_path / "tuned/model.json").read_text())["trained_on"] == ["room0", "room1"]
    assert "ingested as train" in result.notes[0]
    assert "coordinates changes nothing" in warnings[0]


@pytest.mark.slow
def test_a_moved_trl_folder_has_its_images_and_fits_the_stated_context(mixed, tmp_path):
    from datasets import load_dataset
    from transformers import AutoProcessor

    scenegauge.export(mixed, "trl", tmp_path / "out")
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    data = load_dataset(str(moved), cache_dir=str(tmp_path / "cache"))
    assert set(data["test"]["scene"]) == {"room2"}
    row = data["train"][0]
    assert [round(image.getpixel((32, 47))[0] / 20) for image in row["images"]] == list(range(10))
    processor = AutoProcessor.from_pretrained("HuggingFaceTB/SmolVLM-256M-Instruct")
    text = processor.apply_chat_template(row["prompt"], add_generation_prompt=True)
    counted = len(processor(text=text, images=row["images"])["input_ids"][0])
    stated = yaml.safe_load((moved / "context.yaml").read_text())["prompt_tokens"]["SmolVLM"]
    assert counted <= stated <= 1.05 * counted


@pytest.mark.slow
@pytest.mark.parametrize("to", ["trl", "datasets"])
def test_the_cache_of_datasets_never_serves_an_earlier_export(to, quiz, tmp_path):
    from datasets import load_dataset

    def loaded(folder, **settings):
        scenegauge.export(quiz, to, folder / "data", settings=settings, overwrite=True)
        return load_dataset(str(folder / "data"), split="train", cache_dir=str(tmp_path / "cache"))

    assert "<think>" not in str(list(loaded(tmp_path / "first")))
    assert "<think>" in str(list(loaded(tmp_path / "first", **EXPLAINED)))
    shutil.rmtree(tmp_path / "first")
    assert all(row["images"] for row in loaded(tmp_path / "second", **EXPLAINED))


def test_blind_training_teaches_the_prompts_of_a_blind_run(mixed, qwen, tmp_path, monkeypatch):
    taught = []

    def fine_tune(name, example, count, *_):
        taught.extend(request for request, _ in map(example, range(count)))
        return TuningNotes(base_model=name, examples=count, steps=1, first_loss=1, last_loss=1, losses=[1])

    class Listener(ChatModel):
        def reply(self, request):
            asked.add(request.text)
            return ChatReply("A")

    asked = set()
    monkeypatch.setattr("scenegauge.questions.training.fine_tune", fine_tune)
    monkeypatch.setattr("scenegauge.questions.chat_predictor.load_chat_model", lambda *_: Listener())
    scenegauge.train(mixed, qwen, tmp_path / "tuned", blind=True)
    scenegauge.run(mixed, tmp_path / "tuned", tmp_path / "run", blind=True)
    assert taught
    assert all(request.text in asked and not request.images for request in taught)
    with pytest.raises(ScenegaugeError, match="--blind shows no frame, so --frames cannot apply"):
        scenegauge.train(mixed, qwen, tmp_path / "other", blind=True, frames=2)
