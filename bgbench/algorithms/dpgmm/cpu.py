"""Walks a frame through the DP-GMM on a CPU, a block of lanes at a time."""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.colour import ColourSpace, colour_at, read_rgb, transform_row
from bgbench.algorithms.dpgmm import pixel, survey
from bgbench.algorithms.dpgmm.pixel import Place, Rules, Scene, Verdict
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, counting_from, f32, where
from bgbench.kernels.maths import random_stream
from bgbench.kernels.threads import claim
from bgbench.kernels.views import triples, wide

_ODDS, _WEIGHT, _SHAKE, _NOTES = 0, 5, 6, 9  # a block's notes: its verdict, update weight and shake variances


class Row(NamedTuple):
    mixture: np.ndarray
    live: np.ndarray
    first_block: int
    notes: np.ndarray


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


@inline
def _judge_row(
    planes: Value, y: int, row: Row, key: np.uint32, scene: Scene, rules: Rules, evidence: np.ndarray
) -> None:
    notes = wide(row.notes)
    for i in range(len(row.live)):
        block, live = row.first_block + i, np.int64(row.live[i])
        colour = colour_at(planes, y & 3, LANES * (i + 1))
        stream = random_stream(key, counting_from(block * LANES))
        # The same call twice: most blocks have one component, and a constant lets the loop fold away.
        if live == 1:
            verdict = pixel.judge(wide(row.mixture), Place(block, 0, 1), colour, stream, scene, rules)
        else:
            verdict = pixel.judge(wide(row.mixture), Place(block, 0, live), colour, stream, scene, rules)
        for field in range(len(verdict)):
            notes[i, field, 0] = verdict[field]
    for i in range(len(row.live)):
        odds = notes[i, _ODDS, 0]
        wide(evidence)[y, LANES * i] = pixel.log_odds(odds)
        notes[i, _WEIGHT, 0] = pixel.update_weight(odds, rules)


@inline
def _learn_row(planes: Value, y: int, row: Row, scene: Scene, rules: Rules) -> None:
    notes, above, here, below = wide(row.notes), (y - 1) & 3, y & 3, (y + 1) & 3
    for c in range(3):
        for i in range(len(row.live)):
            x = LANES * (i + 1)
            around = planes[above, c, x], planes[here, c, x + 1], planes[below, c, x], planes[here, c, x - 1]
            notes[i, _SHAKE + c, 0] = pixel.shake_variance(planes[here, c, x], around, rules)
    for i in range(len(row.live)):
        at = Place(row.first_block + i, 0, np.int64(row.live[i]))
        colour = colour_at(planes, here, LANES * (i + 1))
        verdict = Verdict(notes[i, 0, 0], notes[i, 1, 0], notes[i, 2, 0], notes[i, 3, 0], notes[i, 4, 0])
        shake = notes[i, _SHAKE, 0], notes[i, _SHAKE + 1, 0], notes[i, _SHAKE + 2, 0]
        row.live[i] = pixel.learn(wide(row.mixture), at, colour, shake, notes[i, _WEIGHT, 0], verdict, scene, rules)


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
    """Each step runs along a whole row: in short loops, the processor overlaps one block with the next."""
    width, blocks = frame.shape[1], frame.shape[1] // LANES
    scene = survey.read_scene(surveyed)
    ring = np.empty((4, 3, width + 2 * LANES), np.float32)
    notes = np.empty((blocks, _NOTES, LANES), np.float32)
    for top, bottom in claim(bands):
        for y in range(top - 2, bottom):
            transform_row(frame, y + 1, 0, width, space, ring)
            if y >= top:
                row = Row(mixture, live[y * blocks : (y + 1) * blocks], y * blocks, notes)
                _judge_row(wide(ring), y, row, key, scene, rules, evidence)
                if learn:
                    _learn_row(wide(ring), y, row, scene, rules)
