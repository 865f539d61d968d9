"""The names of rows and of benchmarks. No two share one, unless they are one model on several benchmarks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from scenegauge.core.errors import ScenegaugeError, unknown_name
from scenegauge.pipeline.tabling.reports import Scored

BenchmarkKey = tuple[str, str]  # the suite, and the digest of the items


def benchmark_key(entry: Scored) -> BenchmarkKey:
    return entry.report.suite, entry.report.benchmark_id


def one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def control_of(entry: Scored) -> str | None:
    """What was changed in the model's input, if it is a control run."""
    if entry.run is None:
        return None
    changes = [entry.run.settings.get("control")]
    if entry.run.settings.get("blind"):
        changes.insert(0, "blind")
    return ", ".join(map(str, filter(None, changes))) or None


def _own_name(entry: Scored) -> str:
    name = entry.report.model
    if entry.run is None:
        return name
    if adapter := entry.run.settings.get("adapter"):
        name += f" + {Path(adapter).name}"
    if control := control_of(entry):
        name += f" ({control})"
    return name


class Renaming:
    """The user's `--name OLD=NEW`, where OLD is a folder, a name in the table, or a model."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = {old: one_line(new) for old, new in names.items()}
        self._by_folder = {Path(old).resolve(): old for old in names}
        self._used: set[str] = set()
        self._known: set[str] = set()
        for old, new in self._names.items():
            if not new:
                raise ScenegaugeError(f"--name gives {old!r} an empty name")

    def name(self, usual: str, folders: Iterable[Path | None], model: str | None = None) -> str:
        self._known.add(usual)
        by_folder = [self._by_folder.get(each.resolve()) for each in folders if each]
        for old in (*by_folder, usual):
            if old is not None and old in self._names:
                self._used.add(old)
                return self._names[old]
        if model is not None and model in self._names:
            self._used.add(model)
            return one_line(self._names[model] + usual.removeprefix(model))
        return usual

    def check_all_used(self) -> None:
        for old in self._names:
            if old not in self._used:
                raise unknown_name("folder, model or benchmark to rename:", old, self._known)


def _are_apart(entries: Sequence[Scored], label: Callable[[Scored], str]) -> bool:
    cells = {(label(entry), benchmark_key(entry)) for entry in entries}
    return len(cells) == len(entries)


def _telling_label(entries: Sequence[Scored]) -> Callable[[Scored], str]:
    """The part of their paths that sets runs of one model apart, and leaves the fewest rows."""
    labels: list[Callable[[Scored], str]] = [
        lambda entry: entry.folder.name,
        lambda entry: entry.folder.parent.name,
        lambda entry: "/".join(entry.folder.parts[-2:]),
        lambda entry: str(entry.folder.parent),
        lambda entry: str(entry.folder),
    ]
    telling = [label for label in labels if _are_apart(entries, label)]
    return min(telling, key=lambda label: len(set(map(label, entries))))


def row_names(entries: Sequence[Scored], renaming: Renaming) -> dict[Scored, str]:
    by_name: dict[str, list[Scored]] = defaultdict(list)
    for entry in entries:
        folders = (entry.folder, entry.folder.parent)
        name = renaming.name(one_line(_own_name(entry)), folders, entry.report.model)
        by_name[name].append(entry)
    names: dict[Scored, str] = {}
    for name, alike in by_name.items():
        if _are_apart(alike, lambda _: ""):
            names |= dict.fromkeys(alike, name)
            continue
        label = _telling_label(alike)
        for entry in alike:
            names[entry] = renaming.name(one_line(f"{name} ({label(entry)})"), ())
    if not _are_apart(entries, names.__getitem__):
        raise ScenegaugeError("two runs of one benchmark have the same name; give each its --name")
    return {entry: names[entry] for entry in entries}


def _benchmark_titles(key: BenchmarkKey, home: Path | None) -> list[str]:
    """From the shortest to one that no other can have."""
    suite, digest = key
    if home is None:
        return [suite, f"{suite} ({digest[:6]})"]
    return [home.name, f"{home.parent.name}/{home.name}", f"{home.name} ({digest[:6]})"]


def benchmark_names(entries: Sequence[Scored], renaming: Renaming) -> dict[BenchmarkKey, str]:
    homes: dict[BenchmarkKey, Path | None] = {}
    for entry in entries:
        key = benchmark_key(entry)
        homes[key] = homes.get(key) or entry.benchmark
    choices = {key: _benchmark_titles(key, home) for key, home in homes.items()}
    uses = Counter(title for titles in choices.values() for title in titles)
    names = {}
    for key, titles in choices.items():
        title = next((each for each in titles if uses[each] == 1), titles[-1])
        names[key] = renaming.name(one_line(title), [homes[key]])
    return names
