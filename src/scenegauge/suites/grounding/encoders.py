"""Frozen text encoders. All but `hashed` need the torch extra, and are downloaded on first use."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.extras import require
from scenegauge.suites.grounding.language.labels import plain_name

MODELS = {
    "bert": "google-bert/bert-base-uncased",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "clip": "openai/clip-vit-base-patch32",
}
MAX_TOKENS = 64
_HASHED_SIZE = 256
_BATCH = 128
_MAX_REMEMBERED = 20_000


def _hashed(texts: Sequence[str]) -> FloatArray:
    """Counts of words and of pairs of words, folded into a fixed length."""
    vectors = np.zeros((len(texts), _HASHED_SIZE), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        words = plain_name(text).split()
        for term in (*words, *map(" ".join, pairwise(words))):
            code = zlib.crc32(term.encode())
            if code >> 31:
                vector[code % _HASHED_SIZE] += 1
            else:
                vector[code % _HASHED_SIZE] += -1
    return vectors


def _load(name: str) -> tuple[Any, Any]:
    require("torch", "torch")
    transformers = require("transformers", "torch")
    source = MODELS.get(name, name)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(source)
        if "clip" in config.model_type:
            kind = transformers.CLIPTextModelWithProjection
        else:
            kind = transformers.AutoModel
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        return tokenizer, kind.from_pretrained(source).float().eval()
    except (OSError, ValueError) as error:
        raise ScenegaugeError(
            f"the encoder {source} cannot be loaded ({str(error).splitlines()[0]}); "
            f"name a folder that holds it, or another of: {', '.join(MODELS)}, hashed"
        ) from error


class Encoder:
    """BERT gives its [CLS] state, CLIP its text projection, any other the mean of its token states."""

    def __init__(self, name: str, device: str = "cpu") -> None:
        self.name = name
        self.device = device
        self._remembered: dict[str, FloatArray] = {}
        if name != "hashed":
            self._tokenizer, model = _load(name)
            self._model = model.to(device)

    def _run(self, texts: Sequence[str]) -> FloatArray:
        if self.name == "hashed":
            return _hashed(texts)
        tokens = self._tokenizer(
            list(texts), padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        with require("torch", "torch").inference_mode():
            output = self._model(**tokens.to(self.device))
        if "text_embeds" in output:
            return np.asarray(output.text_embeds.cpu())
        if "bert-base" in MODELS.get(self.name, self.name):
            return np.asarray(output.last_hidden_state[:, 0].cpu())
        mask = tokens["attention_mask"][..., None]
        return np.asarray(((output.last_hidden_state * mask).sum(1) / mask.sum(1)).cpu())

    def encode(self, texts: Sequence[str], unit: bool = False) -> FloatArray:
        """(N, size), N >= 1. With `unit`, of length 1; an empty text gives zeros."""
        if len(self._remembered) > _MAX_REMEMBERED:
            self._remembered = {}
        known = self._remembered
        new = sorted(
            {text for text in texts if text not in known}, key=lambda text: (len(text), text)
        )
        for start in range(0, len(new), _BATCH):
            part = new[start : start + _BATCH]
            known.update(
                zip(part, self._run(part) * np.array([[bool(text)] for text in part]), strict=True)
            )
        vectors = np.array([known[text] for text in texts], np.float32)
        return (
            vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
            if unit
            else vectors
        )


@lru_cache(maxsize=4)
def encoder(name: str, device: str = "cpu") -> Encoder:
    return Encoder(name, device)
