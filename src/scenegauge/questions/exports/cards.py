"""The README by which the `datasets` library opens an export's folder."""

import re
from collections.abc import Mapping, Sequence

import yaml

from scenegauge.core.atomic import write_text
from scenegauge.core.jsonio import JsonObject
from scenegauge.questions.exports.package import Package
from scenegauge.questions.records import Question


def split_name(item: Question) -> str:
    return re.sub(r"\W", "_", item.split)


def write_card(
    package: Package,
    files: Mapping[str, str],
    about: str,
    digest: str,
    features: Sequence[JsonObject] = (),
) -> None:
    """`files` gives each split's file or pattern.

    `datasets` keys its cache by the folder's name and this header, and not by the files. Without a `digest` of
    all that it caches, it would serve an earlier export in place of this one.
    """
    data_files = [{"split": split, "path": name} for split, name in files.items()]
    config = {"config_name": "default", "description": f"export {digest}", "data_files": data_files}
    card: JsonObject = {"configs": [config]}
    if features:
        card["dataset_info"] = {"features": features}
    header = yaml.safe_dump(card, sort_keys=False)
    text = f"Questions of scenegauge's {package.suite.name} suite. {about}"
    write_text(package.job.output / "README.md", f"---\n{header}---\n\n{text}\n")
