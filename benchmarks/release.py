"""Release 0.1.0, installed beside the working tree. Both use the libraries of this environment."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "b1d341a"


def install_release(folder):
    """Returns the value for PYTHONPATH."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], check=True, capture_output=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "source", filter="data")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder / "installed"]
    subprocess.run([*install, folder / "source"], check=True, stdout=sys.stderr)
    return folder / "installed"
