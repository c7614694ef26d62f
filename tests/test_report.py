import re
import shutil
from functools import partial
from pathlib import Path

import nbclient
import nbformat
import pytest

import bgbench
from bgbench.report import plots

NAME = "<script>alert(1)</script> $x^$ a_b&c"
NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))


@pytest.fixture
def results(cdnet, cli):
    cli("run", "-m", "dataset=cdnet", "algorithm.confidence_cap=4,128", "seed=0,1")
    cli("run", "dataset=cdnet", "algorithm=vibe", f"algorithm.name={NAME}")
    shutil.rmtree(cdnet)  # the store is enough
    return bgbench.Results("results")


def test_plots(results):
    assert plots.response_curves(results).axes[0].lines[0].get_xdata().tolist() == [4, 128]
    assert len(plots.precision_recall(results).axes[0].lines) == 5  # three dots, and curves for the two DP-GMMs
    assert len(plots.error_over_time("results", "highway").axes[0].lines[0].get_xdata()) == 20
    assert len(plots.worst_frames(results, "highway", count=2).axes) == 2 * 5
    speeds = results.scores.groupby("label")["fps"].mean()
    dots = [line.get_xdata()[0] for line in plots.accuracy_against_speed(results).axes[0].lines]
    assert dots == [speeds[row.label] for row in results.tables()[0].rows]
    for plot in (partial(plots.error_over_time, sequence="highway"), partial(plots.worst_frames, sequence="highway")):
        with pytest.raises(bgbench.BgbenchError, match="Did you mean dpgmm"):
            plot(results, methods=["dpgmm", "dpgm"])
    with pytest.raises(bgbench.BgbenchError, match="Did you mean dpgmm"):
        plots.overview(results, methods=["dpgm"])


def test_dots_are_the_tables_means_and_only_rows_with_the_same_videos_share_a_chart(cdnet, cli):
    Path("picky.py").write_text(
        "class Picky:\n    def apply(self, f):\n        return (f[..., 0] > 170) & (f[0, 0, 1] > 100)"
    )
    cli("run", "-m", "dataset=cdnet", "algorithm=vibe,custom", "algorithm._target_=picky.Picky")
    cli("run", "dataset=cdnet", "algorithm=kde", "dataset.sequences=[highway]")
    results = bgbench.Results()
    assert results.scores["precision"].isna().any()
    dots = {line.get_label(): line.get_ydata()[0] for line in plots.precision_recall(results).axes[0].lines}
    means = {row.label: row.values["mean"] for row in results.tables("precision")[0].rows if "mean" in row.values}
    assert dots == pytest.approx(means) and set(dots) == {"vibe", "Picky"}


def test_a_sweeps_ticks_ablation_and_figure(results, tmp_path):
    assert plots.response_curves(results).axes[0].get_xticks().tolist() == [4, 128]
    assert "dpgmm (confidence_cap=128)" in results.tables()[0].labels()
    table, means = results.ablation("dpgmm"), {row.label: row.values["mean"] for row in results.tables()[0].rows}
    assert [line[0] for line in table.cells()] == ["✓", "4"]
    assert table.rows[1].values["difference"] == means["dpgmm confidence_cap=4"] - means["dpgmm"]

    figure = plots.chosen_frames(results, {"highway": [22, 39], "cubicle": 24}, ["dpgmm", NAME], errors=False)
    figure.savefig("figure.pdf")
    assert len(figure.axes) == 3 * 4 and Path("figure.pdf").read_bytes().startswith(b"%PDF")
    assert b"/Type3" not in Path("figure.pdf").read_bytes()
    with pytest.raises(bgbench.BgbenchError, match=r"kept the masks of highway's frames \[.*and not of 3"):
        plots.chosen_frames(results, {"highway": 3})


def test_the_report_ranks_by_the_last_runs_metric_unless_told(cdnet, cli):
    cli("run", "-m", "dataset=cdnet", "algorithm=vibe,kde", "metric=recall")
    cli("report")
    assert Path("results/report.md").read_text().startswith(Path("results/table.md").read_text())
    cli("report", "metric=mcc", "digits=2", "ranks=false", "transpose=true", "columns=[shadow,mean]")
    first = Path("results/report.md").read_text().split("\n\n")[:2]
    assert "MCC" in first[0] and re.fullmatch(r"\|  \|.*\n.*\n\| shadow 1/6 \|( \d\.\d\d \|){2}\n\| mean .*", first[1])
    assert "Did you mean mcc" in cli("report", "metric=mc", fails=True)
    assert "Unknown column" in cli("report", "columns=[nothing]", fails=True)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_run(path):
    notebook = nbclient.execute(nbformat.read(path, as_version=4), cwd=str(Path.cwd()), timeout=300)
    assert (
        sum("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])) >= 2
    )
