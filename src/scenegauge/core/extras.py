"""Late imports of heavy packages."""

import importlib
from typing import Any

from scenegauge.core.errors import ScenegaugeError


def require(module: str, extra: str) -> Any:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ScenegaugeError(
            f"this needs the package {error.name!r}, which comes with the {extra!r} extra; "
            f'in the scenegauge folder, run: pip install ".[{extra}]"'
        ) from error
