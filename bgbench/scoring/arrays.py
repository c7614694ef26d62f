"""The scorer alone, for truth and masks that are in memory."""

from typing import Any

import numpy as np

from bgbench.annotations.inks import Drawing
from bgbench.annotations.settling import Doubt, Hints, Labels, truth_scheme
from bgbench.annotations.survey import Survey, Usage
from bgbench.errors import BgbenchError
from bgbench.methods.outcomes import ResultReader, as_array
from bgbench.scoring.counts import Counts, Reference
from bgbench.scoring.curves import ProbabilityCounts, curve_scores
from bgbench.scoring.metrics import all_metrics, mean_similarity, ratio
from bgbench.settings.parameters import checked


def score(truth: Any, mask: Any, labels: Labels = "auto") -> dict[str, float]:
    """Score masks against their truth, by the rules of a run.

    Args:
        truth: One frame as (H, W), or a stack as (N, H, W). It may be bool, 0/1, or levels such as CDnet's five.
        mask: An array of the same shape: bool, 0/1, 0/255, or probabilities of foreground, which are cut at 0.5.
        labels: How to read the truth's levels where they leave doubt: "binary", "nonzero", "ids" or "cdnet".

    Returns:
        The counts and every metric, by their names in `scores.csv`. An undefined metric is NaN.

    Raises:
        BgbenchError: If the shapes differ, or the truth's levels leave doubt.

    Examples:
        The last pixel has the level 170, and so is not scored.

        >>> scores = bgbench.score(truth=[[0, 255, 255, 170]], mask=[[0, 1, 0, 1]])
        >>> scores["recall"], scores["precision"]
        (0.5, 1.0)
    """
    truths, masks = as_array(truth), as_array(mask)
    if truths.shape != masks.shape or truths.ndim not in (2, 3) or not truths.size:
        raise BgbenchError(
            f"Truth and mask must have one shape, (H, W) or (N, H, W), not {truths.shape} and {masks.shape}."
        )
    if truths.ndim == 3 and truths.shape[2] in (3, 4) and truths.shape[1] > 4:
        raise BgbenchError(f"The shape {truths.shape} is that of a colour picture. Give one channel.")
    truths, masks = (stack.reshape(-1, *stack.shape[-2:]) for stack in (truths, masks))

    def drawing(levels: np.ndarray) -> Drawing:
        return Drawing.of(levels * np.uint8(255) if levels.dtype == bool else levels)

    try:
        survey = Survey.of(Usage.of(drawing(levels)) for levels in truths)
        scheme = truth_scheme(survey, Hints(checked("labels", labels, Labels)))
    except Doubt as doubt:
        raise BgbenchError(f"The truth has {doubt}. Set labels to 'binary', 'nonzero', 'ids' or 'cdnet'.") from None
    read, curve, per_frame, is_soft = ResultReader("The mask"), ProbabilityCounts(), [], False
    read(masks[masks.max(axis=(1, 2)).argmax()], masks.shape[1:])  # the brightest settles the scale for all
    for levels, result in zip(truths, masks, strict=True):
        reference, (marked, probability) = Reference(scheme.read(drawing(levels))), read(result, levels.shape)
        per_frame.append(reference.count(marked))
        if is_soft := probability is not None:
            curve.add(probability, reference.truth)  # type: ignore[arg-type]
    counts = np.array(per_frame, np.int64)
    totals = Counts(*counts.sum(axis=0).tolist())
    found = {
        name: np.nan if m.of_counts is None else float(m.of_counts(*totals[:4])) for name, m in all_metrics().items()
    }
    found |= {"similarity": mean_similarity(*counts.T[:3]), "shadow_fpr": float(ratio(*totals[4:]))}
    if is_soft:
        found |= curve_scores(curve.arrays(), totals.tp + totals.fn, totals.fp + totals.tn)
    return totals._asdict() | found
