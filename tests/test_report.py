import shutil
from pathlib import Path

import nbclient
import nbformat
import pytest
from playwright.sync_api import sync_playwright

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
    assert plots.accuracy_against_speed(results).png().startswith(b"\x89PNG")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_report_in_a_browser(results, cli):
    cli("report")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: request.url.endswith("report.html") or faults.append(request.url))
        page.goto(Path("results/report.html").absolute().as_uri())

        table = page.locator("table.sortable").first
        assert NAME in table.locator("tbody th").all_inner_texts() and page.locator("script").count() == 1
        for descending in (True, False):
            table.get_by_role("button", name="mean").click()
            means = [
                float(cell.get_attribute("data-value")) for cell in table.locator("tbody td:nth-last-child(2)").all()
            ]
            assert len(set(means)) == 3 and means == sorted(means, reverse=descending)
        assert page.locator("tr.published").count() == 12
        assert (
            page.evaluate("[...document.images].filter(image => image.naturalWidth).length")
            == page.locator("img").count()
            > 30
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert "too few videos" in page.content() and "spread over seeds" in page.content()
    assert not faults


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_run(path):
    notebook = nbclient.execute(nbformat.read(path, as_version=4), cwd=str(Path.cwd()), timeout=300)
    assert (
        sum("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])) >= 2
    )
