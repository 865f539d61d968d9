"""LoRA fine-tuning of a transformers image-text model, with checkpoints."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from msgspec import Meta

from scenegauge.benchmark.manifests import ModelNotes
from scenegauge.benchmark.predictor import ChatRequest, RunSettings
from scenegauge.core.atomic import copy_file
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.extras import require
from scenegauge.core.progress import progress
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import Rules, Settings
from scenegauge.models.local import conversation_of, load_pretrained, tokenised

_NOT_TUNED = re.compile(r"vision|visual|connector|projector|lm_head")
Positive = Annotated[int, Meta(ge=1)]


class TuningSettings(Settings, frozen=True, kw_only=True):
    epochs: Positive = 1
    steps: Positive | None = None  # replaces `epochs`
    # Items to an optimiser step; they pass through the model one at a time.
    batch_size: Positive = 4
    learning_rate: Annotated[float, Meta(gt=0)] = 2e-4
    rank: Positive = 8
    checkpoint_every: Positive = 25
    frames: Positive | None = None
    image_size: Positive | None = None
    prompt_file: str | None = None
    prompt_frame: Rules = "corrected"
    device: str = "auto"
    dtype: str = "auto"
    trust_remote_code: bool = False
    image_splitting: bool = False


def _loss(processor: Any, model: Any, request: ChatRequest, target: str) -> Any:
    """Cross-entropy of the answer's tokens alone."""
    asked = conversation_of(request)
    answered = [*asked, {"role": "assistant", "content": [{"type": "text", "text": target}]}]
    prompt = tokenised(processor, model, [asked], to_answer=True)["input_ids"][0]
    batch = tokenised(processor, model, [answered], to_answer=False)
    labels = batch["input_ids"].clone()
    shared = min(len(prompt), labels.shape[1])
    # The two can part a token early, where the tokeniser joins the prompt's end to the answer.
    labels[0, : int((labels[0, :shared] == prompt[:shared]).cumprod(0).sum())] = -100
    return model(**batch, labels=labels, use_cache=False).loss


def _with_adapter(name: str, settings: TuningSettings, seed: int) -> tuple[Any, Any]:
    """The processor, and the model with LoRA on its language layers."""
    torch = require("torch", "torch")
    peft = require("peft", "torch")
    loading = RunSettings(
        device=settings.device,
        dtype=settings.dtype,
        trust_remote_code=settings.trust_remote_code,
        image_splitting=settings.image_splitting,
    )
    processor, base = load_pretrained(name, loading)
    torch.manual_seed(seed)
    linear = [key for key, each in base.named_modules() if isinstance(each, torch.nn.Linear)]
    layers = [key for key in linear if not _NOT_TUNED.search(key)]
    lora = peft.LoraConfig(r=settings.rank, lora_alpha=2 * settings.rank, target_modules=layers)
    return processor, peft.get_peft_model(base, lora)


def _learning_rate(peak: float, step: int, steps: int) -> float:
    warm_up = min(1.0, (step + 1) / max(1.0, 0.05 * steps))
    return peak * warm_up * (0.55 + 0.45 * math.cos(math.pi * step / steps))


def _batches(count: int, size: int, steps: range, seed: int) -> Iterator[tuple[int, list[int]]]:
    """Each step with the numbers of its examples."""
    for epoch, steps_of_epoch in groupby(steps, lambda step: step // (count // size)):
        order = rng_for(seed, "epoch", epoch).permutation(count).tolist()
        for step in steps_of_epoch:
            start = step % (count // size) * size
            yield step, order[start : start + size]


def _save_adapter(model: Any, output: Path) -> None:
    with TemporaryDirectory(prefix="scenegauge-") as scratch:
        model.save_pretrained(scratch)  # it also writes a README, which must not replace the user's
        for file in Path(scratch).glob("adapter_*"):
            copy_file(file, output / file.name)


class TuningNotes(ModelNotes, frozen=True, kw_only=True):
    examples: int
    steps: int
    first_loss: float
    last_loss: float
    losses: list[float]


def fine_tune(
    name: str,
    example: Callable[[int], tuple[ChatRequest, str]],
    count: int,
    output: Path,
    settings: TuningSettings,
    seed: int,
) -> TuningNotes:
    """Tune the language layers on `count` examples, and write the adapter into `output`."""
    torch = require("torch", "torch")
    from scenegauge.models.checkpoints import Checkpoint

    processor, model = _with_adapter(name, settings, seed)
    tuned = {key: weight for key, weight in model.named_parameters() if weight.requires_grad}
    optimiser = torch.optim.AdamW(tuned.values(), settings.learning_rate, weight_decay=0.0)
    size = min(settings.batch_size, count)
    steps = settings.steps or settings.epochs * (count // size)
    checkpoint = Checkpoint(output, tuned, optimiser)
    checkpoint.restore()
    losses = checkpoint.losses
    model.train()
    with progress("train", steps, len(losses)) as advance:
        for step, numbers in _batches(count, size, range(len(losses), steps), seed):
            torch.manual_seed(seed + step)  # a resumed run drops out as an unbroken one does
            for group in optimiser.param_groups:
                group["lr"] = _learning_rate(settings.learning_rate, step, steps)
            total = 0.0
            for number in numbers:
                loss = _loss(processor, model, *example(number)) / size
                loss.backward()
                total += loss.item()
            if not math.isfinite(total):
                raise ScenegaugeError(
                    f"the loss is not finite at step {step + 1}; lower --learning-rate"
                )
            torch.nn.utils.clip_grad_norm_(tuned.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            losses.append(round(total, 5))
            if len(losses) % settings.checkpoint_every == 0:
                checkpoint.save()
            advance(1)
    _save_adapter(model, output)
    checkpoint.remove()
    if Path(name).is_dir():
        name = str(Path(name).resolve())
    return TuningNotes(
        base_model=name,
        examples=count,
        steps=steps,
        first_loss=losses[0],
        last_loss=losses[-1],
        losses=losses,
    )
