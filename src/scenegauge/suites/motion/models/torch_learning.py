"""What the models that need torch share: repeatable arithmetic, and weights as plain arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scenegauge.core.extras import require
from scenegauge.suites.motion.models.learner import Arrays

_NETWORK = "network."


@contextmanager
def repeatable(seed: int = 0) -> Iterator[None]:
    """Our own random numbers, and one thread, so that sums do not depend on the number of cores."""
    torch = require("torch", "torch")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def arrays_of(network: Any) -> Arrays:
    state = network.state_dict()
    return {_NETWORK + name: value.cpu().numpy().copy() for name, value in state.items()}


def load_arrays(network: Any, arrays: Arrays) -> None:
    torch = require("torch", "torch")
    names = network.state_dict()
    network.load_state_dict({name: torch.tensor(arrays[_NETWORK + name]) for name in names})
