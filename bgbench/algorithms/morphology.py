"""Square-window filters on bool masks. Each is a threshold on one count, and borders repeat."""

import numpy as np

from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, padded, to_int16, to_uint8
from bgbench.kernels.views import wide


@kernel
def _at_least(pixels: np.ndarray, radius: int, least: int, result: np.ndarray) -> None:
    height, width = pixels.shape
    columns = np.zeros(result.shape[1] + 2 * radius + LANES, np.int16)  # sums down the window
    inner = columns[radius : radius + width]
    for y in range(-2 * radius, height):
        entering, leaving = pixels[min(max(y + radius, 0), height - 1)], pixels[max(y - radius - 1, 0)]
        full = np.int16(y > 0)
        for x in range(width):
            inner[x] += np.int16(entering[x]) - full * np.int16(leaving[x])
        if y < 0:
            continue
        for x in range(radius):
            columns[x], columns[radius + width + x] = inner[0], inner[width - 1]
        for x in range(0, width, LANES):
            count = wide(columns)[x]
            for offset in range(1, 2 * radius + 1):
                count += wide(columns)[x + offset]
            wide(result)[y, x] = to_uint8(count >= to_int16(least))


def at_least(mask: np.ndarray, radius: int, least: int) -> np.ndarray:
    height, width = mask.shape
    result = np.empty((height, padded(width)), np.uint8)
    _at_least(np.ascontiguousarray(mask).view(np.uint8), radius, least, result)
    return np.ascontiguousarray(result[:, :width]).view(bool)


def dilated(mask: np.ndarray, radius: int) -> np.ndarray:
    return at_least(mask, radius, 1)


def eroded(mask: np.ndarray, radius: int) -> np.ndarray:
    return at_least(mask, radius, (2 * radius + 1) ** 2)


def closed(mask: np.ndarray, radius: int) -> np.ndarray:
    return eroded(dilated(mask, radius), radius)


def median(mask: np.ndarray, radius: int) -> np.ndarray:
    return at_least(mask, radius, (2 * radius + 1) ** 2 // 2 + 1)
