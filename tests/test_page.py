"""The report in a browser."""

import io
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import counts, own_sequence, save
from playwright.sync_api import sync_playwright
from scipy import stats

import bgbench
from bgbench.testing import moving_square

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
SMALL = ["dataset.width=64", "dataset.scored_frames=20", "dataset.training_frames=20"]
NAME = "</script><script>alert(1)</script> $x^$ a_b&c 背景"
READ_TABLES = """[...document.querySelectorAll('.table')].map(block => ({
    title: block.querySelector('h4').textContent,
    keys: [...block.querySelectorAll('thead [data-key]')].map(th => th.dataset.key),
    rows: [...block.querySelectorAll('tbody tr')]
        .map(row => [row.dataset.label, ...[...row.cells].map(c => c.textContent)]),
}))"""


@pytest.fixture
def open_report(cli):
    """Writes the report, and opens it at a telephone's width. It may log nothing, and fetch nothing."""
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def open_page(folder="results", **options):
            cli("report", folder)
            page = browser.new_page(viewport={"width": 390, "height": 800}, **options)
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda fault: faults.append(fault))
            page.on("request", lambda r: r.url.endswith("report.html") or r.url[:5] == "blob:" or faults.append(r.url))
            page.goto(Path(folder, "report.html").absolute().as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            return page

        yield open_page
    assert not faults


def check_against_terminal(page, printed):
    """Each row of the first table is a line that was printed."""
    lines = {" ".join(line.split()) for line in printed.splitlines()}
    rows = page.evaluate(READ_TABLES)[0]["rows"]
    assert rows and all(" ".join(row[1:]) in lines for row in rows)


def check_commands(page, cli, folder="results"):
    """Into a new folder, they give the same counts."""
    for command in page.locator(".command").all_text_contents():
        cli(*shlex.split(command)[1:], "output=again")
    assert sorted(counts(bgbench.load_results("again"))) == sorted(counts(bgbench.load_results(folder)))


def test_the_readmes_steps(cli, open_report):
    cli("reproduce", "table2", *SMALL)
    cli("run", "-m", "dataset.sequences=[basic]", "algorithm=dpgmm,vibe", "seed=0,1", *SMALL)
    page, scores = open_report(), pd.read_csv("results/scores.csv")
    check_against_terminal(page, cli("run", "algorithm=dpgmm", *SMALL))

    tables = page.evaluate(READ_TABLES)
    expected = scores.pivot_table("f_measure", "label", "sequence")
    expected = expected.assign(mean=expected.mean(axis=1, skipna=False))
    expected["fps"] = scores.groupby("label")["fps"].mean().where(expected["mean"].notna())
    assert {row[0] for row in tables[0]["rows"]} == set(expected.index)
    for label, _, *cells in tables[0]["rows"]:
        for key, cell in zip(tables[0]["keys"], cells, strict=True):
            value = expected.loc[label, key]
            shown = "–" if pd.isna(value) else f"{value:.0f}" if key == "fps" else f"{value:.3f}".removeprefix("0")
            assert cell.split()[0] == shown and ("×2" in cell) == (key == "basic" and label in ("dpgmm", "vibe"))
    best = page.locator("table").first.locator("tr:has(td.best:nth-last-child(2))")
    assert best.first.get_attribute("data-label") == expected["mean"].idxmax()

    (leads,) = (table for table in tables if "minus the others" in table["title"])
    tested = {}
    for label, _, videos, difference, low, high, p, corrected, verdict in leads["rows"]:
        gaps = (expected.loc[expected["mean"].idxmax()] - expected.loc[label]).drop(["mean", "fps"]).dropna()
        assert (videos, difference) == (str(len(gaps)), f"{gaps.mean():+.3f}")
        if len(gaps) < 6:
            assert (low, high, p, corrected, verdict) == (*"––––", "too few videos")
            continue
        exact = stats.wilcoxon(gaps).pvalue
        interval = stats.bootstrap([gaps], np.mean, method="percentile", random_state=0).confidence_interval
        assert (float(low), float(high)) == pytest.approx(interval, abs=0.001 + 0.05 * np.ptp(interval))
        assert float(p) == pytest.approx(exact, abs=5.1e-5)
        assert (verdict == "holds") == (float(corrected) < 0.05 and float(low) * float(high) > 0)
        tested[label] = exact, float(corrected)
    plain, corrected = np.array(sorted(tested.values())).T
    holm = np.maximum.accumulate(plain * np.arange(len(plain), 0, -1)).clip(max=1)
    assert len(tested) >= 7 and corrected == pytest.approx(holm, abs=5.1e-5)
    (spread,) = (table for table in tables if "spread" in table["title"])
    for label, _, videos, seeds, *numbers in spread["rows"]:
        own = scores[(scores["label"] == label) & (scores["sequence"] == "basic")]["f_measure"].agg(
            ["mean", "std", "min", "max"]
        )
        assert (videos, seeds) == ("1", "2") and list(map(float, numbers)) == pytest.approx(own.tolist(), abs=5.1e-5)
    assert len(spread["rows"]) == 2 and "No method has several seeds" not in page.content()


def test_from_a_cell_to_its_frames(cdnet, cli, open_report):
    cli("run", "-m", "dataset=cdnet", "algorithm.confidence_cap=4,16,128")
    cli("run", "dataset=cdnet", "algorithm=vibe", f"algorithm.name={NAME}")
    page = open_report(color_scheme="dark", permissions=["clipboard-read", "clipboard-write"])
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 28)"
    assert NAME in page.locator(".key").first.inner_text()
    assert all(chart.bounding_box()["width"] <= 390 for chart in page.locator(".charts svg").all())

    table = page.locator("table").nth(1)
    table.get_by_role("button", name="method").click()
    assert [name for name in table.locator("tbody th").all_inner_texts() if "cap" in name][1:] == [
        "dpgmm confidence_cap=4",
        "dpgmm confidence_cap=16",
    ]
    page.locator("table").nth(2).get_by_role("button", name="PWC").click()
    wrong = list(map(float, page.locator("table").nth(2).locator("td:nth-child(8)").all_inner_texts()))
    assert wrong == sorted(wrong) and wrong[0] < wrong[-1]

    label, results = "dpgmm confidence_cap=4", bgbench.Results()
    table.locator(f"tr[data-label='{label}'] td a").nth(1).click()
    frames = results.frames(results.scores.query("label == @label and sequence == 'office'")["key"].item())
    number = int(page.locator(".frame").inner_text().split()[1])
    assert (
        page.locator("select").input_value() == "baseline: office"
        and frames["errors"][number] == frames["errors"].max()
    )
    assert (
        f"{label}: {frames['fp'][number]} false, {frames['fn'][number]} missed"
        in page.locator(".pictures").inner_text()
    )
    page.keyboard.press("ArrowRight")
    assert page.locator(".frame").inner_text() != f"Frame {number}"
    page.keyboard.press("ArrowLeft")
    assert page.locator(".frame").inner_text() == f"Frame {number}"
    page.wait_for_function("[...document.images].every(image => image.naturalWidth)")

    table.get_by_role("link", name=label).click()
    assert "algorithm.confidence_cap=4 " in page.locator("details[open] .command").inner_text()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download LaTeX").first.click()
    assert Path(download.value.path()).read_text() == results.tables()[0].latex()
    page.get_by_role("button", name="Copy CSV").first.click()
    page.get_by_role("button", name="Copied").wait_for()
    assert pd.read_csv(io.StringIO(page.evaluate("navigator.clipboard.readText()")))["method"].nunique() == 4
    check_commands(page, cli)


