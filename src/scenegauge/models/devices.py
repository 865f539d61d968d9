"""Where torch models run."""

from scenegauge.core.errors import StopRun
from scenegauge.core.extras import require


def pick_device(name: str) -> str:
    """ "auto" is a GPU if there is one."""
    torch = require("torch", "torch")
    device = name if name != "auto" else "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise StopRun(f"the device {device!r} cannot be used: {str(error).splitlines()[0]}") from error
    return device
