"""The network of `social`: weighted futures from a person's motion and the motion of those nearby. It needs torch."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from scenegauge.suites.motion.models.social_settings import SocialSettings

_HEADS = 4
_SOCIAL_WIDTH = 64
_SHAPES = 6  # of which every future is a sum, so that none is jagged
_AMOUNT_SCALE = 0.1  # untrained futures stay near the straight path
_MASKED = -1e4


class Pasts(NamedTuple):
    """B windows. Positions are metres from the person's last one, along the world's axes."""

    own: Tensor  # (B, observed, 2)
    others: Tensor  # (B, M, observed, 2)
    valid: Tensor  # (B, M, observed), 1 or 0
    site: Tensor  # (B, F) standardised features of height, position, goals and map


def length(vectors: Tensor) -> Tensor:
    """Along the last axis, with a slope at zero too."""
    return (vectors[..., 0].square() + vectors[..., 1].square() + 1e-8).sqrt()


def _squashed(values: Tensor, unit: float) -> Tensor:
    """Like a signed logarithm, so that a tracker's glitch or a far neighbour stays in range."""
    return torch.copysign(torch.log1p(values.abs() / unit), values)


def _ahead(own: Tensor) -> Tensor:
    """(B,) complex numbers of length one. They give the frame of `HeadingFrames`."""
    motion = own[:, -1] - own[:, -2] + 0.02 * (own[:, -1] - own[:, 0])
    angle = torch.atan2(motion[:, 1], motion[:, 0])
    return torch.complex(angle.cos(), angle.sin())


def _turned(vectors: Tensor, turns: Tensor) -> Tensor:
    """(B, ..., 2), each window's by its own complex number."""
    points = torch.view_as_complex(vectors.reshape(len(vectors), -1, 2).contiguous())
    return torch.view_as_real(points * turns[:, None]).reshape(vectors.shape)


def _own_features(own: Tensor, pace: Tensor) -> Tensor:
    steps = own.diff(dim=1)
    turns = steps.diff(dim=1)
    parts = [
        own[:, :-1] / (4 * pace),
        steps / pace,
        _squashed(steps, 0.05) / 2,
        _squashed(turns, 0.01) / 2,
        _squashed(length(turns), 0.003) / 2 - 0.5,
        pace.log() + 0.5,
    ]
    return torch.cat([part.flatten(1) for part in parts], dim=1)


def _other_features(own: Tensor, others: Tensor, valid: Tensor) -> Tensor:
    """(B, M, F): where each is, how they move, and how near they will pass if both go on."""
    moves = (valid[..., 1:] * valid[..., :-1])[..., None]
    apart = (others - own[:, None]) * valid[..., None]
    steps = others.diff(dim=2) * moves
    closing = apart.diff(dim=2) * moves
    now, nearing = apart[:, :, -1], closing[:, :, -1]
    until = (-(now * nearing).sum(-1) / (length(nearing).square() + 1e-3)).clamp(0, 12)[..., None]
    parts = [
        _squashed(now, 1.0),
        _squashed(now + until * nearing, 0.5),
        until / 6,
        torch.exp(-length(now) / 1.5)[..., None] * 2,
        _squashed(closing, 0.05).flatten(2) / 2,
        _squashed(length(closing).mean(dim=2, keepdim=True), 0.03) - 1.5,
        steps[:, :, -1] * 2,
        valid,
    ]
    return torch.cat(parts, dim=2)


def _smooth_shapes(horizon: int) -> Tensor:
    """(2 shapes, 2 horizon): the ways walked along x and along y, at speeds that follow ever quicker cosines."""
    count = min(_SHAPES, horizon)
    phases = torch.pi * (torch.arange(horizon) + 0.5) / horizon
    speeds = torch.cos(torch.arange(count)[:, None] * phases)
    return torch.kron(speeds.cumsum(dim=1), torch.eye(2))


class _Attention(nn.Module):
    """What matters of the others. A learned nobody takes the attention that none of them earns."""

    def __init__(self, observed: int, width: int) -> None:
        super().__init__()
        self.other = nn.Linear(3 * observed + 7, _SOCIAL_WIDTH)
        self.own = nn.Linear(width, _SOCIAL_WIDTH)
        self.message = nn.Linear(_SOCIAL_WIDTH, _SOCIAL_WIDTH)
        self.interest = nn.Linear(_SOCIAL_WIDTH, _HEADS)
        self.out = nn.Linear(_SOCIAL_WIDTH, width)

    def forward(self, state: Tensor, features: Tensor, is_there: Tensor) -> Tensor:
        pairs = torch.relu(self.other(features) + self.own(state)[:, None])
        messages = torch.relu(self.message(pairs))
        interest = self.interest(messages) + _MASKED * (1 - is_there[..., None])
        shares = nn.functional.pad(interest, (0, 0, 1, 0)).softmax(dim=1)[:, 1:]
        # Each head hears its own part of the messages.
        heard = (shares.mT @ messages).reshape(len(state), _HEADS, _HEADS, -1).diagonal(0, 1, 2)
        social: Tensor = self.out(heard.flatten(1))
        return social


class SocialNetwork(nn.Module):
    def __init__(self, settings: SocialSettings, observed: int, horizon: int, site: int) -> None:
        super().__init__()
        width = settings.width
        self._least_pace_m = settings.least_pace_m
        self._futures = settings.futures
        self.shapes = nn.Buffer(_smooth_shapes(horizon), persistent=False)
        self.entry = nn.Linear(9 * observed - 11 + site, width)
        self.attention = _Attention(observed, width) if settings.neighbours else None
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width),
                nn.Linear(width, width),
                nn.GELU(),
                nn.Dropout(settings.dropout),
                nn.Linear(width, width),
            )
            for _ in range(settings.depth)
        )
        self.norm = nn.LayerNorm(width)
        self.paths = nn.Linear(width, settings.futures * len(self.shapes))
        self.odds = nn.Linear(width, settings.futures)
        with torch.no_grad():
            self.paths.weight *= 0.1
            self.paths.bias.normal_(0, 0.5)

    def forward(self, pasts: Pasts) -> tuple[Tensor, Tensor]:
        """(B, K, horizon, 2) futures along the world's axes, and (B, K) weights of which the first is largest."""
        ahead = _ahead(pasts.own)
        back = torch.complex(ahead.real, -ahead.imag)
        own = _turned(pasts.own, back)
        pace = length(own.diff(dim=1)[:, -3:]).mean(dim=1)[:, None, None] + self._least_pace_m
        state = self.entry(torch.cat([_own_features(own, pace), pasts.site], dim=1))
        if self.attention is not None:
            features = _other_features(own, _turned(pasts.others, back), pasts.valid)
            state = state + self.attention(state, features, pasts.valid.amax(dim=2))
        for block in self.blocks:
            state = state + block(state)
        state = self.norm(state)
        amounts = _turned(self.paths(state).unflatten(1, (-1, 2)) * pace * _AMOUNT_SCALE, ahead)
        straight = (pasts.own[:, -1] - pasts.own[:, -2]) @ self.shapes[:2]
        bends = amounts.reshape(len(state), self._futures, -1) @ self.shapes
        futures = torch.unflatten(straight[:, None] + bends, 2, (-1, 2))
        # The weights are read off the state, and do not shape it.
        odds = torch.sigmoid(self.odds(state.detach())[:, 1:] - 1)
        odds = nn.functional.pad(odds, (1, 0), value=1.0)
        return futures, odds / odds.sum(dim=1, keepdim=True)
