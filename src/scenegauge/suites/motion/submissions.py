"""Challenge files, which have no ids, matched to a benchmark's items and made from a run."""

import configparser
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from scenegauge.benchmark.jobs import ExportJob, Submission
from scenegauge.benchmark.records import Answer
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.files import read_text
from scenegauge.core.limits import MAX_SETTINGS_BYTES
from scenegauge.core.notices import warn
from scenegauge.core.settings import with_changes
from scenegauge.formats.motion.motion_submission import (
    is_challenge_file,
    read_challenge_file,
    write_challenge_file,
)
from scenegauge.formats.motion.thor_magni import PUBLISHED_COUNTS
from scenegauge.suites.motion.predicted_paths import MAX_COORDINATE_M, predicted_paths
from scenegauge.suites.motion.records import (
    MotionBenchmark,
    MotionItem,
    MotionNotes,
    MotionPrediction,
    PackageSettings,
)
from scenegauge.suites.motion.scoring import sources_of

_SCENARIOS = tuple(PUBLISHED_COUNTS)
_HORIZON = 12


def _tracklet_counts(benchmark: MotionBenchmark) -> dict[str, int]:
    """Of the challenge's scenarios that the benchmark holds."""
    notes = MotionNotes.of(benchmark.manifest.notes)
    held = [
        name
        for name in _SCENARIOS
        if name in (notes.numbered or ()) and name in benchmark.index.task.names
    ]
    if not held:
        cause = "has none"
        if benchmark.manifest.participant:
            cause = "is a participant copy, whose order is hidden"
        needed = (
            "the challenge's files need the unchanged tracklets of Scenario_1.csv to Scenario_5.csv"
        )
        raise ScenegaugeError(
            f"{needed}, and this benchmark {cause}; use predictions.jsonl, which has ids"
        )
    return {name: notes.windows[name] for name in held}


def _is_real(benchmark: MotionBenchmark) -> bool:
    return "thor_magni" in sources_of(benchmark)


def _check_block(
    path: Path, name: str, block: FloatArray, expected: int | None, whose: str
) -> None:
    if block.shape[1:] != (_HORIZON, 2) and block.shape != (0,):
        raise InputError(
            path, f"has the shape {block.shape}, expected ({expected or 'N'}, {_HORIZON}, 2)", name
        )
    if expected not in (None, len(block)):
        raise InputError(path, f"has {len(block)} tracklets, but {whose} has {expected}", name)
    bad = np.argwhere(~(np.abs(block) < MAX_COORDINATE_M))
    if len(bad):
        value = block[tuple(bad[0])]
        (tracklet, step, _) = bad[0]
        counts = f"{len(set(bad[:, 0]))} of {len(block)} tracklets"
        found = f"tracklet {tracklet} has {value} at step {step + 1}"
        cause = f"{found}; values must be finite and within {MAX_COORDINATE_M:g} m, and are not in {counts}"
        raise InputError(path, cause, name)


def _check_order(
    path: Path, name: str, paths: FloatArray, items: Sequence[MotionItem]
) -> list[str]:
    """Paths that start far from their own people, yet from the same places as a whole, are in another order."""
    starts = paths[:, 0]
    lasts = np.array([item.observed[-1] for item in items])
    far = int((np.linalg.norm(starts - lasts, axis=1) > 2.0).sum())
    if far < 2:
        return []
    said = f"{far} of {len(items)} paths start over 2 m from where their person was last seen"
    sorted_apart_m = np.abs(np.sort(starts, axis=0) - np.sort(lasts, axis=0)).mean()
    if far >= len(items) / 10 and sorted_apart_m < min(0.3, np.abs(starts - lasts).mean() / 4):
        raise InputError(
            path, f"is in another order: {said}. Tracklets must ascend by tracklet_id", name
        )
    return [f"{name}: {said}. Check their order, and that they are positions, not displacements."]


def _by_scenario(
    path: Path, blocks: Sequence[FloatArray], held: Mapping[str, int]
) -> dict[str, FloatArray]:
    if len(blocks) == len(held) == 1:
        return dict(zip(held, blocks, strict=True))
    if len(blocks) == len(_SCENARIOS):
        return dict(zip(_SCENARIOS, blocks, strict=True))
    cause = f"has {len(blocks)} scenarios, expected {len(_SCENARIOS)}"
    if len(blocks) > len(_SCENARIOS):
        raise InputError(path, cause)
    sizes = [len(block) for block in blocks if block.ndim]
    absent = [
        f"{name} ({n} tracklets)"
        for name, n in {**PUBLISHED_COUNTS, **held}.items()
        if n not in sizes
    ]
    raise InputError(path, f"{cause}; missing: {', '.join(absent or _SCENARIOS[len(blocks) :])}")


