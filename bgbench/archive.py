"""The container of everything that bgbench stores: a NumPy `.npz` with a versioned JSON header."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.outputs import atomic_write

_HEADER = "header.json"


class NewerFormat(BgbenchError):
    pass


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)


def write_archive(path: Path, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_HEADER, json.dumps({"kind": kind, "format": version, **header}, default=_plain))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(
    path: Path, kind: str, version: int, with_arrays: bool = True
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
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

    def snapshot(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(getattr(self, name)) for name in self.state}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """Into freshly started attributes. Kernels check no bounds, so shapes must match those."""
        for name in self.state:
            current = getattr(self, name)
            if saved[name].shape != np.shape(current):
                raise ValueError(f"{name} has shape {saved[name].shape}, not {np.shape(current)}")
            if isinstance(current, np.ndarray):
                current[...] = saved[name]
            else:
                setattr(self, name, type(current)(saved[name]))
