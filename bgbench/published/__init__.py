"""Scores that other people published. Nothing here was measured by bgbench."""

import csv
from importlib import resources

SOURCES = {
    "sabs": "Haines and Xiang, Table 2",
    "star": "Haines and Xiang, Table 3",
    "cdnet2012": "Haines and Xiang, Table 4",
    "cdnet2014": "the README of CASIA-IVA-Lab/ZBS, and for trained methods from tw-yshuang/SeqFeedNet, "
    "ozantezcan/BSUV-Net-2.0 and lim-anggun/FgSegNet_v2",
    "cdnet-stauffer-grimson-counts": "changedetection.net's page for Stauffer and Grimson's method",
}


def published_rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((resources.files(__name__) / f"{name}.csv").read_text("utf-8").splitlines()))


def _rows_of_table(name: str) -> list[dict[str, str]]:
    return published_rows(name) + (published_rows("cdnet2014-learned") if name == "cdnet2014" else [])


def published_scores(name: str) -> dict[str, dict[str, float]]:
    """Each method's score in each column, the printed `mean` among them."""
    scores: dict[str, dict[str, float]] = {}
    for row in _rows_of_table(name):
        cells = {row["column"]: row["score"]} if "column" in row else row
        numbers = {
            k: float(v) for k, v in cells.items() if v and k not in ("method", "pretrained_network", "supervision")
        }
        scores.setdefault(row["method"], {}).update(numbers)
    return scores


def published_supervision(name: str) -> dict[str, str]:
    """How each method of a table was trained on the benchmark."""
    return {row["method"]: row.get("supervision", "none") for row in _rows_of_table(name)}
