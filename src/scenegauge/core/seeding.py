"""Randomness and ids keyed by what they are for, so that neither depends on order or worker count."""

import hashlib

import msgspec
import numpy as np

_encode = msgspec.json.Encoder(order="sorted").encode


def digest_of(*keys: object, length: int = 16) -> str:
    """A stable hexadecimal digest of JSON-like values."""
    return hashlib.sha256(_encode(keys)).hexdigest()[:length]


def rng_for(seed: int, *keys: object) -> "np.random.Generator":
    """The generator for one purpose, as in `rng_for(seed, scene.id, task.name)`."""
    return np.random.default_rng(int(digest_of(seed, *keys), 16))


def uniform_for(seed: int, *keys: object) -> float:
    """One draw from [0, 1), much cheaper than making a generator."""
    return int(digest_of(seed, *keys, length=13), 16) / (1 << 52)
