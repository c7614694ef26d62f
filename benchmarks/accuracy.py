"""F-measures on real video, and the ablation of `dpgmm_plus`.

Besides CDnet's highway, pedestrians and traffic, and Wallflower's WavingTrees, it takes every video of the
`folder` dataset's form in `$BGBENCH_DATA/extra` and `$BGBENCH_DATA/clips` that `OTHERS` names.
"""

from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import bgbench
from benchmarks.common import THREE, print_table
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
    "restart": False, "shake_reach": 0, "fill_holes": False, "trim": False,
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
            parts.append(bgbench.evaluate(algorithms, "folder", root=data_folder() / name, frames=frames, **shared))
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


def main() -> None:
    with TemporaryDirectory() as output:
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
