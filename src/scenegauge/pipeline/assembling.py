"""The stages of a build: candidates from each scene, one selection among them all, then each scene's media."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec
import numpy as np

from scenegauge.benchmark.jobs import BuildJob, Selection
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.records import Candidate, Item, Skip
from scenegauge.benchmark.suite import Suite
from scenegauge.benchmark.writing import lines_of, nested_counts, write_benchmark
from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import encode
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.core.seeding import digest_of
from scenegauge.core.sources import SceneSource
from scenegauge.pipeline.execution.output import OutputFolder
from scenegauge.pipeline.execution.scenewise import SceneResults, for_each_scene
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.pipeline.pool import CandidateBlock, DiskPool, pack
from scenegauge.pipeline.thinning import scene_spans, split_places, thin

_BETWEEN = b"\0"  # parts skips, items and answers in a scene's result; JSON never holds it


@dataclass(slots=True)
class _Pick:
    """The kept candidates of one task in one scene, and the item fields that the selection sets for each."""

    task: str
    shelf: CandidateBlock
    positions: IntArray
    fields: dict[str, list[str | None]] = field(default_factory=dict)


@dataclass(slots=True)
class _ChosenScene:
    source: SceneSource[Any]
    picks: list[_Pick] = field(default_factory=list)
    spare: list[_Pick] | None = None  # what was not kept, for a scene that is revised
    split: str | None = None  # under `--split`


def _make_candidates(suite: Suite[Any, Any, Any], job: BuildJob[Any], source: SceneSource[Any]) -> bytes:
    return pack(suite.candidates(source, job), job.tasks)


def _picked(suite: Suite[Any, Any, Any], picks: Sequence[_Pick]) -> list[Candidate[Any, Any]]:
    """In the order in which the scene made them."""
    found = {}
    for pick in picks:
        for number, (order, candidate) in enumerate(pick.shelf.read(suite, pick.positions.tolist())):
            item = msgspec.structs.replace(candidate.item, **{name: each[number] for name, each in pick.fields.items()})
            found[order] = Candidate(item, candidate.answer, candidate.hints)
    return [found[order] for order in sorted(found)]


def _finish_scene(suite: Suite[Any, Any, Any], job: BuildJob[Any], scene: _ChosenScene) -> bytes:
    kept, made = _picked(suite, scene.picks), list[Candidate[Any, Any] | Skip]()
    if scene.spare is None:
        made += suite.finish_scene(scene.source, kept, job)
    else:
        made += suite.finish_revised_scene(scene.source, kept, _picked(suite, scene.spare), job)
    final = [each for each in made if not isinstance(each, Skip)]
    items = (msgspec.structs.replace(each.item, split=scene.split) if scene.split else each.item for each in final)
    skips = encode([each for each in made if isinstance(each, Skip)])
    return _BETWEEN.join((skips, lines_of(items), lines_of(each.answer for each in final)))


def _pick(pool: DiskPool, selection: Selection, task: str, scene: str, span: slice, wanted: BoolArray) -> _Pick:
    pick = _Pick(task, pool.shelves[task][scene], np.flatnonzero(wanted))
    for name, values in (("split", selection.splits.get(task)), ("fold", selection.folds.get(task))):
        if values is not None:
            chosen = (values[span.start + position] for position in pick.positions)
            pick.fields[name] = [None if value is None else sys.intern(str(value)) for value in chosen]
    return pick


def _chosen_scenes(
    pool: DiskPool, selection: Selection, sources: Mapping[str, SceneSource[Any]], job: BuildJob[Any]
) -> dict[str, _ChosenScene]:
    """Those with a kept candidate, and those that a correction may give their first."""
    scenes = {
        name: _ChosenScene(sources[name], spare=[] if name in selection.revised else None) for name in pool.places
    }
    for task, counts in pool.counts.items():
        for name, span in scene_spans(counts):
            keep, scene = selection.keep[task][span], scenes[name]
            if keep.any():
                scene.picks.append(_pick(pool, selection, task, name, span, keep))
            if scene.spare is not None:
                scene.spare.append(_pick(pool, selection, task, name, span, ~keep))
    scenes = {name: scene for name, scene in scenes.items() if scene.picks or scene.spare is not None}
    if job.splits and scenes:
        # Places that only a correction brings in must not move the others between splits.
        picked = [pool.places[name] for name, scene in scenes.items() if scene.picks]
        split_of = split_places(picked or (pool.places[name] for name in scenes), job.splits, job.seed)
        for name, scene in scenes.items():
            scene.split = split_of.get(pool.places[name]) or max(job.splits, key=job.splits.__getitem__)
            for pick in scene.picks:
                pick.fields["split"] = [scene.split] * len(pick.positions)
    return scenes


def _nothing_kept(skipped: Counter[tuple[str, str]], failures: Mapping[str, str]) -> ScenegaugeError:
    reasons: Counter[str] = Counter()
    for (_, reason), count in skipped.items():
        reasons[reason] += count
    why = ", ".join(f"{reason} ({count})" for reason, count in (+reasons).most_common(6)) or "no candidates"
    failed = f"; {len(failures)} scenes failed, the first with: {next(iter(failures.values()))}" if failures else ""
    return ScenegaugeError(f"these scenes give no item; skipped for {why}{failed}")


def _revisions(
    scenes: Mapping[str, _ChosenScene], final: SceneResults
) -> tuple[Counter[tuple[str, str]], Counter[str]]:
    """What the revised scenes skipped, and by how many items each task has grown in them."""
    skipped, gained = Counter[tuple[str, str]](), Counter[str]()
    for name in (name for name in final.files if scenes[name].spare is not None):
        skips, items, _ = final.read(name).split(_BETWEEN)
        for skip in msgspec.json.decode(skips, type=list[Skip]):
            skipped[skip.task, skip.reason] += skip.count
        gained.update(msgspec.json.decode(line, type=Item).task for line in items.splitlines())
        gained.subtract({pick.task: len(pick.positions) for pick in scenes[name].picks})
    return skipped, gained


def assemble(
    suite: Suite[Any, Any, Any],
    job: BuildJob[Any],
    sources: Sequence[SceneSource[Any]],
    manifest: BenchmarkManifest,
    versions: Mapping[str, str],
    excluded: set[str],
    folder: OutputFolder,
    workers: Workers,
) -> BenchmarkManifest:
    by_name = {source.id: source for source in sources}
    places = {source.id: source.place or source.id for source in sources}
    made = for_each_scene("candidates", partial(_make_candidates, suite, job), by_name, versions, folder, workers)
    pool = DiskPool(suite, made, places, workers)
    with collected_warnings() as warnings:
        selection = suite.select(pool, job)
    shortfall = thin(pool, selection, job, excluded)
    selection.revised = {scene for scene in selection.revised if places[scene] not in excluded}
    scenes = _chosen_scenes(pool, selection, by_name, job)
    versions = {
        name: digest_of(versions[name], scene.split, [(pick.positions.tolist(), pick.fields) for pick in scene.picks])
        for name, scene in scenes.items()
    }
    step = partial(_finish_scene, suite, job)
    final = for_each_scene("media", step, scenes, versions, folder, workers, set(made.warnings))
    skips, gained = _revisions(scenes, final)
    skipped = pool.skipped + selection.skipped + skips
    if not any(final.read(scene).split(_BETWEEN)[1] for scene in final.files):
        for file in (*made.files.values(), *final.files.values()):
            file.unlink()  # nothing here is worth resuming, and other settings should not need --overwrite
        raise _nothing_kept(skipped, made.failures)
    if job.total is not None and gained.total() < 0:
        shortfall["corrected"] = -gained.total()
    warnings += [f"{count:,} items short of --total ({task})" for task, count in shortfall.items()]
    warnings += [
        f"no item of the task {task} was kept; benchmark.json counts the reasons"
        for task in job.tasks
        if not np.sum(selection.keep.get(task, 0)) + gained[task]
    ]
    for message in warnings:
        warn(message)
    notes = selection.notes | selection.public_notes | ({"shortfall": shortfall} if shortfall else {})
    manifest = msgspec.structs.replace(
        manifest,
        skipped=nested_counts(skipped),
        failures=made.failures | final.failures,
        warnings=list(dict.fromkeys([*made.warnings, *warnings, *final.warnings])),
        places=places,
        notes=notes,
        public_notes=list(selection.public_notes),
        media_root=str(selection.media_root) if selection.media_root else None,
    )
    parts = (final.read(scene).split(_BETWEEN) for scene in final.files)
    return write_benchmark(job.output, ((items, answers) for _, items, answers in parts), manifest)
