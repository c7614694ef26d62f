"""Small datasets and files for the tests."""

import time
from pathlib import Path

import av
import numpy as np
from PIL import Image

from bgbench.testing import moving_square

COUNTS = ["tp", "fp", "fn", "tn"]
# An outside program, which marks what is redder than a level.
PROGRAM = """
import subprocess, sys, time
from pathlib import Path
import numpy as np
from PIL import Image

frames, masks, level = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
print("started with", level)
assert not list(masks.iterdir()) and not any(path.is_symlink() for path in frames.iterdir())
if level == "hangs":
    Path("child.pid").write_text(str(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"]).pid))
    time.sleep(99)
for path in sorted(frames.iterdir())[level == "skips" :]:
    Image.fromarray(np.asarray(Image.open(path))[..., 0] > float(level.replace("skips", "0"))).save(masks / path.name)
"""


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(pixels, np.ndarray):
        pixels = Image.fromarray(pixels.astype(np.uint8) * 255 if pixels.dtype == bool else pixels)
    pixels.save(path, **options)


def cdnet_video(folder, seed=0, frames=40, size=(24, 35)):
    """Scored over its last twenty frames, with all five labels."""
    video, moving = moving_square(frames, size, seed)
    for number, (frame, foreground) in enumerate(zip(video, moving, strict=True), 1):
        truth = foreground.astype(np.uint8) * 255
        truth[0], truth[1], truth[2] = 85, 170, 50
        save(folder / "input" / f"in{number:06d}.jpg", frame, quality=95)
        save(folder / "groundtruth" / f"gt{number:06d}.png", truth)
    (folder / "temporalROI.txt").write_text(f"{frames - 19} {frames}")
    return moving


class Red:
    """Finds the square of `moving_square` by its colour, and so needs no learning."""

    def apply(self, frame):
        return frame[..., 0] > 170


def own_sequence(folder, video, truth, name="{:04d}".format, first=0):
    for number, (frame, foreground) in enumerate(zip(video, truth, strict=True), first):
        save(Path(folder, "input", f"{name(number)}.png"), frame)
        save(Path(folder, "groundtruth", f"{name(number)}.png"), foreground)


def write_video(path, frames, codec="libx264", pix_fmt="yuv420p", source="rgb24", rate=30, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, options={"crf": "12"} if codec == "libx264" else {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), format=source)))
        container.mux(stream.encode())
    return path


def passing(*paths, frames=120, size=(48, 96), side=12, seed=0):
    """A textured wall, and a square on each path: a function from the frame's index to its (left, top), or None."""
    video = moving_square(frames + 20, size, seed)[0][:frames]
    truth = np.zeros((frames, *size), bool)
    for colour, path in zip([(240, 200, 40), (220, 30, 30)], paths, strict=False):
        for index in range(frames):
            if place := path(index):
                left, top = map(int, place)
                video[index, top : top + side, left : left + side] = colour
                truth[index, top : top + side, left : left + side] = True
    return video, truth


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def f_of(masks, truth):
    masks, truth = np.asarray(masks), np.asarray(truth)
    return 2 * (masks & truth).sum() / (masks.sum() + truth.sum())


def counts(scores):
    return scores.sort_values(["sequence", "label", "seed"])[COUNTS].to_numpy().tolist()
