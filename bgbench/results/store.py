"""One file for each finished unit, under `DIR/store`. Files are written whole, so runs need no lock."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.results.units import Unit
from bgbench.storage.archive import NewerFormat, read_archive, write_archive
from bgbench.storage.outputs import atomic_write

FOLDER, _METRIC = "store", "metric.txt"
_UNIT, _PICTURE, _VERSION = "result", "picture", 2
log = logging.getLogger("bgbench")


@dataclass(frozen=True)
class Record:
    key: str
    unit: Unit
    facts: dict[str, Any]  # totals, speed, protocol, versions and hardware
    superseded: bool = False


def common_frames(scored: Sequence[int]) -> list[int]:
    """Eight evenly spaced frames whose masks every unit keeps, so that methods can stand side by side."""
    return sorted({scored[(2 * index + 1) * len(scored) // 16] for index in range(8)})


class Store:
    """The results in an `output` folder. A `key` is a `Unit.key`, which names its file."""

    def __init__(self, output: str | Path) -> None:
        self.folder = Path(output).expanduser().absolute() / FOLDER
        self.superseded = self.folder / "superseded"
        self._last_read: tuple[str, dict[str, np.ndarray]] | None = None

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def has(self, key: str) -> bool:
        return self._path(key).exists()

    def save(self, unit: Unit, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray], key: str) -> None:
        self.folder.mkdir(exist_ok=True)
        write_archive(self._path(key), _UNIT, _VERSION, {"unit": asdict(unit), "facts": facts}, arrays)

    def records(self, superseded: bool = False) -> list[Record]:
        """The current results, or else those that were set aside. A damaged one is named and left out."""
        found = []
        for path in sorted((self.superseded if superseded else self.folder).glob("[!.]*.npz")):
            try:
                header, _ = read_archive(path, _UNIT, _VERSION, with_arrays=False)
            except NewerFormat:
                raise
            except BgbenchError as error:
                log.warning(f"{error} It is left out, and a run will compute it again.")
                continue
            unit = Unit.from_header(header["unit"])
            # Before format 2, a method that was run could see one frame at a time.
            facts = {"looks_ahead": False if unit.source == "run" else None} | header["facts"]
            found.append(Record(path.stem, unit, facts, superseded))
        return found

    def arrays(self, key: str) -> dict[str, np.ndarray]:
        """A unit's counts, curve and masks. Readers ask for them in turn, so the last unit's are kept."""
        last = self._last_read
        if last is None or last[0] != key:
            path = self._path(key) if self.has(key) else self.superseded / f"{key}.npz"
            last = self._last_read = key, read_archive(path, _UNIT, _VERSION)[1]
        return {name: array.copy() for name, array in last[1].items()}

    def set_aside(self, key: str) -> None:
        self.superseded.mkdir(exist_ok=True)
        _move(self._path(key), self.superseded / f"{key}.npz")

    def discard_if_damaged(self, key: str) -> None:
        if self.has(key):
            try:
                read_archive(self._path(key), _UNIT, _VERSION, with_arrays=False)
            except BgbenchError:
                self._path(key).unlink(missing_ok=True)

    def bring_back(self, key: str) -> None:
        if not self.has(key):
            _move(self.superseded / f"{key}.npz", self._path(key))

    def refile(self, record: Record, unit: Unit) -> Record:
        """The same result as that of `unit`, whose video has other names or another place."""
        with suppress(BgbenchError):  # another run was quicker
            self.save(unit, record.facts, self.arrays(record.key), unit.key)
        if unit.key != record.key:
            self._path(record.key).unlink(missing_ok=True)
        return Record(unit.key, unit, record.facts)

    def note_metric(self, metric: str | None) -> None:
        """The one by which the last run was ranked; None for each dataset's own."""
        if metric is None:
            (self.folder / _METRIC).unlink(missing_ok=True)
            return
        self.folder.mkdir(exist_ok=True)
        with atomic_write(self.folder / _METRIC) as file:
            file.write(metric.encode())

    def last_metric(self) -> str | None:
        return (self.folder / _METRIC).read_text() if (self.folder / _METRIC).exists() else None

    def _picture_path(self, unit: Unit, frame: int) -> Path:
        return self.folder / "pictures" / f"{unit.data_digest}-{frame}.npz"

    def without_picture(self, unit: Unit, frames: Iterable[int]) -> list[int]:
        return sorted(frame for frame in frames if not self._picture_path(unit, frame).exists())

    def save_picture(self, unit: Unit, frame: int, jpeg: bytes, truth: np.ndarray) -> None:
        """A frame's input and truth, kept once for all of the units that show it."""
        path = self._picture_path(unit, frame)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_archive(path, _PICTURE, _VERSION, {}, {"jpeg": np.frombuffer(jpeg, np.uint8), "truth": truth})

    def picture(self, unit: Unit, frame: int) -> tuple[bytes, np.ndarray]:
        _, arrays = read_archive(self._picture_path(unit, frame), _PICTURE, _VERSION)
        return arrays["jpeg"].tobytes(), arrays["truth"]


def _move(source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):  # never there, or another run was quicker
        source.replace(target)
