"""Asking for what a run lacks, and keeping each answer as it arrives."""

from collections.abc import Sequence
from contextlib import nullcontext

import msgspec
import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import Predictor
from scenegauge.benchmark.records import Prediction
from scenegauge.benchmark.suite import suite_of
from scenegauge.core.arrays import IntArray
from scenegauge.core.garbage_collection import rare_collections
from scenegauge.core.progress import progress
from scenegauge.pipeline.execution.predicting import ask_here, ask_in_workers
from scenegauge.pipeline.execution.staleness import remove_reports
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.pipeline.model_watch import ModelWatch
from scenegauge.pipeline.resuming import Models
from scenegauge.pipeline.scope import chunks


def described(manifest: RunManifest, predictor: Predictor) -> RunManifest:
    notes = dict(predictor.describe())
    prompt = notes.pop("prompt", manifest.prompt)
    frames = notes.pop("frames", manifest.frames)
    return msgspec.structs.replace(
        manifest, prompt=prompt, frames=frames, notes=manifest.notes | notes
    )


class Answering:
    """One sitting of a run, in a folder that it has claimed."""

    def __init__(
        self, benchmark: Benchmark, predictor: Predictor, job: RunJob, workers: Workers
    ) -> None:
        self._benchmark = benchmark
        self._predictor = predictor
        self._job = job
        self._workers = workers
        self.journal = runs.Journal(job.output, benchmark.index)

    def _in_order(self, rows: IntArray) -> Sequence[list[int]]:
        return self._predictor.in_order(rows) or [each for _, each in chunks(self._benchmark, rows)]

    def _ask(self, waiting: IntArray, total: int, watch: ModelWatch) -> None:
        benchmark = self._benchmark
        # Items that fail every time could stop the run again, so the untried ones go first.
        has_failed = np.isin(waiting, self.journal.dropped)
        parts = [part for part in (waiting[~has_failed], waiting[has_failed]) if len(part)]
        scenes = [each for part in parts for each in self._in_order(part)]
        with self.journal.appending(), progress("run", total, total - len(waiting)) as advance:

            def keep(predictions: Sequence[Prediction]) -> None:
                watch.before_keeping()
                self.journal.append(predictions)
                advance(len(predictions))

            if self._predictor.distributable:
                with self._workers:
                    ask_in_workers(
                        benchmark, self._predictor, self._job, scenes, self._workers, keep
                    )
                return
            # Other models may leave cycles that hold a GPU's memory.
            with rare_collections() if self._job.model.kind == "baseline" else nullcontext():
                ask_here(benchmark, self._predictor, scenes, keep)

    def _amend(self) -> None:
        kind = suite_of(self._benchmark).prediction_type
        amendment = self._predictor.amendment(self.journal.stored(kind))
        if amendment is not None:
            self.journal.amend(kind, amendment)

    def _ask_and_record(self, waiting: IntArray, total: int, watch: ModelWatch) -> None:
        """What the replies have shown of the model is recorded even when the run stops."""
        remove_reports(self._job.output)
        try:
            self._ask(waiting, total, watch)
        finally:
            self._amend()
            watch.save(described(watch.manifest, self._predictor))
        self.journal.tidy(drop_failed=False)
        watch.after_asking()

    def fill(self, rows: IntArray, manifest: RunManifest, models: Models) -> int:
        """Ask for what is missing or failed, and return how many items that was."""
        waiting = rows[self.journal.tidy(drop_failed=True).offsets[rows] == ABSENT]
        watch = ModelWatch(self._job.output, manifest, models, len(rows) - len(waiting))
        if len(waiting):
            self._ask_and_record(waiting, len(rows), watch)
        counts = {"items": len(rows), "statuses": dict(sorted(self.journal.statuses.items()))}
        watch.save(msgspec.structs.replace(watch.manifest, counts=counts))
        return len(waiting)
