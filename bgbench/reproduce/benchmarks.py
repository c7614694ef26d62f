"""Tables 2, 3 and 4 of Haines and Xiang, and their Wallflower experiment."""

from dataclasses import dataclass, replace
from typing import Any

from bgbench.algorithms.registry import Method, missing_extra, resolve_method
from bgbench.datasets.registry import Source, resolve_dataset
from bgbench.reproduce.result import Reproduction
from bgbench.runs.job import Engine
from bgbench.runs.plan import Request
from bgbench.runs.sweep import Outcome, run_requests
from bgbench.settings import catalog
from bgbench.storage.outputs import OutputFolder, table_files

Rows = list[tuple[str, dict[str, Any]]]


def _rows(*names: str, **settings: Any) -> Rows:
    return [(name, settings) for name in names]


_RIVALS = _rows("stauffer_grimson", "vibe", "sobs", "kde", "opencv_mog2")


@dataclass(frozen=True)
class Benchmark:
    title: str
    dataset: str
    rows: Rows


BENCHMARKS = {
    # The paper's rivals in Table 2 had their post-processing removed, and none has a shadow test.
    "table2": Benchmark(
        "Table 2",
        "sabs",
        _rows("dpgmm", "dpgmm_no_post", "dpgmm_con_com")
        + _rows("stauffer_grimson", "li", "vibe", "kde", refiner="threshold")
        + _rows("sobs", refiner="threshold", darkest_shadow=1)
        + _rows("opencv_mog2", detect_shadows=False),
    ),
    "table3": Benchmark("Table 3", "star", [("dpgmm", {}), *_RIVALS]),
    "table4": Benchmark("Table 4", "cdnet", [("dpgmm", {}), *_RIVALS, *_rows("pbas", "sc_sobs", "prost", "pawcs")]),
    "wallflower": Benchmark("Wallflower", "wallflower", [("dpgmm", {}), ("dpgmm_no_post", {}), *_RIVALS]),
}


def _source(benchmark: Benchmark, settings: dict[str, Any]) -> tuple[Source, list[str]]:
    """SABS cannot be shipped, so Table 2 alone has a stand-in."""
    if benchmark.dataset == "cdnet":
        return resolve_dataset("cdnet", {"year": 2012} | settings), []
    if benchmark.dataset == "sabs" and not settings.get("root"):
        sabs = resolve_dataset("sabs")
        if not (sabs.root and sabs.root.exists() and any(sabs.root.iterdir())):
            return resolve_dataset("synthetic", settings), [
                f"For the real table, SABS belongs in {sabs.root}: see 'bgbench data fetch sabs'."
            ]
    return resolve_dataset(benchmark.dataset, settings), []


def _post_processing(methods: list[Method]) -> str:
    refined = [method.label for method in methods if method.settings.get("refiner", "threshold") != "threshold"]
    others = " The other measured rows have none." if len(refined) < len(methods) else ""
    return f"With post-processing: {', '.join(refined)}.{others}"


def _with_tuned_row(outcome: Outcome) -> tuple[Outcome, list[str]]:
    from bgbench.runs.tune import TUNED_PER_SEQUENCE

    videos = {record.unit.video for record in outcome.records if record.key in outcome.keys}
    code = [record.unit.code for record in outcome.records if record.key in outcome.keys]
    tuned = {
        record.key
        for record in outcome.records
        if (unit := record.unit).algorithm == f"dpgmm ({TUNED_PER_SEQUENCE})"
        and unit.video in videos
        and unit.code in code
        and not unit.selection
    }
    hint = "For the tuned row, first run: bgbench tune dataset=star per_sequence=true (with the same output)."
    return replace(outcome, keys=outcome.keys | tuned), [] if tuned else [hint]


def reproduce_table(
    name: str, output: OutputFolder, seed: int, settings: dict[str, Any], engine: Engine
) -> Reproduction:
    """Run one of `BENCHMARKS`, and write its tables and picture. `settings` are its dataset's."""
    benchmark = BENCHMARKS[name]
    source, hints = _source(benchmark, settings)
    absent = {
        algorithm: hint
        for algorithm, _ in benchmark.rows
        if (hint := missing_extra(catalog.entry("algorithm", algorithm)))
    }
    methods = [resolve_method(*row) for row in benchmark.rows if row[0] not in absent]
    requests = [Request(source, method, seed) for method in methods]
    outcome = run_requests(requests, output, engine, also_claim=[*table_files(name), f"{name}.png"])

    # Imported late: workers need not wait for pandas and matplotlib.
    from bgbench.report.plots import overview
    from bgbench.scoring.formats import write_tables
    from bgbench.scoring.published import further_published, with_published
    from bgbench.scoring.standings import SPEED, tables_of

    if name == "table3":
        outcome, hints = _with_tuned_row(outcome)
    if not (contests := outcome.contests()):
        return Reproduction([], [], outcome)
    (contest,) = contests
    tables = tables_of(contest)
    if beside := with_published(contest):
        says_it_all = len(beside.columns) >= len([column for column in tables[0].columns if column.key != SPEED])
        tables = [beside, *tables[1:]] if says_it_all else [beside, *tables]
    for table in tables:
        for row in table.rows:
            row.ranked &= row.label != "dpgmm_con_com"  # as in the paper
    first = tables[0]
    title = f"{benchmark.title} (synthetic stand-in)" if source.name == "synthetic" else benchmark.title
    first.title = f"{title}. {first.title}"
    first.notes += [
        _post_processing(methods),
        *(f"{algorithm} is left out: it {hint}." for algorithm, hint in absent.items()),
    ]
    if benchmark.dataset != "cdnet":
        first.notes.append(
            "DP-GMM runs with Table 1's parameters; the paper's own for this benchmark were not published."
        )
    tables += further_published(contest)
    files = write_tables(output, name, tables)
    first.notes += hints  # they hold paths of this machine, so they are printed and not filed
    if not outcome.failures:
        files.append(output.write(f"{name}.png", overview(output.path, contest).png()))
    return Reproduction(tables, files, outcome)
