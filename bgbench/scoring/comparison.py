"""Is a difference real? The spread over seeds, and a paired bootstrap over videos."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bgbench.errors import unknown
from bgbench.scoring.standings import Contest

FEWEST_VIDEOS = 6  # with fewer, even a win on every video is chance more than one time in twenty
_RESAMPLES = 10_000


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    videos: int
    estimate: float
    interval: tuple[float, float] | None  # 95%; None with too few videos

    @property
    def verdict(self) -> str:
        if self.interval is None:
            return f"too few videos for an interval ({self.videos}; it needs {FEWEST_VIDEOS})"
        return "could be chance" if self.interval[0] <= 0 <= self.interval[1] else "holds across videos"

    def __str__(self) -> str:
        interval = f", 95% interval {self.interval[0]:+.4g} to {self.interval[1]:+.4g}" if self.interval else ""
        return f"{self.first} minus {self.second}: {self.estimate:+.4g}{interval}; {self.verdict}"


def paired_difference(contest: Contest, first: str, second: str, metric: str | None = None) -> Difference:
    """Over the videos that both have, each with the weight that the protocol's average gives it."""
    videos = contest.by_video(metric)
    for label in (first, second):
        if label not in videos.index:
            raise unknown("method", label, videos.index)
    gaps = (videos.loc[first] - videos.loc[second]).dropna()
    count = len(gaps)
    if not count:
        return Difference(first, second, 0, np.nan, None)
    by_category = contest.protocol.columns == "category"
    weights = 1 / gaps.groupby(level="category").transform("size").to_numpy() if by_category else np.ones(count)

    def overall(picks: np.ndarray) -> np.ndarray:
        mean = np.average(gaps.to_numpy()[picks], axis=-1, weights=weights[picks])
        return mean * count if contest.sums(metric) else mean

    resampled = overall(np.random.default_rng(0).integers(count, size=(_RESAMPLES, count)))
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Difference(
        first, second, count, float(overall(np.arange(count))), (low, high) if count >= FEWEST_VIDEOS else None
    )


def seed_spread(contest: Contest, metric: str | None = None) -> pd.DataFrame:
    """The overall score of each method that has several seeds on every video: count, mean, std, min and max."""
    overall = {}
    for seed, rows in contest.scores.groupby("seed"):
        one = Contest(contest.name, contest.protocol, rows)
        if one.videos == contest.videos:
            overall[seed] = one.overall(one.by_video(metric), metric)[one.finished().all(axis=1)]
    spread = (
        pd.DataFrame(overall, dtype=float).agg(["count", "mean", "std", "min", "max"], axis=1)
        if overall
        else pd.DataFrame({"count": []})
    )
    return spread[spread["count"] > 1]
