"""F-measures on real video, the ablation of `dpgmm_plus`, and MBGS with its own and with learned silhouettes.

Besides CDnet's highway, pedestrians and traffic, and Wallflower's WavingTrees, it takes every video of the
`folder` dataset's form in `$BGBENCH_DATA/extra` and `$BGBENCH_DATA/clips` that `OTHERS` names.
"""

from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import bgbench
from benchmarks.common import BGBENCH, THREE, command_seconds, print_table
from bgbench.datasets.registry import data_folder

OTHERS = {
    "extra/canoe": None,
    "extra/CaVignal": "180-",  # once the man has left his first place
    "clips/LightSwitch": None,
    "clips/TimeOfDay": None,
    "clips/ForegroundAperture": None,
    "clips/MovedObject": None,
}
FOUR = [*THREE, "canoe"]
SEEDED = ("dpgmm", "dpgmm_plus", "subsense", "vibe")
UNSEEDED = (
    "dpgmm_no_post",
    "dpgmm_con_com",
    "stauffer_grimson",
    "sobs",
    "kde",
    "opencv_mog2",
    "opencv_knn",
    "opencv_gsoc",
)
SWITCHES = {
    "foreground_weight": 1, "chroma_noise": 0, "texture_weight": 0, "ghost_ratio": 0, "furniture_seconds": 0,
    "restart": False, "shake_reach": 0, "trim": False,
}  # fmt: skip


def _scores(algorithms: list[Any], seeds: list[int], output: str) -> pd.DataFrame:
    """Methods by videos: the median F over seeds, or the false pixels where the truth has no foreground."""
    shared: dict[str, Any] = {"seed": seeds, "output": output}
    parts = [
        bgbench.evaluate(algorithms, "cdnet", sequences=THREE, **shared),
        bgbench.evaluate(algorithms, "wallflower", sequences=["WavingTrees"], **shared),
    ]
    for name, frames in OTHERS.items():
        if (data_folder() / name).exists():
            dataset = {"root": data_folder() / name, "frame_rate": 30}  # as the benchmarks that they come from are run
            parts.append(bgbench.evaluate(algorithms, dataset, frames=frames, **shared))
    scores = pd.concat(parts)
    scores["score"] = scores["f_measure"].fillna(scores["fp"])
    return scores.pivot_table("score", "label", "sequence", "median", sort=False)


def _print(title: str, table: pd.DataFrame) -> None:
    if set(FOUR) <= set(table):
        table = table[FOUR].assign(**{"mean of four": table[FOUR].mean(axis=1)}).join(table.drop(columns=FOUR))
    rows = (
        [f"`{label}`", *(f"{v:.3f}".lstrip("0") if 0 < v <= 1 else f"{v:.0f}" for v in row)]
        for label, row in table.iterrows()
    )
    print_table(title, ["method", *table], rows)


def _mbgs_rows(output: str) -> Iterator[list[str]]:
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
        print_table("MBGS's F on real video", headings, _mbgs_rows(output))
        _print(
            "F on real video",
            pd.concat([_scores(list(SEEDED), [0, 1, 2], output), _scores(list(UNSEEDED), [0], output)]),
        )
        variants = ["dpgmm_plus", *({"use": "dpgmm_plus", key: value} for key, value in SWITCHES.items())]
        ablation = _scores(variants, [0], output)
        _print("dpgmm_plus, with one mechanism off", ablation)

        scored = ablation.loc[:, ablation.max() <= 1]
        print("\nLeaving one video out, the best of these variants on all the others, and its F on that video:")
        for video in scored:
            choice = scored.drop(columns=video).mean(axis=1).idxmax()
            print(f"- {video}: {choice}, {scored.loc[choice, video]:.3f}")
        synthetic = bgbench.evaluate(["dpgmm", "dpgmm_plus"], "synthetic", output=output)
        _print("F on the synthetic challenges", synthetic.pivot_table("f_measure", "label", "sequence"))
