"""A room small enough to solve on paper, and writers of each outside format that share no code with the readers."""

import json
import struct
import zlib

import cv2
import numpy as np

from scenegauge.core.notices import collected_warnings
from scenegauge.formats.media.video import write_video
from scenegauge.geometry.boxes import BOX_TRIANGLES, OrientedBox
from scenegauge.geometry.poses import looking_at
from scenegauge.scans.rooms import ScanSettings, find_rooms

# A floor of 5 x 4 m, two chairs and a table: label, centre, lengths.
THINGS = [
    ("floor", (2.5, 2, -0.01), (5, 4, 0.02)),
    ("chair", (3, 2, 0.5), (1, 1, 1)),
    ("chair", (1, 3.3, 0.4), (0.5, 0.4, 0.8)),
    ("table", (4, 0.5, 0.35), (1.2, 0.6, 0.7)),
]
COUNTS = {"floor": 1, "chair": 2, "table": 1}
VERTICES = np.concatenate([OrientedBox.upright(centre, lengths).corners for _, centre, lengths in THINGS])
FACES = np.concatenate([BOX_TRIANGLES + 8 * index for index in range(len(THINGS))])
INSTANCES = np.repeat([0, 1, 2, 3], 8)
CLASSES = np.repeat([1, 2, 2, 3], 8)
CLASS_NAMES = "1 floor\n2 chair\n3 table\n"
# From the first pose the large chair's face is 2 m away, 1 m square and centred: 25 px wide at a focal length of 50.
POSES = [looking_at((0.5 + 0.1 * step, 2, 0.5), (3, 2, 0.5)).matrix for step in range(4)]
SIZE, LENS = (64, 48), np.array([[50, 0, 32], [0, 50, 24], [0, 0, 1.0]])
CHAIR_BOX = (20, 12, 44, 36)
_TYPES = {"f4": "float", "f8": "double", "u1": "uchar", "u2": "ushort", "i4": "int", "u4": "uint"}


def columns(vertices=VERTICES, **labels):
    return dict(zip("xyz", np.asarray(vertices, "f4").T, strict=True)) | labels


def labelled(vertices=VERTICES):
    return columns(vertices, label=CLASSES.astype("u2"), instance_id=INSTANCES.astype("i4"))


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(data, dict | list):
        data = json.dumps(data)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def _text_rows(fields):
    return "".join(" ".join(map(str, row)) + "\n" for row in zip(*fields.values(), strict=True))


def _packed(fields, order="<"):
    return np.rec.fromarrays(list(fields.values()), [(n, order + v.dtype.str[1:]) for n, v in fields.items()]).tobytes()


def ply_bytes(fields, faces=FACES, encoding="binary_little_endian"):
    header = f"ply\nformat {encoding} 1.0\ncomment made for a test\nelement vertex {len(fields['x'])}\n"
    header += "".join(f"property {_TYPES[values.dtype.str[1:]]} {name}\n" for name, values in fields.items())
    header += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    if encoding == "ascii":
        return (header + _text_rows(fields) + "".join(f"{len(f)} {' '.join(map(str, f))}\n" for f in faces)).encode()
    order = "<" if "little" in encoding else ">"
    return (
        header.encode()
        + _packed(fields, order)
        + b"".join(struct.pack(f"{order}B{len(f)}i", len(f), *f) for f in faces)
    )


def pcd_bytes(fields, encoding="binary"):
    kinds, count = [values.dtype.str[1:] for values in fields.values()], len(fields["x"])
    header = f"# test\nVERSION 0.7\nFIELDS {' '.join(fields)}\nSIZE {' '.join(k[1] for k in kinds)}\n"
    header += f"TYPE {' '.join(k[0].upper() for k in kinds)}\nCOUNT {' '.join('1' for _ in kinds)}\n"
    header += f"WIDTH {count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA {encoding}\n"
    if encoding != "binary_compressed":
        return header.encode() + (_text_rows(fields).encode() if encoding == "ascii" else _packed(fields))
    plain = b"".join(values.tobytes() for values in fields.values())
    runs = b"".join(bytes([len(plain[at : at + 32]) - 1]) + plain[at : at + 32] for at in range(0, len(plain), 32))
    return header.encode() + struct.pack("<II", len(runs), len(plain)) + runs


