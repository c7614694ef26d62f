"""Walks a frame through the DP-GMM on a CPU, a block of lanes at a time."""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour, ColourSpace, colour_at, read_rgb, transform, transform_row
from bgbench.algorithms.dpgmm import pixel, survey
from bgbench.algorithms.dpgmm.pixel import Place, Rules, Sample, Scene, Verdict
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, any_lane, counting_from, f32, where
from bgbench.kernels.maths import exp2, random_stream
from bgbench.kernels.threads import claim
from bgbench.kernels.views import blocked, prefetch, scratch, triples, wide

# Work goes one step at a time along a stretch of blocks. In such short loops the processor overlaps one
# block with the next, and the notes that pass between the steps stay in its first cache.
_STRETCH = 12
_AHEAD = 24  # blocks between a request for memory and its use
_ODDS, _HOME, _WEIGHT, _NEW_SHARE, _SHAKE, _NOTES = (0, 1, 5, 6, 7, 10)  # a block's notes begin with its verdict


class Work(NamedTuple):
    mixture: np.ndarray
    live: np.ndarray
    ring: np.ndarray  # the colours of the rows at hand
    notes: np.ndarray  # [block of the stretch, note, lane]
    cells: np.ndarray  # (block of the stretch, slot) of each live slot
    shares: np.ndarray  # [cell, lane], like the next two
    weights: np.ndarray
    powers: np.ndarray


