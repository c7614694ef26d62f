"""The store as a tidy DataFrame, with a row for each unit."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bgbench.errors import BgbenchError
from bgbench.protocol import Protocol
from bgbench.results.naming import distinct_labels, distinct_sequences
from bgbench.results.store import Record, Store
from bgbench.results.units import FileWatch, Unit
from bgbench.scoring.counts import Counts
from bgbench.scoring.metrics import all_metrics, ratio

_NAMES = ("dataset", "category", "sequence", "algorithm", "label", "seed")
_FACTS = (
    *Counts._fields,
    "similarity",
    "best_threshold_f",
    "best_threshold",
    "average_precision",
    "looks_ahead",
    "fps",
    "threads",
    "frames",
    "frame_count",
)
_CONTEXT = ("supervision", "selection", "variant", "source")


def load_results(output: str | Path = "results", superseded: bool = False) -> pd.DataFrame:
    """Read the scores that an output folder holds.

    Args:
        output: The folder that a run wrote.
        superseded: Whether to add the results of older code or data. A `superseded` column then marks them.

    Returns:
        A row for each stored unit, with the columns of `scores.csv`.

    Raises:
        BgbenchError: If the folder holds no results.

    Examples:
        >>> bgbench.load_results("results")[["sequence", "label", "seed"]]
          sequence                label  seed
        0    basic                dpgmm     0
        1    basic  dpgmm threshold=0.1     0
    """
    records = stored_records(output, superseded)
    scores = scores_of(records)
    if superseded:
        scores["superseded"] = scores["key"].isin({record.key for record in records if record.superseded})
    return scores


def stored_records(output: str | Path, superseded: bool = False) -> list[Record]:
    store = Store(output)
    if not (store.folder.is_dir() or (store.folder.parent / ".bgbench").is_dir()):
        raise BgbenchError(f"{store.folder.parent} holds no results. Give the output folder of a bgbench run.")
    return store.records() + (store.records(superseded=True) if superseded else [])


def scores_of(records: Sequence[Record], failed: Iterable[Unit] = ()) -> pd.DataFrame:
    """A failed unit gets a row without counts, so that tables can show the gap."""
    records = [*records, *(Record("", unit, {}) for unit in failed)]
    units, watch = [record.unit for record in records], FileWatch()
    swept = sorted({name for record in records for name in record.unit.changed})
    rows = [
        [getattr(r.unit, name) for name in _NAMES + _CONTEXT] + [r.facts.get(name) for name in _FACTS] + [r.key]
        for r in records
    ]
    scores = pd.DataFrame(rows, columns=[*_NAMES, *_CONTEXT, *_FACTS, "key"])
    scores["label"], scores["sequence"] = distinct_labels(units), distinct_sequences(units)
    scores["looks_ahead"] = scores["looks_ahead"].astype("boolean")
    scores["outdated"] = np.array([bool(watch.changed_files(unit)) for unit in units], bool)
    scores["format"] = np.array([1 if unit.is_format_1 else 2 for unit in units], int)
    scores = scores.astype(
        dict.fromkeys(("similarity", "best_threshold_f", "best_threshold", "average_precision", "fps"), float)
    )
    scores["seed"] = scores["seed"].astype("Int64" if scores["seed"].isna().any() else "int64")
    counts = [pd.to_numeric(scores[name]).to_numpy() for name in Counts._fields]
    scores = scores.assign(**dict(zip(Counts._fields, counts, strict=True)))
    for name, metric in all_metrics().items():
        if metric.of_counts:
            scores[name] = metric.of_counts(*counts[:4])
    scores["shadow_fpr"] = ratio(*counts[4:])
    parameters = [f"algorithm.{name}" if name in scores else name for name in swept]
    for column, name in zip(parameters, swept, strict=True):
        scores[column] = [_setting(record.unit.settings, name) for record in records]
    first = [*_NAMES, *parameters, *Counts._fields[:4], *all_metrics()]
    ordered = scores[first + [name for name in scores if name not in first]]
    return ordered.sort_values(["dataset", "variant", "category", "sequence", "label", "seed"], ignore_index=True)


def _setting(settings: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def protocols_of(records: Iterable[Record]) -> dict[str, Protocol]:
    """Each dataset's protocol, for the largest edition that was run."""
    stored: dict[str, dict[str, Any]] = {}
    for record in records:
        protocol = record.facts["protocol"]
        if len(protocol["videos"]) >= len(stored.get(record.unit.dataset, protocol)["videos"]):
            stored[record.unit.dataset] = protocol
    return {dataset: Protocol(**protocol) for dataset, protocol in stored.items()}
