"""Settings for `social`, compared for each ETH/UCY fold on that fold's training scenes alone. It needs a CUDA GPU.

    python benchmarks/social_tuning.py BENCH usual width=128 pace_spread=0.4,jitter_share=0.5

For each variant, ten networks are trained side by side, one without each pair of scenes. A fold's figure is the mean
over the four other scenes, each predicted by the network that saw neither it nor the fold's test scene.
"""

import sys
import time
from itertools import combinations

import numpy as np
import torch
from torch.func import functional_call, stack_module_state, vmap

from scenegauge.core.settings import with_changes
from scenegauge.suites.motion import SocialModel, load_windows
from scenegauge.suites.motion.models.recutting import Recutting
from scenegauge.suites.motion.models.site_inputs import first_arrays
from scenegauge.suites.motion.models.social_loss import Examples, losses, rate_share, varied_batch
from scenegauge.suites.motion.models.social_network import Pasts, SocialNetwork
from scenegauge.suites.motion.models.social_settings import SocialSettings
from scenegauge.suites.motion.models.social_training import predicted

SCENES = ("eth", "hotel", "univ", "zara1", "zara2")
PAIRS = list(combinations(SCENES, 2))
AT_ONCE = 6
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Variant:
    """Its ten networks take one step together."""

    def __init__(self, text, examples, cumulative):
        self.text = text
        changes = dict(pair.split("=") for pair in text.split(",") if pair != "usual")
        self.settings = settings = with_changes(SocialSettings(), changes)
        most = settings.neighbours
        self.examples = examples._replace(others=examples.others[:, :most], valid=examples.valid[:, :most])
        self.cumulative = cumulative
        self.networks = [SocialNetwork(settings, 8, 12, 0).to(DEVICE) for _ in PAIRS]
        self.weights, _ = stack_module_state(self.networks)
        self.done, self.rate = (torch.zeros((), device=DEVICE) for _ in range(2))
        self.optimiser = torch.optim.AdamW(
            self.weights.values(), self.rate, weight_decay=settings.weight_decay, fused=True, capturable=True
        )

    def step(self):
        settings = self.settings
        drawn = torch.rand(len(PAIRS), settings.batch_size, device=DEVICE, dtype=torch.float64)
        rows = torch.searchsorted(self.cumulative, drawn).flatten()
        pasts, truth = varied_batch(self.examples, rows, settings, 0.5)
        apart = Pasts(*(each.unflatten(0, drawn.shape) for each in pasts))
        forward = vmap(lambda own, part: functional_call(self.networks[0], own, (part,)), randomness="different")
        futures, weights = (each.flatten(0, 1) for each in forward(self.weights, apart))
        self.optimiser.zero_grad()
        (losses(futures, weights, truth, settings, self.done).mean() * len(PAIRS)).backward()
        self.rate.copy_(settings.learning_rate * rate_share(self.done))
        self.optimiser.step()
        self.done += 1 / settings.steps

    def recorded(self):
        """A call that takes a step. Such small kernels would otherwise wait for Python."""
        if DEVICE == "cpu":
            return self.step
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(3):
                self.step()
        with torch.cuda.graph(graph, stream=stream):
            self.step()

        def replay():
            with torch.cuda.stream(stream):
                graph.replay()

        return replay

    def by_fold(self, scenarios):
        """Top-1 and best-of-K ADE and FDE."""
        found = {fold: [] for fold in SCENES}
        for number, (pair, network) in enumerate(zip(PAIRS, self.networks, strict=True)):
            network.load_state_dict({name: each[number] for name, each in self.weights.items()})
            for fold, scene in (pair, pair[::-1]):
                part = Examples(*(each[np.flatnonzero(scenarios == scene)] for each in self.examples))
                futures, _ = predicted(network.eval(), part, is_symmetric=True)
                errors = (futures - part.own[:, None, 8:]).norm(dim=-1)
                ade, fde = errors.mean(dim=2), errors[:, :, -1]
                found[fold].append([each.mean().item() for each in (ade[:, 0], fde[:, 0], ade.amin(1), fde.amin(1))])
        return {fold: np.mean(each, axis=0) for fold, each in found.items()}


def main(bench, texts):
    torch.backends.cuda.matmul.allow_tf32 = True
    windows = load_windows(bench)
    model = SocialModel(neighbours=24)
    model.arrays = first_arrays("motion", windows)
    examples = Examples(*(each.to(DEVICE) for each in model.examples(windows)))
    chances = Recutting.of(windows).chances
    cumulative = np.cumsum([chances * ~np.isin(windows.scenarios, pair) for pair in PAIRS], axis=1)
    cumulative = torch.tensor(cumulative / cumulative[:, -1:], device=DEVICE)
    print("top-1 ADE, FDE and best-of-K ADE, FDE for the folds", *SCENES)
    began = time.time()
    for first in range(0, len(texts), AT_ONCE):
        variants = [Variant(text, examples, cumulative) for text in texts[first : first + AT_ONCE]]
        calls = [variant.recorded() for variant in variants]
        for step in range(max(variant.settings.steps for variant in variants)):
            for variant, call in zip(variants, calls, strict=True):
                if step < variant.settings.steps:
                    call()
        if DEVICE == "cuda":
            torch.cuda.synchronize()
        for variant in variants:
            folds = variant.by_fold(windows.scenarios).values()
            shown = " | ".join(" ".join(f"{value:.3f}" for value in fold) for fold in folds)
            print(f"{shown} | {variant.text}", flush=True)
        print(f"{time.time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
