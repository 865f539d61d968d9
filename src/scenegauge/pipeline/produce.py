"""`ingest` and `synth`: fill a folder of scenes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from scenegauge.benchmark.manifests import FORMAT_VERSION
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.fingerprints import Fingerprint
from scenegauge.core.jsonio import JsonObject, encode, write_json
from scenegauge.core.notices import warn
from scenegauge.core.producers import Generator, Ingester, Produced, Producer, generators, ingesters
from scenegauge.core.settings import (
    DEFAULT_RULES,
    Rules,
    SettingChanges,
    Settings,
    check_rules,
    recorded,
    resolve,
    with_changes,
)
from scenegauge.core.sources import SceneSource
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import (
    Changes,
    PathLike,
    Paths,
    Result,
    command_line,
    existing_paths,
    setting_changes,
)
from scenegauge.pipeline.execution.made_from import former_settings
from scenegauge.pipeline.execution.output import Request, claim, is_outside
from scenegauge.pipeline.execution.scenewise import (
    SceneResults,
    fingerprint_sources,
    for_each_scene,
    released_digests,
    scene_versions,
)
from scenegauge.pipeline.execution.workers import Workers

A = TypeVar("A")


@dataclass(frozen=True)
class _Records:
    done: SceneResults

    def __iter__(self) -> Iterator[Produced]:
        return (
            msgspec.json.decode(self.done.read(scene), type=Produced) for scene in self.done.files
        )


def _ingest_scene(
    ingester: Ingester, output: Path, settings: Settings, source: SceneSource
) -> bytes:
    return encode(ingester.ingest(source, output, settings))


def _generate_scene(
    generator: Generator, seed: int, output: Path, settings: Settings, index: int
) -> bytes:
    return encode(generator.generate(index, seed, output, settings))


def _produce(
    producer: Producer,
    settings: Settings,
    asked: JsonObject,
    step: Callable[[A], bytes],
    arguments: Mapping[str, A],
    sources: Sequence[SceneSource],
    output: PathLike,
    workers: Workers,
    overwrite: bool,
    reads: Sequence[Path] = (),
) -> Result:
    """`sources` are those of `arguments`, or none where the scenes come from a seed."""
    command = asked["command"]
    usual = producer.settings(asked["rules"])
    former = former_settings(Path(output), usual, overwrite)
    asked["settings"], named = recorded(settings)
    seeded = []
    if not sources:
        seeded = list(arguments)
    scenes = fingerprint_sources(sources) | dict.fromkeys(seeded, Fingerprint(""))

    def released_inputs() -> dict[str, str]:
        return dict.fromkeys(seeded, "") | released_digests(sources, settings)

    request = Request(
        command,
        asked,
        scenes | named,
        reads,
        released_inputs,
        by_plugin=is_outside(producer),
        usual_settings=with_changes(usual, former),
        former=former,
    )
    with claim(Path(output), request, overwrite) as folder:
        result = folder.finished(str(output))
        if result is None:
            with workers:
                done = for_each_scene(
                    command, step, arguments, scene_versions(scenes, named), folder, workers
                )
            producer.finish(_Records(done), folder.path, settings)
            counts = Counter({"scenes": len(done.files)})
            for produced in _Records(done):
                counts.update(
                    {name: count for name, count in produced.counts.items() if name != "scenes"}
                )
            inputs = {
                name: each.content for name, each in request.inputs.items() if name not in seeded
            }
            outcome = {
                "inputs": inputs,
                "counts": counts,
                "failures": done.failures,
                "warnings": done.warnings,
            }
            write_json(
                folder.path / f"{command}.json",
                {"format_version": FORMAT_VERSION, **asked, **outcome},
            )
            result = Result(
                command=command, output=str(output), counts=dict(counts), failures=done.failures
            )
            folder.finish(result)
    return msgspec.structs.replace(
        result, next=command_line("build", producer.suite, output, "-o", "bench")
    )


def _find(
    paths: list[Path], format_name: str | None, rules: Rules, changes: SettingChanges
) -> tuple[Ingester, Sequence[SceneSource]]:
    kinds = list(ingesters)
    formats = [name for kind in kinds for name in kind.formats()]
    wanted = f"any known format ({', '.join(formats)})"
    if format_name is not None:
        if format_name not in formats:
            raise unknown_name("format", format_name, formats)
        kinds = [kind for kind in kinds if format_name in kind.formats()]
        wanted = f"the format {format_name}"
    for kind in kinds:
        base = kind.settings(rules)
        # Until the kind of scene is known, settings of another kind are no error.
        sources = kind.find(paths, format_name, resolve(base, changes.known_to(base)))
        if sources:
            return kind, sources
    if paths[0].is_dir() and not any(paths[0].iterdir()):
        raise InputError(paths[0], "the folder is empty")
    raise InputError(paths[0], f"no scene found in {wanted}")


@checked
def ingest(
    paths: Paths,
    output: PathLike,
    *,
    format: str | None = None,
    frames: int | None = None,
    split_list: PathLike | None = None,
    labels: PathLike | None = None,
    units: str | None = None,
    up: str | None = None,
    class_field: str | None = None,
    instance_field: str | None = None,
    class_names: PathLike | None = None,
    rules: str = "corrected",
    config: PathLike | None = None,
    settings: Changes = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Result:
    """Read scans or driving logs as downloaded, and write their metadata, frames and masks."""
    inputs = existing_paths(paths)
    if not inputs:
        raise ScenegaugeError("name the scans or logs to read")
    changes = setting_changes(
        config,
        settings,
        frames=frames,
        split_list_file=split_list,
        labels_file=labels,
        units=units,
        up=up,
        class_field=class_field,
        instance_field=instance_field,
        class_names_file=class_names,
    )
    ingester, sources = _find(inputs, format, check_rules(rules), changes)
    usual = ingester.settings(check_rules(rules))
    chosen = resolve(with_changes(usual, former_settings(Path(output), usual, overwrite)), changes)
    request = {"command": "ingest", "kind": ingester.name, "rules": rules}
    step = partial(_ingest_scene, ingester, Path(output).resolve(), chosen)
    by_name = {source.id: source for source in sources}
    pool = Workers(workers, scheduler)
    return _produce(
        ingester, chosen, request, step, by_name, sources, output, pool, overwrite, inputs
    )


@checked
def synth(
    kind: str,
    output: PathLike,
    *,
    count: int | None = None,
    seed: int = 0,
    rules: str = "corrected",
    config: PathLike | None = None,
    settings: Changes = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Result:
    """Generate scenes whose truth is exact: "rooms", "streets", "objects" or "walkers"."""
    generator = generators.get(kind)
    if count is None:
        count = generator.default_count
    if count < 1:
        raise ScenegaugeError(f"--count must be at least 1, not {count}")
    usual = generator.settings(check_rules(rules))
    begun = with_changes(usual, former_settings(Path(output), usual, overwrite))
    chosen = resolve(begun, setting_changes(config, settings))
    generator.check(chosen)
    if rules != DEFAULT_RULES and usual == generator.settings(DEFAULT_RULES):
        warn(f"--rules is only recorded: {kind} are generated alike under both sets")
    request = {"command": "synth", "kind": kind, "rules": rules, "seed": seed, "count": count}
    step = partial(_generate_scene, generator, seed, Path(output).resolve(), chosen)
    indices = {f"scene {index + 1}": index for index in range(count)}
    pool = Workers(workers, scheduler)
    return _produce(generator, chosen, request, step, indices, (), output, pool, overwrite)
