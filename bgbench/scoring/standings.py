"""The standings: rank tables from scores. Rows meet in a table only if they were scored on the same frames."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from bgbench.protocol import Protocol
from bgbench.scoring.grid import FAILED, Column, Row
from bgbench.scoring.metrics import CDNET_SEVEN, metric_named
from bgbench.scoring.ranking import by_category, by_video, cdnet_ranking
from bgbench.scoring.table import Table
from bgbench.settings.parameters import spelt_out

OVERALL = "mean"
SPEED = "fps"


def _natural(names: tuple[str, ...]) -> list[list[Any]]:
    """So that clip2 comes before clip10."""
    return [[int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d{1,18})", name))] for name in names]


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
        return self.protocol.decimals if self.metric == self.protocol.metric else 0 if self.metric == "errors" else 4

    def ranked_by(self, metric: str | None) -> "Contest":
        """None leaves it as it is."""
        metric_named(metric or self.metric)
        return replace(self, chosen_metric=metric or self.chosen_metric)

    @cached_property
    def videos(self) -> list[tuple[str, str]]:
        """(category, sequence), in the benchmark's own order."""
        present = set(zip(self.scores["category"], self.scores["sequence"], strict=True))
        listed = [(category, video) for category, videos in self.protocol.videos.items() for video in videos]
        return [video for video in listed if video in present] + sorted(present.difference(listed), key=_natural)

    @property
    def coverage(self) -> str:
        listed = {video for videos in self.protocol.videos.values() for video in videos}
        present = {video for _, video in self.videos}
        if listed and listed != present:
            others = f", and {len(present - listed)} of your own" if present - listed else ""
            return f"{len(present & listed)} of {len(listed)} videos{others}"
        return f"{len(present)} video{'s' * (len(present) != 1)}"

    @property
    def is_complete(self) -> bool:
        """Whether it has all of the benchmark's videos, and no others."""
        listed = {video for videos in self.protocol.videos.values() for video in videos}
        return not listed or listed == {video for _, video in self.videos}

    def finished(self) -> pd.DataFrame:
        """Methods by videos: whether there is a result, and no seed has failed."""
        sound = (
            self.scores["tp"].notna().groupby([self.scores[name] for name in ("label", "category", "sequence")]).all()
        )
        table = sound.unstack([1, 2], fill_value=False)
        return table.reindex(index=self.scores["label"].unique(), columns=self._columns(), fill_value=False)

    def rows(self) -> dict[str, Row]:
        """An empty row for each method, with its marks."""
        found: dict[str, Row] = {}
        marks = self.scores[["label", "supervision", "looks_ahead", "outdated"]].drop_duplicates()
        for label, supervision, looks_ahead, outdated in marks.itertuples(index=False):
            row = found.setdefault(label, Row(label, {}, supervision=supervision, looks_ahead=None))
            row.looks_ahead = row.looks_ahead if pd.isna(looks_ahead) else bool(row.looks_ahead or looks_ahead)
            row.outdated |= bool(outdated)
            row.ranked = not row.outdated
        for label, defaults in self.swept_defaults().items():
            found[label].defaults = spelt_out(defaults)
        return found

    def swept_defaults(self) -> dict[str, dict[str, Any]]:
        """For each row that changes no setting, its values of those that other rows of its algorithm change."""
        names = list(self.scores)
        parameters, found = names[names.index("seed") + 1 : names.index("tp")], {}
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

    def per_video(self, counted: pd.Series) -> pd.DataFrame:
        """Methods by videos: how many of the `scores` are `counted`."""
        totals = counted.groupby([self.scores[name] for name in ("label", "category", "sequence")]).sum()
        return totals.unstack([1, 2], fill_value=0).reindex(columns=self._columns(), fill_value=0)

    def by_video(self, metric: str | None = None) -> pd.DataFrame:
        return by_video(self.scores, metric or self.metric).reindex(columns=self._columns())

    def finished_by_video(self, metric: str | None = None) -> pd.DataFrame:
        """As `by_video`, with a gap wherever a seed has failed."""
        return self.by_video(metric).where(self.finished())

    def overall(self, videos: pd.DataFrame, metric: str | None = None) -> pd.Series:
        """The protocol's one number for each row of a table like `by_video`'s."""
        columns = by_category(videos) if self.protocol.columns == "category" else videos
        return columns.sum(axis=1, min_count=1) if self.sums(metric) else columns.mean(axis=1)

    def sums(self, metric: str | None) -> bool:
        return self.protocol.overall == "total" and (metric or self.metric) == self.protocol.metric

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


def contests(scores: pd.DataFrame, protocols: dict[str, Protocol]) -> Iterator[Contest]:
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
            name = f"{dataset} {variant}".strip() + (f", frames {field.selections[0]}" if field.selections[0] else "")
            names.add(name := f"{name}, on earlier truth" if name in names else name)
            unique = pd.concat(field.rows).drop_duplicates(["label", "category", "sequence", "seed"]).sort_index()
            yield Contest(name, protocols.get(dataset, Protocol()), unique)


