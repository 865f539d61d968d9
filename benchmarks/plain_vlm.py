"""The peers of bench_local.py, in transformers alone: `WORK MODEL BENCH COUNT RESULT` takes the first COUNT questions.

`answer` and `tune` encode a scene's frames once. `answer-afresh` encodes them for each question, as most loops do.
"""

import json
import sys
import time
from pathlib import Path

import torch

from tests.models.plain_loop import PlainLoop

BATCH = 4


class EncodingOnce(PlainLoop):
    """It keeps the vision features of the last frames that it saw."""

    media, features = None, None

    def inputs(self, item, answer=None):
        inputs = dict(super().inputs(item, answer))
        pixels = inputs.pop("pixel_values"), inputs.pop("pixel_attention_mask", None)
        if item["media"] != self.media:
            with torch.no_grad():
                self.media, self.features = item["media"], self.model.get_image_features(*pixels, return_dict=True)
        return inputs | {"mm_encoder_outputs": {"image": self.features}}


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def answer(loop, items):
    return [loop.reply(item) for item in items]


def seconds_to_answer(loop, items):
    start = time.process_time()
    answer(loop, items)
    return time.process_time() - start


def tune(loop, items):
    """LoRA on the language layers, one example at a time, which takes the least memory that a plain loop can."""
    import peft

    truths = {each["id"]: each["answer"] for each in records(loop.bench / "answers.jsonl")}
    layers = r".*text_model.*_proj"
    loop.model = peft.get_peft_model(loop.model, peft.LoraConfig(r=8, lora_alpha=16, target_modules=layers)).train()
    optimiser = torch.optim.AdamW([each for each in loop.model.parameters() if each.requires_grad], 2e-4)
    for number, item in enumerate(items, 1):
        (loop.loss(item, str(truths[item["id"]])) / BATCH).backward()
        if number % BATCH == 0:
            optimiser.step()
            optimiser.zero_grad()


WORKS = {
    "answer": (EncodingOnce, answer),
    "answer-afresh": (PlainLoop, seconds_to_answer),
    "tune": (EncodingOnce, tune),
}

if __name__ == "__main__":
    name, model, folder, count, result = sys.argv[1:]
    kind, work = WORKS[name]
    loop = kind(model, Path(folder), {"do_image_splitting": False})
    Path(result).write_text(json.dumps(work(loop, records(loop.bench / "items.jsonl")[: int(count)])))
