"""Draws RGBA pictures, whose colours are multiplied by their alpha, on a float canvas."""

import numpy as np

from bgbench.kernels.jit import inline, kernel


@inline
def _blend(
    canvas: np.ndarray,
    y: int,
    x: int,
    picture: np.ndarray,
    v: float,
    u: float,
    opacity: float,
    marks: tuple[float, float],
) -> None:
    """Lay `picture` at (v, u) over one pixel. The canvas's last two channels take `marks`."""
    top, left = int(v + 1) - 1, int(u + 1) - 1
    red = green = blue = alpha = np.float32(0)
    for row in range(max(top, 0), min(top + 2, picture.shape[0])):
        for column in range(max(left, 0), min(left + 2, picture.shape[1])):
            weight = np.float32(opacity * (1 - abs(v - row)) * (1 - abs(u - column)))
            red, green = red + weight * picture[row, column, 0], green + weight * picture[row, column, 1]
            blue, alpha = blue + weight * picture[row, column, 2], alpha + weight * picture[row, column, 3]
    if alpha > 0:
        for channel, value in enumerate((red, green, blue, np.float32(alpha * marks[0]), np.float32(alpha * marks[1]))):
            canvas[y, x, channel] = canvas[y, x, channel] * (1 - alpha) + value


@kernel
def stamp(
    canvas: np.ndarray, picture: np.ndarray, placing: np.ndarray, opacity: float, marks: tuple[float, float]
) -> None:
    """`placing` is 2×3. It takes (across, up, 1), in sides from the middle of the picture's foot, to (x, y)."""
    (a, b, x0), (c, d, y0), side = placing[0], placing[1], len(picture)
    determinant, reach = a * d - b * c, 0.5 + 1 / side
    if abs(determinant) < 1e-3:
        return
    half_width, half_height = reach * (abs(a) + abs(b)) + 1, reach * (abs(c) + abs(d)) + 1
    for y in range(max(int(y0 + d / 2 - half_height), 0), min(int(y0 + d / 2 + half_height) + 1, canvas.shape[0])):
        for x in range(max(int(x0 + b / 2 - half_width), 0), min(int(x0 + b / 2 + half_width) + 1, canvas.shape[1])):
            across, up = (d * (x - x0) - b * (y - y0)) / determinant, (a * (y - y0) - c * (x - x0)) / determinant
            v, u = (1 - up) * side - 0.5, (across + 0.5) * side - 0.5
            if -1 < v < side and -1 < u < side:
                _blend(canvas, y, x, picture, v, u, opacity, marks)


@kernel
def sway(canvas: np.ndarray, layer: np.ndarray, reach: np.ndarray, fields: np.ndarray, swings: np.ndarray) -> None:
    """Draw `layer` where `reach` is true, with each pixel moved by the sum of `fields[y, x, k] * swings[k]`."""
    last = len(layer) - 1
    for y in range(len(canvas)):
        for x in range(canvas.shape[1]):
            if reach[y, x]:
                v, u = float(y), float(x)
                for k in range(len(swings)):
                    v, u = v + fields[y, x, k] * swings[k, 0], u + fields[y, x, k] * swings[k, 1]
                _blend(canvas, y, x, layer, min(max(v, 0), last), min(max(u, 0), last), 1.0, (0.0, 0.0))


@kernel
def relight(canvas: np.ndarray, pattern: np.ndarray, change: np.ndarray) -> None:
    """Multiply each colour by 1 + `pattern` × its `change`."""
    for y in range(len(canvas)):
        for x in range(canvas.shape[1]):
            for channel in range(3):
                canvas[y, x, channel] *= max(1 + pattern[y, x] * change[channel], 0.02)


@kernel
def resample(picture: np.ndarray, first: int, taps: np.ndarray) -> np.ndarray:
    """Filter down the columns, starting `first` rows away, and transpose. The border repeats."""
    size, rows = len(picture), picture.reshape(len(picture), -1)
    result = np.zeros_like(rows)
    for y in range(size):
        for k in range(len(taps)):
            source, tap = rows[min(max(y + first + k, 0), size - 1)], taps[k]
            for x in range(len(source)):
                result[y, x] += tap * source[x]
    turned, filtered = np.empty_like(picture), result.reshape(picture.shape)
    for y in range(size):
        for x in range(size):
            for channel in range(picture.shape[2]):
                turned[x, y, channel] = filtered[y, x, channel]
    return turned


@kernel
def expose(canvas: np.ndarray, mixing: np.ndarray, noise: np.ndarray, shot_share: float) -> np.ndarray:
    """Bytes, from colours times the 3×4 `mixing`. This share of the `noise` grows with brightness."""
    frame = np.empty(noise.shape, np.uint8)
    for y in range(len(canvas)):
        for x in range(canvas.shape[1]):
            red, green, blue = canvas[y, x, 0], canvas[y, x, 1], canvas[y, x, 2]
            for c in range(3):
                level = red * mixing[c, 0] + green * mixing[c, 1] + blue * mixing[c, 2] + mixing[c, 3]
                level += noise[y, x, c] * (1 + shot_share * (level / 128 - 1))
                frame[y, x, c] = min(max(level + 0.5, 0), 255)
    return frame