def _score_columns(contest: Contest, per_video: bool) -> list[Column]:
    """One for each category, or for each video."""
    protocol, lower_is_better, columns = contest.protocol, metric_named(contest.metric).lower_is_better, []
    names = [name for _, name in contest.videos]
    groups: dict[str, list[tuple[str, str]]] = {}
    for video in contest.videos:
        key = video[0] if not per_video else video[1] if len(set(names)) == len(names) else "/".join(video)
        groups.setdefault(key, []).append(video)
    for name, videos in groups.items():
        key = f"{name} ({'video' if per_video else 'category'})" if name in (OVERALL, SPEED, "total") else name
        present = {video for _, video in videos}
        listed = present if per_video else set(protocol.videos.get(name, present))
        heading = protocol.abbreviations.get(key, key) if present == listed else f"{key} {len(present)}/{len(listed)}"
        meaning = name if per_video else f"The mean of {', '.join(video for _, video in videos)}"
        columns.append(
            Column(
                key,
                heading,
                contest.decimals,
                lower_is_better,
                present == listed,
                meaning=meaning,
                videos=tuple(videos),
            )
        )
    return columns


def rank_table(contest: Contest, metric: str | None = None, per_video: bool = False) -> Table:
    """The paper's style: a rank beside each score, and rows in order of the overall score."""
    contest = contest.ranked_by(metric)
    protocol, kind, scores = contest.protocol, metric_named(contest.metric), contest.scores
    per_video |= protocol.columns != "category"
    columns, videos = _score_columns(contest, per_video), contest.by_video()
    keys = [column.key for column in columns]
    cells = (videos if per_video else by_category(videos)).set_axis(keys, axis=1).to_dict("index")
    seeds, failures = (contest.per_video(rows).to_dict("index") for rows in (scores["tp"].notna(), scores["tp"].isna()))
    overall, speed, rows = contest.overall(videos), scores.groupby("label")["fps"].mean().dropna(), contest.rows()
    for label, row in rows.items():
        for key, group in [*((column.key, column.videos) for column in columns), (OVERALL, tuple(contest.videos))]:
            counts = [seeds[label][video] for video in group]
            if any(failures[label][video] for video in group):
                row.words |= {key: FAILED} if key != OVERALL else {}
            elif all(counts):
                row.values[key] = overall[label] if key == OVERALL else cells[label][key]
                row.seeds[key] = min(counts), max(counts)
        if OVERALL in row.values and label in speed:
            row.values[SPEED] = speed[label]
    heading, parts = (
        "total" if contest.sums(None) else "mean",
        "categories" if protocol.columns == "category" else "videos",
    )
    meaning = f"The {heading} over the {parts}, by which the rows are ordered"
    columns.append(
        Column(OVERALL, heading, contest.decimals, kind.lower_is_better, contest.is_complete, meaning=meaning)
    )
    if len(speed):
        columns.append(
            Column(
                SPEED,
                SPEED,
                0,
                False,
                shows_ranks=False,
                meaning="Frames a second of the method alone, without decoding",
            )
        )
    notes = [protocol.note] if protocol.note else []
    if any(row.outdated for row in rows.values()):
        notes.append("A row whose files have changed has no rank. Run it again.")
    return in_order(Table(f"{contest.name}: {kind.title}, {contest.coverage}", columns, list(rows.values()), notes))


def in_order(table: Table) -> Table:
    """Best overall score first; rows without one last."""
    sign = 1 if any(c.lower_is_better for c in table.columns if c.key == OVERALL) else -1

    def place(row: Row) -> float:
        score = row.values.get(OVERALL, math.nan)
        return math.inf if math.isnan(score) else sign * score

    return replace(table, rows=sorted(table.rows, key=place))


def cdnet_table(contest: Contest) -> Table | None:
    """changedetection.net's style, for the methods that have every video."""
    marked = contest.rows()
    complete = contest.finished().all(axis=1)
    complete[[label for label, row in marked.items() if not row.ranked]] = False
    if not complete.any():
        return None
    ranking = cdnet_ranking(contest.scores[contest.scores["label"].isin(complete.index[complete])])
    columns = [
        Column("category_rank", "rank across categories", 2, True, meaning="The mean of its places in the categories"),
        Column("rank", "mean rank", 2, True, meaning="The mean of its ranks on the seven metrics that follow"),
    ]
    for name in (*CDNET_SEVEN, "shadow_fpr", "mcc"):
        kind = metric_named(name)
        columns.append(Column(name, kind.title, 4, kind.lower_is_better, meaning=kind.meaning))
    columns = [replace(column, shows_ranks=False) for column in columns]
    rows = [replace(marked[label], values=values) for label, values in ranking.to_dict("index").items()]
    notes = ["These ranks depend on which other methods are in the table; the order by mean score does not."]
    if (contest.scores["precision"].isna() & (contest.scores["fn"] > 0)).any():
        notes.append("Where a method marks nothing in a video, its undefined precision and MCC count as 0.")
    return Table(f"{contest.name}: changedetection.net's ranking, {contest.coverage}", columns, rows, notes)


def tables_of(contest: Contest, metric: str | None = None) -> list[Table]:
    tables: list[Table | None] = [rank_table(contest, metric)]
    if contest.protocol.columns == "category":
        per_video = rank_table(contest, metric, per_video=True)
        tables.append(replace(per_video, title=f"{per_video.title}, by video"))
        tables.append(cdnet_table(contest))
    return [table for table in tables if table]
