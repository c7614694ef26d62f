"""All that is foreground: how it looks, where it goes, and the shadows and reflections that go with it."""

from dataclasses import dataclass

import numpy as np

from bgbench.algorithms.net.rendering import shapes
from bgbench.algorithms.net.rendering.chance import SIZE, Chance
from bgbench.algorithms.net.rendering.compositing import relight, resample, stamp
from bgbench.algorithms.net.rendering.materials import colours, cut_out, paint, smooth_field

# Besides RGB, a canvas says how much of each pixel is foreground, and how much is foreground that no one can know of.
COVER, UNKNOWABLE, CHANNELS = 3, 4, 5
_NO_MARKS = 0.0, 0.0


def _blurred(picture: np.ndarray, spread: float) -> np.ndarray:
    reach = int(2 * spread) + 1
    taps = np.exp(-0.5 * np.square(np.arange(-reach, reach + 1) / spread), dtype=np.float32)
    return resample(resample(picture, -reach, taps / taps.sum()), -reach, taps / taps.sum())


def look_of(chance: Chance, shape: shapes.Shape, size: float, scene: np.ndarray) -> list[np.ndarray]:
    """RGBA poses of a thing `size` pixels high. Some of its colours may be those of the `scene`."""
    palette = colours(chance, shapes.PARTS, dark_share=0.33)
    if chance.happens(0.3):
        borrowed = chance.random(shapes.PARTS) < 0.6
        samples = scene.reshape(SIZE * SIZE, -1)[chance.integers(SIZE * SIZE, size=shapes.PARTS), :3]
        palette[borrowed] = (samples * np.exp(chance.normal(0, 0.15, (shapes.PARTS, 1))))[borrowed]
    if chance.happens(0.7):  # skin, hair or glass, and shoes or tyres
        palette[3:6] = np.array([(1, 0.75, 0.62), (0.35, 0.33, 0.33), (0.2, 0.2, 0.2)]) * chance.uniform(
            60, 220, (3, 1)
        )
    if chance.happens(0.7 if shape is shapes.tangle else 0.2):  # all of one stuff, or all warm in a thermal image
        palette = palette[1] * np.exp(chance.normal(0, 0.2, (shapes.PARTS, 1))).astype(np.float32)
    if chance.happens(0.12):  # vivid, and about as bright as the scene
        palette *= np.exp(chance.normal(0, 0.6, 3)).astype(np.float32)
        palette *= np.median(scene[::8, ::8, :3]) * chance.uniform(0.85, 1.15) / palette.mean(axis=1, keepdims=True)
    elif chance.happens(0.12):  # nearly black, and told from a shadow only by its sheen and its outline
        palette *= chance.uniform(12, 45) / palette[1:3].mean()
    side, grain, seed = int(np.clip(size, 4, 110)), chance.spread(0.02, 0.2), chance.integers(2**32)
    blur = chance.spread(0.4, 2) if size > 100 and chance.happens(0.5) else 0
    gleam = np.abs(smooth_field(chance, 2 * side, chance.spread(3, 14)))[..., None] ** 2
    sheen = gleam * (chance.spread(1, 14) * np.exp(chance.normal(0, 0.12, 3))).astype(np.float32)
    poses = [
        cut_out(paint(Chance(np.random.PCG64(seed)), pose, palette, grain) + sheen, pose)
        for pose in shape(chance, 2 * side)
    ]
    return [_blurred(pose, blur) for pose in poses] if blur else poses


@dataclass(frozen=True)
class Actor:
    poses: list[np.ndarray]
    pose_at: np.ndarray  # for each frame, like the rest
    placings: np.ndarray  # see `stamp`
    is_unknowable: np.ndarray  # it has been there from the start, and has not moved

    def is_near(self, time: int) -> bool:
        (a, _, x), (_, d, y) = self.placings[time]
        return max(abs(x - SIZE / 2), abs(y - SIZE / 2)) < SIZE / 2 + 2 * max(abs(a), abs(d))


