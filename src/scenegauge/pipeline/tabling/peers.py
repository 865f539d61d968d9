"""The runs of one benchmark beside each other: which are ranked, and what sets each apart."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from scenegauge.benchmark.exhibits import Metric
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.report import Report
from scenegauge.core.jsonio import JsonObject, to_plain
from scenegauge.core.seeding import digest_of
from scenegauge.pipeline.execution.made_from import differing
from scenegauge.pipeline.run_conditions import conditions, unlike
from scenegauge.pipeline.tabling.naming import control_of
from scenegauge.pipeline.tabling.reports import Scored

# The name of the row already tells these.
_IN_THE_NAME = ("adapter", "blind", "control")


def _commonest(entries: Sequence[Scored], trait: Callable[[Scored], Hashable]) -> Scored:
    """The first of those whose trait most share."""
    counts = Counter(map(trait, entries))
    return max(entries, key=lambda entry: counts[trait(entry)])


def _scorer(entry: Scored) -> Hashable:
    report = entry.report
    return report.rules, digest_of(report.settings), report.n


def _items(entry: Scored) -> Hashable:
    """Equal for partial runs that are known to cover the same items."""
    if entry.run is None:
        return entry.folder
    sizes = {group: [each.n for each in row.values()] for group, row in entry.report.groups.items()}
    return digest_of(entry.run.splits, entry.run.tasks, entry.run.item_ids, sizes)


def _in_words(differences: Mapping[str, str]) -> str:
    return "; ".join(f"{text} ({aspect})" for aspect, text in differences.items())


def _release_notes(entry: Scored) -> Iterator[str]:
    if entry.is_of_other_scorer:
        yield "It was scored by another release, whose figures may differ; score it again."


def _reader(version: int | None) -> str:
    if version is None:
        return "an earlier reader"
    return f"version {version} of the reader"


class Peers:
    """What most of the whole runs share is the standard, and any other run is marked."""

    def __init__(self, entries: Sequence[Scored], names: Mapping[Scored, str]) -> None:
        self.entries = entries
        self._names = names
        self._whole = [entry for entry in entries if not entry.report.partial]
        self.standard = _commonest(self._whole or entries, _scorer)
        self.suite = self.standard.suite
        self.rules = self.standard.report.rules
        self._shared_differences = {
            aspect: text
            for aspect, text in self.standard.report.paper.differences.items()
            if all(entry.report.paper.differences.get(aspect) == text for entry in entries)
        }

    @property
    def headline(self) -> Metric:
        metrics = self.suite.metrics_under(self.rules)
        return next(each for each in metrics if each.name in self.standard.report.metrics)

    def _is_whole(self, entry: Scored) -> bool:
        """The items of a participant copy make a whole run, but fewer than the benchmark's own do."""
        return entry in self._whole and entry.report.n == max(each.report.n for each in self._whole)

    def ranked(self) -> list[Scored]:
        """Those that may be the best. Partial runs are ranked only alone, and on the same items."""
        models = [entry for entry in self.entries if not entry.is_oracle]
        if len(self.entries) == 1:
            return []
        if whole := list(filter(self._is_whole, models)):
            return whole
        if len(models) > 1 and len(set(map(_items, models))) == 1:
            return models
        return []

    def floor_source(self) -> Scored | None:
        """The run whose report gives the floor: one on the most items, scored like the standard."""
        with_floor = [entry for entry in self.entries if entry.report.blind]
        return max(with_floor, key=self._fitness, default=None)

    def _fitness(self, entry: Scored) -> tuple[bool, bool, int]:
        return self._is_whole(entry), _scorer(entry) == _scorer(self.standard), entry.report.n

    def scorer_in_words(self) -> str:
        usual = to_plain(self.suite.score_settings(self.rules))
        settings = self.standard.report.settings
        changed = [f"{key}={value}" for key, value in settings.items() if value != usual.get(key)]
        if changed:
            return f"{self.rules} rules with {', '.join(changed)}"
        return f"{self.rules} rules"

    def caution(self) -> str | None:
        if not self._shared_differences:
            return None
        return (
            f"the figures do not compare with the paper's: {_in_words(self._shared_differences)}."
        )

    def floor_notes(self, source: Scored) -> list[str]:
        return [*self._item_notes(source), *self._scorer_notes(source), *_release_notes(source)]

    def notes(self, entry: Scored) -> list[str]:
        return [
            *self._item_notes(entry),
            *self._answer_notes(entry),
            *self._scorer_notes(entry),
            *self._reader_notes(entry),
            *_release_notes(entry),
            *self._run_notes(entry),
            *self._paper_notes(entry),
        ]

    def _item_notes(self, entry: Scored) -> Iterator[str]:
        report = entry.report
        if self._is_whole(entry):
            return
        if report.n < report.n_benchmark:
            yield f"Partial: scored on {report.n:,} of the benchmark's {report.n_benchmark:,} items."
        else:
            yield "Scored on the training splits too."

    def _answer_notes(self, entry: Scored) -> Iterator[str]:
        report = entry.report
        if entry.is_oracle:
            yield "Is given the truth, and so is not ranked."
        if control := control_of(entry):
            yield f"A control run ({control}), not the model's real score."
        if unanswered := self._unanswered(entry):
            yield (
                f"{unanswered:,} of {report.n:,} items failed or have no prediction, "
                "and count against the model."
            )
        if report.n_changed:
            yield f"{report.n_changed:,} items have changed since the run, and are not scored."
        if entry.run is not None:
            yield from entry.run.cautions

    @staticmethod
    def _unanswered(entry: Scored) -> int:
        return sum(entry.report.statuses.get(status, 0) for status in ("failed", "missing"))

    def _settings(self, report: Report) -> JsonObject:
        """With those that were added after the report was written."""
        usual = self.suite.score_settings(report.rules)
        known: JsonObject = to_plain(usual) | dict(usual.formerly)
        return known | report.settings

    def _scorer_notes(self, entry: Scored) -> Iterator[str]:
        ours = entry.report
        usual = self.standard.report
        other = self._names[self.standard]
        if ours.rules != usual.rules:
            yield f"Scored under the {ours.rules} rules, and {other} under the {usual.rules} rules."
        elif changed := differing(self._settings(ours), self._settings(usual)):
            yield f"Not scored like {other}: {'; '.join(changed)}."

    def _reader_notes(self, entry: Scored) -> Iterator[str]:
        """A baseline that records no reader gave no reply that needs one."""
        if entry.report.settings.get("reader") == "published":
            return  # that reading is the same in every version
        read = [
            each
            for each in self.entries
            if each.report.reader_version is not None or not each.is_baseline
        ]
        if entry not in read:
            return
        usual = max(read, key=lambda each: each.report.reader_version or 0)
        if entry.report.reader_version != usual.report.reader_version:
            yield (
                f"Its replies were read by {_reader(entry.report.reader_version)}, "
                f"and those of {self._names[usual]} by {_reader(usual.report.reader_version)}."
            )

    def _run_notes(self, entry: Scored) -> Iterator[str]:
        """A model that is prompted is held to others that are, and not to a baseline."""
        if entry.run is None:
            return
        is_prompted = entry.run.prompt is not None
        alike: dict[Scored, RunManifest] = {
            each: each.run
            for each in sorted(self.entries, key=lambda each: control_of(each) is not None)
            if each.run is not None and (each.run.prompt is not None) == is_prompted
        }
        usual = _commonest(
            list(alike), lambda each: digest_of(conditions(alike[each], _IN_THE_NAME))
        )
        if changed := unlike(entry.run, alike[usual], _IN_THE_NAME):
            yield f"Not run like {self._names[usual]}: {'; '.join(changed)}."

    def _paper_notes(self, entry: Scored) -> Iterator[str]:
        told = set(self._shared_differences)
        if entry.report.partial or self._unanswered(entry):
            told.add("items")
        own = entry.report.paper.differences
        rest = {aspect: text for aspect, text in own.items() if aspect not in told}
        if rest:
            yield f"Does not compare with the paper: {_in_words(rest)}."
