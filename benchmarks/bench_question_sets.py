"""Large parquet files of questions with embedded images, and how well `audit --against` knows an image again.

A file has one row group, as `pyarrow.parquet.write_table` and pandas write it, which is the hardest case.
"""

import io
import json
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
from measure import SAMPLES, Figure, python_usage, show

from scenegauge.formats.media.photos import thumbnail
from scenegauge.pipeline.same_images import SIDE_PX, are_alike

MOST_MB = 500
MODEL = "def answer(prompt, images): return 'AB'[int(images[0][0, 0, 0]) % 2]"
# What a user would do instead: pyarrow's own streaming, with each image decoded.
PLAIN_LOOP = """
import io, sys, numpy, PIL.Image, pyarrow.parquet
file = pyarrow.parquet.ParquetFile(sys.argv[1], buffer_size=1 << 20, pre_buffer=False)
for batch in file.iter_batches(8, use_threads=False):
    for row in batch.to_pylist():
        numpy.asarray(PIL.Image.open(io.BytesIO(row["image"]["bytes"])))
"""


def write_set(path, size_bytes, width, height):
    """Every image is another file: noise, with its row's number after its end."""
    noise = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    encoded = io.BytesIO()
    PIL.Image.fromarray(noise).save(encoded, "JPEG", quality=90)
    image = encoded.getvalue()
    rows = [
        {
            "question": "Which side?",
            "options": ["left", "right"],
            "answer": "AB"[row % 2],
            "image": {"bytes": image + str(row).encode(), "path": None},
        }
        for row in range(size_bytes // len(image) + 1)
    ]
    pq.write_table(pa.Table.from_pylist(rows), path)
    return len(rows)


def figure(gigabytes, width, height):
    size_bytes = round(gigabytes * 1e9)
    with TemporaryDirectory() as scratch:
        home = Path(scratch)
        count = write_set(home / "set.parquet", size_bytes, width, height)
        assert (home / "set.parquet").stat().st_size >= size_bytes
        (home / "model.py").write_text(MODEL)
        tool = ["-m", "scenegauge"]
        importing = python_usage([*tool, "import", home / "set.parquet", "-o", home / "bench"])
        running = python_usage([*tool, "run", home / "bench", "--model", f"py:{home}/model.py", "-o", home / "run"])
        assert json.loads((home / "run/run.json").read_text())["counts"]["statuses"] == {"ok": count}
        plain = python_usage(["-c", PLAIN_LOOP, home / "set.parquet"])
    peak_mb = max(importing.peak_mb, running.peak_mb)
    cpu_s = importing.cpu_s + running.cpu_s
    return Figure(
        f"A {gigabytes:g} GB parquet file of {count:,} noise images of {width} x {height}:"
        " `import`, and `run` of a `py:` model",
        f"{importing.peak_mb:,.0f} MB and {running.peak_mb:,.0f} MB; {cpu_s:.0f} s in all",
        f"a loop over pyarrow's batches that only decodes: {plain.peak_mb:,.0f} MB; {plain.cpu_s:.0f} s",
        f"{peak_mb:,.0f} MB, {peak_mb / plain.peak_mb:.2f}x the memory; {cpu_s / plain.cpu_s:.1f}x the time",
        f"under {MOST_MB} MB",
        peak_mb < MOST_MB,
    )


def copy_of(path, scale, quality):
    with PIL.Image.open(path) as image:
        small = image.convert("RGB").resize([round(side * scale) for side in image.size], PIL.Image.Resampling.LANCZOS)
    encoded = io.BytesIO()
    small.save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()


def perceptual_hash(encoded):
    """The usual 64 bits: which low frequencies of a small grey copy are above their median."""
    with PIL.Image.open(io.BytesIO(encoded)) as image:
        small = image.convert("L").resize((32, 32), PIL.Image.Resampling.LANCZOS)
    low = cv2.dct(np.asarray(small, np.float32))[:8, :8]
    return low > np.median(low)


def found_by_hash(paths, copies):
    """With the widest threshold that confuses no two of these frames, which favours the hash."""
    hashes = {path: perceptual_hash(path.read_bytes()) for path in paths}
    nearest = min(np.sum(first != second) for first, second in combinations(hashes.values(), 2))
    return sum(np.sum(hashes[path] != perceptual_hash(copy)) < nearest for path, copy in copies)


def same_images():
    """On real frames. Those of one walk are the hardest to tell apart."""
    paths = sorted((SAMPLES / "scans/scannet/posed_images").rglob("*.jpg"))
    paths += sorted((SAMPLES / "scans/arkitscenes").rglob("lowres_wide/*.png"))
    paths += sorted((SAMPLES / "driving/nuscenes_rebuilt/samples").rglob("*.jpg"))
    looks = {path: thumbnail(path.read_bytes(), path, SIDE_PX) for path in paths}
    changes = [(1, 90), (1, 50), (0.5, 75), (0.35, 90)]
    copies = [(path, copy_of(path, *each)) for path in paths for each in changes]
    found = sum(are_alike(looks[path], thumbnail(copy, "a copy", SIDE_PX)) for path, copy in copies)
    pairs = list(combinations(looks.values(), 2))
    confused = sum(are_alike(*pair) for pair in pairs)
    return Figure(
        f"The same image again: {len(paths)} real frames, each at JPEG quality 50 to 90 and down to 0.35 of its size",
        f"{found:,} of {len(copies):,} copies found; {confused} of {len(pairs):,} pairs of different frames confused",
        f"a perceptual hash, with its threshold set to confuse none of them: {found_by_hash(paths, copies):,} found",
        f"{found / len(copies):.1%} found",
        "95%, and none confused",
        found >= 0.95 * len(copies) and confused == 0,
        quality=True,
    )


def figures():
    yield same_images()
    yield figure(2, 1920, 1080)
    yield figure(2, 400, 300)


if __name__ == "__main__":
    show(figures())
