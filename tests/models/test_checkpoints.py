import json

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("layout", ["today", "0.1.0"])
def test_a_restored_checkpoint_goes_on_as_an_unbroken_training(layout, tmp_path):
    import torch
    from safetensors.torch import save_file

    from scenegauge.models.checkpoints import Checkpoint

    def fresh():
        weights = {"up": torch.ones(3, requires_grad=True), "down": torch.full((2,), 2.0, requires_grad=True)}
        return weights, torch.optim.AdamW(weights.values(), lr=0.1)

    def step(weights, optimiser):
        optimiser.zero_grad()
        (weights["up"].square().sum() + weights["down"].pow(3).sum()).backward()
        optimiser.step()

    weights, optimiser = fresh()
    step(weights, optimiser)
    if layout == "today":
        checkpoint = Checkpoint(tmp_path, weights, optimiser)
        checkpoint.losses.append(19.0)
        checkpoint.save()
    else:
        tensors = {f"weight/{name}": weight.detach() for name, weight in weights.items()}
        for name, weight in weights.items():
            tensors |= {f"{key}/{name}": value for key, value in optimiser.state[weight].items()}
        save_file(tensors, tmp_path / "checkpoint.safetensors", {"losses": json.dumps([19.0])})
    step(weights, optimiser)

    resumed, its_optimiser = fresh()
    checkpoint = Checkpoint(tmp_path, resumed, its_optimiser)
    checkpoint.restore()
    step(resumed, its_optimiser)
    assert checkpoint.losses == [19.0]
    assert all(torch.equal(resumed[name], weights[name]) for name in weights)
