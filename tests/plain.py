"""Slow float64 versions of the kernels, written from the paper with nothing shared but the random numbers."""

import math

import numpy as np

from bgbench.kernels.maths import advance, frame_key, random_stream, uniform


def colours(frame, weight=0.7, floor=0.05):
    r, g, b = np.moveaxis(frame / 255, 2, 0)
    luminance, c = (r + g + b) / math.sqrt(3), 0.7176 * weight ** (-1 / 3)
    level = np.maximum(luminance, floor)
    return np.dstack(
        [weight * c * luminance, c * (g - b) / math.sqrt(2) / level, c * (g + b - 2 * r) / math.sqrt(6) / level]
    )


def density(x, s, mean, scatter):
    n = 1 + s
    scale = (n + 1) / (n * n) * scatter
    return np.prod((1 + (x - mean) ** 2 / (n * scale)) ** (-(n + 1) / 2) / np.sqrt(2 * math.pi * scale))


def shake(image):
    edge = np.pad(image, [(1, 1), (1, 1), (0, 0)], mode="edge")
    n, s, w, e = ((side - image) / 2 for side in (edge[:-2, 1:-1], edge[2:, 1:-1], edge[1:-1, :-2], edge[1:-1, 2:]))
    return (n * n + s * s + w * w + e * e) / 6 + (n + s) * (e + w) / 8 - ((n + s + e + w) / 4) ** 2


