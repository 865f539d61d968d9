"""Finding scene folders and their files."""

from dataclasses import dataclass
from pathlib import Path

from scenegauge.core.errors import InputError

# The order of the canonical pool.
DATASETS = ("Unity", "3RScan", "ARKitScenes", "HM3D", "Matterport", "Scannet")
OBJECTS = "object_result.csv"
REGIONS = "region_result.csv"
GRAPH = "scene_graph.json"
STATEMENTS = "referential_statements.json"
CLOUD = "pc_result.ply"
OBJECT_SPLIT = "object_split.npy"
REGION_SPLIT = "region_split.npy"
_PACKED = ("", ".xz", ".gz", ".zip")


@dataclass(frozen=True, slots=True)
class SceneFolder:
    path: Path
    dataset: str
    id: str

    def find(self, suffix: str) -> Path | None:
        """The file, plain or compressed, with or without the scene's id in front."""
        names = (
            f"{prefix}{suffix}{packed}" for prefix in (f"{self.id}_", "") for packed in _PACKED
        )
        return next((self.path / name for name in names if (self.path / name).is_file()), None)

    def need(self, suffix: str) -> Path:
        found = self.find(suffix)
        if found is None:
            raise InputError(self.path, f"has no {self.id}_{suffix}")
        return found

    def has_graph(self) -> bool:
        return self.find(GRAPH) is not None or self.find(OBJECTS) is not None

    def target(self, suffix: str) -> Path:
        return self.path / f"{self.id}_{suffix}"


def _folder(path: Path) -> SceneFolder:
    dataset = next(
        (name for name in DATASETS if name.lower() == path.parent.name.lower()), path.parent.name
    )
    return SceneFolder(path, dataset, path.name)


def _children(path: Path) -> list[Path]:
    try:
        return sorted(
            (child for child in path.iterdir() if child.is_dir()), key=lambda child: child.name
        )
    except OSError as error:
        raise InputError(path, f"cannot be listed: {error.strerror}") from error


def _is_scene(path: Path) -> bool:
    try:
        return _folder(path).has_graph()
    except OSError:
        return False


def _is_dataset(path: Path) -> bool:
    return any(_is_scene(child) for child in _children(path))


def find_scene_folders(path: Path) -> list[SceneFolder]:
    """The scenes of a root, of one dataset, or one scene; empty if `path` is none of these.

    Every sub-folder of a dataset counts, even an empty one, because the canonical split counts it.
    """
    if not path.is_dir():
        return []
    path = path.resolve()
    if _is_scene(path):
        return [_folder(path)]
    if _is_dataset(path):
        return [_folder(child) for child in _children(path)]
    children = _children(path)
    filled = [child for child in children if _is_dataset(child)]
    datasets = [
        child for child in children if child in filled or (filled and child.name in DATASETS)
    ]
    return [_folder(scene) for dataset in datasets for scene in _children(dataset)]
