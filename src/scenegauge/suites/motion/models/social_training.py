"""Fitting and running the network of `social`. It needs torch."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import rng_for
from scenegauge.models.checkpoints import Checkpoint
from scenegauge.suites.motion.models.social_loss import (
    Examples,
    losses,
    mirror,
    rate_share,
    varied_batch,
)
from scenegauge.suites.motion.models.social_network import Pasts, SocialNetwork
from scenegauge.suites.motion.models.social_settings import SocialSettings

_ROUND = 500  # steps between checkpoints


class SocialTrainer:
    """A fixed number of steps, whose last weights are kept, so nothing is chosen by validation."""

    def __init__(
        self,
        network: SocialNetwork,
        examples: Examples,
        chances: FloatArray,
        settings: SocialSettings,
        mirrored_share: float,
    ) -> None:
        self._device = network.shapes.device
        self._network = network.train()
        self._examples = Examples(*(each.to(self._device) for each in examples))
        self._chances = chances / chances.sum()
        self._settings = settings
        self._mirrored_share = mirrored_share
        self._optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=settings.weight_decay, fused=True
        )

    def _step(self, step: int, rows: Tensor) -> Tensor:
        settings = self._settings
        done = torch.tensor(step / settings.steps)
        self._optimiser.param_groups[0]["lr"] = settings.learning_rate * float(rate_share(done))
        pasts, truth = varied_batch(self._examples, rows, settings, self._mirrored_share)
        futures, weights = self._network(pasts)
        loss = losses(futures, weights, truth, settings, done).mean()
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        self._optimiser.step()
        return loss.detach()

    def _round(self, seed: int, steps: range) -> list[float]:
        """Its random numbers are its own, so a resumed training ends as an unbroken one does."""
        rng = rng_for(seed, "social round", steps.start)
        torch.manual_seed(int(rng.integers(2**31)))
        shape = len(steps), self._settings.batch_size
        batches = torch.from_numpy(rng.choice(len(self._chances), shape, p=self._chances))
        found = torch.stack(list(map(self._step, steps, batches.to(self._device)))).tolist()
        if not np.isfinite(found).all():
            raise ScenegaugeError("training diverged; lower learning_rate")
        return found

    def train(self, seed: int, folder: Path | None) -> None:
        total = self._settings.steps
        checkpoint = Checkpoint(folder or Path(), self._network.state_dict(), self._optimiser)
        if folder:
            checkpoint.restore()
        for start in range(len(checkpoint.losses), total, _ROUND):
            checkpoint.losses += self._round(seed, range(start, min(start + _ROUND, total)))
            if folder:
                checkpoint.save()
        if folder:
            checkpoint.remove()


@torch.no_grad()
def predicted(
    network: SocialNetwork, examples: Examples, is_symmetric: bool
) -> tuple[Tensor, Tensor]:
    """Futures and weights. Where a mirror image is as good, the first future is the mean of both."""
    kind = network.shapes.dtype
    own = examples.own[:, : examples.valid.shape[2]].to(kind)
    others, valid, site = (each.to(kind) for each in examples[1:])
    futures, weights = network(Pasts(own, others, valid, site[:, 0]))
    if is_symmetric:
        signs = -torch.ones_like(weights[:, 0])
        mirrored, _ = network(Pasts(mirror(own, signs), mirror(others, signs), valid, site[:, 1]))
        futures[:, 0] = (futures[:, 0] + mirror(mirrored[:, 0], signs)) / 2
    return futures, weights
