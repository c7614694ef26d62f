"""Turns and mirrors pixels as a file's tag says."""

import numpy as np

UPRIGHT = 1
# For each of EXIF's orientations, whether to swap the axes, and then to flip rows and columns.
TURNS = {
    1: (False, False, False),
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}


def turned(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Stored `pixels` as they are seen under an EXIF `orientation`."""
    return transposed(pixels, *TURNS[orientation])


def transposed(pixels: np.ndarray, swap: bool, flip_rows: bool, flip_columns: bool) -> np.ndarray:
    pixels = pixels.swapaxes(0, 1) if swap else pixels
    return pixels[:: -1 if flip_rows else 1, :: -1 if flip_columns else 1]
