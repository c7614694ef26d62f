"""The two decorators for compiled code, and the cache that keeps it between runs."""

import hashlib
import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import register_jitable

from bgbench.storage.code import source_digest
from bgbench.storage.outputs import atomic_write

log = logging.getLogger("bgbench")


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A piece of a kernel. It may not allocate, and stays callable from Python and from CUDA kernels."""
    return register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiled code that Python calls. It releases the GIL and checks no bounds."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no writable folder anywhere: compile in every process
        compiled._cache = _Cache(function)
    return compiled


@cache
def _module_stamp(module: str) -> bytes:
    return (source_digest(module) + numba.__version__).encode()


@cache
def _announce() -> None:
    log.warning("Compiling kernels for this processor. This takes some seconds, on first use only.")


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path), self._impl.filename_base, function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, which takes longer than loading every kernel."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _CheckedFiles:
    """Replaces numba's files, which miss edits to a kernel's callees and are trusted even when damaged."""

    def __init__(self, folder: Path, stem: str, function: Callable[..., Any]) -> None:
        self._folder, self._stem = folder, stem
        self._stamp = _module_stamp(function.__module__)

    def _path(self, key: Any) -> Path:
        return self._folder / f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}.nbc"

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + payload).digest()

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            if stored[:32] == self._checksum(stored[32:]):
                return pickle.loads(stored[32:])
        _announce()
        return None

    def save(self, key: Any, compiled: Any) -> None:
        payload = dumps(compiled)
        with suppress(OSError), atomic_write(self._path(key)) as file:
            file.write(self._checksum(payload) + payload)
