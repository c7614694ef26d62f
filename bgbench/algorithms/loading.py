"""Makes a model again from its saved file."""

from pathlib import Path

from bgbench.algorithms.assembly import build
from bgbench.algorithms.pipeline import SAVED_KIND, SAVED_VERSION, Pipeline
from bgbench.algorithms.registry import resolve_method
from bgbench.errors import BgbenchError
from bgbench.frames.intake import check_size
from bgbench.storage.archive import read_archive


def load(path: str | Path, device: str = "cpu") -> Pipeline:
    """Restore the model that `model.save(path)` wrote.

    Args:
        path: The file. It names no code and holds no pickle, and every array in it is checked.
        device: "cpu", or "cuda" to run a DP-GMM on a GPU.

    Returns:
        The model, which goes on from the next frame exactly as the saved one would have.

    Raises:
        BgbenchError: If the file is damaged, or comes from a newer bgbench.

    Examples:
        >>> frames = bgbench.frames_of("synthetic", "basic", width=96)
        >>> model = bgbench.create("dpgmm")
        >>> mask = model.apply(next(frames))
        >>> model.save("model.npz")
        >>> bgbench.load("model.npz").apply(next(frames)).shape
        (72, 96)
    """
    header, arrays = read_archive(Path(path).expanduser(), SAVED_KIND, SAVED_VERSION)
    try:
        settings = header["settings"]
        if "device" in settings or device != "cpu":
            settings["device"] = device
        if "_target_" in repr(settings):
            raise ValueError("it names code to run")
        # Format 1 of dpgmm_plus has this setting, and lacks the state of later mechanisms, which start afresh.
        is_early_plus = settings.pop("furniture_seconds", None) is not None
        pipeline = build(resolve_method("saved", settings), header["seed"], header["frame_rate"])
        if header["size"]:
            height, width = header["size"]
            check_size(width, height, "its frame")
            pipeline.start(height, width)
            for prefix, holder in pipeline.holders().items():
                saved = {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(prefix)}
                holder.restore(holder.snapshot() | saved if is_early_plus else saved)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise BgbenchError(f"Cannot load the model in {path}: {error}") from error
    return pipeline
