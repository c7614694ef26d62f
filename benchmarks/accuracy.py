"""F-measures on real video: our methods, their ablation and their robustness, and the rivals.

It needs these in `$BGBENCH_DATA`: three videos of `cdnet`, three of `sbi`, and the folders of `SIXTEEN`.
"""

from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

import bgbench
from benchmarks.common import THREE, print_table
from bgbench.datasets.registry import data_folder, resolve_dataset
from bgbench.datasets.sequence import Sequence
from bgbench.scoring.metrics import f_measure

SIXTEEN: list[dict[str, Any]] = [
    {"use": "cdnet", "sequences": THREE},
    {"root": data_folder() / "extra" / "canoe"},
    {"root": data_folder() / "wider", "first_frame": 0},
    {"use": "sbi", "sequences": ["Board", "CAVIAR2", "Foliage"]},
    {"root": data_folder() / "extra" / "CaVignal"},
]
FIVE = [*SIXTEEN[:2], SIXTEEN[2] | {"sequences": ["office"]}]
WALLFLOWER = [{"use": "wallflower", "sequences": ["WavingTrees"]}, {"root": data_folder() / "clips", "frame_rate": 30}]
LEADERS = ["dpgmm_net", "dpgmm_plus", "subsense", "dpgmm"]
RIVALS = [
    *("dpgmm_con_com", "dpgmm_no_post", "pawcs", "pbas", "sc_sobs", "sobs", "vibe", "kde", "prost", "li"),
    *("stauffer_grimson", "opencv_gsoc", "opencv_knn", "opencv_mog2", "opencv_cnt"),
]
SWITCHES = {
    "foreground_weight": 1, "chroma_noise": 0, "texture_weight": 0, "unrest_weight": 0, "ghost_ratio": 0,
    "trust_first_frame": False, "restart": False, "shake_reach": 0, "trim": False, "certainty": 0,
}  # fmt: skip
Change = Callable[[np.ndarray], np.ndarray]
# What becomes of a frame and of its truth, and how many frames are skipped.
FORMS: dict[str, tuple[Change, Change, int]] = {
    "as it is": (np.asarray, np.asarray, 0),
    "mirrored": (np.fliplr, np.fliplr, 0),
    "halved": (lambda frame: np.asarray(Image.fromarray(frame).reduce(2)), lambda truth: truth[::2, ::2], 0),
    "grey": (lambda frame: np.asarray(Image.fromarray(frame).convert("L")), np.asarray, 0),
    "100 frames late": (np.asarray, np.asarray, 100),
}


def scores(algorithms: list[Any], datasets: list[dict[str, Any]], output: str) -> pd.DataFrame:
    """Methods by videos: F, or the false pixels where the truth has no foreground."""
    found = bgbench.evaluate(algorithms, datasets, output=output)
    found["score"] = found["f_measure"].fillna(found["fp"])
    return found.pivot_table("score", "label", "sequence")


def show(title: str, table: pd.DataFrame) -> None:
    def text(value: Any) -> str:
        if isinstance(value, str):
            return value
        return f"{value:.3f}".replace("0.", ".") if abs(value) <= 1 and value else f"{value:.0f}"

    print_table(title, ["", *table], ([label, *map(text, row)] for label, row in table.iterrows()))


def sixteen(output: str) -> None:
    table = scores(LEADERS, SIXTEEN, output).loc[LEADERS].T
    summary = {"mean": table.mean(), "worst against subsense": table.sub(table["subsense"], axis=0).min()}
    show("F on the sixteen videos", pd.concat([table, pd.DataFrame(summary).T]))
    show("F on Wallflower", scores(LEADERS, WALLFLOWER, output))
    show("F with two passes", scores(["two_pass"], SIXTEEN[3:], output))


def rivals(output: str) -> None:
    table = scores(RIVALS, FIVE, output)[[*THREE, "canoe", "office"]]
    show("F of the other methods", table.assign(mean=table.mean(axis=1)).sort_values("mean", ascending=False))


def single_settings(output: str) -> None:
    """Figures that the manual gives as the reason for a default, or as the worth of a step."""
    paper = {"use": "kde", "min_sigma": 0.5, "darkest_shadow": 0.7}
    show("kde with its authors' values", scores([paper], FIVE, output))
    other_way = [{"use": "dpgmm", "rest_frames": 1}, {"use": "dpgmm_plus", "rest_frames": 8}]
    show("dpgmm without resting, and dpgmm_plus with it", scores(other_way, SIXTEEN + WALLFLOWER, output).T)
    highway, split = SIXTEEN[2] | {"sequences": ["HighwayI"]}, {"use": "frames", "train": 12}
    adapted = bgbench.evaluate("dpgmm_net", [highway], split=split)["f_measure"].item()
    print(f"\nAfter learning from 12 frames of HighwayI, dpgmm_net has F = {adapted:.3f} on the others.")


def ablation(output: str) -> None:
    table = scores(
        ["dpgmm_plus", *({"use": "dpgmm_plus", key: value} for key, value in SWITCHES.items())], SIXTEEN, output
    )
    gaps = table - table.loc["dpgmm_plus"]
    summary = {"mean": table.mean(axis=1), "loses most on": gaps.idxmin(axis=1), "by": gaps.min(axis=1)}
    show("dpgmm_plus, with one mechanism off", pd.DataFrame(summary | {"gains at most": gaps.max(axis=1)}))


def _in_every_form(algorithm: str, sequence: Sequence) -> dict[str, float]:
    models = {form: bgbench.create(algorithm, frame_rate=sequence.frame_rate) for form in FORMS}
    totals, intake = {form: np.zeros(3) for form in FORMS}, sequence.intake()
    shown = [number for number in sequence.footage.numbers if number <= sequence.truth.numbers[-1]]
    for index, (number, image, origin) in enumerate(sequence.footage.read(shown)):
        frame = intake(image, origin)
        truth = sequence.truth.read(number) if number in sequence.truth.numbers else None
        for form, (of_frame, of_truth, skipped) in FORMS.items():
            if index >= skipped:
                mask = models[form].apply(of_frame(frame))
                if truth is not None:
                    wanted, unwanted = of_truth(truth) == 255, of_truth(truth) <= 50
                    totals[form] += [
                        np.count_nonzero(part) for part in (mask & wanted, mask & unwanted, ~mask & wanted)
                    ]
    return {form: float(f_measure(*counts)) for form, counts in totals.items()}


def robustness(algorithms: list[str]) -> None:
    sources = [resolve_dataset(d.get("use", "folder"), {k: v for k, v in d.items() if k != "use"}) for d in SIXTEEN]
    sequences = [source.open(name) for source in sources for name in source.present()]
    rows = {}
    for algorithm in algorithms:
        table = pd.DataFrame({sequence.name: _in_every_form(algorithm, sequence) for sequence in sequences})
        for form, row in table.iterrows():
            falls = (table.iloc[0] - row).loc[lambda fall: fall > 0.15]
            rows[f"{algorithm}, {form}"] = row.mean(), ", ".join(f"{video} {fall:.2f}" for video, fall in falls.items())
    show("The sixteen videos in other forms", pd.DataFrame(rows, ["mean F", "falls by over .15"]).T)


def main() -> None:
    with TemporaryDirectory() as output:
        for part in (sixteen, rivals, single_settings, ablation):
            part(output)
    robustness(LEADERS[:3])
