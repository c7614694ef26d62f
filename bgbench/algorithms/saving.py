"""Saved models: an archive of the recipe and every part's state. It names no code and holds no pickle."""

from pathlib import Path
from typing import Any

import numpy as np

from bgbench.algorithms.pipeline import Pipeline
from bgbench.algorithms.registry import resolve_method
from bgbench.errors import BgbenchError
from bgbench.frames.intake import check_size
from bgbench.storage.archive import read_archive, write_archive

KIND, VERSION = "model", 1


def _holders(pipeline: Pipeline) -> dict[str, Any]:
    return {"model": pipeline.model, "refiner": pipeline.refiner, "intake": pipeline.intake}


def save(pipeline: Pipeline, path: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    recipe = dict(pipeline.recipe)
    if pipeline.size:
        recipe["settings"] = recipe["settings"] | dict.fromkeys(pipeline.refiner.embedded)
        for prefix, holder in _holders(pipeline).items():
            arrays |= {f"{prefix}.{name}": value for name, value in holder.snapshot().items()}
    path = path.expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_archive(path, KIND, VERSION, {**recipe, "size": pipeline.size}, arrays)


def load(path: str | Path, device: str = "cpu") -> Pipeline:
    """The model that `model.save(path)` wrote, ready to go on from the next frame on any `device`."""
    header, arrays = read_archive(Path(path).expanduser(), KIND, VERSION)
    try:
        settings = header["settings"]
        if "device" in settings or device != "cpu":
            settings["device"] = device
        if "_target_" in settings:
            raise ValueError("it names code to run")
        pipeline = resolve_method("saved", settings).build(header["seed"], header["frame_rate"])
        if header["size"]:
            height, width = header["size"]
            check_size(width, height, "its frame")
            pipeline.start(height, width)
            for prefix, holder in _holders(pipeline).items():
                own: dict[str, np.ndarray] = {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(prefix)}
                holder.restore(own)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise BgbenchError(f"Cannot load the model in {path}: {error}") from error
    return pipeline
