"""Our files in a folder that does not list them: one of release 0.1.0, or one that was copied without its record.

They are told by the names that the release gave them. A file of any other name is the user's.
"""

import re
from pathlib import Path

from scenegauge.core.ledger import files_below
from scenegauge.pipeline.execution.made_from import MadeFrom

_PICTURE = r"\.(jpe?g|png|tiff?|webp|bmp)"
_SCENE = r"([^/]+/)?[^/]+"  # below its split, in the published layout
_VIEW = r"(rgba|bgmask|segmentation|uv|depth|normal|camera)_\d+(_palette)?\.(png|tiff|json|npy)"
_BENCHMARK = (
    r"benchmark\.json|(items|answers)\.jsonl",
    rf"media/[^/]+/(\d{{3,}}|\d+_\w+_[0-9a-f]{{8}}){_PICTURE}",
    r"media/[^/]+/([0-9a-f]{8,}|[^/]+_\d{7})\.json\.gz",
    r"media/[^/]+/trajectory/(poses\.csv|camera_info\.yaml|(color/rgb|depth/depth|labels/labels)_\d+\.\w+)",
    rf"media/([0-9a-f]{{8}}-[^/]+{_PICTURE}|[^/]+\.pkl)",
    rf"(media|private)/.+/{_VIEW}",
    r"private/(pool\.csv|graphs/[^/]+\.json\.gz|rooms/[^/]+/(room\.json|depth/\d+\.png))",
    r"private/[^/]+/scene/((object|region)_split\.npy|pc_result\.ply|scene_graph\.json)",
    r"private/[^/]+/episodes/(manifest\.json|[^/]+/[^/]+/(gt_surface\.npy|metadata\.json|scene_graph\.json))",
)
_INGEST = (
    r"(ingest|scene_metadata|frame_metadata)\.json|metadata/[^/]+/[^/]+_metadata_[^/]+\.json",
    rf"(color|depth|instance|pose)/{_SCENE}/(DSC|IMG_|frame[_-])?\d[\d._]*({_PICTURE}|\.txt)",
    r"intrinsic/[^/]+/intrinsic_depth_[^/]+\.txt",
    r"[^/]+_\d+_\d+/\d+_\d+/\w+_\d+_\d+\.(png|json)",
)
_SYNTH = (
    r"synth\.json",
    r"room_\d+_[0-9a-f]{8}/((classes|intrinsics|poses)\.txt|(scene|truth)\.json|scene\.ply|video\.mp4)",
    r"room_\d+_[0-9a-f]{8}/(color|depth)/\d+\.(jpg|png)",
    r"sd_scenegauge_v1_street-[0-9a-f]{8}-\d+\.pkl|dataset_(mapping|summary)\.pkl",
    rf"(train|test)_\w+/(selected_pairs\.json|sequence_\w+/(geometry\.npz|objects\.json|scenario_\d+/{_VIEW}))",
    r"Scenario_\d+\.csv|goals_positions\.csv|maps/(\d+_SC\w+_map\.png|offsets\.json)",
)
_RUN = (r"run\.json|predictions\.jsonl", r"cache/[0-9a-f]{2}/[0-9a-f]{64}\.json")
_MODEL = (
    r"(model|gaussians|adapter_config|fold-\d+)\.json",
    r"(model|checkpoint|adapter_model|fold-\d+)\.safetensors",
)
_BY_COMMAND = {
    "build": _BENCHMARK,
    "import": _BENCHMARK,
    "audit": _BENCHMARK,
    "ingest": _INGEST,
    "synth": _SYNTH,
    "run": _RUN,
    "train": _MODEL,
}
_BY_MANIFEST = {
    "benchmark": "build",
    "ingest": "ingest",
    "synth": "synth",
    "run": "run",
    "model": "train",
}
_PARTIAL = r"(.+/)?\.partial-[0-9a-f]{12}.*"
_EXPORTED_MEDIA = r"images/[0-9a-f]{8}/[0-9a-f]{12}\.(jpg|png)|videos/[0-9a-f]{16}\.mp4"


def _head(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as stream:
        return stream.read(1 << 16).decode(errors="replace")


def _named_after_inputs(folder: Path, record: MadeFrom | None, command: str) -> set[str]:
    """Meshes and videos have their scene's or item's name, so those tell ours from others beside them."""
    if command == "ingest" and record is not None:
        return {name for name in files_below(folder) if _is_of_scene(name, record)}
    if command != "run" or not (folder / "predictions.jsonl").is_file():
        return set()
    text = (folder / "predictions.jsonl").read_text(encoding="utf-8", errors="replace")
    return set(re.findall(r'"(?:replay|video)":"((?:replays|videos)/[^"/]+\.mp4)"', text))


def _is_of_scene(name: str, record: MadeFrom) -> bool:
    match = re.fullmatch(
        r"(?:geometry|videos)/(?:[^/]+/)?([^/]+)\.(?:ply|mp4|mov|mkv|avi|webm|m4v)", name
    )
    return match is not None and match[1] in record.inputs


def unlisted_files(folder: Path, record: MadeFrom | None) -> set[str]:
    """The files of the command that `record`, or else a manifest in the folder, names."""
    stated = [
        name
        for stem, name in _BY_MANIFEST.items()
        if '"format_version"' in _head(folder / f"{stem}.json")
    ]
    if record:
        command = record.command
    else:
        command = next(iter(stated), "")
    if command not in _BY_COMMAND:
        return set()
    pattern = re.compile("|".join((*_BY_COMMAND[command], _PARTIAL)))
    matching = set(filter(pattern.fullmatch, files_below(folder)))
    return matching | _named_after_inputs(folder, record, command)


def unlisted_export(folder: Path) -> set[str]:
    """The same for an export: a benchmark, or frames with the files of splits that name them."""
    names = files_below(folder)
    splits = [name for name in names if re.fullmatch(r"(train|val|test|questions)\.jsonl?", name)]
    records = {name for name in splits if re.search(_EXPORTED_MEDIA, _head(folder / name))}
    media = {name for name in names if re.fullmatch(_EXPORTED_MEDIA, name)}
    return unlisted_files(folder, None) | records | media


def counted_files(folder: Path, record: MadeFrom) -> set[str] | None:
    """All that lies below the entries that a finished command named; None if some of it has gone since."""
    entries = [folder / name for name in record.written or ()]
    if sum(entry.exists() + sum(1 for _ in entry.rglob("*")) for entry in entries) < record.files:
        return None
    return {
        name for name in files_below(folder) if name.partition("/")[0] in (record.written or ())
    }
