"""Walks a frame through the DP-GMM on a CPU, a block of lanes at a time."""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour, ColourSpace, colour_at, read_rgb, transform, transform_row
from bgbench.algorithms.dpgmm import pixel, resting, survey
from bgbench.algorithms.dpgmm.pixel import Place, Rules, Sample, Scene, Verdict
from bgbench.algorithms.dpgmm.resting import KIND, OWED, RELIT, Turns
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, any_lane, counting_from, f32, where
from bgbench.kernels.maths import exp2, random_stream
from bgbench.kernels.threads import claim
from bgbench.kernels.views import blocked, prefetch, scratch, triples, wide

# Work goes one step at a time along a stretch of blocks. In such short loops the processor overlaps one
# block with the next, and the notes that pass between the steps stay in its first cache.
_STRETCH = 12
_AHEAD = 12  # blocks between a request for memory and its use
_ODDS, _HOME, _WEIGHT, _NEW_SHARE, _SHAKE, _NOTES = (0, 1, 5, 6, 7, 10)  # a block's notes begin with its verdict


class Model(NamedTuple):
    mixture: np.ndarray
    live: np.ndarray
    sketches: np.ndarray
    ledger: np.ndarray


class Work(NamedTuple):
    frame: np.ndarray
    mixture: np.ndarray
    live: np.ndarray
    ledger: np.ndarray
    ring: np.ndarray  # the colours of the rows at hand
    awake: np.ndarray  # the row's blocks that do not rest
    frames: np.ndarray  # how many frames each of them learns for
    notes: np.ndarray  # [block of the stretch, note, lane]
    cells: np.ndarray  # (block of the stretch, slot) of each live slot
    shares: np.ndarray  # [cell, lane], like the next two
    weights: np.ndarray
    powers: np.ndarray


class Stretch(NamedTuple):
    y: int
    row: int  # the first block of the row
    start: int  # in `awake`
    blocks: int


@inline
def _place(live: np.ndarray, block: int) -> Place:
    return Place(block, 0, np.int64(live[block]))


@kernel
def survey_frame(
    frame: np.ndarray,
    width: int,
    model: Model,
    blocks: np.ndarray,
    space: ColourSpace,
    lighting: bool,
    scene: np.ndarray,
) -> None:
    lane_totals = np.zeros((survey.TOTALS, LANES), np.float32)
    histogram = np.zeros(survey.RATIO_BINS, np.int32)
    ratios = np.zeros(LANES, np.int32)
    sums, mixture = wide(lane_totals), blocked(model.mixture, pixel.FIELDS)
    for i, block in enumerate(blocks):
        coming = blocks[min(i + 4, len(blocks) - 1)]  # the sample is scattered, so none of it is in cache
        prefetch(triples(frame), (0, coming * LANES, 0))
        for field in range(pixel.SCATTER):
            prefetch(mixture, (0, coming, field, 0))
        y, x = divmod(block * LANES, frame.shape[1])
        known = pixel.strongest_mean(mixture, _place(model.live, block), model.ledger[block, OWED])
        colour, chroma, wide(ratios)[0] = survey.inspect(known, read_rgb(triples(frame), y, x), space)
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
def _block(work: Work, part: Stretch, i: int) -> int:
    return work.awake[part.start + i]


@inline
def _column(work: Work, part: Stretch, i: int) -> int:
    return LANES * (_block(work, part, i) - part.row)


@inline
def _colour(work: Work, part: Stretch, i: int) -> Colour:
    return colour_at(wide(work.ring), part.y & 3, LANES + _column(work, part, i))


@inline
def _scene_of(work: Work, block: int, scene: Scene) -> Scene:
    """With the light that has changed while the block rested."""
    return Scene(scene.mean, scene.variance, scene.gain * work.ledger[block, OWED], scene.grey)


@inline
def _fetch(work: Work, block: int, slot: int, fields: tuple[int, int]) -> None:
    """Large models come from memory. Requests are spread over the steps, since a burst of them is dropped."""
    for field in range(fields[0], fields[1]):
        prefetch(blocked(work.mixture, pixel.FIELDS), (slot, block, field, 0))


