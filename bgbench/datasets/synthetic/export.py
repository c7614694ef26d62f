"""Writes the synthetic challenges to disk in SABS's layout."""

from collections.abc import Callable
from pathlib import Path

from bgbench.datasets.synthetic.challenges import Rendered, Synthetic, stage_for
from bgbench.frames.images import encode
from bgbench.storage.outputs import OutputFolder


def export_as_sabs(dataset: Synthetic, output: OutputFolder, progress: Callable[[float], None]) -> Path:
    output.claim("SABS")
    base = output.path / "SABS"
    takes: dict[Path, Rendered] = {}
    for sequence in map(dataset.open, dataset.challenges):
        for part, footage in (("Test", sequence.footage), ("Train", sequence.training)):
            if isinstance(footage, Rendered):
                takes[base / part / footage.take] = footage
    for folder in (*takes, base / "GT", base / "ShadowMasks"):
        folder.mkdir(parents=True, exist_ok=True)
        for earlier in folder.glob(f"{folder.name.removesuffix('s')}[0-9]*.png"):
            earlier.unlink()
    for done, (folder, footage) in enumerate(takes.items()):
        progress(done / (len(takes) + 1))
        for frame in footage.read(footage.numbers):
            (folder / f"{footage.take}{frame.number:04d}.png").write_bytes(encode(frame.image))
    stage = stage_for(dataset.seed, dataset.width)
    for time in {number + footage.offset for footage in takes.values() if footage.busy for number in footage.numbers}:
        (base / "GT" / f"GT{time:04d}.png").write_bytes(encode(stage.foreground(time)))
        (base / "ShadowMasks" / f"ShadowMask{time:04d}.png").write_bytes(encode(stage.foreground(time, shadows=True)))
    return base
