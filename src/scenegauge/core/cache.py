"""The user's folder for what can be made again."""

import os
import tempfile
from pathlib import Path


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
    folder = Path(os.environ.get("SCENEGAUGE_CACHE") or Path(home) / "scenegauge")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except OSError:
        pass
    # Worker processes inherit it.
    os.environ["SCENEGAUGE_CACHE"] = tempfile.mkdtemp(prefix="scenegauge-")
    return Path(os.environ["SCENEGAUGE_CACHE"])
