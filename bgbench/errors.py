"""The one exception for mistakes that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class BgbenchError(ValueError):
    """Names the file or key at fault and the remedy. The command line prints it without a traceback."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> BgbenchError:
    choices = sorted(choices)
    close = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return BgbenchError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(choices) or '(none)'}.")


def install_hint(extra: str) -> str:
    return f"run pip install '.[{extra}]' in the bgbench checkout"


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise BgbenchError(f"This needs the '{extra}' extra ({error}): {install_hint(extra)}.") from error