def _progress(chance: Chance, frames: int, speed: float, middle: int, stops: bool, waits: bool) -> np.ndarray:
    """The distance along its way, which is zero in the frame `middle`."""
    times = np.arange(frames)
    pace = np.exp(chance.uniform(0, 0.4) * chance.wander(frames, 60))
    if stops:
        pace *= (np.maximum(middle - times, times - middle - chance.spread(20, 400)) / 8).clip(0, 1)
    if waits:
        pace *= ((times - chance.uniform(0, 0.6) * frames) / 8).clip(0, 1)
    travelled = np.cumsum(speed * pace)
    return travelled - travelled[middle]


def _actor(
    chance: Chance, frames: int, poses: list[np.ndarray], size: float, heading: float, speed: float, lens: float
) -> Actor:
    is_early = chance.happens(0.22)
    middle = 0 if is_early else int(chance.integers(frames))
    stops, waits = not is_early and chance.happens(0.3), is_early and chance.happens(0.5)
    progress = _progress(chance, frames, speed, middle, stops, waits)
    if size > 100 and chance.happens(0.5):  # it lingers before the lens
        progress = chance.uniform(30, 90) * chance.wander(frames, chance.spread(30, 200))
    bend = heading + chance.normal(0, 0.002) * progress
    restless = chance.spread(0.002, 0.04) * size * chance.happens(0.6 if len(poses) > 1 else 0.15)
    x = chance.uniform(0, SIZE) + progress * np.cos(bend) + restless * chance.wander(frames, 70)
    y = chance.uniform(0, SIZE) + size / 2 + progress * np.sin(bend) + 0.3 * restless * chance.wander(frames, 70)
    height = size * np.exp(lens * ((y - size / 2) / SIZE - 0.5).clip(-1, 1))
    lean = chance.normal(0, 0.05 if len(poses) > 1 else 0.2) + restless / size * chance.wander(frames, 50)
    width = height * chance.uniform(0.8, 1.2) * chance.sign()
    placings = np.array(
        [[width * np.cos(lean), height * np.sin(lean), x], [width * np.sin(lean), -height * np.cos(lean), y]]
    )
    moved = np.maximum.accumulate(np.hypot(x - x[0], y - y[0]))
    steps = (np.abs(progress) / size * len(poses) * 1.2).astype(int)
    return Actor(poses, steps % len(poses), placings.transpose(2, 0, 1).copy(), moved < 1.5)


def cast(chance: Chance, frames: int, scene: np.ndarray) -> list[Actor]:
    """A few passers-by, a stream of traffic, specks, or things that fill the frame."""
    kind = chance.choice(["few", "stream", "specks", "close"], p=[0.56, 0.21, 0.11, 0.12])
    sizes = {"few": (11, 140), "stream": (14, 95), "specks": (3, 12), "close": (100, 260)}[kind]
    count = int(chance.spread(*{"few": (1, 8), "stream": (5, 24), "specks": (2, 12), "close": (1, 5)}[kind]))
    shares = {"few": (6, 2.5, 1.5, 0), "stream": (3, 7, 0, 0), "specks": (3, 1, 6, 0), "close": (4, 1.5, 1, 3.5)}[kind]
    choices = shapes.figure, shapes.vehicle, shapes.lump, shapes.tangle
    usual_size, lane, lens = chance.spread(*sizes), chance.uniform(0, 7), chance.uniform(0, 0.9)
    looks = []
    for index in chance.choice(4, min(count, 5), p=np.array(shares) / 10):
        size = usual_size * np.exp(chance.normal(0, 0.25))
        looks.append((look_of(chance, choices[index], size, scene), size))
    actors, flow = [], chance.spread(1, 9)
    for index in range(count):
        poses, size = looks[index % len(looks)]
        heading = chance.uniform(0, 7) if chance.happens(0.5) else chance.integers(2) * np.pi + chance.normal(0, 0.2)
        speed = max(size, 15) * chance.spread(0.008, 0.1)
        if kind == "stream":
            heading, speed = lane + chance.normal(0, 0.05), flow * chance.uniform(0.8, 1.2)
        actors.append(_actor(chance, frames, poses, size, heading, speed, lens))
    return actors