def matrix_text(matrix):
    return "".join(" ".join(map(str, row)) + "\n" for row in np.asarray(matrix).tolist())


def four_by_four(lens):
    matrix = np.eye(4)
    matrix[:3, :3] = np.asarray(lens)[:3, :3]
    return matrix


def shade(index, size=SIZE):
    """A frame whose brightness tells its number."""
    return np.full((size[1], size[0], 3), 40 + 20 * index, np.uint8)


def number_of(frame):
    return round((cv2.imread(str(frame.color)).mean() - 40) / 20)


def encoded(image, suffix=".jpg"):
    return cv2.imencode(suffix, image)[1].tobytes()


def sens_head(count, lens=LENS, size=SIZE, depth_size=SIZE):
    matrices = np.array([four_by_four(lens), np.eye(4)] * 2, "<f4").tobytes()
    return struct.pack("<IQ", 4, 4) + b"test" + matrices + struct.pack("<2i4IfQ", 2, 1, *size, *depth_size, 1000, count)


def sens_frame(pose, jpeg, packed_depth):
    return (
        np.asarray(pose, "<f4").tobytes() + struct.pack("<4Q", 0, 0, len(jpeg), len(packed_depth)) + jpeg + packed_depth
    )


def sens_bytes(poses=POSES):
    depth = zlib.compress(np.full(SIZE[::-1], 1900, "<u2").tobytes())
    frames = (sens_frame(pose, encoded(shade(index)), depth) for index, pose in enumerate(poses))
    return sens_head(len(poses)) + b"".join(frames) + struct.pack("<Q", 0)


def groups(labels=None, first_id=0):
    labels = labels or [label for label, *_ in THINGS]
    return [
        {"id": i + first_id, "objectId": i + first_id, "segments": [70 + i], "label": x} for i, x in enumerate(labels)
    ]


def scannet_scan(root, scene="scene0001_00", labels=None, raw_from_aligned=None):
    folder, moved = root / "scans" / scene, np.eye(4) if raw_from_aligned is None else raw_from_aligned
    put(folder / f"{scene}_vh_clean_2.ply", ply_bytes(columns(VERTICES @ moved[:3, :3].T + moved[:3, 3])))
    put(folder / f"{scene}_vh_clean_2.0.010000.segs.json", {"segIndices": (70 + INSTANCES).tolist()})
    put(folder / f"{scene}.aggregation.json", {"segGroups": groups(labels)})
    alignment = (
        "" if raw_from_aligned is None else f"axisAlignment = {' '.join(map(str, np.linalg.inv(moved).flat))} \n"
    )
    put(folder / f"{scene}.txt", f"{alignment}fx_depth = 571.6\nsceneType = Bedroom / Hotel\n")
    return folder


def own_scene(folder, video=False):
    put(folder / "room.ply", ply_bytes(labelled()))
    put(folder / "classes.txt", CLASS_NAMES)
    put(folder / "intrinsics.txt", matrix_text(LENS))
    put(folder / "poses.txt", matrix_text([pose.ravel() for pose in POSES]))
    if video:
        write_video(folder / "walk.mp4", map(shade, range(len(POSES))), 2)
    for index in () if video else range(len(POSES)):
        put(folder / "color" / f"{index}.jpg", encoded(shade(index)))
    return folder


def load_with_warnings(path, scratch, base=None, **changes):
    settings = ScanSettings(**({"render": "never"} | changes)) if base is None else base
    with collected_warnings() as warnings:
        (source,) = find_rooms([path], scratch / f"scratch{len(list(scratch.glob('scratch*')))}", settings)
        return source.load(), " | ".join(warnings)


def load(path, scratch, base=None, **changes):
    return load_with_warnings(path, scratch, base, **changes)[0]


def chair_box(frame, instance_id=1):
    return next(sighting.bbox_2d for sighting in frame.sightings if sighting.instance_id == instance_id)


def assert_is_the_room(room):
    assert dict(room.counts) == COUNTS
    for thing, (label, centre, lengths) in zip(sorted(room.objects, key=lambda o: o.instance_id), THINGS, strict=True):
        assert thing.category == label
        np.testing.assert_allclose(thing.box.centre, centre, atol=1e-4)
        np.testing.assert_allclose(sorted(thing.box.lengths), sorted(lengths), atol=1e-4)
