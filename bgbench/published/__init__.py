"""Scores that other people published. Nothing here was measured by bgbench."""

import csv
from importlib import resources

SOURCES = {
    "sabs": "Haines and Xiang, Table 2",
    "star": "Haines and Xiang, Table 3",
    "cdnet2012": "Haines and Xiang, Table 4",
    "cdnet2014": "the table in the README of CASIA-IVA-Lab/ZBS",
    "cdnet-stauffer-grimson-counts": "changedetection.net's page for Stauffer and Grimson's method",
}


def published_rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((resources.files(__name__) / f"{name}.csv").read_text("utf-8").splitlines()))


def published_scores(name: str) -> dict[str, dict[str, float]]:
    """Each method's score in each column, the printed `mean` among them."""
    scores: dict[str, dict[str, float]] = {}
    for row in published_rows(name):
        cells = {row["column"]: row["score"]} if "column" in row else row
        numbers = {k: float(v) for k, v in cells.items() if k not in ("method", "pretrained_network")}
        scores.setdefault(row["method"], {}).update(numbers)
    return scores
