"""LoRA fine-tuning of a transformers image-text model, with checkpoints."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from msgspec import Meta

from scenegauge.benchmark.predictor import ChatRequest, RunSettings
from scenegauge.core.atomic import atomic_path, copy_file
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.extras import require
from scenegauge.core.jsonio import encode, parse_json
from scenegauge.core.progress import progress
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import Settings
from scenegauge.models.local import conversation_of, load_pretrained, tokenised

CHECKPOINT = "checkpoint.safetensors"
_NOT_TUNED = re.compile(r"vision|visual|connector|projector|lm_head")
Positive = Annotated[int, Meta(ge=1)]


class TuningSettings(Settings, frozen=True, kw_only=True):
    epochs: Positive = 1
    steps: Positive | None = None  # replaces `epochs`
    batch_size: Positive = 4  # items to an optimiser step; they pass through the model one at a time
    learning_rate: Annotated[float, Meta(gt=0)] = 2e-4
    rank: Positive = 8
    checkpoint_every: Positive = 25
    frames: Positive | None = None
    image_size: Positive | None = None
    prompt_file: str | None = None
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


def _save_checkpoint(path: Path, tuned: dict[str, Any], optimiser: Any, losses: list[float]) -> None:
    tensors = {f"weight/{name}": weight for name, weight in tuned.items()}
    for name, weight in tuned.items():
        tensors |= {f"{key}/{name}": value for key, value in optimiser.state[weight].items()}
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic_path(path) as scratch:
        require("safetensors.torch", "torch").save_file(plain, scratch, {"losses": encode(losses).decode()})


def _resume(path: Path, tuned: dict[str, Any], optimiser: Any) -> list[float]:
    """Load a checkpoint, if there is one, and return the loss of each step that it has taken."""
    if not path.exists():
        return []
    with require("safetensors", "torch").safe_open(path, "pt") as stored:
        for label in stored.keys():  # noqa: SIM118 - not a dictionary
            key, _, name = label.partition("/")
            if key == "weight":
                tuned[name].data.copy_(stored.get_tensor(label))
            else:
                device = "cpu" if key == "step" else tuned[name].device
                optimiser.state[tuned[name]][key] = stored.get_tensor(label).to(device)
        return list(parse_json(stored.metadata()["losses"].encode(), path))


def fine_tune(
    name: str,
    example: Callable[[int], tuple[ChatRequest, str]],
    count: int,
    output: Path,
    settings: TuningSettings,
    seed: int,
) -> dict[str, Any]:
    """Tune the language layers on `count` examples, write the adapter into `output`, and return the record of it."""
    torch, peft = require("torch", "torch"), require("peft", "torch")
    loading = {key: getattr(settings, key) for key in ("device", "dtype", "trust_remote_code", "image_splitting")}
    processor, base = load_pretrained(name, RunSettings(**loading))
    torch.manual_seed(seed)
    layers = [
        key for key, each in base.named_modules() if isinstance(each, torch.nn.Linear) and not _NOT_TUNED.search(key)
    ]
    model = peft.get_peft_model(
        base, peft.LoraConfig(r=settings.rank, lora_alpha=2 * settings.rank, target_modules=layers)
    )
    tuned = {key: weight for key, weight in model.named_parameters() if weight.requires_grad}
    optimiser = torch.optim.AdamW(tuned.values(), settings.learning_rate, weight_decay=0.0)
    size = min(settings.batch_size, count)
    steps_per_epoch = count // size
    steps = settings.steps or settings.epochs * steps_per_epoch
    losses = _resume(output / CHECKPOINT, tuned, optimiser)
    model.train()
    with progress("train", steps, len(losses)) as advance:
        epoch, order = -1, []
        for step in range(len(losses), steps):
            if step // steps_per_epoch != epoch:
                epoch = step // steps_per_epoch
                order = rng_for(seed, "epoch", epoch).permutation(count).tolist()
            torch.manual_seed(seed + step)  # a resumed run drops out as an unbroken one does
            warm_up = min(1.0, (step + 1) / max(1.0, 0.05 * steps))
            for group in optimiser.param_groups:
                group["lr"] = settings.learning_rate * warm_up * (0.55 + 0.45 * math.cos(math.pi * step / steps))
            total = 0.0
            for number in order[step % steps_per_epoch * size :][:size]:
                loss = _loss(processor, model, *example(number)) / size
                loss.backward()
                total += loss.item()
            if not math.isfinite(total):
                raise ScenegaugeError(f"the loss is not finite at step {step + 1}; lower --learning-rate")
            torch.nn.utils.clip_grad_norm_(tuned.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            losses.append(round(total, 5))
            if len(losses) % settings.checkpoint_every == 0:
                _save_checkpoint(output / CHECKPOINT, tuned, optimiser, losses)
            advance(1)
    with TemporaryDirectory(prefix="scenegauge-") as scratch:
        model.save_pretrained(scratch)  # it also writes a README, which must not replace the user's
        for file in Path(scratch).glob("adapter_*"):
            copy_file(file, output / file.name)
    (output / CHECKPOINT).unlink(missing_ok=True)
    base_model = str(Path(name).resolve()) if Path(name).is_dir() else name
    summary = {"examples": count, "steps": steps, "first_loss": losses[0], "last_loss": losses[-1]}
    return {"base_model": base_model, **summary, "losses": losses}
