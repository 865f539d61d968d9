"""Queries as padded tensors."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from scenegauge.suites.grounding.encoders import encoder
from scenegauge.suites.grounding.lsm.features import OBJECT_COLUMNS, Features
from scenegauge.suites.grounding.lsm.network import Batch
from scenegauge.suites.grounding.lsm.settings import ModelSettings


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


class Queries:
    """Features with their sentences; each distinct sentence and label is encoded once."""

    def __init__(
        self,
        features: Sequence[Features],
        texts: Sequence[str],
        settings: ModelSettings,
        device: str,
    ):
        self.features = features
        self.texts = texts
        self.device = device
        self._text_row = _numbered(texts)
        self._label_row = _numbered(
            name for each in features for name in ("", each.sought, *each.labels)
        )
        at_anchor = settings.frame == "anchor"
        text = encoder(settings.text_encoder, device).encode(list(self._text_row), unit=at_anchor)
        labels = encoder(settings.label_encoder, device).encode(list(self._label_row), unit=True)
        self.text_table = torch.from_numpy(text)
        self.label_table = torch.from_numpy(labels).to(device)

    def batch(self, rows: Sequence[int]) -> Batch:
        chosen = [self.features[row] for row in rows]
        shape = len(chosen), max(1, *(len(each.labels) for each in chosen))
        objects = np.zeros((*shape, OBJECT_COLUMNS), np.float32)
        labels = np.zeros(shape, np.int64)
        present = np.arange(shape[1]) < np.array([[len(each.labels)] for each in chosen])
        objects[present] = np.concatenate([each.objects for each in chosen])
        labels[present] = [self._label_row[name] for each in chosen for name in each.labels]
        return Batch(
            objects=torch.from_numpy(objects).to(self.device),
            present=torch.from_numpy(present).to(self.device),
            labels=self.label_table[torch.from_numpy(labels).to(self.device)],
            text=self.text_table[[self._text_row[self.texts[row]] for row in rows]].to(self.device),
            sought=self.label_table[[self._label_row[each.sought] for each in chosen]],
            context=torch.from_numpy(np.array([each.context for each in chosen], np.float32)).to(
                self.device
            ),
            scale=torch.from_numpy(np.array([each.scale for each in chosen], np.float32)).to(
                self.device
            ),
        )
