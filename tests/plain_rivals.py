"""The rivals, a pixel at a time and with no thought for speed.

Those that draw random numbers are given the model's state, and say what must follow from it whatever is drawn.
"""

import colorsys
import math

import numpy as np
from scipy import ndimage

AROUND = [(dy * reach, dx * reach) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx for reach in (1, 2)]


def vibe(colour, samples, radius=10):
    return sum(np.abs(colour - sample).sum() <= 4.5 * radius for sample in samples) < 2


def kde_odds(colour, samples, sigmas):
    kernels = np.exp(-0.5 * np.square((colour - samples) / sigmas)) / (math.sqrt(2 * math.pi) * sigmas)
    return kernels.prod(axis=1).mean() / 1e-7


def kde_sigmas(samples, least):
    steps = np.sort(np.abs(np.diff(samples, axis=0)), axis=0)
    return np.maximum((steps[len(samples) // 2 - 1].clip(max=63) + 0.5) / (0.68 * math.sqrt(2)), least)


def _is_shadow(pixel, known, darkest):
    (hue, saturation, value), (known_hue, known_saturation, known_value) = (
        (math.degrees(math.atan2(y, x)), math.hypot(x, y) / v, v) for x, y, v in (pixel, known)
    )
    turn = abs((hue - known_hue + 180) % 360 - 180)
    return darkest <= value / known_value < 1 and abs(saturation - known_saturation) <= 0.1 and turn <= 10


def sobs(video, calibration, darkest, coherence):
    """Each frame's mask. The maps of all pixels are tiled into one picture."""
    height, width = video.shape[1:3]
    for time, frame in enumerate(video):
        cone = np.zeros((height, width, 3))
        for y, x in np.ndindex(height, width):
            red, green, blue = frame[y, x] / 255
            _, saturation, value = colorsys.rgb_to_hsv(red, green, blue)
            hue = math.atan2(math.sqrt(3) * (green - blue), 2 * red - green - blue)
            cone[y, x] = value * saturation * math.cos(hue), value * saturation * math.sin(hue), value
        if not time:
            tiled = cone.repeat(3, axis=0).repeat(3, axis=1)
        left = max(1 - time / calibration, 0)
        limit, rate = 0.3162 if left else 0.0894, 0.05 + 0.95 * left
        matched, shadow, winners = np.zeros((height, width), bool), np.zeros((height, width), bool), {}
        for y, x in np.ndindex(height, width):
            distances = np.linalg.norm(tiled[3 * y : 3 * y + 3, 3 * x : 3 * x + 3] - cone[y, x], axis=2)
            row, column = divmod(distances.argmin(), 3)
            winners[y, x], matched[y, x] = (3 * y + row, 3 * x + column), distances.min() <= limit
            shadow[y, x] = not matched[y, x] and _is_shadow(cone[y, x], tiled[3 * y + 1, 3 * x + 1], darkest)
        background = ndimage.median_filter(matched.view(np.uint8), 2 * coherence + 1, mode="nearest") > 0
        for row, column in np.ndindex(3 * height, 3 * width):
            y, x, dy, dx = row // 3, column // 3, row % 3 - 1, column % 3 - 1
            for pixel in dict.fromkeys([(y, x), (y + dy, x), (y, x + dx), (y + dy, x + dx)]):
                if pixel in winners and background[pixel]:
                    down, across = abs(winners[pixel][0] - row), abs(winners[pixel][1] - column)
                    pull = rate / 2 ** (down + across) if max(down, across) <= 1 else 0
                    tiled[row, column] += pull * (cone[pixel] - tiled[row, column])
        yield ~(background | shadow)


def pattern(frame, y, x, channel, reference, shift):
    first = (reference * 85 + 128) // 256
    threshold, bits = min(max(first + shift, math.ceil(first / 4)), 85), 0
    for dy, dx in AROUND:
        point = frame[min(max(y + dy, 0), frame.shape[0] - 1), min(max(x + dx, 0), frame.shape[1] - 1), channel]
        bits = 2 * bits + int(abs(point - reference) > threshold)
    return bits


def _pattern_gaps(frame, y, x, sample, shift):
    """For each channel, from the sample's pattern: to the frame's own, and to the frame's about the sample."""
    return np.array(
        [
            [
                (pattern(frame, y, x, c, int(colour[c]), shift) ^ int(sample[3 + c]) & 0xFFFF).bit_count()
                for c in range(3)
            ]
            for colour in (frame[y, x], sample)
        ]
    )


def subsense(frame, y, x, samples, factor, unstable, shift):
    """Whether it is foreground, and its distance d."""
    colour_limit = int(np.float32(30) * (np.float32(factor) - np.float32(0.2) * (not unstable)))
    pattern_limit, found = 2 ** round(factor) + 3 + 3 * unstable, []
    for sample in samples:
        patterns = _pattern_gaps(frame, y, x, sample, shift).sum(axis=0) // 2
        combined = (np.abs(frame[y, x] - sample[:3]) + 15 * (patterns // 2)).clip(max=255)
        if (
            combined.max() <= 1.5 * colour_limit
            and combined.sum() <= 3 * colour_limit
            and patterns.sum() <= 3 * pattern_limit
        ):
            found.append((combined.sum() / 765, patterns.sum() / 48))
        if len(found) == 2:
            break
    return len(found) < 2, min(np.min(found, axis=0).mean() + (2 - len(found)) / 2, 1) if found else 1


def feedback(factor, period, variation, means, foreground, was_foreground, blinks, steps, periods):
    """SuBSENSE's and PAWCS's next R, T and v, from the new running `means` of d."""
    low, high = sorted(means)
    slower = was_foreground or (foreground and low < 0.1)
    period = np.clip(period + (0.5 / variation if slower else -0.25 * variation) / high, *periods)
    variation = variation + steps[0] if blinks and high > 0.1 else max(variation - steps[1], 0.1)
    factor += 0.01 * (variation - 0.1) if factor < (1 + 2 * low) ** 2 else -0.01 / variation
    return max(factor, 1), period, variation


def _colour_distance(pixel, word):
    distortion = math.sqrt(max(pixel @ pixel - (pixel @ word) ** 2 / max(word @ word, 1), 0))
    return np.abs(pixel - word).sum() / 2 + 4 * distortion


def pawcs(frame, y, x, looks, times, shared, factor, unstable, shift, now):
    """The labels that it may have, its distance d, and how many words match. `shared` has (global word, cell)."""
    colour_limit, pattern_limit = 3 * int(20 * math.sqrt(factor)), 3 * (2 ** round(factor) + 2) + 6 * unstable
    weights = [count / ((last - first) + 2 * (now - last) + 1000) for count, first, last in times]
    needed, support, found = weights[0] / (2 * factor), 0, []
    for look, weight in zip(looks, weights, strict=True):
        patterns = _pattern_gaps(frame, y, x, look, shift).sum() // 2
        if _colour_distance(frame[y, x], look[:3]) <= colour_limit and patterns <= pattern_limit:
            support += weight
            found.append((np.abs(frame[y, x] - look[:3]).sum() / 765, patterns / 48))
        if support >= needed:
            return {False}, np.min(found, axis=0).max(), len(found)
    bits = sum(pattern(frame, y, x, c, int(frame[y, x, c]), shift).bit_count() for c in range(3))
    cells = [
        cell
        for word, cell in shared
        if abs(bits - word[3]) <= pattern_limit // 4 and _colour_distance(frame[y, x], word[:3]) <= colour_limit
    ]
    is_rescued = support + max(cells, default=0) / (2 if bits < 4 else 4) >= needed
    distance = max(np.min(found, axis=0).max() if found else 1, 1 - support / needed)
    return {not is_rescued} if bits < 4 else {True, not is_rescued}, distance, len(found)


def pbas_features(channel):
    blurred = np.floor(ndimage.gaussian_filter(channel.astype(float), 1.5, mode="nearest", radius=2) + 0.5)
    return blurred, np.floor(np.hypot(*(ndimage.sobel(blurred, axis, mode="nearest") for axis in (0, 1))) + 0.5)


def pbas(level, gradient, samples, threshold, usual_gradient):
    """Whether one channel says foreground, and the gradient's gap in each comparison that failed."""
    matches, failures = 0, []
    for known_level, known_gradient in samples:
        gap = abs(gradient - known_gradient)
        if abs(level - known_level) + 10 * gap / usual_gradient < threshold:
            matches += 1
        else:
            failures.append(gap)
        if matches == 2:
            break
    return matches < 2, failures


def pbas_feedback(threshold, period, usual, foreground):
    moved = period + (1 if foreground else -0.05) / (usual + 1)
    return max(threshold * (1.05 if threshold < 5 * usual else 0.95), 18), moved if 2 <= moved <= 200 else period


class LiTable:
    def __init__(self, size, leading, tolerance):
        self.size, self.leading, self.tolerance = size, leading, tolerance
        self.entries, self.prior, self.trained = [], 0.0, False  # an entry is [p, b, vector]

    def matching(self, vector, entries):
        return [entry for entry in entries if np.abs(entry[2] - vector).max() <= self.tolerance]

    def says_foreground(self, vector):
        found = [entry for entry in self.matching(vector, self.entries[: self.leading]) if entry[0] > 0.005]
        return 2 * self.prior * sum(entry[1] for entry in found) <= sum(entry[0] for entry in found)

    def learn(self, vector, background):
        rate = 0.005 if self.trained else 0.1
        self.prior = self.prior * (1 - rate) + rate * background
        self.entries = [[p * (1 - rate), b * (1 - rate), known] for p, b, known in self.entries]
        entry = min(self.matching(vector, self.entries), key=lambda e: np.abs(e[2] - vector).sum(), default=None)
        others = [e for e in self.entries if e is not entry][: self.size - 1]
        entry = [entry[0] + rate, entry[1] + rate * background, entry[2]] if entry else [rate, rate, vector]
        self.entries = sorted([entry, *others], key=lambda e: -e[0])
        seen, as_background = (sum(e[field] for e in self.entries[: self.leading]) for field in (0, 1))
        self.trained |= seen > 0.9
        if seen - self.prior * as_background > 0.9 and self.prior < 1:
            for e in self.entries[: self.leading]:
                e[1] = (e[0] - self.prior * e[1]) / (1 - self.prior)
            self.prior = 1 - self.prior if len(vector) == 3 else self.prior


def _li_change(frame, other):
    gaps, found = np.abs(frame - other), np.zeros(frame.shape[:2], bool)
    for channel in gaps.transpose(2, 0, 1):
        found |= channel > max(10, *(int(channel[channel >= t].std()) for t in np.unique(channel)))
    return found


def li(video, masks):
    """Each frame's raw mask, when it learns from `masks`."""
    size, last, reference = video.shape[1:3], video[0].astype(int), video[0].astype(int)
    tables = {pixel: (LiTable(25, 15, 4), LiTable(40, 25, 8)) for pixel in np.ndindex(size)}
    for frame, mask in zip(video.astype(int), masks, strict=True):
        moving, off, raw = _li_change(frame, last), _li_change(frame, reference), np.zeros(size, bool)
        for pixel, (colours, pairs) in tables.items():
            if moving[pixel]:
                raw[pixel] = not pairs.trained or pairs.says_foreground(np.append(last[pixel], frame[pixel]))
            elif off[pixel]:
                raw[pixel] = colours.trained and colours.says_foreground(frame[pixel])
        for pixel, (colours, pairs) in tables.items():
            if raw.mean() > 0.5:
                colours.trained = pairs.trained = True
            if not moving[pixel]:
                colours.learn(frame[pixel], not mask[pixel])
            if moving[pixel] or not pairs.trained:
                pairs.learn(np.append(last[pixel], frame[pixel]), not mask[pixel])
            if not mask[pixel]:
                rate = 1 if moving[pixel] or off[pixel] else 0.1
                reference[pixel] = np.floor(reference[pixel] + rate * (frame[pixel] - reference[pixel]) + 0.5001)
        last = frame
        yield raw


def prost(picture, basis, weights, step):
    """One frame, as a flat vector: its mask, and the next basis."""

    def cost(residual):
        return (weights * (residual**2 + 0.01) ** 0.125).sum()

    def gradient(residual):
        return -0.25 * weights * residual * (residual**2 + 0.01) ** -0.875

    amounts, direction, slope = basis.T @ picture, None, None
    for _ in range(5):
        residual = picture - basis @ amounts
        last, slope = slope, basis.T @ gradient(residual)
        direction = (
            -slope if last is None else slope @ (slope - last) / (direction @ (slope - last)) * direction - slope
        )
        lengths = [0.5**k for k in range(20) if cost(residual - 0.5**k * basis @ direction) < cost(residual)]
        if not lengths:
            break
        amounts = amounts + lengths[0] * direction
    residual = picture - basis @ amounts
    found = ndimage.median_filter((np.abs(residual) > 0.15).reshape(120, 160, 3).any(axis=2), 3, mode="nearest")
    weights = np.where(found, 5e-4, 1).repeat(3)
    outward = gradient(residual) - basis @ (basis.T @ gradient(residual))
    steepness, size = np.linalg.norm(outward), np.linalg.norm(amounts)
    for angle in step * steepness * size * 0.6 ** np.arange(5):
        turn = (math.cos(angle) - 1) * basis @ amounts / size - math.sin(angle) * outward / steepness
        turned = basis + np.outer(turn, amounts / size)
        if cost(picture - turned @ amounts) < cost(residual):
            return found, turned
    return found, basis
