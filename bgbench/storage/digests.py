"""Knows values and files by their content. A file's digest is remembered, so that it is read only once."""

import hashlib
import io
import json
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import platformdirs

from bgbench.storage.outputs import OutputFolder

_SETTLED_NS = 2_000_000_000  # some disks keep times no finer than this, and would not show a second change
_BATCH, _BLOCK = 256, 1 << 20


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:16]


def remembered(key: object, compute: Callable[[], Any]) -> Any:
    """What `compute` gave for this `key` before, in any process. The cache may be deleted, or be read-only."""
    name = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]
    path = platformdirs.user_cache_path("bgbench") / "digests" / name
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    value = compute()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(uuid4().hex)
        partial.write_text(json.dumps(value))
        partial.replace(path)
    return value


def _read_through(paths: Sequence[str | Path]) -> str:
    total = hashlib.sha256()
    for path in paths:
        with io.FileIO(path) as file:
            total.update(b"%d:" % (size := os.fstat(file.fileno()).st_size))
            for _ in range(0, size, _BLOCK):
                total.update(file.read(min(size, _BLOCK)))
    return total.hexdigest()


def files_digest(paths: Sequence[str | Path]) -> str:
    """Of the content of these files, in this order. Their names do not count."""

    def compute() -> str:
        with ThreadPoolExecutor(2) as pool:
            return digest(list(pool.map(_read_through, (paths[i : i + _BATCH] for i in range(0, len(paths), _BATCH)))))

    # No program can set the time of a file's last change of status, as it can that of its content.
    stats = [(s.st_dev, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, paths)]
    if not stats or time.time_ns() - max(stat[-1] for stat in stats) < _SETTLED_NS:
        return compute()
    return remembered(["files", os.path.abspath(paths[0]), stats], compute)  # noqa: PTH100


def path_digest(path: Path) -> str:
    """Of a file, or of the names and content of all that a folder holds, but for hidden files and our own output."""
    if not path.is_dir():
        return files_digest([path])
    found: list[Path] = []
    for folder, inner, names in os.walk(path, followlinks=True):
        if ".bgbench" in inner:
            inner[:], names = OutputFolder(folder).not_ours(inner), OutputFolder(folder).not_ours(names)
        here = Path(folder).resolve()
        inner[:] = [name for name in inner if not name.startswith((".", "__pycache__"))]
        inner[:] = [name for name in inner if not here.is_relative_to((here / name).resolve())]  # a link in a circle
        found += filter(Path.is_file, (Path(folder, name) for name in names if not name.startswith(".")))
    found.sort()
    return digest([[file.relative_to(path).as_posix() for file in found], files_digest(found)])
