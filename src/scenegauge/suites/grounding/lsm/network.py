"""The network: objects attend to each other, then a query token reads them together with the sentence."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from scenegauge.suites.grounding.language.colors import COLOR_WORDS
from scenegauge.suites.grounding.lsm.features import ANCHOR_CONTEXT
from scenegauge.suites.grounding.lsm.settings import ModelSettings

_PAIR_FEATURES = 12


@dataclass(frozen=True, slots=True)
class Batch:
    objects: Tensor  # (B, N, OBJECT_COLUMNS)
    present: Tensor  # (B, N)
    labels: Tensor  # (B, N, label size)
    text: Tensor  # (B, text size)
    sought: Tensor  # (B, label size)
    context: Tensor
    scale: Tensor  # (B, 3)


@dataclass(frozen=True, slots=True)
class Output:
    """Mixtures in local metres."""

    log_weights: Tensor  # (B, K)
    means: Tensor  # (B, K, 3)
    factors: Tensor  # (B, K, 3, 3), lower triangular

    def mean(self) -> Tensor:
        return (self.log_weights.exp()[..., None] * self.means).sum(1)

    def nll_and_nees(self, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Per query; the second is the weighted mean over components."""
        white = torch.linalg.solve_triangular(
            self.factors, (targets[:, None] - self.means)[..., None], upper=False
        )
        squares = white.square().sum((2, 3))
        diagonals = self.factors.diagonal(dim1=2, dim2=3)
        log_volumes = diagonals.log().sum(2) + 1.5 * math.log(2 * math.pi)
        log_densities = (self.log_weights - squares / 2 - log_volumes).logsumexp(1)
        return -log_densities, (self.log_weights.exp() * squares).sum(1)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def _zeroed(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _modulated(values: Tensor, gain_and_shift: Tensor) -> Tensor:
    gain, shift = gain_and_shift.chunk(2, dim=-1)
    return values * (1 + gain) + shift


class _AttentionLayer(nn.Module):
    """Pre-norm self-attention with an added bias on the logits."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        width = settings.width
        self.heads = settings.heads
        self.before_attention = nn.LayerNorm(width)
        self.before_mlp = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.mlp = _mlp(width, settings.feed_forward, width)
        self.drop = nn.Dropout(settings.dropout)

    def forward(self, tokens: Tensor, bias: Tensor) -> Tensor:
        parts = (
            self.project(self.before_attention(tokens))
            .unflatten(2, (3, self.heads, -1))
            .permute(2, 0, 3, 1, 4)
        )
        attended = functional.scaled_dot_product_attention(
            parts[0], parts[1], parts[2], bias.to(parts.dtype)
        )
        tokens = tokens + self.drop(self.merge(attended.transpose(1, 2).flatten(2)))
        return torch.add(tokens, self.drop(self.mlp(self.before_mlp(tokens))))


def _mask(present: Tensor) -> Tensor:
    return torch.where(present, 0.0, -1e4)[:, None, None, :]


class Network(nn.Module):
    def __init__(self, settings: ModelSettings, text_size: int, label_size: int) -> None:
        super().__init__()
        width = settings.width
        self.at_anchor = settings.frame == "anchor"
        self.components = settings.components
        context_size = 6
        if self.at_anchor:
            context_size = ANCHOR_CONTEXT
        self.text = nn.Linear(text_size, width)
        self.label = nn.Linear(label_size, width)
        self.role = nn.Embedding(2, width)
        self.label_norm = nn.LayerNorm(width)
        self.geometry = _mlp(6 if self.at_anchor else 3, width, width)
        self.pair_in = nn.Linear(12, settings.pair_width)
        self.pair_out = nn.Linear(settings.pair_width, _PAIR_FEATURES)
        self.pair_film = _zeroed(nn.Linear(width, 2 * settings.pair_width))
        self.pair_bias = nn.ModuleList(
            nn.Linear(_PAIR_FEATURES, settings.heads) for _ in range(settings.object_layers)
        )
        self.object_layers = nn.ModuleList(
            _AttentionLayer(settings) for _ in range(settings.object_layers)
        )
        self.fusion_layers = nn.ModuleList(
            _AttentionLayer(settings) for _ in range(settings.fusion_layers)
        )
        self.tag = nn.Parameter(0.02 * torch.randn(width))
        self.query = nn.Parameter(0.02 * torch.randn(width))
        self.final_norm = nn.LayerNorm(width)
        self.drop = nn.Dropout(settings.dropout)
        self.room_film = nn.Sequential(
            nn.Linear(context_size, 64), nn.GELU(), _zeroed(nn.Linear(64, 2 * width))
        )
        self.head = _mlp(width, 128, 9 if self.components == 1 else 10 * self.components)
        nn.init.normal_(self.role.weight, std=0.2)
        if self.at_anchor:
            self.color = nn.Embedding(len(COLOR_WORDS) + 1, width)
            self.sought = nn.Linear(label_size, width)
            self.context = _mlp(context_size, 2 * width, width)
            nn.init.zeros_(self.color.weight)

    def _object_tokens(self, batch: Batch) -> Tensor:
        boxes = batch.objects[..., :6]
        is_anchor = batch.objects[..., 6]
        identity = self.label(batch.labels) + self.role(is_anchor.long())
        if self.at_anchor:
            identity = identity + self.color(batch.objects[..., 7].long())
            place = boxes
        else:
            share = is_anchor / is_anchor.sum(1, keepdim=True).clamp(min=1)
            place = boxes[..., :3] - (share[..., None] * boxes[..., :3]).sum(1, keepdim=True)
        tokens: Tensor = self.label_norm(identity) + self.geometry(place)
        return tokens

    def _pairs(self, boxes: Tensor, text: Tensor) -> Tensor:
        first, second = (
            functional.linear(boxes, half) for half in self.pair_in.weight.chunk(2, dim=1)
        )
        hidden = functional.relu(first[:, :, None] + (second + self.pair_in.bias)[:, None])
        pairs: Tensor = self.pair_out(_modulated(hidden, self.pair_film(text)[:, None, None]))
        return pairs

    def _mixture(self, raw: Tensor, scale: Tensor) -> Output:
        raw = raw.float().reshape(len(raw), self.components, -1)
        scale = scale[:, None]
        means = (raw[..., :3] if self.at_anchor else raw[..., :3].tanh()) * scale
        least = 0.015 / scale if self.at_anchor else 0.05
        factors = torch.diag_embed(functional.softplus(raw[..., 3:6]) + least)
        factors[..., (1, 2, 2), (0, 0, 1)] = raw[..., 6:9] * (0.2 if self.at_anchor else 1.0)
        if self.components > 1:
            log_weights = raw[..., 9].log_softmax(1)
        else:
            log_weights = torch.zeros_like(raw[..., 0])
        return Output(log_weights, means, scale[..., None] * factors)

    def forward(self, batch: Batch) -> Output:
        text = self.text(batch.text)
        tokens = self._object_tokens(batch)
        query = self.query.expand_as(text)
        if self.at_anchor:
            query = query + self.drop(self.sought(batch.sought)) + self.context(batch.context)
        pairs = self._pairs(batch.objects[..., :6], text)
        for layer, bias in zip(self.object_layers, self.pair_bias, strict=True):
            tokens = layer(tokens, bias(pairs).permute(0, 3, 1, 2) + _mask(batch.present))
        tokens = torch.cat([(text + self.tag)[:, None], query[:, None], tokens], dim=1)
        mask = _mask(functional.pad(batch.present, (2, 0), value=True))
        for layer in self.fusion_layers:
            tokens = layer(tokens, mask)
        summary = _modulated(self.final_norm(tokens[:, 1]), self.room_film(batch.context))
        return self._mixture(self.head(summary), batch.scale)
