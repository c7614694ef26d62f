"""What a user writes today: `plain_script.py VIDEO_FOLDER... [--masks DIR]`, in one process, with OpenCV."""

import argparse
from pathlib import Path

import cv2
import numpy as np

parser = argparse.ArgumentParser()
parser.add_argument("videos", nargs="+", type=Path)
parser.add_argument("--masks", type=Path, help="read DIR/<video>/bin*.png in place of running MOG2")
options = parser.parse_args()

for video in options.videos:
    first, last = map(int, (video / "temporalROI.txt").read_text().split())
    subtractor = cv2.createBackgroundSubtractorMOG2()
    tp = fp = fn = 0
    for number in range(first if options.masks else 1, last + 1):
        if options.masks:
            mask = cv2.imread(str(options.masks / video.name / f"bin{number:06d}.png"), cv2.IMREAD_GRAYSCALE)
        else:
            mask = subtractor.apply(cv2.imread(str(video / "input" / f"in{number:06d}.jpg")))
        if number >= first:
            truth = cv2.imread(str(video / "groundtruth" / f"gt{number:06d}.png"), cv2.IMREAD_GRAYSCALE)
            found, foreground = mask == 255, truth == 255
            tp += np.count_nonzero(found & foreground)
            fp += np.count_nonzero(found & (truth <= 50))
            fn += np.count_nonzero(~found & foreground)
    print(video.name, 2 * tp / (2 * tp + fp + fn))
