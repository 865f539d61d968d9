import os
import subprocess
import sys


def command(*arguments):
    return [sys.executable, "-m", "scenegauge", *map(str, arguments)]


def cli(*arguments, **options):
    """Run the command line as a user would."""
    plain = {name: value for name, value in os.environ.items() if name != "SCENEGAUGE_TRACEBACK"}
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=600, **{"env": plain, **options})


def contents(folder):
    """Every file of an output folder, without the folder's own bookkeeping."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and ".scenegauge" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