def _check_blocks(
    path: Path, blocks: Mapping[str, FloatArray], held: Mapping[str, int], is_real: bool
) -> None:
    for name, block in blocks.items():
        if name in held:
            _check_block(path, name, block, held[name], "the benchmark")
        else:
            expected = None
            if is_real and block.size:
                expected = PUBLISHED_COUNTS[name]
            _check_block(path, name, block, expected, "the published scenario")


def read_submission(
    paths: Sequence[Path], benchmark: MotionBenchmark
) -> Submission[MotionPrediction] | None:
    path = next(filter(is_challenge_file, paths), None)
    if path is None:
        return None
    if len(paths) > 1:
        raise InputError(path, "a challenge file holds every scenario, so give it alone")
    file = read_challenge_file(path)
    held = _tracklet_counts(benchmark)
    blocks = _by_scenario(path, file.blocks, held)
    _check_blocks(path, blocks, held, _is_real(benchmark))
    predictions = []
    notes = []
    for name in held:
        items = benchmark.items_at(benchmark.index.rows(tasks=[name]).tolist())
        chosen = blocks[name][[item.tracklet or 0 for item in items]]
        notes += _check_order(path, name, chosen, items)
        for item, each in zip(items, chosen.tolist(), strict=True):
            predictions.append(MotionPrediction(id=item.id, path=each))
    others = [name for name, block in blocks.items() if name not in held and block.size]
    if others:
        notes.append(f"The file also has {', '.join(others)}, which the benchmark does not hold.")
    model = " / ".join(filter(None, (file.team, file.method)))
    return Submission(predictions, model=model or None, notes=notes)


def _names(job: ExportJob[MotionItem, Answer, MotionPrediction]) -> tuple[str, str]:
    settings = with_changes(
        PackageSettings(), {key: str(value) for key, value in job.changes.items()}
    )
    config = configparser.ConfigParser(interpolation=None)
    if settings.config_file:
        try:
            config.read_string(read_text(Path(settings.config_file), MAX_SETTINGS_BYTES))
        except configparser.Error as error:
            raise InputError(
                settings.config_file, f"is not an INI file: {str(error).splitlines()[0]}"
            ) from None
    team = settings.team_name or config.defaults().get("team-name")
    if not team:
        raise ScenegaugeError(
            "name the team with --set team_name=..., or give --set config_file=config.ini"
        )
    model = ""
    if job.run:
        model = Path(job.run.model).name
    return team, settings.method_name or config.defaults().get("method-name") or model


def write_submission(job: ExportJob[MotionItem, Answer, MotionPrediction], packaged: bool) -> int:
    if job.changes and not packaged:
        raise ScenegaugeError("a prediction file has no settings; names go into `--to submission`")
    held = _tracklet_counts(job.benchmark)
    names = None
    if packaged:
        names = _names(job)
    blocks = {name: np.full((count, _HORIZON, 2), np.nan) for name, count in held.items()}
    for cases in job.cases():
        for case, path in zip(cases, predicted_paths(cases), strict=True):
            if case.status == "ok" and case.item.task in held:
                blocks[case.item.task][case.item.tracklet] = path
    for name, block in blocks.items():
        count = int(np.isfinite(block[:, 0, 0]).sum())
        if count != len(block):
            raise ScenegaugeError(
                f"{name}: the run has {count} predictions, but a submission needs all {len(block)}"
            )
    absent = [name for name in _SCENARIOS if name not in held]
    if absent:
        filling = "no tracklets"
        if _is_real(job.benchmark):
            filling = "zeros, so that the challenge's scorer opens the file"
        warn(
            f"the benchmark lacks {', '.join(absent)}; they get {filling}. Do not enter it for a ranking"
        )
        blocks |= {
            name: np.zeros((PUBLISHED_COUNTS[name] * _is_real(job.benchmark), _HORIZON, 2))
            for name in absent
        }
    write_challenge_file(job.output, [blocks[name] for name in _SCENARIOS], names)
    return sum(held.values())
