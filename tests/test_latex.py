"""Tables are compiled, and must fit the page."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from bgbench.scoring.grid import Column, Row
from bgbench.scoring.table import Table

NAMES = [
    "α-net",
    "Krüger & Ørsted [50%]",
    "背景 фон",
    r"\input{x} $a^b$ #1 ~ <|>",
    "dpgmm_plus foreground_weight=0.02 weights=/home/someone/a/very/long/path/to/WWWWWWWWWWWWWWWWWWWWWWWWWW.npz",
]


def table_of(methods, videos):
    rng = np.random.default_rng(0)
    headings = ["intermittentObjectMotion", "camera_jitter 3/4", "MMWW", *(f"video{n}" for n in range(videos - 3))]
    columns = [Column(name, name, 4, False) for name in headings]
    labels = [*NAMES, *(f"method {n}" for n in range(methods - len(NAMES)))]
    return Table(
        "cdnet: F", columns, [Row(label, {name: rng.random() for name in headings}) for label in labels], ["A note."]
    )


def test_the_best_is_bold_and_the_second_underlined():
    rows = [Row(name, {"a": a, "b": b}) for name, a, b in (("x", 0.91, 30), ("y", 0.8, 10), ("z", 0.7, 20))]
    table = Table("T", [Column("a", "A", 3, False), Column("b", "B", 0, True)], rows)
    assert r"x & \textbf{.910} (1) & 30 (3) \\" in table.latex() and r"\label{tab:t}" in table.latex()
    assert r"A & \textbf{0.9} & \underline{0.8} & 0.7 \\" in table.latex(["A"], 1, ranks=False, transpose=True)
    assert r"\label{mine}" in table.latex(label="mine")


def test_a_long_name_breaks_between_its_words_and_narrows_to_keep_the_table_whole():
    columns = [Column(name, name, 3, False) for name in ("ClosePersonInTheSun", "a", "b", "c", "d", "e")]
    row = Row("Logistic split=videos folds=3", {column.key: 0.5 for column in columns})
    latex = Table("T", columns, [row]).latex(width=270)
    assert r"ClosePersonIn\\TheSun" in latex and latex.count("toprule") == 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_tables_compile_and_fit(layout):
    tables = [table_of(5, 14).latex(label="a"), table_of(12, 53).latex(label="b"), table_of(70, 4).latex(label="c")]
    tables.append(table_of(12, 53).latex(transpose=True, digits=2, ranks=False, label="d"))
    body = "\n\\clearpage\n".join(tables)
    preamble = rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs}}"
    Path("paper.tex").write_text(rf"{preamble}\begin{{document}}Text.{body}\end{{document}}", encoding="utf-8")
    log = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, input=b"").stdout.decode(
        "latin-1"
    )
    assert "Output written" in log and "Overfull" not in log and "too large" not in log, log[-1500:]
