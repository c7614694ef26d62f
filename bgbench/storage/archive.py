"""The container of everything that bgbench stores: a NumPy `.npz` with a versioned JSON header."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.storage.outputs import atomic_write

_HEADER = "header.json"


class NewerFormat(BgbenchError):
    pass


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)


def write_archive(path: Path, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write a file whole, or not at all.

    Args:
        path: The file.
        kind: What it holds, such as "model".
        version: The number of that kind's format.
        header: Anything that JSON can hold.
        arrays: By name.
    """
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_HEADER, json.dumps({"kind": kind, "format": version, **header}, default=_plain))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(
    path: Path, kind: str, version: int, with_arrays: bool = True
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A file's header and arrays. Raises `BgbenchError` if it is damaged or of another kind.

    Args:
        path: The file.
        kind: What it must hold.
        version: The newest format that the caller reads. A newer one raises `NewerFormat`.
        with_arrays: If false, only the header is read.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
            if header.pop("kind") != kind:
                raise ValueError("it holds something else")
            if (found := header.pop("format")) > version:
                raise NewerFormat(
                    f"{path} has format {found}, and this bgbench reads up to {version}. Upgrade bgbench."
                )
            names = [name for name in archive.namelist() if with_arrays and name.endswith(".npy")]
            return header, {name[:-4]: np.lib.format.read_array(archive.open(name)) for name in names}
    except NewerFormat:
        raise
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise BgbenchError(f"Cannot read {path} as a bgbench {kind} file ({error}).") from error


class Stateful:
    """Saves and restores the attributes named in `state`, which are arrays or numbers."""

    state: ClassVar[tuple[str, ...]] = ()

    def members(self) -> list["Stateful"]:
        """Those whose state is saved with this one's, under names of their own."""
        return []

    def snapshot(self) -> dict[str, np.ndarray]:
        arrays = {name: np.asarray(getattr(self, name)) for name in self.state}
        for member in self.members():
            arrays |= member.snapshot()
        return arrays

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """Into freshly started attributes. Kernels check no bounds, so all that they index with is checked here."""
        for name in self.state:
            current = getattr(self, name)
            check_saved(name, saved[name], np.asarray(current), *self.limits().get(name, ()))
            if isinstance(current, np.ndarray):
                current[...] = saved[name]
            else:
                setattr(self, name, type(current)(saved[name]))
        for member in self.members():
            member.restore(saved)

    def limits(self) -> dict[str, tuple[float, float]]:
        """The least and greatest value of those parts of the state that have any."""
        return {"frames_seen": (0, 2**62)}


def check_saved(name: str, saved: np.ndarray, like: np.ndarray, low: float = -np.inf, high: float = np.inf) -> None:
    """Raise ValueError unless `saved` has the shape and kind of `like`, and is finite and within `low` and `high`."""
    if saved.shape != like.shape:
        raise ValueError(f"{name} has shape {saved.shape}, not {like.shape}")
    if not np.can_cast(saved.dtype, like.dtype, "safe" if like.ndim else "same_kind"):
        raise ValueError(f"{name} holds {saved.dtype}, not {like.dtype}")
    if saved.size and not (np.isfinite(saved).all() and low <= saved.min() and saved.max() <= high):
        raise ValueError(f"{name} is out of range")
