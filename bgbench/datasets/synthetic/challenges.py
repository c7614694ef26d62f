"""The nine challenges of SABS, staged in one rendered street and scored by SABS's rules."""

from collections import abc
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import av
import numpy as np

from bgbench import labels
from bgbench.datasets.sabs import FULL_WIDTH, scored_labels
from bgbench.datasets.sequence import Sequence
from bgbench.datasets.synthetic import scenery
from bgbench.datasets.synthetic.sprites import coverage, paint, tint
from bgbench.datasets.synthetic.traffic import Palette, travellers
from bgbench.frames.footage import Frame
from bgbench.settings import catalog
from bgbench.settings.parameters import Seed, Within


class Take(NamedTuple):
    light: Literal["day", "dusk", "night", "switched"] = "day"
    palette: Palette = "ordinary"
    noise: float = 1.0
    compressed: bool = False


# By SABS's folder names; conf/dataset/sabs.yaml says which challenge uses which.
TAKES = {
    "Basic": Take(),
    "Bootstrap": Take(),
    "Darkening": Take("dusk"),
    "LightSwitch": Take("switched"),
    "NoisyNight": Take("night", noise=5),
    "Camouflage": Take(palette="camouflaged"),
    "NoCamouflage": Take(palette="vivid"),
    "MPEG4_40kbps": Take(compressed=True),
    "NoForegroundDay": Take(),
    "NoForegroundNight": Take("night"),
    "NoForegroundNightNoisy": Take("night", noise=5),
}
# SABS's 40 kbit/s, scaled by width. Scaled by area it leaves 32 bytes a frame, and nothing can be made out.
_BIT_RATE_PER_COLUMN = 40_000 / FULL_WIDTH
_LAST_LIGHT = tint(0.3, 0.25, 0.24)


class Stage:
    def __init__(self, seed: int, width: int) -> None:
        self.seed, self.size, self.zoom = seed, (width * 3 // 8 * 2, width), width / 320
        rng = np.random.default_rng(seed)
        self.street = scenery.street(rng, self.size)
        self.tree = scenery.Tree(rng, self.zoom)
        self.sensor = scenery.Sensor(rng, self.size)
        self.nights = {shop_open: scenery.night_light(self.size, shop_open) for shop_open in (False, True)}

    def picture(self, take: str, time: int, busy: bool, progress: float) -> np.ndarray:
        light, palette, noise, _ = TAKES[take]
        scene = self.street.copy()
        figures = list(travellers(self.seed, time, self.zoom, palette)) if busy else []
        shade = {"day": 0.42, "dusk": 0.42 - 0.25 * progress}.get(light, 0.15)
        paint(scene, [*figures, self.tree.at(time)], shade)
        if light == "dusk":
            scene *= 1 + np.float32(progress) * (_LAST_LIGHT - 1)
        elif light != "day":
            scene *= self.nights[light == "night" or not 1 / 3 <= progress < 2 / 3]
        return self.sensor.expose(scene, [self.seed, list(TAKES).index(take), time + 1_000_000], noise)

    def foreground(self, time: int, shadows: bool = False) -> np.ndarray:
        return coverage(self.size, travellers(self.seed, time, self.zoom, "ordinary"), [self.tree.at(time)], shadows)


@lru_cache(maxsize=2)
def stage_for(seed: int, width: int) -> Stage:
    return Stage(seed, width)


def _through_h264(pictures: abc.Iterator[np.ndarray], size: tuple[int, int]) -> abc.Iterator[np.ndarray]:
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width = size
    encoder.pix_fmt, encoder.framerate, encoder.time_base = "yuv420p", Fraction(25), Fraction(1, 25)
    encoder.bit_rate = round(_BIT_RATE_PER_COLUMN * size[1])
    encoder.thread_count = 1  # x264's output depends on it
    encoder.options = {"preset": "veryfast", "x264-params": "cpu-independent=1"}

    def packets() -> abc.Iterator[av.Packet | None]:
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts = number
            yield from encoder.encode(frame)
        yield from encoder.encode(None)
        yield None

    for packet in packets():
        yield from (frame.to_ndarray(format="rgb24") for frame in decoder.decode(packet))


@dataclass(frozen=True)
class Rendered:
    """One take. Frame n shows time n + offset."""

    seed: int
    width: int
    take: str
    numbers: range
    offset: int
    busy: bool = True
    lead_in: int = 0  # frames of empty street that come first in the same compressed stream
    files: tuple[Path, ...] = ()

    def read(self, numbers: abc.Sequence[int]) -> abc.Iterator[Frame]:
        stage = stage_for(self.seed, self.width)

        def picture(number: int) -> np.ndarray:
            progress = (number - self.numbers.start) / len(self.numbers) if self.busy else 0
            return stage.picture(self.take, number + self.offset, self.busy and number in self.numbers, progress)

        pictures = ((number, picture(number)) for number in numbers)
        if TAKES[self.take].compressed:
            stream, wanted = range(self.numbers.start - self.lead_in, self.numbers.stop), set(numbers)
            decoded = zip(stream, _through_h264(map(picture, stream), stage.size), strict=True)
            pictures = ((number, image) for number, image in decoded if number in wanted)
        for number, image in islice(pictures, len(numbers)):
            yield Frame(number, image, f"Frame {number} of {self.take}")


@dataclass(frozen=True)
class RenderedTruth:
    footage: Rendered
    region: list[int] | None

    @property
    def numbers(self) -> range:
        return self.footage.numbers

    def files(self, numbers: abc.Sequence[int]) -> list[Path]:
        return []

    def origin(self, number: int) -> str:
        return f"The truth of frame {number}"

    def read(self, number: int) -> np.ndarray:
        stage, time = stage_for(self.footage.seed, self.footage.width), number + self.footage.offset
        truth = scored_labels(stage.foreground(time), self.region)
        truth[(truth == labels.BACKGROUND) & stage.foreground(time, shadows=True)] = labels.SHADOW
        return truth


@dataclass
class Synthetic:
    seed: Seed
    width: Annotated[int, Within(64, 1920)]
    training_frames: Annotated[int, Within(1, 100_000)]
    scored_frames: Annotated[int, Within(1, 100_000)]

    version = challenges = catalog.entry("dataset", "sabs")["challenges"]  # so that a change there outdates results

    def __post_init__(self) -> None:
        self.width += self.width % 2  # H.264 needs even sides

    def expected(self) -> dict[str, list[str]]:
        return {"synthetic": list(self.challenges)}

    def categories(self) -> dict[str, str]:
        return dict.fromkeys(self.challenges, "synthetic")

    def open(self, name: str) -> Sequence:
        challenge = self.challenges[name]
        offset, train, lead_in = challenge["offset"], challenge["train"], self.training_frames
        first = 0 if offset else 1  # truth is numbered from 1
        footage = Rendered(
            self.seed, self.width, challenge["test"], range(first, first + self.scored_frames), offset, lead_in=lead_in
        )
        # An empty street leads into the compressed take; the other training takes are shared, and start at one time.
        start = offset - lead_in if train == challenge["test"] else -lead_in
        training = Rendered(self.seed, self.width, train, range(lead_in), start, busy=False) if train else None
        return Sequence(name, "synthetic", footage, RenderedTruth(footage, challenge["region"]), training)
