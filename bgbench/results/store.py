"""One file for each finished unit, under `DIR/store`. Files are written whole, so runs need no lock."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.storage.archive import NewerFormat, read_archive, write_archive
from bgbench.storage.digests import digest

FOLDER = "store"
_UNIT, _PICTURE, _VERSION = "result", "picture", 1
log = logging.getLogger("bgbench")


@dataclass(frozen=True)
class Unit:
    """One method on one sequence with one seed, and everything that its counts depend on."""

    dataset: str
    variant: str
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
    code_digest: str
    data_digest: str
    input_digest: str  # of masks, and of files that the settings name

    @property
    def key(self) -> str:
        return digest(vars(self))

    @property
    def video(self) -> tuple[str, ...]:
        return self.dataset, self.variant, self.category, self.sequence

    @property
    def place(self) -> tuple[Any, ...]:
        """Its cell in the tables."""
        return *self.video, self.label, self.origin, self.seed, self.selection


_UNIT_FIELDS = [field.name for field in fields(Unit)]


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
    def __init__(self, output: str | Path) -> None:
        self.folder = Path(output).expanduser().absolute() / FOLDER
        self._superseded = self.folder / "superseded"

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def has(self, key: str) -> bool:
        return self._path(key).exists()

    def save(self, unit: Unit, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray], key: str) -> None:
        self.folder.mkdir(exist_ok=True)
        write_archive(self._path(key), _UNIT, _VERSION, {"unit": asdict(unit), "facts": facts}, arrays)

    def records(self, superseded: bool = False) -> list[Record]:
        found = []
        for path in sorted((self._superseded if superseded else self.folder).glob("[!.]*.npz")):
            try:
                header, _ = read_archive(path, _UNIT, _VERSION, with_arrays=False)
            except NewerFormat:
                raise
            except BgbenchError as error:
                log.warning(f"{error} It is left out, and a run will compute it again.")
                continue
            unit = Unit(**{name: header["unit"][name] for name in _UNIT_FIELDS})
            found.append(Record(path.stem, unit, header["facts"], superseded))
        return found

    def arrays(self, key: str) -> dict[str, np.ndarray]:
        path = self._path(key) if self.has(key) else self._superseded / f"{key}.npz"
        return read_archive(path, _UNIT, _VERSION)[1]

    def update(
        self, planned: Mapping[str, Unit], broken: Collection[tuple[str, ...]], failed: Iterable[Unit]
    ) -> set[str]:
        """Set aside what `planned` shows to be out of date, and return the keys that are already done.

        Nothing is deleted, so undoing an edit brings its results back.
        """
        for key in planned:
            if not self.has(key):
                _move(self._superseded / f"{key}.npz", self._path(key))
        code = {(unit.algorithm, unit.origin): unit.code_digest for unit in planned.values()}
        data = {unit.video: unit.data_digest for unit in planned.values()}
        places = {unit.place for unit in (*planned.values(), *failed)}
        done, unplanned = set(), 0
        for record in self.records():
            unit = record.unit
            if record.key in planned:
                done.add(record.key)
            elif (
                unit.place in places
                or unit.video in broken
                or code.get((unit.algorithm, unit.origin), unit.code_digest) != unit.code_digest
                or data.get(unit.video, unit.data_digest) != unit.data_digest
            ):
                self._superseded.mkdir(exist_ok=True)
                _move(self._path(record.key), self._superseded / f"{record.key}.npz")
                unplanned += unit.place not in places
        if unplanned:
            log.warning(
                f"{unplanned} other stored results came from older code or data. They are now in {self._superseded}."
            )
        return done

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
