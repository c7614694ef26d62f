"""Walks a frame through the DP-GMM on a CPU, a block of lanes at a time."""

import numpy as np

from bgbench.algorithms.colour import ColourSpace, colour_at, read_rgb, transform_row
from bgbench.algorithms.dpgmm import pixel, survey
from bgbench.algorithms.dpgmm.pixel import Place, Rules
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, counting_from, f32, where
from bgbench.kernels.maths import random_stream
from bgbench.kernels.threads import claim
from bgbench.kernels.views import triples, wide


@kernel
def survey_frame(
    frame: np.ndarray,
    width: int,
    mixture: np.ndarray,
    live: np.ndarray,
    blocks: np.ndarray,
    space: ColourSpace,
    lighting: bool,
    scene: np.ndarray,
) -> None:
    lane_totals = np.zeros((survey.TOTALS, LANES), np.float32)
    histogram = np.zeros(survey.RATIO_BINS, np.int32)
    ratios = np.zeros(LANES, np.int32)
    sums = wide(lane_totals)
    for block in blocks:
        y, x = divmod(block * LANES, frame.shape[1])
        at = Place(block, 0, np.int64(live[block]))
        colour, chroma, wide(ratios)[0] = survey.inspect(
            wide(mixture), at, read_rgb(triples(frame), y, x), space
        )
        inside = where(counting_from(x) < width, f32(1), f32(0))
        for field, value in enumerate(survey.contributions(colour, chroma)):
            sums[field, 0] += inside * value
        sums[survey.TOTALS - 1, 0] += inside
        for lane in range(min(LANES, width - x)):
            histogram[ratios[lane]] += 1
    totals = np.zeros(survey.TOTALS, np.float32)
    for field in range(survey.TOTALS):
        for lane in range(LANES):
            totals[field] += lane_totals[field, lane]
    survey.summarise(totals, histogram, lighting, scene)


@kernel
def observe_rows(
    bands: np.ndarray,
    frame: np.ndarray,
    mixture: np.ndarray,
    live: np.ndarray,
    surveyed: np.ndarray,
    space: ColourSpace,
    rules: Rules,
    key: np.uint32,
    learn: bool,
    evidence: np.ndarray,
) -> None:
    width = frame.shape[1]
    scene = survey.read_scene(surveyed)
    ring = np.empty((4, 3, width + 2 * LANES), np.float32)
    planes, model = wide(ring), wide(mixture)
    for top, bottom in claim(bands):
        for y in range(top - 2, bottom):
            transform_row(frame, y + 1, space, ring)
            if y < top:
                continue
            for x in range(0, width, LANES):
                block, column = (y * width + x) // LANES, LANES + x
                at = Place(block, 0, np.int64(live[block]))
                colour = colour_at(planes, y & 3, column)
                stream = random_stream(key, counting_from(block * LANES))
                verdict = pixel.judge(model, at, colour, stream, scene, rules)
                wide(evidence)[y, x] = pixel.log_odds(verdict)
                if learn:
                    shake = pixel.shake_variances(
                        colour,
                        colour_at(planes, (y - 1) & 3, column),
                        colour_at(planes, y & 3, column + 1),
                        colour_at(planes, (y + 1) & 3, column),
                        colour_at(planes, y & 3, column - 1),
                    )
                    weight = pixel.update_weight(verdict, rules)
                    live[block] = pixel.learn(model, at, colour, shake, weight, verdict, scene, rules)
