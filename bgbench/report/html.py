"""The report: one HTML file that needs nothing else."""

import base64
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from PIL import Image

from bgbench.errors import BgbenchError
from bgbench.report import plots
from bgbench.report.overlay import LEGEND
from bgbench.report.progress import progress_bar
from bgbench.results.view import Results
from bgbench.scoring.comparison import FEWEST_VIDEOS, paired_difference, seed_spread
from bgbench.scoring.formats import write_tables
from bgbench.scoring.published import published_name, published_table, with_published
from bgbench.scoring.standings import Contest, tables_of
from bgbench.scoring.table import Table
from bgbench.settings.parameters import spelt_out
from bgbench.storage.outputs import OutputFolder, table_files

_SHARED_FRAMES, _TILE_WIDTH = 2, 320
_TILE_BYTES = 13_000_000  # for all frames together, before base64 adds a third


def _uri(image: Image.Image, kind: str) -> str:
    buffer = BytesIO()
    image.save(buffer, kind, quality=75, subsampling=0)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _chart(figure: plots.Figure) -> str:
    return _uri(Image.open(BytesIO(figure.png())).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE), "PNG")


@dataclass(frozen=True)
class _Tiles:
    """Shrinks each picture until it fits its share of the file."""

    budget: float

    def __call__(self, pixels: np.ndarray) -> str:
        image, width = Image.fromarray(pixels), _TILE_WIDTH
        while True:
            image.thumbnail((width, width))
            uri = _uri(image, "JPEG")
            if len(uri) * 0.75 <= self.budget or width < 48:
                return uri
            width = int(min(width, max(image.size)) * min(0.9, (self.budget / len(uri) / 0.75) ** 0.5))


def _tables(contest: Contest) -> list[Table]:
    tables, published = tables_of(contest), published_name(contest)
    if beside := with_published(contest):
        tables.insert(0, beside)
    if published and not contest.is_complete:
        tables.append(published_table(published))
    if published == "cdnet2012" and (later := with_published(contest, "cdnet2014")):
        tables.append(later)
    return tables


def _sequence(results: Results, contest: Contest, name: str, methods: list[str], tile: _Tiles) -> dict[str, Any] | None:
    keys = plots.units_of(contest, name, methods)
    if not keys:
        return None
    shared = [
        {
            "frame": frame,
            "tiles": list(
                zip(("input", "truth", *keys), map(tile, plots.frame_tiles(results, keys, frame)), strict=True)
            ),
        }
        for frame in results.worst_shared_frames(keys.values(), _SHARED_FRAMES)
    ]
    own = []
    for label, key in keys.items():
        (frame,) = results.worst_shared_frames([key], 1)
        own.append((f"{label}, frame {frame}", tile(plots.frame_tiles(results, {label: key}, frame)[-1])))
    return {
        "name": name,
        "over_time": _chart(plots.error_over_time(results, name, contest, methods)),
        "shared": shared,
        "own": own,
    }


def _settings(results: Results, contest: Contest) -> list[dict[str, Any]]:
    found = []
    for label, rows in contest.scores.groupby("label", sort=False):
        records = [results.records[key] for key in rows["key"]]
        variants: dict[str, list[str]] = {}
        for record in records:
            variants.setdefault(spelt_out(record.unit.settings), []).append(record.unit.sequence)
        setups = {
            f"{spelt_out(r.facts['versions'])}; {r.facts['hardware']['processor']}; "
            f"threads: {r.facts['threads'] or 'n/a'}"
            for r in records
        }
        found.append({
            "label": label,
            "source": "run here" if records[0].unit.source == "run" else "scored from masks",
            "seeds": sorted({record.unit.seed for record in records} - {None}),  # type: ignore[type-var]
            "variants": [(text, sorted(set(names)) if len(variants) > 1 else []) for text, names in variants.items()],
            "setups": sorted(setups),
        })  # fmt: skip
    return found


def _section(results: Results, contest: Contest, tile: _Tiles, advance: Any) -> dict[str, Any]:
    methods = plots.leaders(contest)
    charts = {"Precision and recall": plots.precision_recall(results, contest)}
    if contest.scores["fps"].notna().any():
        charts["Accuracy against speed"] = plots.accuracy_against_speed(results, contest)
    if plots.responses(results, contest):
        charts["Response to each swept parameter"] = plots.response_curves(results, contest)
    sequences = []
    for name in dict.fromkeys(name for _, name in contest.videos):
        sequences.append(_sequence(results, contest, name, methods, tile))
        advance()
    return {
        "name": contest.name,
        "tables": _tables(contest),
        "left_out": contest.scores["label"].nunique() - len(methods),
        "charts": {title: _chart(figure) for title, figure in charts.items()},
        "differences": [paired_difference(contest, methods[0], other) for other in methods[1:]],
        "spread": seed_spread(contest).to_dict("index"),
        "sequences": list(filter(None, sequences)),
        "settings": _settings(results, contest),
    }


def write_report(folder: Path) -> Path:
    """Also writes its tables as CSV, Markdown and LaTeX."""
    results, output = Results(folder), OutputFolder(folder)
    if not results.records:
        raise BgbenchError(f"{folder} holds no finished unit. Give the output folder of a bgbench run.")
    output.claim("report.html", *table_files("report"))
    videos = [min(c.scores["label"].nunique(), plots.MOST_METHODS) for c in results.contests for _ in c.videos]
    tile = _Tiles(_TILE_BYTES / sum(_SHARED_FRAMES * (methods + 2) + methods for methods in videos))
    with progress_bar("Report") as progress:
        done = iter(range(1, len(videos) + 1))
        sections = [_section(results, c, tile, lambda: progress(next(done) / len(videos))) for c in results.contests]
    write_tables(output, "report", [table for section in sections for table in section["tables"]])
    templates = Environment(
        loader=PackageLoader("bgbench.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    page = templates.get_template("report.html").render(sections=sections, legend=LEGEND, fewest_videos=FEWEST_VIDEOS)
    return output.write("report.html", page)
