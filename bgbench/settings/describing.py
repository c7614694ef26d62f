"""Any value of a setting as plain data that tells it apart from every other, fit for a label and for the store."""

import dataclasses
import hashlib
import inspect
import math
import os
import pickle
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Any
from uuid import uuid4

from bgbench.settings import catalog
from bgbench.storage.code import code_or_version, has_source


class Describer:
    """Call it on values. It notes the files that they name, and whether each could be known in full."""

    def __init__(self) -> None:
        self.files: list[Path] = []
        self.code: list[str] = []  # digests of the functions and classes among them
        self.is_exact = True

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Enum):
            return f"{type(value).__name__}.{value.name}"
        if value is None or type(value) in (bool, int):
            return value
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else str(value)
        if isinstance(value, str | os.PathLike):
            return self._text(os.fspath(value))
        if isinstance(value, Mapping):
            if isinstance(value.get("_target_"), str):
                self(catalog.load_target(value["_target_"]))
            return {key if isinstance(key, str) else f"<{self(key)}>": self(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self(inner) for inner in value]
        if isinstance(value, set | frozenset):
            return sorted(map(self, value), key=repr)
        if isinstance(value, range | slice | complex):
            return repr(value)
        if isinstance(value, bytes):
            return f"bytes({_short(value)})"
        if inspect.isclass(value) or inspect.isroutine(value):
            if has_source(value):
                self.code.append(code_or_version(value.__module__))
                return f"{value.__module__}.{value.__name__}"
        elif dataclasses.is_dataclass(value):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return {"_target_": self(type(value)), **self(fields)}
        elif (described := self._array(value)) is not None:
            return described
        return self._opaque(value)

    def _text(self, text: str) -> str:
        with suppress(OSError, ValueError, RuntimeError):
            path = Path(text).expanduser()
            # A bare separator or dot is seldom meant as a folder, and would stand for a whole disk or project.
            if text.strip("./\\~ ") and (path.is_file() or path.is_dir()):
                self.files.append(path.absolute())
        return text

    def _array(self, value: Any) -> Any:
        import numpy as np

        if isinstance(value, np.generic):
            return self(value.item())
        if type(value).__module__ == "torch" and type(value).__name__ == "Tensor":
            with suppress(TypeError):  # a type that numpy lacks
                value = value.detach().cpu().numpy()
        if type(value) not in (np.ndarray, np.memmap) or value.dtype.hasobject:
            return None
        return f"{value.dtype}[{'×'.join(map(str, value.shape))}]({_short(np.ascontiguousarray(value).tobytes())})"

    def _opaque(self, value: Any) -> str:
        """Its pickle tells rows apart well enough, but may leave out what decides a result."""
        import cloudpickle

        self.is_exact = False
        try:
            mark = _short(cloudpickle.dumps(value))
        except (pickle.PicklingError, TypeError, ValueError, AttributeError, RuntimeError):
            mark = uuid4().hex[:10]
        return f"{getattr(value, '__name__', type(value).__name__)}({mark})"


def _short(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]
