"""nuScenes tables, regrouped by scene. The large tables are streamed once into an index in the user's cache."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import ijson
import msgspec
from filelock import FileLock

from scenegauge.core.atomic import atomic_path
from scenegauge.core.cache import cache_folder
from scenegauge.core.errors import InputError, StopRun
from scenegauge.core.files import file_version, open_stream
from scenegauge.core.garbage_collection import rare_collections
from scenegauge.core.jsonio import convert, read_typed
from scenegauge.core.seeding import digest_of

T = TypeVar("T")
TABLES = ("scene", "sample", "sample_data", "sensor", "calibrated_sensor", "ego_pose")
TABLES_OF_BOXES = ("sample_annotation", "instance", "category")
_LAYOUT = 1  # raise it when what is stored changes
# Small pieces stay in the processor's cache, which makes parsing faster.
_READ_BYTES = 8192
_BATCH_ROWS = 50
Triple = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


class _TokenRow(msgspec.Struct, gc=False):
    token: str


class NamedRow(_TokenRow, gc=False):
    name: str


class SampleRow(_TokenRow, gc=False):
    timestamp: float
    scene_token: str


class _SensorRow(_TokenRow, gc=False):
    channel: str


class _InstanceRow(_TokenRow, gc=False):
    category_token: str


class PlacedRow(_TokenRow, gc=False):
    translation: Triple
    rotation: Quaternion


class CalibrationRow(PlacedRow, gc=False):
    sensor_token: str
    camera_intrinsic: list[Triple] = []
    channel: str = ""  # joined from the sensor table


class SampleDataRow(_TokenRow, gc=False):
    sample_token: str
    ego_pose_token: str
    calibrated_sensor_token: str
    is_key_frame: bool
    filename: str
    width: int = 0
    height: int = 0
    calibration: CalibrationRow | None = None  # joined


class AnnotationRow(PlacedRow, gc=False):
    sample_token: str
    instance_token: str
    size: Triple
    visibility_token: str | int | None = ""
    num_lidar_pts: int = -1
    category: str | None = None  # joined


def table_path(folder: Path, name: str) -> Path | None:
    return next(
        (path for end in ("", ".gz", ".xz") if (path := folder / f"{name}.json{end}").is_file()),
        None,
    )


def _required(folder: Path, name: str) -> Path:
    path = table_path(folder, name)
    if path is None:
        raise InputError(folder, f"the nuScenes table {name}.json is missing")
    return path


def _checked_rows(rows: list[object], kind: type[T], path: Path, first: int) -> list[T]:
    try:
        return msgspec.convert(rows, list[kind], strict=False)  # type: ignore[valid-type]
    except msgspec.ValidationError:  # one at a time, the error names its row
        return [convert(row, kind, path, f"row {n}") for n, row in enumerate(rows, first)]


def _rows(folder: Path, name: str, kind: type[T]) -> Iterator[T]:
    """A table's rows, streamed."""
    path = _required(folder, name)
    count = 0
    try:
        with open_stream(path) as stream:
            rows = ijson.items(stream, "item", use_float=True, buf_size=_READ_BYTES)
            while batch := list(islice(rows, _BATCH_ROWS)):
                yield from _checked_rows(batch, kind, path, count + 1)
                count += len(batch)
        if count:
            return
    except ijson.JSONError:
        pass
    # ijson reads no NaN and no byte-order mark, gives no line of an error, and finds no row in what is no list.
    yield from read_typed(path, list[kind])[count:]  # type: ignore[valid-type]


