"""`train`: the Language Sensor Model, or a fitted Gaussian to use on other benchmarks."""

from scenegauge.benchmark.jobs import Trained, TrainJob
from scenegauge.core.errors import unknown_name
from scenegauge.core.extras import require
from scenegauge.core.jsonio import write_json
from scenegauge.core.settings import resolve
from scenegauge.suites.grounding.lsm.settings import SIZES, model_settings
from scenegauge.suites.grounding.records import TRAIN, GroundingBenchmark
from scenegauge.suites.grounding.sensors.examples import examples
from scenegauge.suites.grounding.sensors.factory import FITTED, GAUSSIANS, FitSettings
from scenegauge.suites.grounding.sensors.gaussians import GaussianPlacer


def train_sensor(benchmark: GroundingBenchmark, job: TrainJob) -> Trained:
    name = job.model.name
    if job.model.kind != "baseline" or name not in (*SIZES, *FITTED):
        raise unknown_name("grounding model to train", name, (*SIZES, *FITTED))
    if name in SIZES:
        settings = resolve(model_settings(name, job.rules), job.changes)
        require("torch", "torch")
        from scenegauge.suites.grounding.lsm.training import train_model

        return train_model(benchmark, job, settings)
    fit = resolve(FitSettings(), job.changes)
    placer = GaussianPlacer.fitted(
        examples(benchmark, TRAIN, fit.max_queries, job.seed), name == "regression"
    )
    write_json(job.output / GAUSSIANS, placer)
    scenes = benchmark.index.scene.counts(benchmark.index.rows(splits=[TRAIN]))
    return Trained(fit, list(scenes), {"fitted_relations": list(placer.fits)})
