"""Coverage on a surface that can be solved on paper: 4 x 2 cells, which view 2 shows moved by `SHIFT`."""

import json

import numpy as np
import pytest

import scenegauge
from scenegauge.benchmark.suite import suites
from scenegauge.formats.nonrigid.matches import Matched
from scenegauge.suites.matching.coverage import Cells
from scenegauge.suites.matching.metrics import Judged
from scenegauge.suites.matching.truth import Surface
from tests.suites.matching.helpers import entry, write_entries

SHIFT = np.array([5, 2])


def view(shift=(0, 0), width=64, height=32):
    """The uv grows by 400 a pixel, so that no pixel is the truth of its neighbour."""
    y, x = np.mgrid[:60, :90] - np.array(shift[::-1])[:, None, None]
    on = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    return Surface.of(on, on + 1, np.dstack([400 * x * on, 400 * y * on, np.full_like(x, 65535)]))


FIRST, SECOND = view(), view(SHIFT)


def right(x, y):
    return [x, y, x + 5, y + 2]


def wrong(x, y):
    return [x, y, (x + 30) % 64 + 5, y + 2]


def coverage(rows, first=FIRST, second=SECOND):
    """Of rows x1, y1, x2, y2."""
    table = np.array(rows, float).reshape(-1, 4)
    judged = Judged.of(Matched.one_to_one(table[:, :2], table[:, 2:]), first, second)
    return Cells.of(first, second).coverage(judged, 3.0)


def around(row, reach):
    return [np.add(row, [dx, dy, dx, dy]) for dx in range(-reach, reach + 1) for dy in range(-reach, reach + 1)]


@pytest.mark.parametrize(
    ("rows", "cells"),
    [
        ([], 0),
        ([wrong(8, 8)], 0),
        ([right(8, 8)], 1),
        ([right(2, 2), right(8, 8), right(13, 13)], 1),
        ([right(15.9, 8), right(16, 20)], 2),
        ([right(2, 2), wrong(8, 8), wrong(13, 13), right(40, 20)], 1 / 3 + 1),
        ([right(8, 8), wrong(8, 8)], 1 / 2),
        ([[8, 8, 15.9, 10]], 1),
        ([[8, 8, 16, 10]], 0),  # the threshold is strict
        ([right(8, 8), [4, 4, 80, 50], [80, 50, 13, 10]], 1),  # as in `ma`, an end off the objects drops a match
        ([right(x, y) for x in range(8, 64, 16) for y in (8, 24)], 8),
        ([right(x, y) for x in range(64) for y in range(32)], 8),
        ([(right if x % 16 else wrong)(x, y) for x in range(0, 64, 4) for y in range(0, 32, 4)], 6),
    ],
)
def test_the_mean_share_of_right_matches_over_eight_cells(rows, cells):
    assert coverage(rows) == pytest.approx(cells / 8)


@pytest.mark.parametrize(
    ("rows", "cells"),
    [
        ([right(4, 4)] * 9 + [wrong(12, 12)], 1 / 2),
        ([right(4 + k / 10, 4) for k in range(9)] + [wrong(12, 12)], 1 / 2),
        ([*around(right(4, 4), 1), wrong(12, 12)], 1 / 2),
        (around(right(15, 8), 1), (6 / 9) ** 2 + (3 / 9) ** 2),
        ([right(x, y) for x in (15, 16) for y in (15, 16)], 4 * (1 / 4) ** 2),
        ([[x, y, 21, 18] for x in (14, 18) for y in (14, 18)], 4 * (1 / 4) ** 2),  # four cells onto one pixel
        ([[8, 8, x + 5, y + 2] for x in range(64) for y in range(32)], 25 / 2048),  # 25 pixels are within 3 px
    ],
)
def test_copies_and_hedges_earn_no_more_than_the_one_match(rows, cells):
    assert coverage(rows) == pytest.approx(cells / 8)


def test_a_dense_method_gets_its_share_of_right_pixels():
    rng = np.random.default_rng(0)
    rows = [(right if rng.random() < 0.7 else wrong)(x, y) for x in range(64) for y in range(32)]
    assert coverage(rows) == pytest.approx(0.7, abs=0.03)


def test_only_the_surface_that_both_views_show_counts():
    hidden_from_24 = view(SHIFT, width=24)
    assert coverage([right(8, 8)], second=hidden_from_24) == 1 / 4
    guesses = [[28, 8, 10, 10], [50, 8, 10, 10]]
    assert coverage([right(20, 8), *guesses], second=hidden_from_24) == 1 / 4
    assert coverage([[8, 8, 13, 10]], second=view(width=0)) == 0
    assert coverage([], first=view(width=0)) == 0


