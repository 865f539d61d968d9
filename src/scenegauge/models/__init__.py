"""Models that answer in text: endpoints, transformers and Python functions."""

from scenegauge.benchmark.predictor import ChatModel, ModelSpec, RunSettings
from scenegauge.core.errors import ScenegaugeError
from scenegauge.models.python_code import load_python

__all__ = ["load_chat_model", "load_python"]


def load_chat_model(spec: ModelSpec, settings: RunSettings) -> ChatModel:
    """The chat model that `spec` names. Weights load, and connections open, at the first reply."""
    if spec.kind == "openai":
        from scenegauge.models.endpoint import Endpoint

        return Endpoint(spec.name, settings)
    if spec.kind == "py":
        from scenegauge.models.python_chat import PythonChat

        return PythonChat(spec, settings.timeout_s)
    from scenegauge.models.local import LocalModel

    if spec.kind == "hf":
        return LocalModel(spec.name, settings.adapter, settings)
    if spec.kind == "trained" and spec.manifest().model.startswith("hf:"):
        return LocalModel(spec.manifest().notes["base_model"], spec.name, settings)
    raise ScenegaugeError(f"{spec} does not answer in text; give an openai:, hf: or py: model")
