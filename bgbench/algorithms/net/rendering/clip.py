"""A whole clip."""

from collections.abc import Iterator

import numpy as np

from bgbench import labels
from bgbench.algorithms.net.rendering import actors, scenery
from bgbench.algorithms.net.rendering.camera import Camera
from bgbench.algorithms.net.rendering.chance import SIZE, Chance


def render(chance: Chance, frames: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields each frame with its truth, in the levels of `bgbench.labels`."""
    scene = np.zeros((SIZE, SIZE, actors.CHANNELS), np.float32)
    materials = scenery.layout(chance)
    scene[..., :3] = scenery.backdrop(chance, materials)
    for _ in range(chance.integers(4)):
        actors.add_still_thing(chance, scene)
    effects = [scenery.water(chance, frames, scene)] if chance.happens(0.15) else []
    moving = (scenery.foliage, 0.2), (scenery.cloud, 0.15)
    effects += [make(chance, frames) for make, share in moving if chance.happens(share)]
    if chance.happens(0.15):
        effects.append(scenery.daylight(chance, frames, materials))
    entry = frames // 5 * chance.happens(0.5)  # most real video has shown its empty scene by the time it matters
    effects.append(actors.Stage(chance, actors.cast(chance, frames, scene), entry).draw)
    if chance.happens(0.25):
        effects.append(scenery.occluders(chance))
    effects += [
        make(chance, frames) for make, share in ((scenery.foliage, 0.06), (scenery.lamp, 0.25)) if chance.happens(share)
    ]
    camera = Camera(chance, frames)
    for time in range(frames):
        canvas = scene.copy()
        for effect in effects:
            effect(canvas, time)
        frame, seen = camera.shoot(canvas, time)
        truth = (seen[..., actors.COVER] > 0.4) * np.uint8(labels.FOREGROUND)
        truth[seen[..., actors.UNKNOWABLE] > 0.2] = labels.UNKNOWN
        yield frame, truth
