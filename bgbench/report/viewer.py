"""What the page needs to show one video: each method's errors over time, and the kept frames, within a budget."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from bgbench.errors import BgbenchError
from bgbench.report.overlay import LEGEND, error_classes
from bgbench.results.store import common_frames
from bgbench.results.view import Results, unpack

_MOST_POINTS = 160  # of a line
_WIDEST, _NARROWEST = 720, 48
_PALETTE = [0, 0, 0, *(level for colour in LEGEND.values() for level in colour)]
_OPTIONS: dict[str, dict[str, Any]] = {"RGB": {"quality": 70}, "P": {"transparency": 0, "bits": 2}}  # by mode
Frames = dict[int, tuple[Image.Image, Image.Image, dict[str, Image.Image]]]  # input, truth, and each method's errors


def _uri(image: Image.Image, width: int) -> str:
    size = width, max(round(width * image.height / image.width), 1)
    is_photo, buffer = image.mode == "RGB", BytesIO()
    if width < image.width:
        image = image.resize(size, Image.Resampling.BILINEAR if is_photo else Image.Resampling.NEAREST)
    image.save(buffer, "JPEG" if is_photo else "PNG", **_OPTIONS.get(image.mode, {}))
    return f"data:image/{'jpeg' if is_photo else 'png'};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _encoded(frames: Frames, budget: float) -> dict[int, Any]:
    """As large as fits `budget`, in characters."""
    width = min(_WIDEST, max((truth.width for _, truth, _ in frames.values()), default=0))

    def at_width(part: Frames) -> tuple[dict[int, Any], int]:
        found = {
            number: {
                "input": _uri(image, width),
                "truth": _uri(truth, width),
                "errors": {k: _uri(v, width) for k, v in errors.items()},
            }
            for number, (image, truth, errors) in part.items()
        }
        return found, len(repr(found))

    sample = dict(list(frames.items())[:: max(len(frames) // 3, 1)])  # so that most videos are encoded once
    for part in (sample, frames):
        while True:
            found, size = at_width(part)
            share = budget * len(part) / max(len(frames), 1) / size
            if share >= 1 or width <= _NARROWEST:
                break
            width = max(int(width * 0.93 * share**0.6), _NARROWEST)
    return found


def _peaks(values: np.ndarray, starts: np.ndarray) -> list[float]:
    """The highest of each stretch, so that a short failure still shows."""
    return [float(f"{peak:.3g}") for peak in np.maximum.reduceat(values, starts)]


def video_view(results: Results, keys: Mapping[str, str], budget: float) -> dict[str, Any]:
    """One video, for `viewer.js`.

    Args:
        results: The store.
        keys: Each method's unit on the video, by label.
        budget: Characters for its pictures.
    """
    counts, masks = {}, {}
    for label, key in keys.items():  # together, so that the store reads each file once
        counts[label], masks[label] = results.frames(key), results.packed_masks(key)
    scored = next(iter(counts.values())).index
    worst = {label: int(counts[label]["errors"][list(masks[label])].idxmax()) for label in keys}
    frames: Frames = {}
    kept = sorted({*common_frames(scored.tolist()), *worst.values()})
    for number in kept:
        having = [label for label in keys if number in masks[label]]
        with suppress(BgbenchError):  # its picture has been deleted
            image, truth = results.picture(keys[having[0]], number)
            errors = {
                label: Image.fromarray(error_classes(truth, unpack(masks[label][number], truth.shape)))
                for label in having
            }
            for picture in errors.values():
                picture.putpalette(_PALETTE)
            frames[number] = Image.fromarray(image).convert("RGB"), Image.fromarray(truth), errors
    pictures, starts = _encoded(frames, budget), np.arange(0, len(scored), -(-len(scored) // _MOST_POINTS))
    methods = []
    for label, table in counts.items():
        percent = 100 / table[["tp", "fp", "fn", "tn"]].sum(axis=1).clip(lower=1)
        lines = {name: _peaks((table[name] * percent).to_numpy(), starts) for name in ("fp", "fn")}
        at_kept = table.loc[kept, ["fp", "fn"]].to_numpy().tolist()
        methods.append({"label": label, "worst": kept.index(worst[label]), "counts": at_kept, **lines})
    return {
        "times": scored[starts].tolist(),
        "last": int(scored[-1]),
        "methods": methods,
        "frames": [{"number": number, **pictures.get(number, {})} for number in kept],
    }
