"""What labelling tools share: named classes, in JSON files."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bgbench import labels
from bgbench.errors import BgbenchError, unknown

_BACKGROUND_NAMES = ("background", "_background_", "__background__")
_VOID_NAMES = ("__ignore__", "ignore", "ignored", "void")


@dataclass(frozen=True)
class Classes:
    """Every class is foreground, except for those that are named here or by convention."""

    background: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()

    def level_of(self, name: str) -> int:
        if name in self.ignored or (name.casefold() in _VOID_NAMES and name not in self.background):
            return labels.UNKNOWN
        is_background = name in self.background or name.casefold() in _BACKGROUND_NAMES
        return labels.BACKGROUND if is_background else labels.FOREGROUND

    def check_among(self, names: Collection[str]) -> None:
        for name in self.background + self.ignored:
            if name not in names:
                raise unknown("class", name, names)

    def __str__(self) -> str:
        background, ignored = (
            ", ".join(names) for names in (("background", *self.background), ("void", *self.ignored))
        )
        return f"every class is foreground but for {background}; not scored: {ignored}"


@contextmanager
def parsed(path: Path, tool: str) -> Iterator[Any]:
    """A JSON file's content. Whatever is amiss in it becomes a message that names the file."""
    try:
        yield json.loads(path.read_bytes())
    except BgbenchError:
        raise
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        raise BgbenchError(f"Cannot read {path} as {tool} JSON ({type(error).__name__}: {error}).") from error
