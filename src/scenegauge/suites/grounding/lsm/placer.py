"""A trained model at work."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from scenegauge.core.errors import InputError
from scenegauge.models.checkpoints import read_tensors
from scenegauge.models.devices import pick_device
from scenegauge.suites.grounding.encoders import encoder
from scenegauge.suites.grounding.lsm.batches import Queries
from scenegauge.suites.grounding.lsm.features import features_of
from scenegauge.suites.grounding.lsm.network import Network
from scenegauge.suites.grounding.lsm.settings import ModelSettings
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.sensors.anchor_frame import spread_over
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput

WEIGHTS = "model.safetensors"
SPREAD = "spread"  # stored beside the weights: the factor on every standard deviation


class ModelPlacer:
    def __init__(self, folder: Path, settings: ModelSettings, device: str) -> None:
        self.settings = settings
        self.device = pick_device(device)
        weights = read_tensors(folder / WEIGHTS)[0]
        encoders = settings.text_encoder, settings.label_encoder
        self.network = Network(
            settings, *(encoder(name, self.device).encode(["a"]).shape[1] for name in encoders)
        )
        try:
            self.spread = float(weights.pop(SPREAD))
            self.network.load_state_dict(weights)
        except (KeyError, RuntimeError) as error:
            raise InputError(folder / WEIGHTS, "does not fit the settings in model.json") from error
        self.network.to(self.device).eval()

    def place(self, question: SensorInput, hypotheses: Sequence[Hypothesis]) -> list[Mixture]:
        graph = question.graph
        features = [features_of(graph, hypothesis, self.settings) for hypothesis in hypotheses]
        queries = Queries(
            features, [hypothesis.text for hypothesis in hypotheses], self.settings, self.device
        )
        with torch.inference_mode():
            output = self.network(queries.batch(range(len(features))))
        log_weights, means, factors = (
            t.cpu().double().numpy() for t in (output.log_weights, output.means, output.factors)
        )
        parts = []
        for row, (each, hypothesis) in enumerate(zip(features, hypotheses, strict=True)):
            if not hypothesis.anchors and self.settings.frame == "anchor":
                parts.append(spread_over(graph.region_by_id[hypothesis.region]))
                continue
            roots = self.spread * each.world_from_local @ factors[row]
            weights = np.exp(log_weights[row])
            centres = means[row] @ each.world_from_local.T + each.origin
            parts.append(
                Mixture(weights / weights.sum(), centres, roots @ roots.transpose(0, 2, 1))
            )
        return parts
