"""Makes one stream of steps for methods that differ only in their refiner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bgbench.algorithms.registry import Method, has_apply
from bgbench.errors import BgbenchError
from bgbench.methods.adapters import Applied, Predicted
from bgbench.methods.contract import Predictor


def assemble(methods: Sequence[Method], model: Any, seed: int, frame_rate: float) -> Predictor:
    """The predictor whose steps have a mask for each of `methods`.

    Args:
        methods: They share their `model` blueprint.
        model: What was built from that: a pixel model, or an object with `apply`, `predict` or `steps`.
        seed: For the refiners.
        frame_rate: For the refiners.
    """
    predictor = _one_pass(methods, model, seed, frame_rate)
    if not methods[0].two_pass:
        return predictor
    from bgbench.algorithms.two_pass import SecondPass

    return SecondPass(predictor, predictor if methods[0].kind == "parts" else model, len(methods))


def _one_pass(methods: Sequence[Method], model: Any, seed: int, frame_rate: float) -> Predictor:
    kind = methods[0].kind
    refiners = [method.refiner.build(seed, frame_rate) if method.refiner else None for method in methods]
    if kind == "parts":
        from bgbench.algorithms.pipeline import Pipeline  # late, since it needs numba

        return Pipeline(model, refiners)  # type: ignore[arg-type]
    if kind in ("command", "masks"):
        predictor = model
    elif has_apply(model):
        predictor = Applied(model)
    elif hasattr(model, "predict"):
        predictor = Predicted(model)
    else:
        raise BgbenchError(f"{methods[0].name} has neither apply(frame) nor predict(video).")
    if len(methods) == 1 and not refiners[0]:
        return predictor
    from bgbench.algorithms.refining import Refined

    return Refined(predictor, refiners)


def build(method: Method, seed: int = 0, frame_rate: float = 30.0) -> Any:
    """A fresh algorithm for a user to call, with `apply` or `predict`."""
    if method.two_pass:
        from bgbench.algorithms.two_pass import TwoPass

        return TwoPass(build(replace(method, two_pass=False), seed, frame_rate), frame_rate)
    model = method.model.build(seed, frame_rate)
    if method.refiner is None:
        return model
    from bgbench.algorithms.pipeline import Pipeline
    from bgbench.algorithms.refining import GivenEvidence

    if method.kind != "parts" and not has_apply(model):
        raise BgbenchError(f"{method.name} has no apply(frame), so it takes a refiner only in a run.")
    recipe = {"settings": method.settings, "seed": int(seed), "frame_rate": float(frame_rate)}
    refiners = [method.refiner.build(seed, frame_rate)]
    return Pipeline(model if method.kind == "parts" else GivenEvidence(model), refiners, recipe)
