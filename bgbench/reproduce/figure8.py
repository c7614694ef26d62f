"""Figure 8(e) of Haines and Xiang: the mixture count as a video gains and loses modes."""

from itertools import pairwise

import numpy as np
import pandas as pd

from bgbench.api import create
from bgbench.report.figure import Figure
from bgbench.reproduce.result import Reproduction
from bgbench.scoring.formats import frame_to_csv
from bgbench.scoring.grid import Column, Row
from bgbench.scoring.table import Table
from bgbench.storage.outputs import OutputFolder

FRAME_RATE, SECONDS, MODES = 24, 10, (1, 2, 3, 4, 3, 2, 1)
# The paper gives neither its colours nor its noise.
_COLOURS = np.array([(190, 60, 60), (60, 170, 70), (60, 80, 200), (210, 200, 70)])
_NOISE, _SIZE = 4, (48, 64)
_AFTERMATH = 50  # seconds more of one mode, to see the others forgotten


def mixture_counts(seed: int) -> pd.DataFrame:
    """Every second shows each of the current modes for an equal time."""
    rng, model = np.random.default_rng(seed), create("dpgmm_no_post", seed=seed, frame_rate=FRAME_RATE)
    modes = np.r_[np.repeat(MODES, SECONDS * FRAME_RATE), np.ones(_AFTERMATH * FRAME_RATE, int)]
    counts = []
    for frame, count in enumerate(modes):
        colour = _COLOURS[frame % FRAME_RATE * count // FRAME_RATE]
        model.apply(rng.normal(colour, _NOISE, (*_SIZE, 3)).round().astype(np.uint8))
        counts.append(model.mixture_count().mean())
    return pd.DataFrame({"seconds": np.arange(len(modes)) / FRAME_RATE, "true_modes": modes, "mixture_count": counts})


def lags(curve: pd.DataFrame) -> dict[tuple[int, int], float]:
    """Seconds from each change in the true count until the mean count is halfway through that step."""
    found = {}
    for step, (before, after) in enumerate(pairwise(MODES), 1):
        later = curve[curve["seconds"] >= step * SECONDS]
        crossed = later[(later["mixture_count"] - (before + after) / 2) * (after - before) > 0]
        found[before, after] = crossed["seconds"].min() - step * SECONDS
    return found


def reproduce_figure8(output: OutputFolder, seed: int) -> Reproduction:
    output.claim("figure8.csv", "figure8.png")
    curve = mixture_counts(seed)
    figure = Figure(8, 3.4)
    axes = figure.subplots()
    axes.plot(curve["seconds"], curve["true_modes"], "--", color="#D55E00", label="true modes", drawstyle="steps-post")
    axes.plot(curve["seconds"], curve["mixture_count"], color="#0072B2", label="mixture count, mean over pixels")
    axes.set(xlabel="Seconds", ylabel="Components", ylim=(0, 4.5), title="Figure 8(e), on synthetic video")
    axes.legend(frameon=False)
    rows = [Row(f"{before} to {after} modes", {"lag": lag}) for (before, after), lag in lags(curve).items()]
    note = "The paper reports about 2 seconds to learn a mode, and a long time to forget one."
    table = Table(
        "Figure 8(e), on synthetic video: the mixture count's lag",
        [Column("lag", "seconds", 1)],
        rows,
        [note],
        "change",
    )
    return Reproduction(
        [table], [output.write("figure8.csv", frame_to_csv(curve)), output.write("figure8.png", figure.png())]
    )