def test_slivers_are_left_out_unless_there_is_nothing_else():
    assert coverage([right(8, 8)], second=view(SHIFT, 17, 16)) == 1 / 2  # 16 pixels of a second cell
    assert coverage([right(8, 8)], second=view(SHIFT, 17, 15)) == 1
    assert coverage([right(16, 8)], second=view(SHIFT, 17, 15)) == 0
    assert coverage([right(1, 1)], second=view(SHIFT, 3, 3)) == 1


@pytest.mark.parametrize("seed", range(5))
def test_cells_agree_with_a_search_of_every_pixel(seed):
    rng = np.random.default_rng(seed)
    ids, uv = rng.integers(1, 4, (2, 40, 56)), rng.integers(0, 140, (2, 40, 56, 3)) * (100, 100, 3)
    ids[1, 9:] = 1
    gaps = np.linalg.norm(uv[0].reshape(-1, 1, 3) - uv[1, :9].reshape(1, -1, 3), axis=2)
    same = ids[0].reshape(-1, 1) == ids[1, :9].reshape(1, -1)
    seen = ((gaps <= 300) & same).any(axis=1).reshape(40, 56) & (ids[0] > 1)
    wanted = np.pad(seen, ((0, 8), (0, 8))).reshape(3, 16, 4, 16).sum(axis=(1, 3)) >= 16
    assert 0 < wanted.sum() < 12
    assert Cells.of(*(Surface.of(ids[k] > 1, ids[k], uv[k]) for k in (0, 1))).shared.tolist() == wanted.tolist()


def some_matches(rng, step):
    """Right, wrong and borderline ones, which start at least `step` pixels apart."""
    places = np.array([(x, y) for x in range(2, 62, step) for y in range(2, 30, step)])
    starts = rng.permutation(places)[: rng.integers(1, 20)] + rng.random(2)
    errors = rng.normal(0, 1, starts.shape) * rng.choice([0.5, 2.5, 20], (len(starts), 1))
    return np.hstack([starts, np.clip(starts + SHIFT + errors, 0, 59)])


@pytest.mark.parametrize("seed", range(40))
def test_repeats_order_and_stray_keypoints_never_raise_it(seed):
    rng = np.random.default_rng(seed)
    rows = some_matches(rng, step=1)
    honest = coverage(rows)
    copies = rows[rng.integers(len(rows), size=30)]
    assert coverage(rng.permutation(np.vstack([rows, copies]))) == honest
    assert coverage(np.vstack([np.floor(copies) + rng.random(copies.shape), rows])) <= honest
    plain = Matched.one_to_one(rows[:, :2], rows[:, 2:])
    strewn = (np.vstack([ends, rng.uniform(0, 59, (2000, 2))]) for ends in plain.ends())
    assert Cells.of(FIRST, SECOND).coverage(Judged.of(Matched(*strewn, plain.matches), FIRST, SECOND), 3) == honest


@pytest.mark.parametrize("seed", range(40))
def test_a_flood_of_wrong_matches_never_raises_it(seed):
    rng = np.random.default_rng(seed)
    rows = some_matches(rng, step=4)
    starts = np.vstack([rows[:, :2], rng.uniform(0, 59, (200, 2))])
    flood = [wrong(*start) for start in rng.permutation(starts)[: rng.integers(1, 200)]]
    assert coverage([*rows, *flood]) <= coverage(rows) + 1e-12


def test_it_leads_under_the_corrected_rules_alone(square_bench, tmp_path):
    file = write_entries(tmp_path / "deformation_1.json", entry())
    corrected = scenegauge.score(square_bench, file, workers=1)
    assert list(corrected.metrics) == ["coverage", "ms", "ma", "rr", "rr_paired"]
    assert corrected.metrics["coverage"].value == 1 / 4
    assert list(scenegauge.score(square_bench, file, rules="published", workers=1).metrics) == ["ms", "ma", "rr"]
    headlines = [suites.get("matching").metrics_under(rules)[0].name for rules in ("corrected", "published")]
    assert headlines == ["coverage", "ms"]


def test_failed_and_missing_pairs_score_zero(square_bench, tmp_path):
    lines = [
        {"id": "test_single_obj.viewpoint.0000", **entry()},
        {"id": "test_single_obj.viewpoint.0001", "status": "failed", **entry()},
    ]
    (tmp_path / "predictions.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    groups = scenegauge.score(square_bench, tmp_path / "predictions.jsonl", workers=1).groups
    found = [groups[f"test_single_obj/{split}"]["coverage"].value for split in ("viewpoint", "deformation_1")]
    assert found == [1 / 8, 0]
