"""The standings: rank tables from scores. Rows meet in a table only if they were scored on the same frames."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bgbench.protocol import Protocol
from bgbench.scoring.grid import Column, Row
from bgbench.scoring.metrics import CDNET_SEVEN, metric_named
from bgbench.scoring.ranking import by_category, by_video, cdnet_ranking
from bgbench.scoring.table import Table

OVERALL = "mean"
_VIDEOS_WORTH_A_COLUMN = 12


@dataclass(frozen=True)
class Contest:
    """Comparable scores: one dataset, and the same frames. A row without counts is a unit that failed."""

    name: str
    protocol: Protocol
    scores: pd.DataFrame

    @property
    def videos(self) -> list[tuple[str, str]]:
        """(category, sequence), in the benchmark's own order."""
        present = set(zip(self.scores["category"], self.scores["sequence"], strict=True))
        listed = [(category, video) for category, videos in self.protocol.videos.items() for video in videos]
        return [video for video in listed if video in present] + sorted(present.difference(listed))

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
        return found

    def by_video(self, metric: str | None = None) -> pd.DataFrame:
        return by_video(self.scores, metric or self.protocol.metric).reindex(columns=self._columns())

    def overall(self, videos: pd.DataFrame, metric: str | None = None) -> pd.Series:
        """The protocol's one number for each row of a table like `by_video`'s."""
        columns = by_category(videos) if self.protocol.columns == "category" else videos
        return columns.sum(axis=1, min_count=1) if self.sums(metric) else columns.mean(axis=1)

    def sums(self, metric: str | None) -> bool:
        return self.protocol.overall == "total" and metric in (None, self.protocol.metric)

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


def rank_table(contest: Contest, metric: str | None = None, per_video: bool = False) -> Table:
    """The paper's style: a rank beside each score, and rows in order of the overall score."""
    protocol = contest.protocol
    kind = metric_named(metric or protocol.metric)
    decimals = protocol.decimals if metric in (None, protocol.metric) else 0 if metric == "errors" else 4
    videos, finished = contest.by_video(metric), contest.finished()
    names = [name for _, name in contest.videos]
    if protocol.columns == "category" and not per_video:
        values, done = by_category(videos), by_category(finished) == 1
        columns = []
        for category in values:
            present, listed = set(videos[category]), set(protocol.videos.get(category, videos[category]))
            heading = category if present == listed else f"{category} {len(present)}/{len(listed)}"
            columns.append(Column(category, heading, decimals, kind.lower_is_better, present == listed))
    else:
        keys = names if len(set(names)) == len(names) else ["/".join(video) for video in contest.videos]
        values, done = videos.set_axis(keys, axis=1), finished.set_axis(keys, axis=1)
        columns = [Column(key, protocol.abbreviations.get(key, key), decimals, kind.lower_is_better) for key in keys]

    overall = contest.overall(videos, metric)
    speed = contest.scores.groupby("label")["fps"].mean().dropna() if contest.scores["fps"].notna().any() else {}
    cells, complete = values.to_dict("index"), done.to_dict("index")
    rows, marked = [], contest.rows()
    for label, has in complete.items():
        row = replace(marked[label], values={key: cells[label][key] for key in has if has[key]})
        if all(has.values()):
            row.values[OVERALL] = overall[label]
            row.values |= {"fps": speed[label]} if label in speed else {}
        rows.append(row)
    whole = contest.is_complete
    columns.append(Column(OVERALL, "total" if contest.sums(metric) else "mean", decimals, kind.lower_is_better, whole))
    columns += [Column("fps", "fps", 0)] if len(speed) else []
    notes = [protocol.note] if protocol.note else []
    if (seeds := contest.scores["seed"].nunique()) > 1:
        notes.append(f"Each score is the mean over the seeds that it has, of up to {seeds}.")
    if any(row.outdated for row in rows):
        notes.append("A row whose files have changed has no rank. Run it again.")
    return in_order(Table(f"{contest.name}: {kind.title}, {contest.coverage}", columns, rows, notes))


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
    columns = [Column("category_rank", "rank across categories", 2), Column("rank", "mean rank", 2)]
    columns += [Column(name, metric_named(name).title, 4) for name in (*CDNET_SEVEN, "shadow_fpr", "mcc")]
    rows = [replace(marked[label], values=values) for label, values in ranking.to_dict("index").items()]
    notes = ["These ranks depend on which other methods are in the table; the order by mean score does not."]
    if (contest.scores["precision"].isna() & (contest.scores["fn"] > 0)).any():
        notes.append("Where a method marks nothing in a video, its undefined precision and MCC count as 0.")
    return Table(f"{contest.name}: changedetection.net's ranking, {contest.coverage}", columns, rows, notes)


def tables_of(contest: Contest, metric: str | None = None) -> list[Table]:
    tables: list[Table | None] = [rank_table(contest, metric)]
    if contest.protocol.columns == "category":
        if len(contest.videos) <= _VIDEOS_WORTH_A_COLUMN:
            per_video = rank_table(contest, metric, per_video=True)
            tables.append(replace(per_video, title=f"{per_video.title}, by video"))
        tables.append(cdnet_table(contest))
    return [table for table in tables if table]
