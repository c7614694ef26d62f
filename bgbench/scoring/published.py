"""Sets measured scores beside published ones, wherever both cover the same videos."""

from dataclasses import replace

from bgbench.published import SOURCES, published_scores, published_supervision
from bgbench.scoring.contest import Contest
from bgbench.scoring.grid import Column, Row
from bgbench.scoring.standings import OVERALL, in_order, rank_table
from bgbench.scoring.table import Table

_TABLE_OF = {"sabs": "sabs", "star": "star", "cdnet": "cdnet2012"}
_UNRANKED = "DP-GMM, con com"  # as in Table 2


def published_table(name: str) -> Table:
    """Other people's scores alone. `name` is a key of `bgbench.published.SOURCES`."""
    scores = published_scores(name)
    keys = list(dict.fromkeys(key for values in sorted(scores.values(), key=len, reverse=True) for key in values))
    columns = [Column(key, key, 3 if name == "sabs" else 4, False) for key in keys]
    rows = [
        # One that was trained on some of these videos' frames was scored on other frames than the rest.
        Row(method, scores[method], "published", method != _UNRANKED and trained != "same videos", trained, None)
        for method, trained in published_supervision(name).items()
    ]
    return in_order(Table(f"Published: {SOURCES[name]}", columns, rows, ["Ranks are among the rows shown."]))


def published_name(contest: Contest) -> str | None:
    """Only the benchmark as it is has published scores: no other frames or metric, and no altered settings."""
    first = contest.scores.iloc[0]
    altered = [word for word in first["variant"].split() if ".offset=" not in word and "pair_by_pictures" not in word]
    is_other_metric = contest.metric != contest.protocol.metric
    return None if first["selection"] or altered or is_other_metric else _TABLE_OF.get(first["dataset"])


def with_published(contest: Contest, name: str | None = None) -> Table | None:
    """Our rows beside those of the published table `name`, by default the benchmark's. None if no column is whole."""
    name = name or published_name(contest)
    if name is None:
        return None
    ours, theirs = rank_table(contest), published_table(name)
    key_of = {column.heading: column.key for column in ours.columns}
    shared = {key_of.get(column.key) for column in theirs.columns}
    if name.startswith("cdnet"):  # half of the truth of 2014's later categories is withheld
        comparable = {column.key for column in published_table("cdnet2012").columns}
        same_mean = name == "cdnet2012" and contest.protocol.videos.keys() <= comparable
        shared &= comparable if same_mean else comparable - {OVERALL}
    columns = [column for column in ours.columns if column.whole and column.key in shared]
    if not columns:
        return None
    keys = {column.key for column in columns}
    rows = [replace(row, values={k: v for k, v in row.values.items() if k in keys}) for row in ours.rows]
    for row in theirs.rows:
        if values := {key_of[k]: v for k, v in row.values.items() if key_of.get(k) in keys}:
            rows.append(replace(row, values=values))
    notes = [*ours.notes, f"Published rows are from {SOURCES[name]}. Ranks are among the rows shown."]
    return in_order(Table(f"{ours.title}, beside published scores", columns, rows, notes))


def further_published(contest: Contest) -> list[Table]:
    """What follows `with_published`: the whole published table if videos are missing, and CDnet's later methods."""
    name, tables = published_name(contest), []
    if name and not contest.is_complete:
        tables.append(published_table(name))
    if name == "cdnet2012" and (later := with_published(contest, "cdnet2014")):
        tables.append(later)
    return tables
