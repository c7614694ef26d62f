"""What a reproduction hands back."""

from dataclasses import dataclass
from pathlib import Path

from bgbench.runs.sweep import Outcome
from bgbench.scoring.table import Table


@dataclass(frozen=True)
class Reproduction:
    tables: list[Table]
    files: list[Path]
    outcome: Outcome | None = None
