"""MBGS under occlusion, over eight seeds, and on real video with its own and with learned silhouettes."""

from collections.abc import Iterator
from statistics import mean
from tempfile import TemporaryDirectory

import bgbench
from benchmarks.common import BGBENCH, command_seconds, print_table
from bgbench.datasets.registry import data_folder
from bgbench.datasets.synthetic.walks import experiments
from bgbench.reproduce.mbgs import measure

OCCLUDED = ("trees", "legs largely hidden", "legs wholly hidden", "passing car")


def occlusion_rows() -> Iterator[list[str]]:
    for scene in OCCLUDED:
        right = [measure(experiments(seed)[scene], seed)[0]["right"] for seed in range(8)]
        yield [scene, *(f"{summary(right):.0f}" for summary in (mean, min, max))]


def real_rows(output: str) -> Iterator[list[str]]:
    """Scored throughout and on a second half, for which it also learns silhouettes from the first."""
    for name, whole, half in (("cdnet/baseline/pedestrians", "300-", 551), ("extra/CaVignal", "180-", 219)):
        root = data_folder() / name
        if not root.exists():
            continue
        command_seconds(*BGBENCH, "learn-silhouettes", root, f"frames=0-{half - 1}", f"output={output}/shapes")
        learned = {"silhouettes": f"{output}/shapes/silhouettes.npz"}
        for frames, shapes in ((whole, {}), (f"{half}-", {}), (f"{half}-", learned)):
            outputs = [{"use": "mbgs", "mask": mask, **shapes} for mask in ("silhouette", "evidence")]
            scores = (
                bgbench.evaluate(each, "folder", root=root, frames=frames)["f_measure"].item() for each in outputs
            )
            source = f"learned from the frames before {half}" if shapes else "default"
            yield [root.name, frames, source, *(f"{f:.3f}".lstrip("0") for f in scores)]


def main() -> None:
    with TemporaryDirectory() as output:
        headings = ["video", "frames", "silhouettes", "`mask=silhouette`", "`mask=evidence`"]
        print_table("MBGS's F on real video", headings, real_rows(output))
    print_table("The right silhouette (%), over eight seeds", ["scene", "mean", "lowest", "highest"], occlusion_rows())
