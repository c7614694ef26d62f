"""The standings: the rank tables of a contest."""

import math
from dataclasses import replace

from bgbench.scoring.contest import Contest
from bgbench.scoring.grid import FAILED, Column, Row
from bgbench.scoring.metrics import CDNET_SEVEN, metric_named
from bgbench.scoring.ranking import by_category, cdnet_ranking
from bgbench.scoring.table import Table

OVERALL = "mean"
SPEED = "fps"
_SPEED_COLUMN = Column(
    SPEED, SPEED, 0, False, shows_ranks=False, meaning="Frames a second of the method alone, without decoding"
)


def _score_columns(contest: Contest, per_video: bool) -> list[Column]:
    """One for each category, or for each video."""
    protocol, lower_is_better, columns = contest.protocol, metric_named(contest.metric).lower_is_better, []
    has_namesakes = len({name for _, name in contest.videos}) < len(contest.videos)
    groups: dict[str, list[tuple[str, str]]] = {}
    for category, name in contest.videos:
        own_name = f"{category}/{name}" if has_namesakes else name
        groups.setdefault(own_name if per_video else category, []).append((category, name))
    for name, videos in groups.items():
        key = f"{name} ({'video' if per_video else 'category'})" if name in (OVERALL, SPEED, "total") else name
        present = {video for _, video in videos}
        listed = present if per_video else set(protocol.videos.get(name, present))
        is_whole = present == listed
        heading = protocol.abbreviations.get(key, key) if is_whole else f"{key} {len(present)}/{len(listed)}"
        meaning = name if per_video else f"The mean of {', '.join(video for _, video in videos)}"
        columns.append(
            Column(key, heading, contest.decimals, lower_is_better, is_whole, meaning=meaning, videos=tuple(videos))
        )
    return columns


def _overall_column(contest: Contest) -> Column:
    heading = "total" if contest.sums(None) else "mean"
    parts = "categories" if contest.protocol.columns == "category" else "videos"
    meaning = f"The {heading} over the {parts}, by which the rows are ordered"
    lower_is_better = metric_named(contest.metric).lower_is_better
    return Column(OVERALL, heading, contest.decimals, lower_is_better, contest.is_complete, meaning=meaning)


def rank_table(contest: Contest, metric: str | None = None, per_video: bool = False) -> Table:
    """The paper's style: a rank beside each score, and rows in order of the overall score.

    Args:
        contest: The scores.
        metric: In place of the contest's own.
        per_video: A column for each video, also where the protocol has one for each category.
    """
    contest = contest.ranked_by(metric)
    protocol, scores, rows = contest.protocol, contest.scores, contest.rows()
    per_video |= protocol.columns != "category"
    columns, videos = _score_columns(contest, per_video), contest.by_video()
    keys = [column.key for column in columns]
    cells = (videos if per_video else by_category(videos)).set_axis(keys, axis=1).to_dict("index")
    seeds = contest.per_video(scores["tp"].notna()).to_dict("index")
    failures = contest.per_video(scores["tp"].isna()).to_dict("index")
    overall, speed = contest.overall(videos), scores.groupby("label")["fps"].mean().dropna()
    groups = {column.key: column.videos for column in columns} | {OVERALL: tuple(contest.videos)}
    for label, row in rows.items():
        for key, group in groups.items():
            counts = [seeds[label][video] for video in group]
            if any(failures[label][video] for video in group):
                if key != OVERALL:
                    row.words[key] = FAILED
            elif all(counts):
                row.values[key] = overall[label] if key == OVERALL else cells[label][key]
                row.seeds[key] = min(counts), max(counts)
        if OVERALL in row.values and label in speed:
            row.values[SPEED] = speed[label]
    columns.append(_overall_column(contest))
    if len(speed):
        columns.append(_SPEED_COLUMN)
    notes = [protocol.note] if protocol.note else []
    if any(row.outdated for row in rows.values()):
        notes.append("A row whose files have changed has no rank. Run it again.")
    title = f"{contest.name}: {metric_named(contest.metric).title}, {contest.coverage}"
    return in_order(Table(title, columns, list(rows.values()), notes))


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
    """The rank table, which decides. A protocol with categories also gets one by video, and CDnet's own."""
    tables: list[Table | None] = [rank_table(contest, metric)]
    if contest.protocol.columns == "category":
        per_video = rank_table(contest, metric, per_video=True)
        tables.append(replace(per_video, title=f"{per_video.title}, by video"))
        tables.append(cdnet_table(contest))
    return [table for table in tables if table]