class Stretch(NamedTuple):
    y: int
    x: int
    block: int
    blocks: int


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
    for i, block in enumerate(blocks):
        coming = blocks[min(i + 4, len(blocks) - 1)]  # the sample is scattered, so none of it is in cache
        prefetch(triples(frame), (0, coming * LANES, 0))
        for field in range(pixel.SCATTER):
            prefetch(blocked(mixture, pixel.FIELDS), (0, coming, field, 0))
        y, x = divmod(block * LANES, frame.shape[1])
        at = Place(block, 0, np.int64(live[block]))
        colour, chroma, wide(ratios)[0] = survey.inspect(
            blocked(mixture, pixel.FIELDS), at, read_rgb(triples(frame), y, x), space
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
def _colour(work: Work, part: Stretch, i: int) -> Colour:
    return colour_at(wide(work.ring), part.y & 3, part.x + LANES * (i + 1))


@inline
def _fetch_ahead(work: Work, part: Stretch, i: int, slot: int, fields: tuple[int, int]) -> None:
    """Large models come from memory. Requests are spread over the steps, since a burst of them is dropped."""
    for field in range(fields[0], fields[1]):
        prefetch(blocked(work.mixture, pixel.FIELDS), (slot, part.block + _AHEAD + i, field, 0))


@inline
def _find_shares(work: Work, part: Stretch, scene: Scene, rules: Rules) -> None:
    shares, weights, powers = wide(work.shares), wide(work.weights), wide(work.powers)
    count = 0
    for i in range(part.blocks):
        blocked(work.notes, _NOTES)[i, _NEW_SHARE, 0] = pixel.new_component_share(_colour(work, part, i), scene, rules)
    for i in range(part.blocks):
        for slot in range(work.live[part.block + i]):
            work.cells[count, 0], work.cells[count, 1] = i, slot
            count += 1
    for cell in range(count):
        i, slot = work.cells[cell, 0], work.cells[cell, 1]
        terms = pixel.component_terms(
            blocked(work.mixture, pixel.FIELDS), slot, Place(part.block + i, 0, 0), _colour(work, part, i), scene
        )
        weights[cell, 0], shares[cell, 0], powers[cell, 0] = terms
    for cell in range(count):
        powers[cell, 0] = pixel.log2_falloff(weights[cell, 0], powers[cell, 0])
    for cell in range(count):
        shares[cell, 0] *= exp2(powers[cell, 0])


@inline
def _judge(work: Work, part: Stretch, key: np.uint32, rules: Rules, held: np.ndarray, evidence: np.ndarray) -> None:
    notes, first = blocked(work.notes, _NOTES), 0
    for i in range(part.blocks):
        at = Place(part.block + i, 0, np.int64(work.live[part.block + i]))
        stream = random_stream(key, counting_from(at.block * LANES))
        verdict = pixel.judge(
            blocked(work.mixture, pixel.FIELDS), at, notes[i, _NEW_SHARE, 0], wide(work.shares), first, stream, rules
        )
        first += at.live
        _fetch_ahead(work, part, i, 0, (0, 3))
        for field in range(len(verdict)):
            notes[i, field, 0] = verdict[field]
    for i in range(part.blocks):
        wide(evidence)[part.y, part.x + LANES * i] = pixel.log_odds(notes[i, _ODDS, 0])
        weight = pixel.update_weight(notes[i, _ODDS, 0], rules)
        if len(held):
            weight = where(wide(held)[part.y, part.x + LANES * i] != 0, weight * rules.held_weight, weight)
        notes[i, _WEIGHT, 0] = weight
        _fetch_ahead(work, part, i, 0, (3, 4))
        prefetch(wide(evidence), (part.y, part.x + LANES * (i + _AHEAD)))


@inline
def _learn(work: Work, part: Stretch, scene: Scene, rules: Rules) -> None:
    notes, planes = blocked(work.notes, _NOTES), wide(work.ring)
    model = blocked(work.mixture, pixel.FIELDS)
    above, here, below = (part.y - 1) & 3, part.y & 3, (part.y + 1) & 3
    for c in range(3):
        for i in range(part.blocks):
            x = part.x + LANES * (i + 1)
            around = planes[above, c, x], planes[here, c, x + 1], planes[below, c, x], planes[here, c, x - 1]
            notes[i, _SHAKE + c, 0] = pixel.shake_variance(planes[here, c, x], around, rules)
            _fetch_ahead(work, part, i, 0, (4 + c, 5 + c))
    for i in range(part.blocks if rules.chroma_noise or scene.grey else 0):
        noise = pixel.chroma_noise(_colour(work, part, i)[0], scene, rules)
        notes[i, _SHAKE + 1, 0] += noise
        notes[i, _SHAKE + 2, 0] += noise
    for i in range(part.blocks):
        at = Place(part.block + i, 0, np.int64(work.live[part.block + i]))
        sample = Sample(_colour(work, part, i), (notes[i, _SHAKE, 0], notes[i, _SHAKE + 1, 0], notes[i, _SHAKE + 2, 0]))
        weight = notes[i, _WEIGHT, 0]
        for slot in range(1, work.live[min(at.block + _AHEAD, len(work.live) - 1)]):
            _fetch_ahead(work, part, i, slot, (0, pixel.FIELDS))
        if at.live == 1 and not any_lane(notes[i, _HOME, 0] != f32(0)):  # most blocks: one component takes all
            fade = pixel.capping(model[0, at.block, pixel.WEIGHT, 0] + weight, rules)
            pixel.update_slot(model, 0, at, sample, weight, fade, scene, True)
        else:
            verdict = Verdict(notes[i, 0, 0], notes[i, 1, 0], notes[i, 2, 0], notes[i, 3, 0], notes[i, 4, 0])
            work.live[at.block] = pixel.learn(model, at, sample, weight, verdict, scene, rules)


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
    held: np.ndarray,
    evidence: np.ndarray,
) -> None:
    width, cells = frame.shape[1], _STRETCH * rules.component_cap
    scene = survey.read_scene(surveyed)
    terms = scratch((3, cells, LANES))
    ring, notes = scratch((4, 3, width + 2 * LANES)), scratch((_STRETCH, _NOTES, LANES))
    work = Work(mixture, live, ring, notes, np.empty((cells, 2), np.int64), terms[0], terms[1], terms[2])
    for top, bottom in claim(bands):
        for y in range(top - 2, bottom):
            transform_row(frame, y + 1, 0, width, space, ring)
            for x in range(0, width if y >= top else 0, _STRETCH * LANES):
                part = Stretch(y, x, (y * width + x) // LANES, min(_STRETCH, (width - x) // LANES))
                _find_shares(work, part, scene, rules)
                for i in range(part.blocks):
                    prefetch(triples(frame), (y + 2, x + LANES * i, 0))
                _judge(work, part, key, rules, held, evidence)
                if learn:
                    _learn(work, part, scene, rules)


@kernel
def read_strongest(mixture: np.ndarray, live: np.ndarray, means: np.ndarray) -> None:
    for block in range(len(live)):
        mean = pixel.strongest_mean(blocked(mixture, pixel.FIELDS), Place(block, 0, np.int64(live[block])))
        wide(means)[0, block * LANES], wide(means)[1, block * LANES], wide(means)[2, block * LANES] = mean


@kernel
def adopt_frame(
    frame: np.ndarray, chosen: np.ndarray, space: ColourSpace, mixture: np.ndarray, live: np.ndarray
) -> None:
    for block in range(len(live)):
        y, x = divmod(block * LANES, frame.shape[1])
        wanted = wide(chosen)[y, x] != 0
        if any_lane(wanted):
            at, colour = (Place(block, 0, np.int64(live[block])), transform(read_rgb(triples(frame), y, x), space))
            live[block] = pixel.adopt(blocked(mixture, pixel.FIELDS), at, len(mixture), wanted, colour)
