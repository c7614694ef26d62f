"""The units that failed, under `DIR/store/failures`, so that no table can pass over them in silence."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from bgbench.errors import BgbenchError
from bgbench.results.store import Store
from bgbench.results.units import Unit
from bgbench.results.upkeep import Findings
from bgbench.storage.archive import read_archive, write_archive
from bgbench.storage.digests import digest

_KIND, _VERSION = "failure", 1
log = logging.getLogger("bgbench")


@dataclass(frozen=True)
class Failed:
    unit: Unit
    cause: str


def _cell(unit: Unit) -> tuple[object, ...]:
    """Without its place on disk or its frames, which a video that cannot be opened does not have."""
    return *unit.video, unit.row, unit.seed


def _stored(store: Store) -> Iterator[tuple[Path, Failed]]:
    for path in sorted((store.folder / "failures").glob("[!.]*.npz")):
        try:
            header, _ = read_archive(path, _KIND, _VERSION)
        except BgbenchError as error:
            log.warning(f"{error} It is left out.")
            continue
        yield path, Failed(Unit.from_header(header["unit"]), header["cause"])


def stored_failures(store: Store) -> list[Failed]:
    return [failed for _, failed in _stored(store)]


def update_failures(store: Store, findings: Findings, new: Iterable[Failed]) -> None:
    """Keep those of this run, in place of any that it has tried again, or whose code or video is gone."""
    planned = findings.planned.values()
    tried, datasets = set(map(_cell, planned)), {unit.video[:2] for unit in planned}
    code = {(unit.algorithm, unit.origin): unit.code for unit in planned}
    for path, failed in _stored(store):
        unit = failed.unit
        is_gone = unit.video[:2] in datasets and unit.video not in findings.listed
        if _cell(unit) in tried or is_gone or code.get((unit.algorithm, unit.origin), unit.code) != unit.code:
            path.unlink(missing_ok=True)
    for failed in new:
        path = store.folder / "failures" / f"{digest(_cell(failed.unit))}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_archive(path, _KIND, _VERSION, {"unit": asdict(failed.unit), "cause": failed.cause}, {})
