"""What a user writes today for a video: `plain_segment.py VIDEO [FOLDER]`. It writes masks only if given a folder."""

import sys
from itertools import count
from pathlib import Path

import cv2

video, subtractor = cv2.VideoCapture(sys.argv[1]), cv2.createBackgroundSubtractorMOG2()
folder = Path(sys.argv[2]) if len(sys.argv) > 2 else None
if folder:
    folder.mkdir(parents=True, exist_ok=True)
for number in count():
    is_read, frame = video.read()
    if not is_read:
        break
    mask = subtractor.apply(frame)
    if folder:
        cv2.imwrite(str(folder / f"bin{number:06d}.png"), mask)
