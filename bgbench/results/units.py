"""What a stored result is a result of."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from bgbench.storage.digests import digest, path_digest

_TUNED = (" (tuned on test)", " (tuned on test per sequence)", " (leave one video out)")


@dataclass(frozen=True)
class Unit:
    """One method on one sequence with one seed, and everything that its counts depend on."""

    dataset: str
    variant: str  # the dataset's settings that differ from its defaults
    category: str
    sequence: str
    algorithm: str
    label: str
    origin: str  # tells apart two classes, or a run and a folder of masks, that share a name
    source: str  # "run" or "masks"
    seed: int | None
    selection: str  # the frames asked for, if not the protocol's
    settings: dict[str, Any]
    changed: list[str]
    data_digest: str
    input_digest: str  # of masks, of the files that settings name, and of what it was fitted on
    code: dict[str, str] = field(default_factory=dict)  # a digest for each class, and for the harness
    supervision: str = "none"
    folds_digest: str = ""  # of all the videos that were dealt into folds, if it was fitted on some of them
    pooled: bool = False  # its row may have other settings on other videos
    # These say where things were. Results are known by content, so none is part of the key.
    location: str = ""  # of the frames and the truth
    files: dict[str, str] = field(default_factory=dict)  # that the settings name, with their digests
    request: dict[str, Any] = field(default_factory=dict)  # the settings that ask for it again

    @classmethod
    def from_header(cls, stored: dict[str, Any]) -> "Unit":
        """From any format. Format 1 knew data by file times and had one digest of code, so neither can be checked."""
        if "code" not in stored:
            is_masks = stored["source"] == "masks"
            pooled = is_masks or stored["algorithm"].endswith(_TUNED)
            stored = stored | {"pooled": pooled, "supervision": "unknown" if is_masks else "none"}
        return cls(**{name: stored[name] for name in _FIELDS if name in stored})

    @property
    def key(self) -> str:
        return digest(
            {name: value for name, value in vars(self).items() if name not in ("location", "files", "request")}
        )

    @property
    def is_format_1(self) -> bool:
        return not self.code

    @property
    def video(self) -> tuple[str, ...]:
        """Its names. Two sites may each have a video of these names, which `location` tells apart."""
        return self.dataset, self.variant, self.category, self.sequence

    @property
    def row(self) -> tuple[str, str, str]:
        return self.label, self.origin, "" if self.pooled else digest(self.settings)

    @property
    def place(self) -> tuple[Any, ...]:
        """Its cell in the tables."""
        return *self.video, self.location, self.row, self.seed, self.selection


_FIELDS = [field.name for field in fields(Unit)]


class FileWatch:
    """Tells whether the files that a unit's settings name have changed. One that is gone has not."""

    def __init__(self) -> None:
        self._now: dict[str, str | None] = {}

    def changed_files(self, unit: Unit) -> list[str]:
        for path in unit.files.keys() - self._now.keys():
            try:
                self._now[path] = path_digest(Path(path))
            except OSError:
                self._now[path] = None
        return [path for path, then in unit.files.items() if self._now[path] not in (None, then)]