class _Indexer:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self.database = database
        self.dangling: Counter[str] = Counter()
        self.first_dangling: dict[str, str] = {}
        self.scene_of_sample: dict[str, int] = {}
        self.waiting: defaultdict[tuple[int, str], list[Any]] = defaultdict(list)
        self.held = 0

    def add(self, scene: int, table: str, row: object) -> None:
        self.waiting[scene, table].append(row)
        self.held += 1
        if self.held >= 20_000:
            self.flush()

    def flush(self) -> None:
        parts = ((*key, msgspec.msgpack.encode(rows)) for key, rows in self.waiting.items())
        self.database.executemany("insert into part values (?, ?, ?)", parts)
        self.waiting.clear()
        self.held = 0

    def linked(self, targets: dict[str, T], token: str, link: str) -> T | None:
        if token not in targets:
            self.dangling[link] += 1
            self.first_dangling.setdefault(link, token)
        return targets.get(token)

    def index_scenes(self) -> None:
        scenes = list(_rows(self.folder, "scene", NamedRow))
        numbers = {scene.token: number for number, scene in enumerate(scenes)}
        for scene in scenes:
            self.add(-1, "scene", scene)
        for sample in _rows(self.folder, "sample", SampleRow):
            number = self.linked(numbers, sample.scene_token, "sample.scene_token")
            if number is not None:
                self.scene_of_sample[sample.token] = number
                self.add(number, "sample", sample)

    def index_cameras(self) -> None:
        channels = {
            sensor.token: sensor.channel for sensor in _rows(self.folder, "sensor", _SensorRow)
        }
        calibrations = {
            row.token: row for row in _rows(self.folder, "calibrated_sensor", CalibrationRow)
        }
        for row in calibrations.values():
            row.channel = (
                self.linked(channels, row.sensor_token, "calibrated_sensor.sensor_token") or ""
            )
        scene_of_pose: dict[str, int] = {}
        for shot in _rows(self.folder, "sample_data", SampleDataRow):
            if not shot.is_key_frame:
                continue
            scene = self.linked(self.scene_of_sample, shot.sample_token, "sample_data.sample_token")
            shot.calibration = self.linked(
                calibrations, shot.calibrated_sensor_token, "sample_data.calibrated_sensor_token"
            )
            if (
                scene is not None
                and shot.calibration is not None
                and shot.calibration.camera_intrinsic
            ):
                scene_of_pose[shot.ego_pose_token] = scene
                self.add(scene, "sample_data", shot)
        for pose in _rows(self.folder, "ego_pose", PlacedRow):
            if pose.token in scene_of_pose:
                self.add(scene_of_pose[pose.token], "ego_pose", pose)

    def index_boxes(self) -> None:
        names = {
            category.token: category.name for category in _rows(self.folder, "category", NamedRow)
        }
        categories = {
            row.token: names.get(row.category_token)
            for row in _rows(self.folder, "instance", _InstanceRow)
        }
        for box in _rows(self.folder, "sample_annotation", AnnotationRow):
            scene = self.linked(
                self.scene_of_sample, box.sample_token, "sample_annotation.sample_token"
            )
            if scene is not None:
                box.category = categories.get(box.instance_token)
                self.add(scene, "sample_annotation", box)

    def run(self) -> None:
        self.database.executescript(
            "pragma journal_mode = off; create table part (scene integer, name text, rows blob)"
        )
        self.index_scenes()
        self.index_cameras()
        self.index_boxes()
        for link, count in self.dangling.items():
            self.add(
                -1,
                "warning",
                f"left out {count} row(s) whose {link} leads nowhere, first {self.first_dangling[link]!r}",
            )
        self.flush()
        self.database.execute("create index by_scene on part (scene, name)")
        self.database.commit()


class TableIndex:
    """The index of one folder of tables; made on first use, and again when a table changes."""

    def __init__(self, folder: Path) -> None:
        self.files = tuple(
            _required(folder, name).resolve() for name in (*TABLES, *TABLES_OF_BOXES)
        )
        stamps = [(str(path), path.stat().st_size, file_version(path)) for path in self.files]
        self.path = cache_folder() / f"nuscenes-{digest_of(_LAYOUT, stamps)}.sqlite"
        if self.path.is_file():
            return
        with FileLock(self.path.with_suffix(".lock")):
            if not self.path.is_file():
                with (
                    atomic_path(self.path) as scratch,
                    closing(sqlite3.connect(scratch)) as database,
                    rare_collections(),
                ):
                    try:
                        _Indexer(folder, database).run()
                    except sqlite3.OperationalError as error:
                        cure = "make room there, or name another folder in SCENEGAUGE_CACHE"
                        raise StopRun(
                            f"{self.path.parent}: the index cannot be written ({error}); {cure}"
                        ) from error

    def rows(self, table: str, kind: type[T], scene: int = -1) -> list[T]:
        """One scene's rows of a table, in file order. The scene table and the warnings belong to no scene."""
        query = "select rows from part where scene = ? and name = ? order by rowid"
        try:
            with closing(sqlite3.connect(self.path)) as database:
                parts = database.execute(query, (scene, table)).fetchall()
            row_list = list[kind]  # type: ignore[valid-type]
            return [row for (part,) in parts for row in msgspec.msgpack.decode(part, type=row_list)]
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            raise InputError(
                self.path, f"the index is damaged ({error}); delete it and it is made again"
            ) from None