class DPGMM:
    """Without the lighting correction, which has its own test."""

    def __init__(self, seed, cap, slots, grey=False):
        self.seed, self.cap, self.slots, self.frames, self.pixels = seed, cap, slots, 0, {}
        self.channels = slice(0, 1 if grey else 3)

    def log_odds(self, frame, row_weights=None):
        """`row_weights` multiply the updates, and a row with 0 is left as it is."""
        image, used = colours(frame), self.channels
        prior = image.mean(axis=(0, 1)), np.maximum(image.var(axis=(0, 1)), 0.001)
        blur, result = 0.6**2 * shake(image), np.empty(frame.shape[:2])
        for y, x in np.ndindex(result.shape):
            slots, value = self.pixels.setdefault((y, x), [None] * self.slots), image[y, x]
            weights = [slot[0] if slot else 0 for slot in slots]
            total, home = 0.01 * density(value[used], 0, prior[0][used], prior[1][used]), None
            with np.errstate(over="ignore"):
                stream = random_stream(frame_key(self.seed, self.frames), y * -(-frame.shape[1] // 16) * 16 + x)
                for index, slot in enumerate(slots):
                    share = slot[0] * density(value[used], slot[0], slot[1][used], slot[2][used]) if slot else 0
                    total, stream = total + share, advance(stream)
                    home = index if uniform(stream) * total <= share else home
            odds = total / (sum(weights) + 0.01) / (max(*weights, 0.01) / self.cap)
            result[y, x], w = math.log(odds), max(odds / (1 + odds), 1e-4) * (row_weights[y] if row_weights else 1)
            if not w:
                continue
            if home is None and w > 0.01:
                home = int(np.argmin(weights))
                slots[home] = (0, *prior)
            if home is not None:
                s, mean, scatter = slots[home]
                k = 1 + s
                slots[home] = (
                    s + w,
                    (k * mean + w * value) / (k + w),
                    scatter + w * blur[y, x] + k * w / (k + w) * (value - mean) ** 2,
                )
            fade = min(self.cap / max(slot[0] for slot in slots if slot), 1)
            faded = [slot and (slot[0] * fade, slot[1], prior[1] + (slot[2] - prior[1]) * fade) for slot in slots]
            slots[:] = [slot if slot and slot[0] > 0.01 else None for slot in faded]
        self.frames += 1
        return result


class RestingDPGMM(DPGMM):
    """For frames that are one block wide."""

    def __init__(self, seed, cap, slots, grey, period):
        super().__init__(seed, cap, slots, grey)
        self.period, self.sketches, self.rested = period, {}, 0

    def sketch(self, y):
        """For each pixel, the evidence at its strongest mean, that mean, and the weights of squared distances."""
        rows, used = [], self.channels
        for x in range(16):
            slots = [slot for slot in self.pixels[y, x] if slot]
            s, mean, scatter = max(slots, key=lambda slot: slot[0])
            if s < 2 * self.period:
                return None
            odds = density(mean[used], s, mean[used], scatter[used]) * self.cap / (sum(c[0] for c in slots) + 0.01)
            rows.append((math.log(odds), mean[used], (s + 1) / 2 / scatter[used]))
        return rows

    def log_odds(self, frame):
        image, (lap, phase) = colours(frame)[..., self.channels], divmod(self.frames, self.period)
        with np.errstate(over="ignore"):
            draws = [int(random_stream(frame_key(self.seed, lap, self.period), y)) for y in range(len(frame))]
        has_turn = [draw * self.period >> 32 == phase for draw in draws]
        weights, bounds = [1] * len(frame), {}
        for y, sketch in self.sketches.items():
            bounds[y] = [top - steep @ (x - mean) ** 2 for x, (top, mean, steep) in zip(image[y], sketch, strict=True)]
            weights[y] = self.period * has_turn[y] if min(bounds[y]) >= 3 else 1
        result = super().log_odds(frame, weights)
        for y in range(len(frame)):
            if not weights[y]:
                result[y], self.rested = bounds[y], self.rested + 1
            elif has_turn[y] if y in self.sketches else phase == self.period - 1:
                self.sketches[y] = self.sketch(y)
        self.sketches = {y: sketch for y, sketch in self.sketches.items() if sketch}
        return result


STEPS = [(0, -1), (0, 1), (-1, 0), (1, 0)]  # left, right, up, down; the opposite of side i is i ^ 1


def neighbour(array, side, outside):
    dy, dx = STEPS[side]
    edge = np.pad(array, [(1, 1), (1, 1)] + [(0, 0)] * (array.ndim - 2), constant_values=outside)
    return edge[1 + dy : 1 + dy + array.shape[0], 1 + dx : 1 + dx + array.shape[1]]


def field_costs(frame, evidence, tile_evidence):
    image, h = colours(frame), 0.9
    inside = np.array([neighbour(np.ones(evidence.shape), side, 0) for side in range(4)]) > 0
    distance = np.array([np.linalg.norm(image - neighbour(image, side, 0), axis=2) for side in range(4)]).clip(1e-12, h)
    m = np.minimum(h * (1 / 0.975 - 1) / np.where(inside, distance, h).min(axis=0), 1)
    different = np.maximum(1 - h / (h + m * distance), 1e-5)
    costs = inside * 3 * np.log((1 - different) / different)
    sure = math.log(0.995 / 0.005)
    data = evidence.clip(-sure, sure) - math.log(1.5)

    closed = np.zeros(evidence.shape, bool)
    for y, x in np.ndindex(-(-len(data) // 8), -(-data.shape[1] // 16)):
        tile = np.s_[8 * y : 8 * y + 8, 16 * x : 16 * x + 16]
        closed[tile] = (data[tile] < 0).sum() < tile_evidence
    cut = np.array([neighbour(closed, side, False) for side in range(4)])
    return costs * ~cut * ~closed, np.where(closed, sure - math.log(1.5), data + (costs * cut).sum(axis=0))


def inboxes(costs, data, sweeps):
    height, width = data.shape
    inbox = np.zeros(costs.shape)
    if min(height, width) // 2 >= 32:
        h, w = height // 2, width // 2
        quads = costs[:, : 2 * h, : 2 * w].reshape(4, h, 2, w, 2)
        coarse = np.array(
            [quads[0, ..., 0].sum(1), quads[1, ..., 1].sum(1), quads[2, :, 0].sum(2), quads[3, :, 1].sum(2)]
        )
        coarse[1, :, -1] = coarse[3, -1] = 0
        solved = inboxes(coarse, data[: 2 * h, : 2 * w].reshape(h, 2, w, 2).sum(axis=(1, 3)), sweeps)
        inbox[:, : 2 * h, : 2 * w] = solved.repeat(2, axis=1).repeat(2, axis=2) / 4
    for step in range(2 * sweeps):
        sent = (data + inbox.sum(axis=0) - inbox).clip(-costs, costs)
        sending = np.broadcast_to((np.arange(height) % 2 == step % 2)[:, None], data.shape)
        for side in range(4):
            inbox[side] = np.where(neighbour(sending, side, False), neighbour(sent[side ^ 1], side, 0), inbox[side])
    return inbox


def field_beliefs(frame, evidence, tile_evidence=2, sweeps=6):
    costs, data = field_costs(frame, evidence, tile_evidence)
    return data + inboxes(costs, data, sweeps).sum(axis=0)


def stauffer_grimson(values, background_weight):
    """One pixel's labels through time."""
    mixture, labels = [], []
    for count, x in enumerate(values.astype(float), 1):
        rate = max(0.001, 1 / count)
        mixture.sort(key=lambda c: -c[0] / math.sqrt(c[2]))
        match = next((i for i, c in enumerate(mixture) if np.sum((x - c[1]) ** 2) < 3 * 2.5**2 * c[2]), None)
        labels.append(count > 1 and (match is None or sum(c[0] for c in mixture[:match]) > background_weight))
        for component in mixture:
            component[0] *= 1 - rate
        if match is None:
            mixture[2:] = [[rate, x, 15.0**2]]
        else:
            weight, mean, variance = mixture[match]
            rho = rate / (weight + rate)
            mixture[match] = [
                weight + rate,
                mean + rho * (x - mean),
                max(variance + rho * (np.sum((x - mean) ** 2) / 3 - variance), 49),
            ]
        total = sum(c[0] for c in mixture)
        mixture = [[c[0] / total, c[1], c[2]] for c in mixture]
    return labels
