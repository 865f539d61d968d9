"""Hazards and twins as the items of a benchmark."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scenegauge.benchmark.jobs import Pool, Selection
from scenegauge.benchmark.records import Answer, Candidate, Skip
from scenegauge.benchmark.twins import VariantNotes
from scenegauge.core.jsonio import write_json
from scenegauge.core.seeding import digest_of, rng_for, uniform_for
from scenegauge.formats.driving.scenarionet import write_scenario
from scenegauge.formats.driving.traffic_inputs import read_scenario
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.hazards.groundwork import lay_groundwork
from scenegauge.suites.driving.loop.hazards.script import Script
from scenegauge.suites.driving.loop.hazards.vetting import (
    DISCARDS,
    HazardPair,
    Staging,
    find_hazards,
)
from scenegauge.suites.driving.loop.records import (
    HAZARD,
    HazardNotes,
    LoopBuildJob,
    Trip,
    new_trip,
)


def _candidate(
    trip: Trip, script: Script, pair: HazardPair, left_out: int, job: LoopBuildJob
) -> Candidate[Trip, Answer]:
    write_json(job.scratch / trip.media[1], script, indent=0)
    evidence = {
        "pair": trip.pair,
        "kind": script.kind,
        "is_harmless": script.is_harmless,
        "deadline_s": round(script.deadline_steps * STEP_S, 1),
        "stop_m": script.stop_m,
        "expert_sets_off_s": round(pair.set_off_step * STEP_S, 1),
        "expert_arrives_s": round(pair.expert_steps * STEP_S, 1),
        "tracks_left_out": left_out + len(script.left_out),
    }
    return Candidate(trip, Answer(id=trip.id, evidence=evidence))


def hazard_trips(
    scene: str, logged: Course, job: LoopBuildJob
) -> Iterator[Candidate[Trip, Answer] | Skip]:
    """Each hazard is followed or preceded by its twin. No name tells the two apart, or gives their kind."""
    rng = rng_for(job.seed, scene, HAZARD)
    ground = lay_groundwork(logged, rng)
    if ground is None:
        yield Skip("route_too_short_for_hazards", HAZARD)
        return
    shared = f"media/{scene}_hazards.pkl"
    write_scenario(job.scratch / shared, ground.course.scenario)
    # What is tried out is what a run will read.
    ground = replace(ground, course=Course.of(read_scenario(job.scratch / shared)))
    left_out = len(logged.scenario.tracks) - len(ground.course.scenario.tracks)
    settings = job.settings
    staging = Staging(ground, settings.traffic, settings.look)
    pairs = {}
    for found in find_hazards(staging, settings.hazard_kinds, job.seed, scene):
        if isinstance(found, str):
            yield Skip(found, HAZARD)
        else:
            pairs[f"{scene}_{digest_of(job.seed, scene, found.hazard.kind, length=6)}"] = found
    for name, pair in sorted(pairs.items()):
        scripts = [pair.hazard, pair.twin]
        if uniform_for(job.seed, name) < 0.5:
            scripts.reverse()
        for letter, script in zip("ab", scripts, strict=True):
            media = [shared, f"media/{name}_{letter}.json"]
            trip = new_trip(f"{name}_{letter}", scene, HAZARD, media, settings, pair=name)
            yield _candidate(trip, script, pair, left_out, job)


def select_in_pairs(pool: Pool[Trip, Answer]) -> Selection:
    count = sum(pool.counts.get(HAZARD, {}).values())
    if not count:
        return Selection()
    discarded = sum(pool.skipped[HAZARD, reason] for reason in DISCARDS)
    tried = HazardNotes(hazards_tried=count // 2 + discarded, hazards_discarded=discarded)
    paired = VariantNotes(
        variants=[[scene] for scene in pool.counts[HAZARD]], paired_tasks=[HAZARD]
    )
    return Selection(
        twins={HAZARD: np.arange(count) ^ 1}, notes=tried.as_json(), public_notes=paired.as_json()
    )
