"""What a scan reader, or a new kind of `synth` or `ingest`, imports."""

from scenegauge.core.producers import Generator, Ingester, Produced, generators, ingesters
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.scans.reader import Capture, FoundScan, Scan, ScanReader, Shot, scan_readers
from scenegauge.scans.settings import ScanSettings
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.scene.room import RoomObject

__all__ = [
    "Camera",
    "Capture",
    "FoundScan",
    "Generator",
    "Ingester",
    "LabelledMesh",
    "OrientedBox",
    "Pose",
    "Produced",
    "RoomObject",
    "Scan",
    "ScanReader",
    "ScanSettings",
    "Shot",
    "generators",
    "ingesters",
    "scan_readers",
]