@inline
def _wake(
    work: Work, sketches: np.ndarray, y: int, scene: Scene, turn_frames: int, learn: bool, evidence: np.ndarray
) -> int:
    """Lists the row's blocks that need the whole model, and returns how many. The others get their evidence.

    `turn_frames` is 0 unless the row has its turn.
    """
    ledger, kind, count = work.ledger, resting.kind_for(scene.grey), 0
    per_row = evidence.shape[1] // LANES
    for i in range(per_row):
        block, is_plain = y * per_row + i, False
        gain = ledger[block, RELIT] * scene.gain
        prefetch(triples(work.frame), (y + 2, LANES * i, 0))
        prefetch(wide(evidence), (y, LANES * (i + _AHEAD)))
        if ledger[block, KIND] == kind:
            colour = colour_at(wide(work.ring), y & 3, LANES * (i + 1))
            least = resting.least_evidence(blocked(sketches, pixel.FIELDS), block, colour, gain, scene.grey)
            wide(evidence)[y, LANES * i] = least
            for field in range(0, pixel.FIELDS, 2):
                prefetch(blocked(sketches, pixel.FIELDS), (block + _AHEAD, field, 0))
            is_plain = not any_lane(least < resting.PLAIN)
        rests = is_plain and not turn_frames
        work.awake[count], work.frames[count] = block, turn_frames if is_plain else 1
        if not rests and count < _AHEAD:
            _fetch(work, block, 0, (0, pixel.FIELDS))
        count += not rests
        if learn:
            ledger[block, RELIT] = gain
            ledger[block, OWED] *= scene.gain if rests else f32(1)
    for i in range(count, count + _AHEAD):  # for requests beyond the end
        work.awake[i] = y * per_row
    return count


@inline
def _find_shares(work: Work, part: Stretch, scene: Scene, rules: Rules) -> None:
    shares, weights, powers = wide(work.shares), wide(work.weights), wide(work.powers)
    count = 0
    for i in range(part.blocks):
        blocked(work.notes, _NOTES)[i, _NEW_SHARE, 0] = pixel.new_component_share(_colour(work, part, i), scene, rules)
    for i in range(part.blocks):
        for slot in range(work.live[_block(work, part, i)]):
            work.cells[count, 0], work.cells[count, 1] = i, slot
            count += 1
    for cell in range(count):
        i, slot = work.cells[cell, 0], work.cells[cell, 1]
        at, mixture = Place(_block(work, part, i), 0, 0), blocked(work.mixture, pixel.FIELDS)
        terms = pixel.component_terms(mixture, slot, at, _colour(work, part, i), _scene_of(work, at.block, scene))
        weights[cell, 0], shares[cell, 0], powers[cell, 0] = terms
    for cell in range(count):
        powers[cell, 0] = pixel.log2_falloff(weights[cell, 0], powers[cell, 0])
    for cell in range(count):
        shares[cell, 0] *= exp2(powers[cell, 0])


@inline
def _judge(work: Work, part: Stretch, key: np.uint32, rules: Rules, held: np.ndarray, evidence: np.ndarray) -> None:
    notes, first = blocked(work.notes, _NOTES), 0
    for i in range(part.blocks):
        at = _place(work.live, _block(work, part, i))
        stream = random_stream(key, counting_from(at.block * LANES))
        verdict = pixel.judge(
            blocked(work.mixture, pixel.FIELDS), at, notes[i, _NEW_SHARE, 0], wide(work.shares), first, stream, rules
        )
        first += at.live
        _fetch(work, _block(work, part, i + _AHEAD), 0, (0, 3))
        for field in range(len(verdict)):
            notes[i, field, 0] = verdict[field]
    for i in range(part.blocks):
        x = _column(work, part, i)
        wide(evidence)[part.y, x] = pixel.log_odds(notes[i, _ODDS, 0])
        weight = pixel.update_weight(notes[i, _ODDS, 0], rules) * work.frames[part.start + i]
        if len(held):
            weight = where(wide(held)[part.y, x] != 0, weight * rules.held_weight, weight)
        notes[i, _WEIGHT, 0] = weight
        _fetch(work, _block(work, part, i + _AHEAD), 0, (3, 4))


@inline
def _learn(work: Work, part: Stretch, scene: Scene, rules: Rules) -> None:
    notes, planes = blocked(work.notes, _NOTES), wide(work.ring)
    model = blocked(work.mixture, pixel.FIELDS)
    above, here, below = (part.y - 1) & 3, part.y & 3, (part.y + 1) & 3
    for c in range(3):
        for i in range(part.blocks):
            x = LANES + _column(work, part, i)
            around = planes[above, c, x], planes[here, c, x + 1], planes[below, c, x], planes[here, c, x - 1]
            notes[i, _SHAKE + c, 0] = pixel.shake_variance(planes[here, c, x], around, rules)
            _fetch(work, _block(work, part, i + _AHEAD), 0, (4 + c, 5 + c))
    for i in range(part.blocks if rules.chroma_noise or scene.grey else 0):
        noise = pixel.chroma_noise(_colour(work, part, i)[0], scene, rules)
        notes[i, _SHAKE + 1, 0] += noise
        notes[i, _SHAKE + 2, 0] += noise
    for i in range(part.blocks):
        at, coming = _place(work.live, _block(work, part, i)), _block(work, part, i + _AHEAD)
        sample = Sample(_colour(work, part, i), (notes[i, _SHAKE, 0], notes[i, _SHAKE + 1, 0], notes[i, _SHAKE + 2, 0]))
        weight, lit = notes[i, _WEIGHT, 0], _scene_of(work, at.block, scene)
        for slot in range(1, work.live[coming]):
            _fetch(work, coming, slot, (0, pixel.FIELDS))
        if at.live == 1 and not any_lane(notes[i, _HOME, 0] != f32(0)):  # most blocks: one component takes all
            fade = pixel.capping(model[0, at.block, pixel.WEIGHT, 0] + weight, rules)
            pixel.update_slot(model, 0, at, sample, weight, fade, lit, True)
        else:
            verdict = Verdict(notes[i, 0, 0], notes[i, 1, 0], notes[i, 2, 0], notes[i, 3, 0], notes[i, 4, 0])
            work.live[at.block] = pixel.learn(model, at, sample, weight, verdict, lit, rules)
        work.ledger[at.block, OWED] = 1


