"""Averages and ranks, over tables with one row a method."""

import pandas as pd

from bgbench.scoring.metrics import CDNET_SEVEN, metric_named


def dense_ranks(scores: pd.Series, decimals: int, lower_is_better: bool = False) -> pd.Series:
    """The paper's ranks: scores that print alike share a rank, and no rank is skipped."""
    printed = scores.map(lambda score: float(f"{score:.{decimals}f}"))
    return printed.rank(method="dense", ascending=lower_is_better)


def by_video(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Methods by (category, sequence), averaged over seeds."""
    values = scores[metric]
    if metric in ("precision", "mcc"):  # missing everything must not be a way out of a mean
        values = values.mask(values.isna() & (scores["tp"] + scores["fn"] > 0), 0.0)
    return values.groupby([scores["label"], scores["category"], scores["sequence"]]).mean().unstack([1, 2])


def by_category(videos: pd.DataFrame) -> pd.DataFrame:
    return videos.T.groupby(level="category", sort=False).mean().T


def cdnet_ranking(scores: pd.DataFrame) -> pd.DataFrame:
    """The seven metrics over all categories, and the site's two orders, for methods on the same videos.

    `rank` is the mean of a method's ranks on the seven overall metrics. `category_rank` is the mean of its
    positions when each category is ordered in that way.
    """
    categories = {name: by_category(by_video(scores, name)) for name in (*CDNET_SEVEN, "shadow_fpr", "mcc")}

    def mean_rank(metrics: pd.DataFrame) -> pd.Series:
        ranks = [metrics[m].rank(method="min", ascending=metric_named(m).lower_is_better) for m in CDNET_SEVEN]
        return pd.concat(ranks, axis=1).mean(axis=1)

    overall = pd.DataFrame({name: table.mean(axis=1) for name, table in categories.items()})
    positions = [
        mean_rank(pd.DataFrame({name: table[category] for name, table in categories.items()})).rank(method="min")
        for category in categories["recall"]
    ]
    overall["rank"] = mean_rank(overall)
    overall["category_rank"] = pd.concat(positions, axis=1).mean(axis=1)
    return overall.sort_values(["category_rank", "rank"], kind="stable")
