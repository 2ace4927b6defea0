"""ONNX Runtime's own converter, config writer and config parser, as the judges of our exports."""

import logging
from pathlib import Path

import onnxruntime
from onnxruntime.tools.ort_format_model import create_config_from_models
from onnxruntime.tools.reduced_build_config_parser import parse_config

LEVELS = {
    "none": onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "extended": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
}

logging.getLogger("ort_format_model.utils").setLevel(logging.WARNING)


def converted(model: Path, level: str, **settings: str) -> Path:
    """The .ort file of what ONNX Runtime runs for a model. `settings` are its "session." entries."""
    target = model.with_name(f"{model.stem}-{level}-{len(settings)}.ort")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = LEVELS[level]
    options.optimized_model_filepath = str(target)
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    for name, value in settings.items():
        options.add_session_config_entry(f"session.{name}", value)
    onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return target


def written_config(models: list[Path], folder: Path) -> str:
    create_config_from_models(models, folder / "stock.config", enable_type_reduction=True)
    return (folder / "stock.config").read_text()


def statements(text: str) -> list[str]:
    return [line for line in text.splitlines() if line and not line.startswith(("#", "//"))]


class Parsed:
    """A config as ONNX Runtime's build reads it."""

    def __init__(self, text: str, folder: Path) -> None:
        (folder / "parsed.config").write_text(text)
        required, self.filter = parse_config(str(folder / "parsed.config"), enable_type_reduction=True)
        self.operators = {
            (domain, opset, op)
            for domain, opsets in required.items()
            for opset, ops in opsets.items()
            for op in ops
        }
        self.header = self.filter.get_cpp_entries() if self.filter else []
        arguments = [line.partition("(")[2].removesuffix(");").split(", ") for line in self.header]
        self.types = {tuple(words[:4]): set(words[4:]) for words in arguments}

    def loses(self, needed: "Parsed") -> list[tuple[object, ...]]:
        narrowed = [
            (*at, name) for at, names in needed.types.items() for name in names - self.types.get(at, names)
        ]
        return [*sorted(needed.operators - self.operators), *narrowed]
