"""The published evaluation loops: a method in, `<predictions>/<set>/<split>.json` out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from scenegauge.core.progress import progress
from scenegauge.formats.nonrigid.matches import encode_entry, write_split_file
from scenegauge.formats.nonrigid.pairs import TEST_SETS
from scenegauge.formats.nonrigid.views import sibling
from scenegauge.suites.matching.methods.method import Matcher, Method
from scenegauge.suites.matching.samples import Sample, load_benchmark

_Path = str | PathLike[str]


def _entries(matcher: Matcher, name: str, pairs: Sequence[Sequence[str]]) -> Iterator[bytes]:
    with progress(name, len(pairs)) as advance:
        for position, pair in enumerate(pairs):
            first, second = ((Path(path), sibling(Path(path), "bgmask")) for path in pair)
            yield encode_entry(matcher.match(first, second, f"{name}, pair {position}"))
            advance(1)


def _loop(
    benchmark: _Path, predictions: _Path, matcher: Matcher, datasets: Iterable[str], overwrite: bool
) -> None:
    names = [datasets] if isinstance(datasets, str) else datasets
    for dataset, splits in {name: load_benchmark(Path(benchmark, name)) for name in names}.items():
        for split, pairs in splits.items():
            target = Path(predictions, dataset, f"{split}.json")
            if overwrite or not target.exists():
                write_split_file(target, _entries(matcher, f"{dataset}/{split}", pairs))


def eval_loop(
    benchmark_path: _Path,
    predictions_path: _Path,
    match_fn: Callable[[Sample, Sample], Any],
    datasets: Iterable[str] = TEST_SETS,
) -> None:
    """`match_fn(sample1, sample2)` gives `(keypoints1, keypoints2, matches)`. A split that has its file is skipped."""
    _loop(benchmark_path, predictions_path, Matcher(Method(match_fn), 0), datasets, overwrite=False)


def eval_loop_cached(
    benchmark_path: _Path,
    predictions_path: _Path,
    extract_fn: Callable[[Sample], Any],
    match_fn: Callable[[Any, Any], Any],
    datasets: Iterable[str] = TEST_SETS,
    *,
    cache_mb: float = 4096,
) -> None:
    """`match_fn` gets what `extract_fn` gave for each image, which is kept within `cache_mb`. Files are overwritten."""
    _loop(
        benchmark_path,
        predictions_path,
        Matcher(Method(match_fn, extract_fn), cache_mb),
        datasets,
        overwrite=True,
    )
