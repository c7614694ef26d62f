"""A mask's errors in colours that colour-blind readers can tell apart (Okabe and Ito's)."""

import numpy as np
from PIL import Image

from bgbench import labels

LEGEND = {"found": (255, 255, 255), "false alarm": (230, 159, 0), "missed": (86, 180, 233)}


def error_classes(truth: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Each pixel's place in `LEGEND`, counted from 1. It is 0 for true background, and where nothing is scored."""
    foreground = truth == labels.FOREGROUND
    regions = [mask & foreground, mask & (truth <= labels.SHADOW), ~mask & foreground]
    return regions[0] * np.uint8(1) + regions[1] * np.uint8(2) + regions[2] * np.uint8(3)


def error_overlay(image: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """On a darkened grey copy of the frame, at the size of the truth. Unscored pixels show only the frame."""
    grey = np.asarray(Image.fromarray(image).convert("L").resize(truth.shape[::-1])) // 3
    picture, classes = np.stack([grey] * 3, axis=-1), error_classes(truth, mask)
    for number, colour in enumerate(LEGEND.values(), 1):
        picture[classes == number] = colour
    return picture
