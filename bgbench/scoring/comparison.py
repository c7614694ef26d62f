"""Is a difference real? The spread over seeds, and a paired bootstrap and test over videos."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bgbench.errors import unknown
from bgbench.scoring.contest import Contest
from bgbench.scoring.grid import Column, Row
from bgbench.scoring.metrics import metric_named
from bgbench.scoring.standings import rank_table
from bgbench.scoring.table import Table

FEWEST_VIDEOS = 6  # with fewer, even a win on every video is chance more than one time in twenty
_RESAMPLES, _LEVEL = 10_000, 0.05


@dataclass(frozen=True)
class Difference:
    """How far the row labelled `first` scores above `second`, over the `videos` that both have."""

    first: str
    second: str
    videos: int
    estimate: float
    interval: tuple[float, float] | None  # 95%; None with too few videos
    p_value: float | None = None  # of Wilcoxon's signed-rank test, two-sided

    @property
    def holds(self) -> bool:
        """The test and the interval must agree: over few videos, a bootstrap's interval alone is too narrow."""
        if self.interval is None or self.p_value is None:
            return False
        return self.p_value < _LEVEL and not self.interval[0] <= 0 <= self.interval[1]

    @property
    def verdict(self) -> str:
        if self.interval is None:
            return f"too few videos for an interval ({self.videos}; it needs {FEWEST_VIDEOS})"
        return "holds across videos" if self.holds else "could be chance"

    def __str__(self) -> str:
        interval = f", 95% interval {self.interval[0]:+.4g} to {self.interval[1]:+.4g}" if self.interval else ""
        test = "" if self.p_value is None else f", p = {self.p_value:.2g}"
        return f"{self.first} minus {self.second}: {self.estimate:+.4g}{interval}{test}; {self.verdict}"


def paired_difference(contest: Contest, first: str, second: str, metric: str | None = None) -> Difference:
    """Over the videos that both have, each with the weight that the protocol's average gives it.

    Args:
        contest: The scores.
        first: The label of one row.
        second: That of the row to take from it.
        metric: In place of the contest's own.
    """
    videos = contest.finished_by_video(metric)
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
    difference = Difference(first, second, count, float(overall(np.arange(count))), None)
    if count < FEWEST_VIDEOS:
        return difference
    from scipy.stats import wilcoxon  # late, since it is slow to import

    return replace(difference, interval=(low, high), p_value=float(wilcoxon(gaps).pvalue) if gaps.any() else 1.0)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Each p-value, corrected for there being several."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def significance_table(contest: Contest, method: str | None = None) -> Table:
    """How far `method`, by default the best, lies above each of the others, and whether that could be chance."""
    standings = rank_table(contest).rows
    labels = [row.label for row in standings]
    method = method or next((row.label for row in standings if row.ranked), labels[0])
    differences = [paired_difference(contest, method, other) for other in labels if other != method]
    tested = {each.second: each.p_value for each in differences if each.p_value is not None}
    corrected, rows = dict(zip(tested, holm(np.array(list(tested.values()))), strict=True)), []
    for each in differences:
        row = Row(each.second, {"videos": each.videos}, words={"verdict": "too few videos"})
        rows.append(row)
        if each.videos:
            row.values["difference"] = each.estimate
        if each.interval and each.p_value is not None:
            row.values |= {
                "low": each.interval[0],
                "high": each.interval[1],
                "p": each.p_value,
                "holm": corrected[each.second],
            }
            row.words |= {key: "<.0001" for key in ("p", "holm") if row.values[key] < 1e-4}
            row.words["verdict"] = "holds" if replace(each, p_value=row.values["holm"]).holds else "could be chance"
    columns = [
        Column("videos", "videos", 0, meaning="Those that both methods have"),
        Column("difference", "difference", contest.decimals, signed=True, meaning=f"{method} minus this row"),
        Column("low", "95% from", contest.decimals, signed=True, meaning="A paired bootstrap's interval, over videos"),
        Column("high", "95% to", contest.decimals, signed=True, meaning="That interval's other end"),
        Column("p", "p", 4, meaning="Of Wilcoxon's signed-rank test, two-sided, in which each video counts alike"),
        Column("holm", "p (Holm)", 4, meaning="Corrected for the number of rows that were tested"),
        Column("verdict", "verdict", 0, meaning="It holds if that is under .05 and the interval leaves out zero"),
    ]
    note = f"A paired bootstrap over videos, and Wilcoxon's signed-rank test. They need {FEWEST_VIDEOS} videos or more."
    return Table(
        f"{contest.name}: {metric_named(contest.metric).title} of {method} minus the others", columns, rows, [note]
    )


def seed_table(contest: Contest) -> Table:
    """The spread of the overall score, for each method over the videos on which it has several seeds."""
    rows, done = [], contest.scores[contest.scores["tp"].notna()]
    for label, own in done[done.duplicated(["label", "category", "sequence"], keep=False)].groupby("label"):
        part = replace(contest, scores=own)
        runs = [replace(contest, scores=of_seed) for _, of_seed in own.groupby("seed")]
        overall = pd.Series([run.overall(run.by_video()).item() for run in runs if run.videos == part.videos])
        if len(overall) > 1:
            rows.append(Row(label, {"videos": len(part.videos), **overall.agg(["count", "mean", "std", "min", "max"])}))
    columns = [
        Column("videos", "videos", 0, meaning="Those on which it has several seeds"),
        Column("count", "seeds", 0, meaning="Those that it has on all of them"),
    ]
    headings = {"mean": "mean", "std": "standard deviation", "min": "lowest", "max": "highest"}
    columns += [
        Column(key, text, 4, meaning="Of each seed's overall score on those videos") for key, text in headings.items()
    ]
    return Table(f"{contest.name}: spread over seeds", columns, rows)
