"""Finds a dataset's folders, whose letter case and nesting vary between copies."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from bgbench.errors import BgbenchError

_DEPTH = 6
_LEAVES = {"input", "groundtruth"}


def plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def subfolders(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return sorted(Path(e.path) for e in entries if e.is_dir() and not e.name.startswith((".", "__MACOSX")))


def folders(root: Path) -> Iterator[Path]:
    """`root` and the folders under it, shallowest first."""
    level = [root] if root.is_dir() else []
    for _ in range(_DEPTH):
        yield from level
        level = [sub for folder in level if plain(folder.name) not in _LEAVES for sub in subfolders(folder)]
    yield from level


def child(folder: Path, *names: str) -> Path | None:
    present = {plain(path.name): path for path in folder.iterdir()}
    return next((present[plain(name)] for name in names if plain(name) in present), None)


def required_child(folder: Path, name: str) -> Path:
    found = child(folder, name)
    if found is None:
        raise BgbenchError(f"{folder / name} is missing. Restore it from a whole copy.")
    return found


def innermost(root: Path, names: list[str]) -> dict[str, Path]:
    """The folder of each name that is present. Unzipping often makes `Name/Name/`; the inner one is taken."""
    wanted = {plain(name): name for name in names}
    found: dict[str, Path] = {}
    for folder in folders(root):
        name = wanted.get(plain(folder.name))
        if name and found.get(name, folder.parent) == folder.parent and "groundtruth" not in plain(folder.parent.name):
            found[name] = folder
    return {name: found[name] for name in names if name in found}


def read_text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")
