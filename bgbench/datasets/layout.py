"""Finds a dataset's folders, whose letter case and nesting vary between copies."""

import filecmp
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from bgbench.errors import BgbenchError

_DEPTH, _COMPARED = 6, 64
_LEAVES = {"input", "groundtruth"}


def plain(name: str) -> str:
    """Without what varies between copies: letter case, spaces, hyphens and underscores."""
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
    """The first of `names` that the folder holds, however it is spelt there."""
    present = {plain(path.name): path for path in folder.iterdir()}
    return next((present[plain(name)] for name in names if plain(name) in present), None)


def required_child(folder: Path, name: str) -> Path:
    found = child(folder, name)
    if found is None:
        raise BgbenchError(f"{folder / name} is missing. Restore it from a whole copy.")
    return found


def folders_by(root: Path, key_of: Callable[[Path], str | None]) -> dict[str, list[Path]]:
    """The folders under `root` that have a key. Unzipping often makes `Name/Name/`; the inner one is taken."""
    found: dict[str, list[Path]] = {}
    for folder in folders(root):
        if key := key_of(folder):
            found[key] = [other for other in found.get(key, []) if other not in folder.parents] + [folder]
    return found


def folders_named(root: Path, names: list[str]) -> dict[str, list[Path]]:
    """The folders of each name that is present, but for those that hold its truth."""
    wanted = {plain(name): name for name in names}
    found = folders_by(root, lambda f: None if "groundtruth" in plain(f.parent.name) else wanted.get(plain(f.name)))
    return {name: found[name] for name in names if name in found}


def only_copy(name: str, copies: list[Path]) -> Path:
    """The folder of a sequence. Archives that are unpacked side by side may each bring the same one."""
    copies = [copy for copy in copies if any(copy.iterdir())] or copies
    for other in copies[1:]:
        if not _are_alike(copies[0], other):
            raise BgbenchError(
                f"Both {copies[0]} and {other} are {name}, and they differ. Remove one, or narrow dataset.root."
            )
    return copies[0]


def _are_alike(first: Path, second: Path) -> bool:
    """By every file's name and size, and by the content of some."""
    sizes, others = (
        {path.relative_to(top): path.stat().st_size for path in sorted(top.rglob("[!.]*")) if path.is_file()}
        for top in (first, second)
    )
    some = list(sizes)[:: len(sizes) // _COMPARED + 1]
    return sizes == others and all(filecmp.cmp(first / name, second / name, shallow=False) for name in some)


def innermost(root: Path, names: list[str]) -> dict[str, Path]:
    """The one folder of each name that is present. Raises if two of a name differ."""
    return {name: only_copy(name, copies) for name, copies in folders_named(root, names).items()}