class Stage:
    """Draws actors under one light.

    Args:
        chance: Chooses the light and the floor.
        actors: To draw.
        entry: The frame in which they come on.
    """

    def __init__(self, chance: Chance, actors: list[Actor], entry: int) -> None:
        self._actors, self._entry = actors, entry
        # Each is a matrix that follows an actor's placing, a blur, and a change of colour.
        self._shadows: list[tuple[np.ndarray, float, np.ndarray]] = []
        if chance.happens(0.45):  # the sun's, along the ground
            slant, length = chance.uniform(-1.6, 1.6), chance.spread(0.15, 1.5) * chance.sign()
            self._add_shadow(
                chance,
                [[1, slant, 0], [0, length, 0.03 - 0.2 * chance.random() * (length > 0)]],
                chance.spread(0.003, 0.025),
                chance.triangular(0.2, 0.62, 0.88),
            )
        if chance.happens(0.25):  # under a vehicle, or on a wall
            self._add_shadow(
                chance,
                [
                    [chance.uniform(0.9, 1.3), 0, chance.normal(0, chance.spread(0.08, 0.7))],
                    [0, chance.uniform(0.3, 1), chance.uniform(-0.3, 0.08)],
                ],
                chance.spread(0.003, 0.04),
                chance.triangular(0.15, 0.6, 0.88),
            )
        if chance.happens(0.55):  # of the light from all around
            self._add_shadow(
                chance,
                [[1.8, 0, chance.normal(0, 0.15)], [0, chance.uniform(0.4, 1.4), -0.25]],
                0.08,
                chance.uniform(0.1, 0.55),
            )
        self._gloss = chance.spread(0.06, 0.4) * chance.happens(0.25)
        if actors and len(actors[0].poses[0]) < 10 and chance.happens(0.7):  # a speck looks just like its shadow
            self._shadows.clear()
        self._softened: dict[tuple[int, float], np.ndarray] = {}

    def _add_shadow(self, chance: Chance, matrix: list[list[float]], blur: float, depth: float) -> None:
        passed = (1 - depth) ** (
            1 + chance.normal(0.04, 0.09) * np.array([1, 0, -1]) + chance.normal(0, 0.02, 3)
        )  # skylight is blue
        self._shadows.append((np.array([*matrix, [0, 0, 1]]), blur, passed - 1))

    def _soft(self, pose: np.ndarray, blur: float) -> np.ndarray:
        if (id(pose), blur) not in self._softened:
            step = max(int(blur * len(pose) / 1.5), 1)
            small = np.ascontiguousarray(pose[step // 2 :: step, step // 2 :: step])
            self._softened[id(pose), blur] = _blurred(small, blur * len(small))
        return self._softened[id(pose), blur]

    def draw(self, canvas: np.ndarray, time: int) -> None:
        if time < self._entry:
            return
        near = sorted((actor for actor in self._actors if actor.is_near(time)), key=lambda a: a.placings[time, 1, 2])
        shown = [(actor.poses[actor.pose_at[time]], actor.placings[time]) for actor in near]
        for matrix, blur, change in self._shadows if near else ():
            shade = np.zeros_like(canvas)
            for pose, placing in shown:
                mirror = np.diag([np.sign(placing[0, 0]), 1, 1])  # an actor that turns does not turn the sun
                stamp(shade, self._soft(pose, blur), placing @ mirror @ matrix @ mirror, 1.0, (1.0, 0.0))
            relight(canvas, np.ascontiguousarray(shade[..., COVER]), change)
        for pose, placing in shown if self._gloss else ():
            stamp(canvas, self._soft(pose, 0.025), placing * [1, -0.8, 1], self._gloss, _NO_MARKS)
        for actor, (pose, placing) in zip(near, shown, strict=True):
            stamp(canvas, pose, placing, 1.0, (1.0, float(actor.is_unknowable[time] and not self._entry)))


def add_still_thing(chance: Chance, canvas: np.ndarray, opacity: float = 1.0) -> None:
    """Something that looks like an actor and is none: a parked car, a statue, or a stain on a model."""
    size = chance.spread(10, 140 if opacity == 1 else 260)
    shape = (shapes.figure, shapes.vehicle, shapes.lump, shapes.tangle)[chance.integers(4)]
    x, y = chance.uniform(0, SIZE, 2)
    pose = look_of(chance, shape, size, canvas)[0]
    if opacity < 1 and chance.happens(0.5):
        pose = _blurred(pose, chance.spread(0.5, 4))
    stamp(canvas, pose, np.array([[size, 0, x], [0, -size, y + size / 2]]), opacity, _NO_MARKS)
