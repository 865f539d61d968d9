"""Small models with random weights: these tests show that the plumbing is right, not that a model is good."""

import cv2
import numpy as np
import pytest

import scenegauge
from scenegauge.suites.matching.methods.learned import learned_method
from scenegauge.suites.matching.records import MethodSettings

pytestmark = pytest.mark.slow


def save_model(kind, folder):
    import torch
    import transformers as hf

    torch.manual_seed(0)
    detector = hf.SuperPointConfig(
        encoder_hidden_sizes=[8, 8, 8, 8], decoder_hidden_size=16, descriptor_decoder_dim=32, max_keypoints=60
    )
    if kind == "SuperGlue":
        config = hf.SuperGlueConfig(
            keypoint_detector_config=detector,
            hidden_size=32,
            keypoint_encoder_sizes=[8],
            gnn_layers_types=["self", "cross"],
        )
    elif kind == "LightGlue":
        config = hf.LightGlueConfig(
            keypoint_detector_config=detector, descriptor_dim=32, num_hidden_layers=2, filter_threshold=0.0
        )
    else:
        config = hf.EfficientLoFTRConfig(
            stage_num_blocks=[1, 1, 1, 1],
            out_features=[8, 16, 32, 64],
            hidden_size=64,
            num_attention_layers=1,
            coarse_matching_threshold=0.0,
            coarse_matching_border_removal=1,
            coarse_matching_temperature=5.0,
        )
    model = getattr(hf, f"{kind}ForKeypointMatching")(config)
    # The default weights give every spot the same features, and so no matches to compare.
    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
        elif isinstance(layer, torch.nn.BatchNorm2d):
            layer.reset_parameters()
            layer.momentum = 1.0
        elif name.endswith("final_projection"):
            for weights in layer.parameters():
                weights.data *= 500
    if kind == "EfficientLoFTR":
        model.train()(torch.nn.functional.interpolate(torch.rand(2, 3, 20, 30), (96, 128), mode="bilinear")[None])
    processor = getattr(hf, f"{kind}ImageProcessorPil")(size={"height": 96, "width": 128})
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model.eval(), processor


@pytest.mark.parametrize("kind", ["SuperGlue", "LightGlue", "EfficientLoFTR"])
def test_matches_agree_with_the_library(kind, square_bench, tmp_path):
    import torch

    model, processor = save_model(kind, tmp_path / "model")
    first = cv2.resize(np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8), (300, 200))
    images = [first, cv2.resize(first, (240, 210))]
    method = learned_method(str(tmp_path / "model"), MethodSettings(min_score=0, device="cpu"))
    points1, points2, matches = method.match_fn(*({"image": image[..., ::-1]} for image in images))
    with torch.inference_mode():
        outputs = model(**processor([images], return_tensors="pt"))
    (theirs,) = processor.post_process_keypoint_matching(outputs, [[image.shape[:2] for image in images]])
    assert len(matches) > 2
    assert points1[matches[:, 0]] == pytest.approx(theirs["keypoints0"].numpy(), abs=1.01)
    if kind == "EfficientLoFTR":  # the library lists each view's ends in an order of its own
        assert points2 == pytest.approx(theirs["keypoints1"].numpy(), abs=1.01)
        rows, columns = np.divmod(np.flatnonzero(outputs.matches[0, 0] >= 0), 128 // 8)  # the coarse cells of view 2
        assert points2[matches[:, 1]] * (128 / 240, 96 / 210) == pytest.approx(8 * np.c_[columns, rows], abs=6)
    else:
        assert points2[matches[:, 1]] == pytest.approx(theirs["keypoints1"].numpy(), abs=1.01)
    result = scenegauge.run(square_bench, f"hf:{tmp_path / 'model'}", tmp_path / "run", settings={"min_score": 0})
    assert result.counts["statuses"] == {"ok": 3}
