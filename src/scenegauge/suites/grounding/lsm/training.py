"""Training, with a checkpoint after every epoch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from scenegauge.benchmark.jobs import Trained, TrainJob
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.progress import progress
from scenegauge.core.seeding import rng_for, uniform_for
from scenegauge.models.checkpoints import Checkpoint, write_tensors
from scenegauge.models.devices import pick_device
from scenegauge.suites.grounding.lsm.batches import Queries
from scenegauge.suites.grounding.lsm.features import Features, features_of
from scenegauge.suites.grounding.lsm.network import Batch, Network, Output
from scenegauge.suites.grounding.lsm.placer import SPREAD, WEIGHTS
from scenegauge.suites.grounding.lsm.settings import ModelSettings
from scenegauge.suites.grounding.records import TRAIN, VAL_SEEN, GroundingBenchmark
from scenegauge.suites.grounding.sensors.examples import examples

_VALIDATION_SHARE = 0.12
_SPREADS = np.geomspace(0.8, 2.5, 60)


@dataclass(frozen=True, slots=True)
class _Data:
    queries: Queries
    targets: Tensor  # (N, 3) local metres
    train: IntArray
    validation: IntArray
    scenes: list[str]


def _held_rooms(rooms: list[tuple[str, int]], seed: int) -> list[bool]:
    """Whole rooms, about an eighth of the queries; from a single room, single queries."""
    names, counts = np.unique(
        [uniform_for(seed, "validation", room) for room in rooms], return_inverse=True
    )
    if len(names) < 2:
        return [row % 8 == 0 for row in range(len(rooms))]
    enough = int(np.searchsorted(np.cumsum(np.bincount(counts)), _VALIDATION_SHARE * len(rooms)))
    return [bool(rank < max(1, enough)) for rank in counts]


def _load(benchmark: GroundingBenchmark, settings: ModelSettings, seed: int, device: str) -> _Data:
    features = []
    texts = []
    targets = []
    rooms = []
    held = []
    scenes = set()
    for split in (TRAIN, VAL_SEEN) if settings.validation == "val_seen" else (TRAIN,):
        graph = None
        shared = dict[tuple[int, ...], Features]()
        for example in examples(benchmark, split, settings.max_queries, seed):
            hypothesis = example.hypothesis
            if example.graph is not graph or settings.frame == "anchor":
                graph = example.graph
                shared = {}
            # The phrasings of a fact differ in their text alone.
            if hypothesis.anchors not in shared:
                shared[hypothesis.anchors] = features_of(example.graph, hypothesis, settings)
            each = shared[hypothesis.anchors]
            features.append(each)
            texts.append(hypothesis.text)
            targets.append((example.position - each.origin) @ each.world_from_local)
            rooms.append((benchmark.place_of(example.scene), hypothesis.region))
            held.append(split != TRAIN)
            scenes.add(example.scene)
    is_held = np.array(_held_rooms(rooms, seed) if settings.validation == "rooms" else held)
    if is_held.all():
        raise ScenegaugeError("the train split has too few queries to learn from")
    queries = Queries(features, texts, settings, device)
    local = torch.from_numpy(np.array(targets, np.float32))
    return _Data(
        queries, local.to(device), np.flatnonzero(~is_held), np.flatnonzero(is_held), sorted(scenes)
    )


def _disturbed(batch: Batch, settings: ModelSettings) -> Batch:
    objects = batch.objects.clone()
    objects[..., :3] += settings.jitter * torch.randn_like(objects[..., :3])
    shown = (torch.rand_like(objects[..., 6]) >= settings.hide_objects) | (objects[..., 6] > 0)
    return replace(batch, objects=objects, present=batch.present & shown)


def _losses(output: Output, targets: Tensor, settings: ModelSettings) -> Tensor:
    nll, nees = output.nll_and_nees(targets)
    distance = (targets - output.mean()).abs().sum(1)
    return nll + settings.distance_weight * distance + settings.nees_weight * (nees + 1e-12).sqrt()


def _batches(rows: IntArray, size: int) -> Iterator[list[int]]:
    return (rows[start : start + size].tolist() for start in range(0, len(rows), size))


def _validate(network: Network, data: _Data, settings: ModelSettings) -> Output:
    network.eval()
    with torch.no_grad():
        parts = [
            network(data.queries.batch(rows))
            for rows in _batches(data.validation, settings.batch_size)
        ]
    return Output(
        *(
            torch.cat([getattr(part, name) for part in parts])
            for name in ("log_weights", "means", "factors")
        )
    )


def _calibrated_spread(output: Output, targets: Tensor) -> float:
    """The factor on standard deviations that brings the mean normalised squared error closest to 3."""
    weights = output.log_weights.exp()[..., None, None]
    mean = output.mean()
    offsets = (output.means - mean[:, None])[..., None]
    errors = (targets - mean)[..., None]
    within, among = ((weights * (part @ part.mT)).sum(1) for part in (output.factors, offsets))
    anees = [
        float((errors.mT @ torch.linalg.solve(s * s * within + among, errors)).mean())
        for s in _SPREADS.tolist()
    ]
    return float(_SPREADS[np.argmin(np.abs(np.array(anees) - 3))])


class _Trainer:
    def __init__(
        self, data: _Data, settings: ModelSettings, seed: int, device: str, output: Path
    ) -> None:
        self.data = data
        self.settings = settings
        self.seed = seed
        self.device = device
        torch.manual_seed(int(rng_for(seed, "weights").integers(2**62)))
        self.network = Network(
            settings, data.queries.text_table.shape[1], data.queries.label_table.shape[1]
        ).to(device)
        self.optimiser = torch.optim.AdamW(
            self.network.parameters(), weight_decay=settings.weight_decay, fused=True
        )
        self.steps_per_epoch = math.ceil(len(data.train) / settings.batch_size)
        self.checkpoint = Checkpoint(output, self.network.state_dict(), self.optimiser)
        self.checkpoint.restore()
        self.losses = self.checkpoint.losses  # on the validation queries, after each epoch

    def _rate(self, step: int) -> float:
        total = self.steps_per_epoch * self.settings.epochs
        warmup = min(self.settings.warmup_steps, total // 2)
        if step < warmup:
            share = (step + 1) / warmup
        else:
            share = (1 + math.cos(math.pi * (step - warmup) / (total - warmup))) / 2
        return self.settings.learning_rate * share

    def run_epoch(self) -> Iterator[None]:
        """Yields after each step."""
        settings = self.settings
        data = self.data
        epoch = len(self.losses)
        rng = rng_for(self.seed, "epoch", epoch)
        torch.manual_seed(int(rng.integers(2**62)))
        self.network.train()
        for step, rows in enumerate(_batches(rng.permutation(data.train), settings.batch_size)):
            self.optimiser.param_groups[0]["lr"] = self._rate(epoch * self.steps_per_epoch + step)
            with torch.autocast("cuda", torch.bfloat16, enabled=self.device.startswith("cuda")):
                output = self.network(_disturbed(data.queries.batch(rows), settings))
            self.optimiser.zero_grad()
            torch.autograd.backward(_losses(output, data.targets[rows], settings).mean())
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self.optimiser.step()
            yield
        loss = float(
            _losses(
                _validate(self.network, data, settings), data.targets[data.validation], settings
            ).mean()
        )
        if not math.isfinite(loss):
            raise ScenegaugeError(f"training diverged in epoch {epoch + 1}; lower learning_rate")
        if loss < min(self.losses, default=math.inf):
            self.checkpoint.best = {
                name: value.clone() for name, value in self.network.state_dict().items()
            }
        self.losses.append(loss)


def train_model(benchmark: GroundingBenchmark, job: TrainJob, settings: ModelSettings) -> Trained:
    torch.set_num_threads(settings.threads)
    device = pick_device(settings.device)
    data = _load(benchmark, settings, job.seed, device)
    trainer = _Trainer(data, settings, job.seed, device, job.output)
    steps = trainer.steps_per_epoch
    with progress("train", steps * settings.epochs, steps * len(trainer.losses)) as advance:
        while len(trainer.losses) < settings.epochs:
            for _ in trainer.run_epoch():
                advance(1)
            trainer.checkpoint.save()
    network = trainer.network
    targets = data.targets[data.validation]
    network.load_state_dict(trainer.checkpoint.best)
    spread = 1.0
    if settings.validation == "rooms":
        spread = _calibrated_spread(_validate(network, data, settings), targets)
    write_tensors(job.output / WEIGHTS, network.state_dict() | {SPREAD: torch.tensor(spread)})
    trainer.checkpoint.remove()
    notes = {
        "queries": len(data.train),
        "validation_queries": len(data.validation),
        "weights": sum(parameter.numel() for parameter in network.parameters()),
        "best_epoch": int(np.argmin(trainer.losses)) + 1,
        "spread": round(spread, 3),
        "validation_losses": [round(loss, 4) for loss in trainer.losses],
    }
    return Trained(settings, data.scenes, notes)
