"""Every mask of a run, in CDnet's submission layout."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from bgbench.datasets.layout import folders
from bgbench.errors import BgbenchError
from bgbench.results.units import Unit
from bgbench.runs import tracks
from bgbench.storage.digests import digest
from bgbench.storage.outputs import MASK_FILE, atomic_write, safe_name

FOLDER = "masks"
_MARKER = re.compile(r"\.[0-9a-f]{16}")  # a dot and the key of the unit whose masks these are, once all are there


def folder_for(output: Path, unit: Unit, planned: Mapping[str, Unit], stored: Mapping[str, Unit]) -> Path:
    """Named after the unit. If another that is `planned` or `stored` has those names, a few letters are added."""

    def named(*extra: str) -> Path:
        run = [unit.dataset, unit.variant, unit.label, unit.origin, f"seed={unit.seed}", *extra]
        name = safe_name(" ".join(filter(None, run)).replace(" ", ","))
        return output / FOLDER / name / "results" / safe_name(unit.category) / safe_name(unit.sequence)

    def masks_of(other: Unit) -> tuple[object, ...]:
        """Equal for units that differ only in the frames that are scored, unless those decide what is learned."""
        return other.row, other.location, other.selection if other.supervision != "none" else ""

    plain, own = named(), named(digest(masks_of(unit))[:6])
    holders = [stored.get(marker.name[1:]) for marker in plain.glob(".*")]
    if any(holder and masks_of(holder) == masks_of(unit) for holder in holders):
        return plain
    rivals = [
        other
        for other in planned.values()
        if other.sequence == unit.sequence
        and (other.video, other.label, other.seed) == (unit.video, unit.label, unit.seed)
    ]
    is_taken = any(holders) or any(
        masks_of(other) != masks_of(unit) and other.origin == unit.origin for other in rivals
    )
    return own if is_taken or own.exists() else plain


def are_whole(folder: Path, key: str, frames: int) -> bool:
    return (folder / f".{key}").exists() and sum(1 for _ in folder.glob("bin*.png")) >= frames


def clear(folder: Path) -> None:
    """Make the folder, or remove from it what an earlier run wrote."""
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        if MASK_FILE.fullmatch(old.name) or _MARKER.fullmatch(old.name) or old.name in tracks.FILES:
            old.unlink(missing_ok=True)


def zip_submission(masks: Path) -> list[Path]:
    """A zip beside each `results` folder of masks under `masks`."""
    found = [f for f in folders(masks) if f.name == "results" and next(f.glob("*/*/bin*.png"), None)]
    if not found:
        raise BgbenchError(f"{masks} holds no results/<category>/<video>/bin*.png. Run with save_masks=true first.")
    written = []
    for results in found:
        target = results.with_suffix(".zip")
        if target.exists() and not (zipfile.is_zipfile(target) and zipfile.ZipFile(target).comment == b"bgbench"):
            raise BgbenchError(f"{target} was not written by bgbench, so it will not be overwritten. Move it.")
        with atomic_write(target) as file, zipfile.ZipFile(file, "w") as archive:
            archive.comment = b"bgbench"
            for path in sorted(results.glob("*/*/bin*.png")):
                archive.write(path, path.relative_to(results.parent))
        written.append(target)
    return written