def test_failures_stay_in_sight_until_they_are_mended(cdnet, cli, open_report):
    source = (
        "class Flaky:\n def __init__(self, seed): self.seed = seed\n def apply(self, f): return f[..., 0] > 170 / {}"
    )
    Path("flaky.py").write_text(source.format("(self.seed == 0 or __import__('os').path.exists('mended'))"))
    run = ["run", "-m", "dataset=cdnet", "algorithm=vibe,custom", "algorithm._target_=flaky.Flaky", "seed=0,1"]
    (roi := cdnet / "shadow/cubicle/temporalROI.txt").write_text("soon")
    cli(*run, fails=True)
    page = open_report()
    check_against_terminal(page, cli.printed)
    assert {row[0]: row[3:5] for row in page.evaluate(READ_TABLES)[0]["rows"]} == {
        name: ["failed", "–"] for name in ("vibe", "Flaky")
    }
    causes = page.locator("#failures").inner_text()
    assert "ZeroDivisionError" in causes and "Flaky on cdnet/highway, seed 1" in causes and "temporalROI" in causes

    roi.write_text("21 40")
    Path("mended").touch()
    cli(*run)
    assert not open_report().locator("#failures").count()


def test_every_video_has_a_column_on_screen_and_on_paper(cli, open_report):
    names = [f"clip{number}" for number in range(14)]
    for seed, name in enumerate(names):
        own_sequence(f"data/folder/{name}", *moving_square(24, (16, 24), seed))
    cli("run", "-m", "dataset=folder", "algorithm=vibe,dpgmm")
    shutil.rmtree("results/store/pictures")
    page = open_report()
    assert page.evaluate(READ_TABLES)[0]["keys"] == [*names, "mean", "fps"]
    assert "missing from the store" in page.locator(".pictures").inner_text()
    name = page.locator("tbody th").first
    left = name.bounding_box()["x"]
    page.evaluate("document.querySelector('.scroll').scrollLeft = 500")
    assert name.bounding_box()["x"] == left
    page.pdf(path="report.pdf", prefer_css_page_size=True)
    text = subprocess.run(["pdftotext", "report.pdf", "-"], capture_output=True, text=True, check=True).stdout
    assert set(names) | {"fps", "missed"} <= set(re.findall(r"\w+", text.split("Settings")[0]))


@pytest.mark.parametrize("kind", ["wallflower", "star", "sabs", "score", "tune", "split"])
def test_reports_of_other_kinds(kind, cdnet, cli, open_report, real):
    if kind == "sabs":
        cli("data", "export", "synthetic", "output=sabs", *SMALL)
    for number, mask in enumerate(moving_square(40, (24, 35))[1], 1):
        save(f"their masks/highway/bin{number:06d}.png", mask)
    words = {
        "wallflower": lambda: ["run", "dataset=wallflower", f"dataset.root={real('wallflower')}"],
        "star": lambda: ["run", "dataset=star", f"dataset.root={real('extra/star-layout')}", "dataset.scored_frames=2"],
        "sabs": lambda: ["run", "dataset=sabs", "dataset.root=sabs"],
        "score": lambda: ["score", "their masks", "name=theirs", "refiner=median"],
        "tune": lambda: ["tune", "dataset=cdnet", "algorithm.sd_mult=interval(0,2)", "trials=2"],
        "split": lambda: ["run", "dataset=cdnet", "algorithm=vibe", "split=frames", "split.train=5"],
    }[kind]()
    printed, page = cli(*words), open_report()
    assert page.locator(".pictures img").count() >= 4
    if kind == "tune":
        assert all(row[-2].split()[0] in printed for row in page.evaluate(READ_TABLES)[0]["rows"])
    else:
        check_against_terminal(page, printed)
    check_commands(page, cli)
