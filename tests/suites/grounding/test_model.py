import json

import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.grounding import LanguageSensor
from scenegauge.suites.grounding.encoders import Encoder
from tests.suites.grounding.helpers import moved, study

pytestmark = pytest.mark.slow
NO_DOWNLOAD = {"text_encoder": "hashed", "label_encoder": "hashed", "device": "cpu"}


def test_small_model_beats_the_fitted_gaussian_on_real_scenes_that_it_never_saw(samples, vla3d, tmp_path):
    bench, places = tmp_path / "bench", samples / "scans" / "arkitscenes" / "3dod_train_val_splits.csv"
    inputs = [vla3d, *sorted((samples / "indoor").glob("*_meta_info_val.json.gz"))]
    scenegauge.build("grounding", inputs, bench, settings={"unseen_share": 0.25, "places_file": str(places)}, workers=1)
    scenegauge.train(bench, "lsm-small", tmp_path / "model", settings={"device": "cpu"})
    figures = []
    for number, model in enumerate((tmp_path / "model", "baseline:regression")):
        scenegauge.run(bench, model, tmp_path / f"run{number}", split="val_unseen", workers=1)
        figures.append(
            {name: each.value for name, each in scenegauge.score(bench, tmp_path / f"run{number}").metrics.items()}
        )
    ours, gaussian = figures
    assert ours["nll"] < gaussian["nll"] and ours["distance"] <= gaussian["distance"] and 2 <= ours["anees"] <= 4


def test_corrected_model_moves_and_turns_with_the_room(bench, tmp_path):
    scenegauge.train(bench, "lsm-small", tmp_path / "model", settings=NO_DOWNLOAD | {"epochs": 2})
    sensor, graph = LanguageSensor(tmp_path / "model"), study().without(1)
    turned, pose = moved(graph, 2.4, (300, -80, 12))
    for sentence in ("There is a lamp on the desk", "a cat between the nightstands", "a shoe near the nightstand"):
        here, there = sensor.locate(graph, sentence), sensor.locate(turned, sentence)
        assert there.means == pytest.approx(pose.apply(here.means), abs=1e-3)
        assert there.covariance == pytest.approx(pose.rotation @ here.covariance @ pose.rotation.T, abs=1e-3)
    (tmp_path / "model" / "model.safetensors").write_bytes(b"\x80\x04not tensors")
    with pytest.raises(ScenegaugeError, match="cannot be read as safetensors"):
        LanguageSensor(tmp_path / "model")


def test_interrupted_training_ends_with_the_same_weights(bench, tmp_path, monkeypatch):
    from scenegauge.models.checkpoints import Checkpoint

    settings, save = NO_DOWNLOAD | {"epochs": 3}, Checkpoint.save

    def save_and_stop(checkpoint):
        save(checkpoint)
        raise KeyboardInterrupt

    scenegauge.train(bench, "lsm-small", tmp_path / "whole", settings=settings)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_and_stop)
        scenegauge.train(bench, "lsm-small", tmp_path / "parts", settings=settings)
    assert (tmp_path / "parts" / "checkpoint.safetensors").is_file()
    scenegauge.train(bench, "lsm-small", tmp_path / "parts", settings=settings)
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("whole", "parts")}) == 1


@pytest.fixture
def clip(tmp_path):
    """A CLIP with random weights and the real projection size."""
    import transformers

    letters = [letter + end for end in ("", "</w>") for letter in "abcdefghijklmnopqrstuvwxyz"]
    vocabulary = {token: number for number, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    transformers.CLIPTokenizer(vocab=vocabulary, merges=[]).save_pretrained(tmp_path / "clip")
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = small | {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53}
    transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=small)).save_pretrained(
        tmp_path / "clip"
    )
    return str(tmp_path / "clip")


def test_the_papers_size_with_bert_and_clip(bench, tmp_path, clip):
    vectors = Encoder(clip).encode(["desk", "", "bed"], unit=True)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0, 1], abs=1e-5) and vectors.shape == (3, 512)
    settings = {"label_encoder": clip, "epochs": 1, "max_queries": 40, "device": "cpu"}
    scenegauge.train(bench, "lsm", tmp_path / "model", rules="published", settings=settings)
    assert json.loads((tmp_path / "model" / "model.json").read_text())["notes"]["weights"] == pytest.approx(
        5.2e6, rel=0.03
    )
    mixture = LanguageSensor(tmp_path / "model").locate(study(), "There is a mug on the desk")
    assert np.all(np.abs(mixture.mean - (3, 2.5, 1.4)) < (6, 5, 2.8))
    assert np.all(np.sqrt(np.diag(mixture.covariance)) >= 0.05 * np.array([6, 5, 2.8]))
