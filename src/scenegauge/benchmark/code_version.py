"""Which code gave a figure. A release number is not enough: a checkout changes without one."""

import hashlib
import sys
from functools import cache
from pathlib import Path

from scenegauge.benchmark.suite import Suite
from scenegauge.core.seeding import digest_of


@cache
def _source_digest(module_name: str) -> str:
    """Of a top-level module, or of every module of a package."""
    module = sys.modules.get(module_name)
    files = [Path(name) for name in [getattr(module, "__file__", None)] if name]
    for folder in getattr(module, "__path__", ()):
        files += sorted(Path(folder).rglob("*.py"))
    digest = hashlib.sha256()
    for file in files:
        if file.is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()


def code_version(suite: Suite) -> str:
    """A digest of our source and of the suite's own."""
    packages = {__name__.partition(".")[0], type(suite).__module__.partition(".")[0]}
    return digest_of(suite.scorer_version, [_source_digest(name) for name in sorted(packages)])
