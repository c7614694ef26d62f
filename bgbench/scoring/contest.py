"""Which scores may be ranked together: those on one dataset, and on the same frames of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from bgbench.protocol import Protocol
from bgbench.scoring.grid import Row
from bgbench.scoring.metrics import metric_named
from bgbench.scoring.ranking import by_category, by_video
from bgbench.settings.parameters import spelt_out
from bgbench.settings.words import counted, natural_key


@dataclass(frozen=True)
class Contest:
    """Comparable scores: one dataset, and the same frames. A row without counts is a unit that failed."""

    name: str
    protocol: Protocol
    scores: pd.DataFrame
    chosen_metric: str | None = None  # in place of the protocol's

    @property
    def metric(self) -> str:
        return self.chosen_metric or self.protocol.metric

    @property
    def decimals(self) -> int:
        if self.metric == self.protocol.metric:
            return self.protocol.decimals
        return 0 if self.metric == "errors" else 4

    def ranked_by(self, metric: str | None) -> "Contest":
        """None leaves it as it is."""
        metric_named(metric or self.metric)
        return replace(self, chosen_metric=metric or self.chosen_metric)

    @cached_property
    def videos(self) -> list[tuple[str, str]]:
        """(category, sequence), in the benchmark's own order."""
        present = set(zip(self.scores["category"], self.scores["sequence"], strict=True))
        listed = [(category, video) for category, videos in self.protocol.videos.items() for video in videos]
        others = sorted(present.difference(listed), key=lambda video: (*map(natural_key, video), video))
        return [video for video in listed if video in present] + others

    @property
    def _listed(self) -> set[str]:
        return {video for videos in self.protocol.videos.values() for video in videos}

    @property
    def coverage(self) -> str:
        """How much of the benchmark it has, in words."""
        if self.is_complete:
            return counted(len(self.videos), "video")
        listed, present = self._listed, {video for _, video in self.videos}
        others = f", and {len(present - listed)} of your own" if present - listed else ""
        return f"{len(present & listed)} of {len(listed)} videos{others}"

    @property
    def is_complete(self) -> bool:
        """Whether it has all of the benchmark's videos, and no others."""
        return not self._listed or self._listed == {video for _, video in self.videos}

    def finished(self) -> pd.DataFrame:
        """Methods by videos: whether there is a result, and no seed has failed."""
        table = self.scores["tp"].notna().groupby(self._cells()).all().unstack([1, 2], fill_value=False)
        return table.reindex(index=self.scores["label"].unique(), columns=self._columns(), fill_value=False)

    def rows(self) -> dict[str, Row]:
        """An empty row for each method, with its marks."""
        found: dict[str, Row] = {}
        marks = self.scores[["label", "supervision", "looks_ahead", "outdated"]].drop_duplicates()
        for label, supervision, looks_ahead, outdated in marks.itertuples(index=False):
            row = found.setdefault(label, Row(label, {}, supervision=supervision, looks_ahead=None))
            row.looks_ahead = row.looks_ahead if pd.isna(looks_ahead) else bool(row.looks_ahead or looks_ahead)
            if supervision == "same videos":  # on any one video, which is enough to flatter the row
                row.supervision = supervision
            row.outdated |= bool(outdated)
            row.ranked = not row.outdated
        for label, defaults in self.swept_defaults().items():
            found[label].defaults = spelt_out(defaults)
        return found

    def swept_defaults(self) -> dict[str, dict[str, Any]]:
        """For each row that changes no setting, its values of those that other rows of its algorithm change."""
        names, found = list(self.scores), {}
        parameters = names[names.index("seed") + 1 : names.index("tp")]  # where `scores_of` puts them
        for algorithm, rows in self.scores.drop_duplicates("label").groupby("algorithm"):
            if len(rows) > 1 and (default := rows[rows["label"] == algorithm].to_dict("records")):
                swept = (name for name in parameters if rows[name].dropna().map(repr).nunique() > 1)
                values = {name.removeprefix("algorithm."): default[0][name] for name in swept}
                found[algorithm] = {
                    name: value for name, value in values.items() if value == value and value is not None
                }
        return found

    def on_the_same_videos(self, label: str) -> list[str]:
        """The methods that have finished just the videos that `label` has."""
        finished = self.finished()
        return finished.index[(finished == finished.loc[label]).all(axis=1)].tolist()

    def per_video(self, chosen: pd.Series) -> pd.DataFrame:
        """Methods by videos: for how many of the `scores` `chosen` is true."""
        totals = chosen.groupby(self._cells()).sum()
        return totals.unstack([1, 2], fill_value=0).reindex(columns=self._columns(), fill_value=0)

    def by_video(self, metric: str | None = None) -> pd.DataFrame:
        """Methods by videos: the mean over seeds of `metric`, by default the contest's own."""
        return by_video(self.scores, metric or self.metric).reindex(columns=self._columns())

    def finished_by_video(self, metric: str | None = None) -> pd.DataFrame:
        """As `by_video`, with a gap wherever a seed has failed."""
        return self.by_video(metric).where(self.finished())

    def overall(self, videos: pd.DataFrame, metric: str | None = None) -> pd.Series:
        """The protocol's one number for each row of a table like `by_video`'s."""
        columns = by_category(videos) if self.protocol.columns == "category" else videos
        return columns.sum(axis=1, min_count=1) if self.sums(metric) else columns.mean(axis=1)

    def sums(self, metric: str | None) -> bool:
        """Whether the overall score is a total, and not a mean."""
        return self.protocol.overall == "total" and (metric or self.metric) == self.protocol.metric

    def _cells(self) -> list[pd.Series]:
        return [self.scores[name] for name in ("label", "category", "sequence")]

    def _columns(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_tuples(self.videos, names=["category", "sequence"])


@dataclass
class _Field:
    """Scores that can be ranked together, while they are being gathered."""

    selections: list[str]
    truths: dict[tuple[str, str], Any]  # by video: the frames, and the truth's totals
    rows: list[pd.DataFrame]

    def admits(self, selection: str, truths: dict[tuple[str, str], Any]) -> bool:
        """Requests that are written differently can still come to the same frames."""
        shared = self.truths.keys() & truths.keys()
        is_related = selection in self.selections or (bool(shared) and bool(selection) and bool(self.selections[0]))
        return is_related and all(self.truths[video] == truths[video] for video in shared)


def contest_name(dataset: str, variant: str, selection: str) -> str:
    """From those columns of `scores.csv`."""
    name = f"{dataset} {variant}".strip()
    return f"{name}, frames {selection}" if selection else name


def contests(scores: pd.DataFrame, protocols: dict[str, Protocol]) -> Iterator[Contest]:
    """Part scores into those that may be ranked together.

    Args:
        scores: Rows of `scores.csv`.
        protocols: By the dataset's name.
    """
    for (dataset, variant), rows in scores.groupby(["dataset", "variant"], sort=False):
        fields: list[_Field] = []
        # Format 1 did not know its data by content, so only the totals can show that the truth has changed since.
        for (selection, _), part in rows.groupby(["selection", -rows["format"]]):
            done = part[part["tp"].notna()]
            totals = zip(done["frames"], done["tp"] + done["fn"], done["fp"] + done["tn"], strict=True)
            truths = dict(zip(zip(done["category"], done["sequence"], strict=True), totals, strict=True))
            home = next((field for field in fields if field.admits(selection, truths)), None)
            if home is None:
                fields.append(home := _Field([], {}, []))
            home.selections.append(selection)
            home.truths |= truths
            home.rows.append(part)
        names: set[str] = set()
        for field in fields:
            name = contest_name(dataset, variant, field.selections[0])
            if name in names:
                name += ", on earlier truth"
            names.add(name)
            unique = pd.concat(field.rows).drop_duplicates(["label", "category", "sequence", "seed"]).sort_index()
            yield Contest(name, protocols.get(dataset, Protocol()), unique)
