"""How a dataset's authors turn counts into a table. Datasets declare it, and each stored unit carries it."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Protocol:
    metric: str = "f_measure"
    columns: Literal["sequence", "category"] = "sequence"  # a category is the plain mean of its videos
    overall: Literal["mean", "total"] = "mean"  # over the columns
    decimals: int = 3
    videos: dict[str, list[str]] = field(default_factory=dict)  # the whole benchmark, by category
    abbreviations: dict[str, str] = field(default_factory=dict)
    note: str = ""
