"""Whatever is done to a file, its parser gives a result or our own error."""

import gzip
import io
import struct
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.meshes.pcd import read_pcd
from scenegauge.formats.meshes.ply import read_ply
from scenegauge.formats.rooms.phone_depth import read_phone_depths
from scenegauge.formats.rooms.sens import SensFile
from scenegauge.scans.reader import scan_readers
from scenegauge.scans.rooms import ScanSettings, find_rooms
from tests.scans import helpers as h
from tests.scans.test_arkitscenes import video
from tests.scans.test_metadata import frames, scene
from tests.scans.test_scannetpp import colmap, depth_bin

WORDS = [
    b"nan",
    b"-1",
    b"0",
    b"1e308",
    b"99999999999999999999",
    b"\xff\xff\xff\x7f",
    b"\n",
    b" ",
    b"null",
    b'"',
    b"inf",
]


def mutations(data, count):
    rng = np.random.default_rng(len(data))
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(rng.integers(1, 3)):
            at = int(rng.integers(min(len(changed), rng.choice([400, 1 << 30])) + 1))
            word = WORDS[rng.integers(len(WORDS))] if rng.random() < 0.6 else rng.bytes(int(rng.integers(1, 5)))
            span, new = [(len(word), word), (0, word), (1, word), (int(rng.integers(1, 20)), b""), (len(data), b"")][
                rng.integers(5)
            ]
            changed[at : at + span] = new
        yield bytes(changed)


def saved(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def read_sens(path):
    sens = SensFile(path)
    return [(sens.color(index, h.SIZE), sens.depth_m(index)) for index in range(len(sens.frames))]


PARSERS = {
    f"ply {e}": (h.ply_bytes(h.labelled(), encoding=e), lambda p: read_ply(p).xyz())
    for e in ("ascii", "binary_big_endian")
}
PARSERS |= {
    f"pcd {e}": (h.pcd_bytes(h.labelled(), e), lambda p: read_pcd(p).xyz())
    for e in ("ascii", "binary", "binary_compressed")
}
PARSERS |= {
    f"depth {e}": (depth_bin(e), lambda p: list(read_phone_depths(p, [0, 3]))) for e in ("stream", "lz4", "deflate")
}
PARSERS["sens"] = h.sens_bytes(), read_sens


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", PARSERS)
def test_mutated_files(tmp_path, name):
    (data, parse), refused = PARSERS[name], 0
    parse(h.put(tmp_path / "file", data))
    for changed in mutations(data, 250):
        try:
            parse(h.put(tmp_path / "file", changed))
        except InputError:
            refused += 1
    assert refused > 50


def datasets(root):
    """Reader, the path that it is given, and the files to change."""
    scan = h.scannet_scan(root / "net", raw_from_aligned=np.eye(4))
    table = h.put(root / "net/scannetv2-labels.combined.tsv", "id\traw_category\tcategory\n2\tchair\tchair\n")
    yield "scannet", scan, [*scan.iterdir(), table]
    own = h.own_scene(root / "own", video=True)
    h.put(own / "scene.json", {"units": "m", "fps": 3, "regions": [{"name": "a", "outline": [[0, 0], [1, 1]]}]})
    yield "cloud", own, list(own.iterdir())
    (model := h.own_scene(root / "model")).joinpath("poses.txt").unlink()
    colmap(model / "colmap", [f"{n}.jpg" for n in range(4)], h.POSES)
    yield "cloud", model, list((model / "colmap").iterdir())
    arkit = video(root / "arkit")
    yield "arkitscenes", arkit, [*arkit.glob("*.json"), *arkit.rglob("*.traj"), min(arkit.rglob("*.pincam"))]
    arrays = {"vert": h.VERTICES, "ins_label": h.INSTANCES + 1, "sem_label": h.CLASSES}
    files = [h.put(root / f"npy/a_{name}.npy", saved(array)) for name, array in arrays.items()]
    yield "votenet", files[0], files[:2]
    files = [
        h.put(root / "stored/scene_metadata.json", {"s": scene()}),
        h.put(root / "stored/frame_metadata.json", {"s": frames(np.eye(4))}),
    ]
    yield None, root / "stored", files


@pytest.mark.parametrize("whole", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["read", "ingested"])
def test_mutated_datasets(tmp_path, whole):
    settings, tried = ScanSettings(render="never"), 0
    for name, path, files in datasets(tmp_path):
        for file in sorted(files):
            data = file.read_bytes()
            for changed in mutations(data, 60 if whole else 25):
                file.write_bytes(changed)
                with suppress(ScenegaugeError), collected_warnings():
                    tried += 1
                    if whole or name is None:
                        [source.load() for source in find_rooms([path], tmp_path / f"s{tried}", settings)]
                    else:
                        [
                            scan_readers.get(name).read(scan, settings)
                            for scan in scan_readers.get(name).find(path, settings)
                        ]
            file.write_bytes(data)
    assert tried >= 19 * 25


@pytest.mark.parametrize(
    ("data", "parse"),
    [
        (h.ply_bytes(h.labelled()).replace(b"vertex 32", b"vertex 4000000000"), read_ply),
        (h.ply_bytes(h.labelled(), encoding="ascii").replace(b"face 48", b"face 4000000000"), read_ply),
        (h.pcd_bytes(h.labelled()).replace(b"POINTS 32", b"POINTS 4000000000"), read_pcd),
        (
            b"FIELDS x\nSIZE 4\nTYPE F\nPOINTS 1000000000\nDATA binary_compressed\n"
            + struct.pack("<IIH", 2, 4 * 10**9, 0),
            read_pcd,
        ),
        (h.sens_head(2**40), SensFile),
        (gzip.compress(h.ply_bytes(h.labelled()))[:-30], read_ply),
    ],
    ids=range(6),
)
def test_counts_that_the_file_cannot_hold_take_no_memory(tmp_path, data, parse):
    tracemalloc.start()
    with pytest.raises(InputError, match="cut short"):
        parse(h.put(tmp_path / "file", data))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian"])
def test_polygons_of_mixed_size_become_triangles(tmp_path, encoding):
    table = read_ply(
        h.put(tmp_path / "a.ply", h.ply_bytes(h.columns(), [(0, 1, 2), (3, 4, 5, 6), (7, 8, 9)], encoding))
    )
    assert sorted(table.faces.tolist()) == [[0, 1, 2], [3, 4, 5], [3, 5, 6], [7, 8, 9]]


def test_a_packed_colour_declared_as_a_float_keeps_its_bits(tmp_path):
    fields = h.columns(rgb=np.full(32, 0x00C86432, "u4").view("f4"))
    for encoding in ("ascii", "binary"):
        assert read_pcd(h.put(tmp_path / "a.pcd", h.pcd_bytes(fields, encoding))).colors()[0].tolist() == [200, 100, 50]
