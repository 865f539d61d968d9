"""What `social` learns from: varied copies of training windows, and a loss on its futures. It needs torch."""

from typing import NamedTuple

import torch
from torch import Tensor

from scenegauge.suites.motion.models.social_network import Pasts, length
from scenegauge.suites.motion.models.social_settings import SocialSettings

_WARM_SHARE = 0.03
_FIRST_SOFTNESS_M = 0.3
_LAST_SOFTNESS_M = 0.003


class Examples(NamedTuple):
    """Windows with their truth, in the frame of `Pasts`."""

    own: Tensor  # (N, observed + horizon, 2)
    others: Tensor  # (N, M, observed, 2)
    valid: Tensor  # (N, M, observed) booleans
    site: Tensor  # (N, 2, F): as it is, and mirrored


def mirror(positions: Tensor, signs: Tensor) -> Tensor:
    """Multiply y by each window's sign."""
    scales = torch.stack([torch.ones_like(signs), signs], dim=-1)
    return positions * scales.reshape(len(signs), *[1] * (positions.ndim - 2), 2)


def varied_batch(
    examples: Examples, rows: Tensor, settings: SocialSettings, mirrored_share: float
) -> tuple[Pasts, Tensor]:
    """Pasts and futures at other paces and with other trackers' jitter, some mirrored, reversed or alone."""
    seen = examples.valid.shape[2]
    own = examples.own[rows]
    chances = torch.rand(5, len(rows), 1, 1, device=rows.device)
    is_mirrored, is_reversed, is_alone, jitters = (
        chance < share
        for chance, share in zip(
            chances[:4],
            (mirrored_share, settings.reversed_share, settings.alone_share, settings.jitter_share),
            strict=True,
        )
    )
    signs = 1 - 2 * is_mirrored.flatten().float()
    scale = torch.exp(settings.pace_spread * torch.randn_like(chances[4]))
    jitter_m = settings.jitter_m * chances[4] * jitters
    own = mirror(torch.where(is_reversed, own.flip(1), own), signs) * scale
    own = own + jitter_m * torch.randn_like(own)
    others = mirror(examples.others[rows], signs) * scale[:, None]
    others = others + jitter_m[:, None] * torch.randn_like(others)
    # The others' later steps are not at hand, so someone who walks backward in time does so alone.
    valid = examples.valid[rows] & ~(is_reversed | is_alone)
    origin = own[:, seen - 1 : seen]
    site = examples.site[rows, is_mirrored.flatten().long()]
    pasts = Pasts(own[:, :seen] - origin, others - origin[:, None], valid.float(), site)
    return pasts, own[:, seen:] - origin


def rate_share(progress: Tensor) -> Tensor:
    """Of the full learning rate, when that share of training is done."""
    return (progress / _WARM_SHARE).clamp(0.01, 1) * (1 + torch.cos(torch.pi * progress)) / 2


def _soft_least(errors: Tensor, softness_m: Tensor) -> Tensor:
    return (errors * torch.softmax(-errors.detach() / softness_m, dim=1)).sum(dim=1)


def _energy(futures: Tensor, weights: Tensor, truth: Tensor) -> Tensor:
    flat = futures.flatten(2) / futures.shape[2] ** 0.5
    misses = (flat - truth.flatten(1)[:, None] / futures.shape[2] ** 0.5).norm(dim=2)
    between = torch.cdist(flat, flat, compute_mode="use_mm_for_euclid_dist")
    spread = (between * weights[:, None]).sum(dim=2)
    energy: Tensor = (weights * (misses - spread / 2)).sum(dim=1)
    return energy


def losses(
    futures: Tensor, weights: Tensor, truth: Tensor, settings: SocialSettings, progress: Tensor
) -> Tensor:
    """One for each window. The first future is drawn to every truth, and the others to the truths nearest them.

    At first several share each truth, so that none is left idle. The weights minimise the energy score.
    """
    errors = length(futures - truth[:, None])
    ade, fde = errors.mean(dim=2), errors[:, :, -1]
    softness_m = _FIRST_SOFTNESS_M * (_LAST_SOFTNESS_M / _FIRST_SOFTNESS_M) ** progress
    best = _soft_least(ade, softness_m / 2) + settings.final_weight * _soft_least(fde, softness_m)
    return best + settings.first_weight * ade[:, 0] + _energy(futures.detach(), weights, truth)
