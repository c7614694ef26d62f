"""The report: one HTML file that needs nothing else."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from jinja2 import Environment, PackageLoader

from bgbench.errors import BgbenchError, unknown
from bgbench.report import plots
from bgbench.report.choosing import comparable_leaders, responses, units_of
from bgbench.report.commands import commands_for
from bgbench.report.figure import Figure
from bgbench.report.overlay import LEGEND
from bgbench.report.progress import progress_bar
from bgbench.report.viewer import video_view
from bgbench.results.store import Store
from bgbench.results.view import Results
from bgbench.scoring.comparison import seed_table, significance_table
from bgbench.scoring.contest import Contest
from bgbench.scoring.formats import write_tables
from bgbench.scoring.metrics import metric_named
from bgbench.scoring.published import further_published, with_published
from bgbench.scoring.standings import tables_of
from bgbench.scoring.table import Table
from bgbench.settings.parameters import Within, spelt_out
from bgbench.storage.outputs import OutputFolder, table_files

_PICTURE_CHARACTERS = 18_000_000  # for all videos together
_MOST_VIEWED = 40  # methods
_CHART_SIZE = 4.4, 3.3  # inches, at which its text can still be read on a telephone


@dataclass(frozen=True)
class PaperStyle:
    """How the report's Markdown and LaTeX are set. See `Table.shaped`."""

    columns: Sequence[str] | None = None
    digits: Annotated[int, Within(0, 10)] | None = None
    ranks: bool = True
    transpose: bool = False

    def shaped(self, table: Table) -> Table:
        """A table that has none of the chosen columns keeps its own."""
        own = {name for column in table.columns for name in (column.key, column.heading)}
        return table.shaped([name for name in self.columns or () if name in own] or None, self.digits, self.ranks)


def _ablations(results: Results, contest: Contest) -> list[Table]:
    return [results.ablation(base, contest) for base, swept in contest.swept_defaults().items() if swept]


def _chart(title: str, figure: Figure, note: str = "") -> dict[str, Any]:
    """Its key becomes HTML, which can wrap."""
    key = plots.take_key(figure)
    figure.set_size_inches(_CHART_SIZE)
    return {"title": title, "svg": figure.inline_svg(), "key": key, "note": note}


def _charts(results: Results, contest: Contest) -> list[dict[str, Any]]:
    note = (
        "Dots are the finished masks. A line sweeps the threshold of that method's pixel model, before post-processing."
    )
    charts = [_chart("Precision and recall", plots.precision_recall(results, contest), note)]
    if contest.scores["fps"].notna().any():
        charts.append(_chart("Accuracy against speed", plots.accuracy_against_speed(results, contest)))
    for name in responses(results, contest):
        charts.append(_chart(f"Response to {name}", plots.response_curves(results, contest, name)))
    return charts


def _settings(results: Results, contest: Contest, label: str) -> dict[str, Any]:
    records = [results.records[key] for key in contest.scores.loc[contest.scores["label"] == label, "key"] if key]
    variants: dict[str, set[str]] = {}
    for record in records:
        variants.setdefault(spelt_out(record.unit.settings), set()).add(record.unit.sequence)
    setups = {
        f"{spelt_out(r.facts['versions'])}; {r.facts['hardware']['processor']}; threads: {r.facts['threads'] or 'n/a'}"
        for r in records
    }
    return {
        "label": label,
        "commands": commands_for([record.unit for record in records]),
        "variants": [(text, sorted(names) if len(variants) > 1 else []) for text, names in variants.items()],
        "setups": sorted(setups),
    }


def _section(results: Results, contest: Contest, budget: float, advance: Callable[[], None]) -> dict[str, Any]:
    rankings = tables_of(contest)
    labels, videos = [row.label for row in rankings[0].rows], []
    for category, name in contest.videos:
        keys = units_of(contest, name, labels[:_MOST_VIEWED], category)
        title = f"{category}: {name}" if contest.protocol.columns == "category" else name
        videos.append({"title": title, "view": video_view(results, keys, budget) if keys else None})
        advance()
    scores, sign = contest.by_video().to_dict("index"), -1 if metric_named(contest.metric).lower_is_better else 1

    def weakest(label: str, among: Sequence[tuple[str, str]]) -> int:
        """The place of the video that a cell opens."""
        defined = [video for video in among if not math.isnan(scores[label][video])]
        return contest.videos.index(min(defined, key=lambda video: sign * scores[label][video], default=among[0]))

    charted = comparable_leaders(contest)
    return {
        "contest": contest,
        "metric": metric_named(contest.metric),
        "rankings": rankings + _ablations(results, contest),
        "comparisons": [table for table in (significance_table(contest), seed_table(contest)) if table.rows],
        "published": [table for table in (with_published(contest), *further_published(contest)) if table],
        "labels": labels,
        "weakest": weakest,
        "uncharted": [label for label in labels if label not in charted],
        "unviewed": len(labels[_MOST_VIEWED:]),
        "charts": _charts(results, contest),
        "videos": videos,
        "settings": [_settings(results, contest, label) for label in labels],
    }


def write_report(folder: Path, metric: str | None = None, style: PaperStyle | None = None) -> Path:
    """Write `report.html`, and its tables as CSV, Markdown and LaTeX.

    Args:
        folder: The output folder of a run.
        metric: By which to rank. By default that of the last run.
        style: Of the Markdown and LaTeX.
    """
    results = Results(folder, metric or Store(folder).last_metric())
    output, style = OutputFolder(folder), style or PaperStyle()
    if not results.records and not results.failures:
        raise BgbenchError(f"{folder} holds no finished unit. Give the output folder of a bgbench run.")
    output.claim("report.html", *table_files("report"))
    count = sum(len(contest.videos) for contest in results.contests)
    with progress_bar("Report") as progress:
        shares = (done / count for done in range(1, count + 1))
        sections = [
            _section(results, c, _PICTURE_CHARACTERS / count, lambda: progress(next(shares))) for c in results.contests
        ]
    tables = [
        table for section in sections for part in ("rankings", "comparisons", "published") for table in section[part]
    ]
    known = {name for table in tables for column in table.columns for name in (column.key, column.heading)}
    if strangers := [name for name in style.columns or () if name not in known]:
        raise unknown("column", strangers[0], known)
    write_tables(output, "report", [style.shaped(table) for table in tables], style.transpose)
    templates = Environment(
        loader=PackageLoader("bgbench.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = templates.get_template("report.html")
    return output.write(
        "report.html", page.render(sections=sections, failures=results.failures, legend=LEGEND, style=style)
    )
