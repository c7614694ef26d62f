"""The DP-GMM with a thread for each pixel. Here `live` counts each pixel's slots, not each block's."""

from typing import Any

import numpy as np
from numba import cuda

from bgbench.algorithms.colour import Colour, ColourSpace, read_rgb, transform
from bgbench.algorithms.dpgmm import pixel, survey
from bgbench.algorithms.dpgmm.pixel import MOST_COMPONENTS, Place, Rules, Sample
from bgbench.algorithms.dpgmm.survey import RATIO_BINS, TOTALS
from bgbench.kernels.jit import inline
from bgbench.kernels.lanes import LANES, f32
from bgbench.kernels.maths import exp2, random_stream

SURVEY_THREADS = 256


@inline
def colour_near(frame: Any, y: int, x: int, space: ColourSpace) -> Colour:
    """The border repeats."""
    return transform(read_rgb(frame, min(max(y, 0), frame.shape[0] - 1), min(max(x, 0), frame.shape[1] - 1)), space)


@inline
def _place(live: Any, y: int, x: int) -> Place:
    return Place((y * live.shape[1] + x) // LANES, x % LANES, np.int64(live[y, x]))


@cuda.jit
def survey_frame(
    frame: Any, width: int, mixture: Any, live: Any, blocks: Any, space: ColourSpace, lighting: bool, scene: Any
) -> None:
    """One block of threads. Sums are taken in a fixed order, so that a seed gives one result."""
    partial = cuda.shared.array((TOTALS, SURVEY_THREADS), np.float32)
    totals = cuda.shared.array(TOTALS, np.float32)
    histogram = cuda.shared.array(RATIO_BINS, np.int32)
    thread, threads = cuda.threadIdx.x, cuda.blockDim.x
    for ratio in range(thread, RATIO_BINS, threads):
        histogram[ratio] = 0
    for field in range(TOTALS):
        partial[field, thread] = 0
    cuda.syncthreads()
    for index in range(thread, len(blocks) * LANES, threads):
        number = blocks[index // LANES] * LANES + index % LANES
        y, x = number // live.shape[1], number % live.shape[1]
        if x < width:
            known = pixel.strongest_mean(mixture, _place(live, y, x), f32(1))
            colour, chroma, ratio = survey.inspect(known, read_rgb(frame, y, x), space)
            values = survey.contributions(colour, chroma)
            for field in range(TOTALS - 1):
                partial[field, thread] += values[field]
            partial[TOTALS - 1, thread] += f32(1)
            cuda.atomic.add(histogram, ratio, 1)
    cuda.syncthreads()
    if thread < TOTALS:
        total = f32(0)
        for other in range(threads):
            total += partial[thread, other]
        totals[thread] = total
    cuda.syncthreads()
    if thread == 0:
        survey.summarise(totals, histogram, lighting, scene)


@cuda.jit
def observe(
    frame: Any,
    mixture: Any,
    live: Any,
    surveyed: Any,
    space: ColourSpace,
    rules: Rules,
    key: Any,
    learn: bool,
    held: Any,
    evidence: Any,
) -> None:
    x, y = cuda.grid(2)
    if y >= live.shape[0] or x >= live.shape[1]:
        return
    at, scene, colour = _place(live, y, x), survey.read_scene(surveyed), colour_near(frame, y, x, space)
    shares = cuda.local.array((MOST_COMPONENTS, 1), np.float32)
    for slot in range(at.live):
        weight, height, stretch = pixel.component_terms(mixture, slot, at, colour, scene)
        shares[slot, 0] = height * exp2(pixel.log2_falloff(weight, stretch))
    stream = random_stream(key, at.block * LANES + at.lane)
    verdict = pixel.judge(mixture, at, pixel.new_component_share(colour, scene, rules), shares, 0, stream, rules)
    evidence[y, x] = pixel.log_odds(verdict.odds)
    if learn:
        north, east = colour_near(frame, y - 1, x, space), colour_near(frame, y, x + 1, space)
        south, west = colour_near(frame, y + 1, x, space), colour_near(frame, y, x - 1, space)
        noise = pixel.chroma_noise(colour[0], scene, rules)
        shake = (
            pixel.shake_variance(colour[0], (north[0], east[0], south[0], west[0]), rules),
            pixel.shake_variance(colour[1], (north[1], east[1], south[1], west[1]), rules) + noise,
            pixel.shake_variance(colour[2], (north[2], east[2], south[2], west[2]), rules) + noise,
        )
        weight = pixel.update_weight(verdict.odds, rules)
        if rules.held_weight != f32(1) and held[y, x]:
            weight *= rules.held_weight
        live[y, x] = pixel.learn(mixture, at, Sample(colour, shake), weight, verdict, scene, rules)


@cuda.jit
def read_strongest(mixture: Any, live: Any, means: Any) -> None:
    x, y = cuda.grid(2)
    if y < live.shape[0] and x < live.shape[1]:
        means[0, y, x], means[1, y, x], means[2, y, x] = pixel.strongest_mean(mixture, _place(live, y, x), f32(1))


@cuda.jit
def adopt_frame(frame: Any, chosen: Any, space: ColourSpace, mixture: Any, live: Any) -> None:
    x, y = cuda.grid(2)
    if y < live.shape[0] and x < live.shape[1] and chosen[y, x]:
        live[y, x] = pixel.adopt(mixture, _place(live, y, x), len(mixture), True, colour_near(frame, y, x, space))


@cuda.jit
def threshold(evidence: Any, limit: np.float32, mask: Any) -> None:
    x, y = cuda.grid(2)
    if y < mask.shape[0] and x < mask.shape[1]:
        mask[y, x] = evidence[y, x] < limit