@inline
def _sketch(
    work: Work, part: Stretch, grey: bool, rules: Rules, turns: Turns, has_turn: bool, sketches: np.ndarray
) -> None:
    """A first sketch waits for the end of the period, since no turn would make up for the frames until then."""
    for i in range(part.blocks):
        at, mixture = _place(work.live, _block(work, part, i)), blocked(work.mixture, pixel.FIELDS)
        if has_turn if work.ledger[at.block, KIND] == resting.kind_for(grey) else turns.phase == turns.period - 1:
            kind = resting.sketch(mixture, at, grey, rules, turns.period, blocked(sketches, pixel.FIELDS))
            work.ledger[at.block, KIND], work.ledger[at.block, RELIT] = kind, 1


@kernel
def observe_rows(
    bands: np.ndarray,
    frame: np.ndarray,
    model: Model,
    surveyed: np.ndarray,
    space: ColourSpace,
    rules: Rules,
    key: np.uint32,
    turns: Turns,
    learn: bool,
    held: np.ndarray,
    evidence: np.ndarray,
) -> None:
    width, per_row, cells = frame.shape[1], frame.shape[1] // LANES, _STRETCH * rules.component_cap
    scene, terms = survey.read_scene(surveyed), scratch((3, cells, LANES))
    work = Work(
        frame=frame,
        mixture=model.mixture,
        live=model.live,
        ledger=model.ledger,
        ring=scratch((4, 3, width + 2 * LANES)),
        awake=np.empty(per_row + _AHEAD, np.int64),
        frames=np.empty(per_row, np.float32),
        notes=scratch((_STRETCH, _NOTES, LANES)),
        cells=np.empty((cells, 2), np.int64),
        shares=terms[0],
        weights=terms[1],
        powers=terms[2],
    )
    for top, bottom in claim(bands):
        for y in range(top - 2, bottom):
            transform_row(frame, y + 1, 0, width, space, work.ring)
            if y < top:
                continue
            has_turn = resting.has_turn(y, turns)
            awake = _wake(work, model.sketches, y, scene, turns.period * has_turn, learn, evidence)
            for start in range(0, awake, _STRETCH):
                part = Stretch(y, y * per_row, start, min(_STRETCH, awake - start))
                _find_shares(work, part, scene, rules)
                _judge(work, part, key, rules, held, evidence)
                if learn:
                    _learn(work, part, scene, rules)
                if learn and turns.period > 1:
                    _sketch(work, part, scene.grey, rules, turns, has_turn, model.sketches)


@kernel
def read_strongest(bands: np.ndarray, model: Model, coloured: np.ndarray, means: np.ndarray) -> None:
    """Luminance everywhere, and chroma at least where `coloured` is set, or everywhere if that has no rows."""
    mixture, planes, width = blocked(model.mixture, pixel.FIELDS), wide(means), means.shape[2]
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                block = (y * width + x) // LANES
                at, owed = _place(model.live, block), model.ledger[block, OWED]
                for slot in range(model.live[min(block + _AHEAD, len(model.live) - 1)]):
                    prefetch(mixture, (slot, block + _AHEAD, pixel.WEIGHT, 0))
                    prefetch(mixture, (slot, block + _AHEAD, pixel.MEAN, 0))
                if len(coloured) and not any_lane(wide(coloured)[y, x] != 0):
                    planes[0, y, x] = pixel.strongest_mean(mixture, at, owed)[0]  # the rest is then never read
                else:
                    planes[0, y, x], planes[1, y, x], planes[2, y, x] = pixel.strongest_mean(mixture, at, owed)


@kernel
def adopt_frame(frame: np.ndarray, chosen: np.ndarray, space: ColourSpace, model: Model) -> None:
    mixture, live, ledger = blocked(model.mixture, pixel.FIELDS), model.live, model.ledger
    for block in range(len(live)):
        y, x = divmod(block * LANES, frame.shape[1])
        wanted = wide(chosen)[y, x] != 0
        if any_lane(wanted):
            seen = transform(read_rgb(triples(frame), y, x), space)
            colour = seen[0] / ledger[block, OWED], seen[1], seen[2]
            live[block] = pixel.adopt(mixture, _place(live, block), len(model.mixture), wanted, colour)
            ledger[block, KIND] = resting.NONE
