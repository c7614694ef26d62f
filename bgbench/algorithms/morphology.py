"""Square-window filters on bool masks. Each is a threshold on one count, and borders repeat."""

import numpy as np

from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, padded, to_int16, to_uint8
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import wide


@kernel
def _at_least(bands: np.ndarray, pixels: np.ndarray, radius: int, least: int, result: np.ndarray) -> None:
    height, width = pixels.shape
    columns = np.zeros(result.shape[1] + 2 * radius + LANES, np.int16)  # sums down the window
    inner = columns[radius : radius + width]
    for top, bottom in claim(bands):
        inner[:] = 0
        for y in range(top - 2 * radius, bottom):
            entering, leaving = pixels[min(max(y + radius, 0), height - 1)], pixels[max(y - radius - 1, 0)]
            full = np.int16(y > top)
            for x in range(width):
                inner[x] += np.int16(entering[x]) - full * np.int16(leaving[x])
            for x in range(radius):
                columns[x], columns[radius + width + x] = inner[0], inner[width - 1]
            for x in range(0, width if y >= top else 0, LANES):
                count = wide(columns)[x]
                for offset in range(1, 2 * radius + 1):
                    count += wide(columns)[x + offset]
                wide(result)[y, x] = to_uint8(count >= to_int16(least))


def at_least(mask: np.ndarray, radius: int, least: int) -> np.ndarray:
    height, width = mask.shape
    result = np.empty((height, padded(width)), np.uint8)
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    in_bands(_at_least, mask.shape, pixels, radius, least, result, effort=0.05, least_rows=64)
    return np.ascontiguousarray(result[:, :width]).view(bool)


def dilated(mask: np.ndarray, radius: int) -> np.ndarray:
    return at_least(mask, radius, 1)


def eroded(mask: np.ndarray, radius: int) -> np.ndarray:
    return at_least(mask, radius, (2 * radius + 1) ** 2)


def closed(mask: np.ndarray, radius: int) -> np.ndarray:
    return eroded(dilated(mask, radius), radius)


def median(mask: np.ndarray, radius: int) -> np.ndarray:
    return at_least(mask, radius, (2 * radius + 1) ** 2 // 2 + 1)
