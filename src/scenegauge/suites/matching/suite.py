"""The `matching` suite."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from scenegauge.benchmark.exhibits import Exhibit, Metric, Summary, TableColumn
from scenegauge.benchmark.given import Caveat, InputReplay
from scenegauge.benchmark.jobs import (
    BuildJob,
    Demo,
    Exporter,
    Pool,
    RunJob,
    ScoreJob,
    Selection,
    Submission,
)
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.benchmark.records import Answer, Candidate, Case, Outcome
from scenegauge.benchmark.suite import Suite
from scenegauge.benchmark.suite_parts.shortcuts import Shortcut
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource
from scenegauge.formats.nonrigid.pairs import TEST_SETS, split_family
from scenegauge.suites.matching.building import (
    PairSequence,
    bring_files,
    find_sequences,
    pair_candidates,
)
from scenegauge.suites.matching.columns import table_columns
from scenegauge.suites.matching.drawing import draw_pair
from scenegauge.suites.matching.exporting import EXPORTERS
from scenegauge.suites.matching.predictor import PairPredictor
from scenegauge.suites.matching.records import (
    SCORE_SETTINGS,
    MethodSettings,
    OriginHints,
    PairBenchmark,
    PairBuildSettings,
    PairItem,
    PairNotes,
    PairPrediction,
    PairScoreSettings,
)
from scenegauge.suites.matching.replayed_inputs import PairInputs
from scenegauge.suites.matching.scoring import METRICS, score_pairs, summarise_pairs
from scenegauge.suites.matching.submissions import read_split_files

_Candidates = list[Candidate[PairItem, Answer]]
_CLASSICAL = tuple(
    name + kind for name in ("sift", "rootsift", "orb") for kind in ("", "-ransac", "-local")
)
_SHORTCUTS = (
    Shortcut("still", "assumes that nothing moved, on a lattice of keypoints over both masks"),
    Shortcut("starve", "hands in only SIFT's three best matches", "sift"),
    Shortcut("flood", "matches each SIFT keypoint to 16, and strews view 2 with more", "sift"),
    Shortcut("repeat", "hands in the better half of SIFT's matches five times", "sift"),
    Shortcut("cluster", "copies SIFT's best match to every pixel around it", "sift"),
)
# An audit holds all its entrants at once, and each needs the features of one sequence only.
_SHORTCUT_CACHE_MB = 64


class MatchingSuite(
    Suite[
        PairItem,
        Answer,
        PairPrediction,
        PairSequence,
        PairBuildSettings,
        MethodSettings,
        PairScoreSettings,
    ]
):
    name = "matching"
    item_type = PairItem
    answer_type = Answer
    prediction_type = PairPrediction
    submission_formats = ("the published <set>/<split>.json files, or a folder or zip of them",)
    metrics = METRICS
    scorer_version = 2
    baselines = (*_CLASSICAL, "outline", *(each.name for each in _SHORTCUTS))
    shortcuts = _SHORTCUTS
    sense = "the images"
    honest_baseline = "sift"
    costly_scoring = True
    demo = Demo(
        "objects",
        3,
        ("baseline:sift-local", "baseline:sift-ransac", "baseline:orb"),
        {
            "sets": "single,multiple",
            "splits": "deformation_1,deformation_3,deformation_3-illumination-viewpoint",
            "pairs": "first",
            "image_px": 384,
            "pile_size": 4,
            "train_share": 0,
        },
    )

    def build_settings(self, rules: Rules) -> PairBuildSettings:
        return PairBuildSettings()

    def find_scenes(
        self, inputs: Sequence[Path], job: BuildJob[PairBuildSettings]
    ) -> list[SceneSource[PairSequence]]:
        if job.splits:
            raise ScenegaugeError(
                "a set of pairs brings its own splits, so leave out --split; --tasks picks among them"
            )
        return find_sequences(inputs)

    def candidates(
        self, source: SceneSource[PairSequence], job: BuildJob[PairBuildSettings]
    ) -> _Candidates:
        return list(pair_candidates(source))

    def select(self, pool: Pool[PairItem, Answer], job: BuildJob[PairBuildSettings]) -> Selection:
        origins = {OriginHints.of(each.hints) for task in pool.counts for each in pool.read(task)}
        public = job.settings.truth_public
        if public is None:
            public = not all(origin.secret for origin in origins)
        notes = PairNotes(
            generated=any(origin.generated for origin in origins), truth_public=public
        )
        return Selection(public_notes=notes.as_json())

    def finish_scene(
        self, source: SceneSource[PairSequence], kept: _Candidates, job: BuildJob[PairBuildSettings]
    ) -> _Candidates:
        bring_files(source.load(), kept, job)
        return kept

    def run_settings(self, rules: Rules) -> MethodSettings:
        return MethodSettings()

    def predictor(self, benchmark: PairBenchmark, job: RunJob[MethodSettings]) -> PairPredictor:
        return PairPredictor(benchmark, job)

    def shortcut_predictor(
        self, benchmark: PairBenchmark, name: str, job: ScoreJob[PairScoreSettings]
    ) -> PairPredictor:
        settings = MethodSettings(cache_mb=_SHORTCUT_CACHE_MB)
        model = ModelSpec("baseline", name)
        return self.predictor(benchmark, RunJob(model, settings, job.rules, 0, benchmark.folder))

    def metrics_under(self, rules: Rules) -> Sequence[Metric]:
        if rules == "corrected":
            return METRICS
        # `--set bounded=true` gives coverage under these rules too.
        coverage, *others = METRICS
        return (*others, coverage)

    def score_settings(self, rules: Rules) -> PairScoreSettings:
        return SCORE_SETTINGS[rules]

    def read_submission(
        self, paths: Sequence[Path], benchmark: PairBenchmark
    ) -> Submission[PairPrediction] | None:
        return read_split_files(paths, benchmark)

    def score_scene(
        self,
        benchmark: PairBenchmark,
        cases: Sequence[Case[PairItem, Answer, PairPrediction]],
        job: ScoreJob[PairScoreSettings],
    ) -> Iterable[Outcome]:
        return score_pairs(benchmark, cases, job.settings)

    def table_columns(self, groups: Collection[str], rules: Rules) -> Sequence[TableColumn]:
        return table_columns(groups, self.metrics_under(rules)[0].name)

    def summarise(
        self,
        benchmark: PairBenchmark,
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[PairScoreSettings],
    ) -> Summary:
        return summarise_pairs(outcomes())

    def differences_from_paper(
        self, benchmark: PairBenchmark, job: ScoreJob[PairScoreSettings]
    ) -> dict[str, str]:
        differences = {}
        index = benchmark.index
        firsts = benchmark.items_at([int(index.rows([split])[0]) for split in index.split.names])
        if PairNotes.of(benchmark.manifest.notes).generated:
            differences = {
                "items": "the pairs are generated",
                "renderer": "scenegauge's own, without path tracing",
            }
        elif any(item.dataset not in TEST_SETS for item in firsts):
            differences["items"] = f"the sets are not the published ones ({', '.join(TEST_SETS)})"
        elif sum(item.split_size for item in firsts) != len(benchmark):
            differences["items"] = "the build kept only a part of the pairs"
        if job.settings.threshold_px != PairScoreSettings().threshold_px:
            differences["scorer"] = f"the threshold is {job.settings.threshold_px:g} px"
        elif job.settings.bounded:
            differences["scorer"] = "repeats count once, and rr counts the keypoints of view 1"
        return differences

    def input_replay(
        self, benchmark: PairBenchmark, run: RunManifest | None
    ) -> InputReplay[PairItem, PairPrediction]:
        if run is None:
            return InputReplay()
        return PairInputs(benchmark, run)

    def origin_of_frames(self, benchmark: PairBenchmark, item: PairItem) -> Caveat | None:
        if not PairNotes.of(benchmark.manifest.notes).generated:
            return None
        return Caveat("rendered", "The objects are generated, and their views are rendered.")

    def draw(
        self,
        benchmark: PairBenchmark,
        item: PairItem,
        answer: Answer | None,
        prediction: PairPrediction | None,
        job: ScoreJob[PairScoreSettings],
    ) -> Exhibit:
        return draw_pair(benchmark, item, answer, prediction, job.settings)

    def substance(self, benchmark: PairBenchmark, item: PairItem) -> object:
        return [name.split("/")[2:] for name in item.media[:2]]

    def exporters(self) -> Mapping[str, Exporter]:
        return EXPORTERS

    def split_family(self, split: str) -> str:
        dataset, slash, name = split.rpartition("/")
        return dataset + slash + split_family(name)

    def truth_is_public(self, benchmark: PairBenchmark) -> bool:
        return PairNotes.of(benchmark.manifest.notes).truth_public is not False
